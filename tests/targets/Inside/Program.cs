// A program that knows its own waiting calls, threads, collections and handles. It prints "ready".
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

namespace Inside;

class TokenProvider
{
    readonly SemaphoreSlim gate = new(0);

    public async Task GetAsync(CancellationToken token)
    {
        await Task.Yield();
        await gate.WaitAsync(token);
    }
}

class Api
{
    static readonly TokenProvider tokens = new();
    static readonly Channel<int> orders = Channel.CreateUnbounded<int>();
    static readonly TaskCompletionSource closing = new();
    public static readonly CancellationTokenSource Stopping = new();

    public static async Task Handle(CancellationToken token)
    {
        var body = new byte[10_000];
        await tokens.GetAsync(token);
        GC.KeepAlive(body);
    }

    public static async ValueTask ReadOrder() => await orders.Reader.ReadAsync();
    public static async Task Consume() => await ReadOrder();
    public static async Task Drain() => await closing.Task;
    static async Task Nap() => await Task.Delay(10_000_000);
    public static async Task FanOut() => await Task.WhenAll(Nap(), Nap(), Nap());
    public static async Task Finish() => await Task.Yield();
}

class Basket
{
    public readonly List<long> Unused = new(100);
    public readonly List<byte> Flags = new(101) { 1, 2, 3 };
    public readonly Dictionary<int, int> Shrunk = Enumerable.Range(0, 70).ToDictionary(i => i);
    public readonly List<int> Full = Enumerable.Range(0, 50).ToList();
    public readonly object[] Slots = new object[200];
    public readonly int[] None = new int[Random.Shared.Next(1)];
    public readonly string Country = new('x', 40);

    public Basket()
    {
        for (int i = 5; i < 70; i++) Shrunk.Remove(i);
        Slots[7] = Slots[9] = Country;
    }
}

class Litter;
class Table : ConcurrentDictionary<int, int>;
class Line : ConcurrentQueue<int>;

static class Program
{
    static readonly Basket[] baskets = Enumerable.Range(0, 500).Select(_ => new Basket()).ToArray();
    static readonly Table table = new();
    static readonly Line line = new();
    static readonly List<object> kept = new();
    static readonly ManualResetEventSlim never = new();
    static volatile bool spinning = true;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Work()
    {
        var scratch = new byte[50_000];
        Block();
        GC.KeepAlive(scratch);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Block() => never.Wait();

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Spin()
    {
        while (spinning) { }
    }

    static void Add(int calls, int threads)
    {
        for (int i = 0; i < calls; i++) _ = Api.Handle(default);
        for (int i = 0; i < threads; i++) new Thread(Work) { Name = $"worker {i}", IsBackground = true }.Start();
    }

    static string Answer(string command)
    {
        if (command == "more") Add(100, 5);
        if (command == "spin") new Thread(Spin) { Name = "spinner", IsBackground = true }.Start();
        for (int i = 0; command == "handles" && i < 3000; i++)
        {
            GCHandle.Alloc(table, i % 3 == 0 ? GCHandleType.Weak : GCHandleType.Normal);
            GCHandle.Alloc(i % 2 == 0 ? null : "pinned", i % 2 == 0 ? GCHandleType.Weak : GCHandleType.Pinned);
        }
        for (int i = 0; command == "litter" && i < 700; i++) kept[0] = new Litter();
        for (int i = 0; command == "churn" && i < 1000; i++, Thread.Sleep(1))
        {
            for (int j = 0; j < 100; j++) kept[0] = new byte[10_000];
            if (i % 250 == 249) GC.Collect();
        }
        if (command == "refresh")
        {
            AppContext.SetData("GCHeapHardLimit", 300UL << 20);
            GC.RefreshMemoryLimit();
        }
        kept[0] = null;
        Thread.Sleep(300);
        return $"gcs={GC.CollectionCount(0)} allocated={GC.GetTotalAllocatedBytes()} limit={GC.GetGCMemoryInfo().TotalAvailableMemoryBytes}";
    }

    static void Main()
    {
        kept.Add(baskets);
        Add(300, 20);
        for (int i = 0; i < 40; i++) _ = Api.Handle(Api.Stopping.Token);
        for (int i = 0; i < 7; i++) _ = Api.Consume();
        for (int i = 0; i < 9; i++) _ = Api.Drain();
        for (int i = 0; i < 11; i++) kept.Add(Api.Finish());
        _ = Api.FanOut();
        for (int i = 0; i < 1234; i++) line.Enqueue(table[i] = i);
        for (int i = 0; i < 34; i++) line.TryDequeue(out _);
        Thread.Sleep(500);
        Console.WriteLine("ready");
        while (Console.ReadLine() is string command) Console.WriteLine(Answer(command));
    }
}
