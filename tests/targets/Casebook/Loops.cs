// Long-running loops that keep something from each turn.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Data;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.Primitives;

namespace Casebook;

// A thread's loop keeps every result in a local.
class ThreadLoop : Case
{
    readonly Barrier turn = new(2);

    public ThreadLoop() => new Thread(Import) { Name = "importer", IsBackground = true }.Start();

    void Import()
    {
        var imported = new List<Payload>();
        while (true)
        {
            turn.SignalAndWait();
            if (Mended) imported.Clear();
            for (int i = 0; i < 5000; i++) imported.Add(new());
            turn.SignalAndWait();
        }
    }

    protected override void Round(int round)
    {
        turn.SignalAndWait();
        turn.SignalAndWait();
    }
}

// A poller awaits itself where it should loop.
class Recursion : Case
{
    TaskCompletionSource tick;

    async Task Poll()
    {
        do
        {
            var reply = new Payload();
            await (tick = new()).Task;
            if (!Mended) await Poll();
            GC.KeepAlive(reply);
        } while (Mended);
    }

    protected override void Round(int round)
    {
        if (round == 1) _ = Poll();
        for (int i = 0; i < 5000; i++) tick.SetResult();
    }
}

// A query is assigned to its own source, and never run.
class Deferred : Case
{
    IEnumerable<int> open = Enumerable.Range(0, 10);

    protected override void Round(int round)
    {
        for (int i = 0; i < 5000; i++)
        {
            var closed = new Payload();
            open = open.SkipWhile(id => id == closed.Body.Length);
            if (Mended) open = open.ToList();
        }
    }
}

// A pool that is given more than is taken from it.
class Bag : Case
{
    readonly ConcurrentBag<Payload> spare = new();

    protected override void Round(int round)
    {
        for (int i = 0; i < 5000; i++) spare.Add(Mended && spare.TryTake(out var used) ? used : new());
    }
}

// Each request listens for changes of the configuration.
class Reloads : Case
{
    readonly IConfiguration settings = new ConfigurationBuilder().AddInMemoryCollection().Build();

    protected override void Round(int round)
    {
        for (int i = 0; i < 5000; i++)
        {
            var listener = ChangeToken.OnChange(settings.GetReloadToken, GC.KeepAlive, new Payload());
            if (Mended) listener.Dispose();
        }
    }
}

// Delete only marks a row.
class DeletedRows : Case
{
    readonly DataTable quotes = new() { Columns = { { "body", typeof(byte[]) } } };

    protected override void Round(int round)
    {
        for (int i = 0; i < 5000; i++)
        {
            var row = quotes.Rows.Add(new byte[500]);
            row.AcceptChanges();
            row.Delete();
        }
        if (Mended) quotes.AcceptChanges();
    }
}

// Work is started faster than the pool's blocked threads take it.
class Starved : Case
{
    readonly ManualResetEventSlim reply = new(Mended);

    protected override void Round(int round)
    {
        ThreadPool.SetMaxThreads(Environment.ProcessorCount, Environment.ProcessorCount);
        var calls = Enumerable.Range(0, 5000).Select(_ => new Payload()).Select(payload => Task.Run(() =>
        {
            reply.Wait();
            GC.KeepAlive(payload);
        })).ToArray();
        if (Mended) Task.WaitAll(calls);
    }
}

// Each wait races a delay that only the program's end would cancel.
class Races : Case
{
    readonly CancellationTokenSource stopping = new();

    protected override void Round(int round)
    {
        for (int i = 0; i < 12_000; i++)
        {
            var work = Task.FromResult(i);
            (Mended ? work.WaitAsync(stopping.Token) : (Task)Task.WhenAny(work, Task.Delay(-1, stopping.Token))).Wait();
        }
    }
}
