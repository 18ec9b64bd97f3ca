// A heap whose retained sizes and paths are known. It prints them as JSON; each line of input adds 500 parcels.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

namespace Holders;

sealed class Parcel
{
    public readonly byte[] Contents = new byte[1000];
}

sealed class Owner(byte[] shared)
{
    public readonly byte[] Shared = shared, Own = new byte[5000];
}

sealed class Link(Link next)
{
    public readonly Link Next = next;
}

sealed class Local;

sealed class Handled;

sealed class Scratch;

// This program has no other thread static, which the runtime's library on .NET 8 does not expect.
static class PerThread<T>
{
    [ThreadStatic] public static T Value;
}

sealed class Depot
{
    public readonly List<Parcel> Shelf = new(4096);
}

static class Program
{
    static readonly Depot depot = new();
    static Parcel[] returns;
    static Owner first, second;
    static Link chain;

    static long Measure(Action allocate)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        allocate();
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }

    static void AddParcels(int count)
    {
        for (int i = 0; i < count; i++) depot.Shelf.Add(new Parcel());
    }

    static string Build()
    {
        AddParcels(1);
        long parcels = Measure(() => AddParcels(999));
        returns = [new(), new(), new()];
        var shared = new byte[50_000];
        first = new Owner(shared);
        long owner = Measure(() => second = new Owner(shared));
        chain = new Link(null);
        long links = Measure(() => { for (int i = 0; i < 99_999; i++) chain = new Link(chain); });
        GCHandle.Alloc(new Handled());
        return $$"""{"parcel":{{parcels / 999}},"owner":{{owner}},"link":{{links / 99_999}}}""";
    }

    static void Main()
    {
        string sizes = null;
        var builder = new Thread(() => sizes = Build());
        builder.Start();
        builder.Join();
        var local = new List<object> { new Local(), depot };
        PerThread<Scratch>.Value = new();
        GC.Collect();
        Console.WriteLine(sizes);
        while (Console.ReadLine() != null)
        {
            AddParcels(500);
            Console.WriteLine("done");
        }
        GC.KeepAlive((local, returns, first, second));
    }
}
