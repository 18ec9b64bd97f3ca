// Allocations of known number and size. Tests find a line by the mark in its comment.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Allocator;

class Early { public long A = 1; } // 24 bytes
class Small { public long A = 1; } // 24
class Medium { public long A = 1, B = 2, C = 3, D = 4, E = 5, F = 6, G = 7, H = 8, I = 9, J = 10; } // 96
class Deep { public long A = 1, B = 2; } // 32
class Awaited { public long A = 1; }
class Yielded { public long A = 1; }
class Captured { public long A = 1; }
class Local { public long A = 1; }
class Wrapper<T> { public long A = 1; }
class Leaked { public long A = 1, B = 2, C = 3, D = 4, E = 5, F = 6, G = 7, H = 8, I = 9, J = 10, K = 11; } // 104
struct Boxed { public long A, B, C; } // 40 in a box

static class Sites
{
    class Nested { public long A = 1; }

    public static object Sink;
    static readonly List<Leaked> leaked = [];

    public static void AtStartup()
    {
        for (int i = 0; i < 7; i++)
            Sink = new Early();
    }

    public static void Known(int rounds)
    {
        for (int i = 0; i < rounds; i++)
        {
            TwoLines(); // known-two-lines
            Recurse(5);
            Awaiting().Wait();
            foreach (var item in Yielding())
                Sink = item;
            Closures();
            Shapes();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void TwoLines()
    { // two-lines-start
        Sink = new Small(); // small
        Sink = new Medium(); // medium-one
        Sink = new Medium(); // medium-two
    }

    static void Recurse(int depth)
    {
        Sink = new Deep(); // deep
        if (depth > 1)
            Recurse(depth - 1);
    }

    static async Task Awaiting()
    {
        await Task.CompletedTask;
        Sink = new Awaited(); // awaited
    }

    static IEnumerable<object> Yielding()
    {
        yield return new Yielded(); // yielded
    }

    static void Closures()
    {
        Func<object> make = () => new Captured(); // captured
        Sink = make();
        Inner();
        static void Inner() => Sink = new Local(); // local
    }

    static void Shapes()
    {
        Sink = new Nested(); // nested
        Sink = new Wrapper<Small>(); // generic
        Sink = new Small[3]; // array
        Sink = new Boxed { A = 1, B = 2, C = 3 }; // boxed
        Sink = new Deep[20_000]; // large
    }

    // Each site allocates about `megabytes`, in an order that no sampling period can lock on to.
    public static string Bulk(int megabytes)
    {
        var random = new Random(1);
        for (int i = 0; i < megabytes * 1000 * 3; i++)
        {
            switch (random.Next(3))
            {
                case 0: for (int n = 0; n < 5; n++, twoLinesBytes += 24 + 96 + 96) TwoLines(); break;
                case 1: Arrays(); break;
                default: if (random.Next(200) == 0) Large(); break;
            }
        }
        return $"{twoLinesBytes} {arrayBytes} {largeBytes}";
    }

    static long twoLinesBytes, arrayBytes, largeBytes;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Arrays()
    {
        Sink = new byte[1000]; // bytes
        arrayBytes += 1024;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Large()
    {
        Sink = new long[25_000]; // longs
        largeBytes += 200_024;
    }

    public static void Leak(int count)
    {
        for (int i = 0; i < count; i++)
        {
            leaked.Add(Keep()); // leak-caller
            Sink = Drop();
        }
        Sink = null;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Leaked Keep()
    {
        return new Leaked(); // kept
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Leaked Drop()
    {
        return new Leaked(); // dropped
    }

    // Drops every other leaked object, so that a compacting GC has to move the rest.
    public static void Thin()
    {
        int index = 0;
        leaked.RemoveAll(_ => index++ % 2 == 0);
    }
}

static class Plugins
{
    // Methods that are compiled, run and collected in turn, so that later ones take earlier ones' addresses.
    public static void RunAndUnload(int count)
    {
        for (int i = 0; i < count; i++)
        {
            Run(i);
            for (int pass = 0; pass < 3; pass++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Run(int number)
    {
        var method = new DynamicMethod($"Plugin{number}", typeof(object), [], typeof(Plugins).Module);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldc_I4, number + 1);
        il.Emit(OpCodes.Newarr, typeof(Early));
        il.Emit(OpCodes.Ret);
        Sites.Sink = method.CreateDelegate<Func<object>>()();
    }
}

// The worst case for a recording's memory: nearly every sample has a stack that was never seen before.
static class Maze
{
    static readonly Random random = new(1);

    public static void Wander(int megabytes)
    {
        for (long i = 0; i < megabytes * 1_000_000L / 80_000; i++)
            Step(30);
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static int Step(int depth)
    {
        if (depth == 0)
            return GC.AllocateUninitializedArray<byte>(80_000).Length;
        return random.Next(2) == 0 ? Step(depth - 1) + 1 : Step(depth - 1) + 2;
    }
}
