// Makes as many handles of each of four types as its argument says, and frees every tenth of the strong ones.
using System;
using System.Collections.Generic;
using System.Runtime;
using System.Runtime.InteropServices;
using System.Threading;

namespace ManyHandles;

sealed class Strong;
sealed class Pinned;
sealed class Weak;
sealed class Attached;
sealed class Orphan;

static class Program
{
    static readonly List<object> keys = [];

    static void Build(int count)
    {
        var doomed = new List<object>();
        for (int i = 0; i < count; i++)
        {
            var strong = GCHandle.Alloc(new Strong());
            if (i % 10 == 0) doomed.Add(strong);
            GCHandle.Alloc(new Pinned(), GCHandleType.Pinned);
            doomed.Add(new Weak());
            GCHandle.Alloc(doomed[^1], GCHandleType.Weak);
            keys.Add(new object());
            _ = new DependentHandle(keys[^1], new Attached());
            _ = new DependentHandle(doomed[^1], new Orphan());
        }
        foreach (var item in doomed)
            if (item is GCHandle handle) handle.Free();
    }

    static void Main(string[] args)
    {
        var builder = new Thread(() => Build(int.Parse(args[0])));
        builder.Start();
        builder.Join();
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}
