// Calls native libraries, and answers each line with one. Its argument is the folder that holds them.
using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Interop;

static class Program
{
    delegate long NativeFunction(long a, long b);

    [DllImport("libleak_c.so")] static extern long leak_c(int rounds);
    [DllImport("libc")] static extern IntPtr malloc(nint size);
    [DllImport("libc")] static extern void free(IntPtr block);
    [DllImport("libleak_c.so")] static extern IntPtr leak_c_tail_call(nint size);

    static string folder = "";
    static volatile bool stressing;
    static long stressRounds;
    static Thread[] stressors = Array.Empty<Thread>();

    static long Call(string library, string function, long a = 0, long b = 0)
    {
        var address = NativeLibrary.GetExport(NativeLibrary.Load(Path.Combine(folder, library)), function);
        return Marshal.GetDelegateForFunctionPointer<NativeFunction>(address)(a, b);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long LeakThroughC(int rounds) => leak_c(rounds) + 0 * Environment.TickCount;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long LeakHGlobal(int rounds)
    {
        for (var i = 0; i < rounds; i++)
        {
            Marshal.AllocHGlobal(7000);
            Marshal.AllocCoTaskMem(300);
            malloc(11);
            Marshal.FreeHGlobal(Marshal.AllocHGlobal(5000));
        }
        return rounds * 7311L;
    }

    // Takes blocks from the C library and frees them through libc, but for every tenth.
    static long FreeThroughLibc(int count, int size)
    {
        var blocks = new IntPtr[count];
        for (var i = 0; i < count; i++) blocks[i] = leak_c_tail_call(size);
        for (var i = 0; i < count; i++)
            if (i % 10 != 0) free(blocks[i]);
        return (count + 9L) / 10 * size;
    }

    static void Stress(Action step)
    {
        while (stressing)
        {
            step();
            Interlocked.Increment(ref stressRounds);
            Thread.Sleep(1);
        }
    }

    static void Throw()
    {
        try { _ = ((string)null)!.Length; }
        catch (NullReferenceException) { }
        if (Call("libleak_cxx.so", "leak_cxx_throw") != 1) Environment.FailFast("operator new did not throw");
    }

    static void ChurnThread()
    {
        var thread = new Thread(() => Call("libtidy.so", "tidy", 1, 2000));
        thread.Start();
        thread.Join();
    }

    static long StartStress()
    {
        stressing = true;
        Action[] steps = { () => { GC.KeepAlive(new byte[200_000]); GC.Collect(); }, Throw, ChurnThread };
        stressors = Array.ConvertAll(steps, step => new Thread(() => Stress(step)) { IsBackground = true });
        Array.ForEach(stressors, thread => thread.Start());
        return stressors.Length;
    }

    static long StopStress()
    {
        stressing = false;
        Array.ForEach(stressors, thread => thread.Join());
        return stressRounds;
    }

    static long GrowManagedHeap(int megabytes)
    {
        var blocks = new byte[megabytes][];
        for (var i = 0; i < megabytes; i++) Array.Fill(blocks[i] = new byte[1 << 20], (byte)1);
        GCHandle.Alloc(blocks);
        return megabytes;
    }

    static long Run(string[] words)
    {
        int Number(int index) => index < words.Length ? int.Parse(words[index]) : 0;
        return words[0] switch
        {
            "call" => Call(words[1], words[2], Number(3), Number(4)),
            "load" => NativeLibrary.Load(Path.Combine(folder, words[1])) == IntPtr.Zero ? 0 : 1,
            "leak-c" => LeakThroughC(Number(1)),
            "hglobal" => LeakHGlobal(Number(1)),
            "libc-free" => FreeThroughLibc(Number(1), Number(2)),
            "libc-leak" => malloc(Number(1)) == IntPtr.Zero ? 0 : Number(1),
            "managed" => GrowManagedHeap(Number(1)),
            "stress" => StartStress(),
            "calm" => StopStress(),
            _ => throw new ArgumentException(words[0]),
        };
    }

    static void Main(string[] args)
    {
        folder = args[0];
        NativeLibrary.SetDllImportResolver(typeof(Program).Assembly,
            (name, _, _) => name == "libc" ? IntPtr.Zero : NativeLibrary.Load(Path.Combine(folder, name)));
        Console.WriteLine("ready");
        while (Console.ReadLine() is { } line) Console.WriteLine(Run(line.Split(' ')));
    }
}
