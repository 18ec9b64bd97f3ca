// Loads one plugin after another, each where the last one was. The class PlugN has N instances. It prints "ready" first.
// Given a number, it keeps that many plugins instead.
using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Text;
using System.Threading;

public class Plug0000
{
    public long Field;
}

// One is alive while the plugin has all of its instances.
class Filled;

static class Program
{
    static object[] held;
    static Filled filled;
    static string[] ballast;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Load(int number)
    {
        var image = File.ReadAllBytes(typeof(Program).Assembly.Location);
        Encoding.ASCII.GetBytes($"Plug{number}").CopyTo(image, image.AsSpan().IndexOf(Encoding.ASCII.GetBytes(nameof(Plug0000))));
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        var type = context.LoadFromStream(new MemoryStream(image)).GetType($"Plug{number}");
        held = new object[number];
        for (int i = 0; i < number; i++)
            held[i] = RuntimeHelpers.GetUninitializedObject(type);
        filled = new();
        context.Unload();
    }

    static void Keep(int count)
    {
        var kept = new object[count];
        for (int i = 0; i < count; kept[i++] = held[0])
            Load(1000 + i);
        Console.WriteLine("ready");
        Console.ReadLine();
        GC.KeepAlive(kept);
    }

    static void Main(string[] args)
    {
        if (args.Length > 0)
        {
            Keep(int.Parse(args[0]));
            return;
        }
        // So that a walk outlasts a plugin.
        ballast = Enumerable.Range(0, 200).Select(_ => new string('a', 500_000)).ToArray();
        Console.WriteLine("ready");
        for (int number = 1000; number < 9999; number++)
        {
            Load(number);
            Thread.Sleep(60);
            filled = null;
            held = null;
            for (int i = 0; i < 4; i++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
    }
}
