// Lists and tables inside .NET's libraries, which a program fills without seeing them.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.IO.Pipelines;
using System.Linq;
using System.Net.Http;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;
using System.Threading.Tasks.Dataflow;
using System.Xml;
using Microsoft.Extensions.Caching.Memory;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Options;

namespace Casebook;

static class Names
{
    static int count;

    public static string Next() => $"{++count}".PadRight(200, '.');
}

// A singleton whose shortest path starts at a timer that has nothing to do with its list.
class Singleton : Case
{
    class Audit { public readonly List<Payload> Trail = new(); }

    class Heartbeat(Audit audit)
    {
        public readonly Timer Timer = new(_ => GC.KeepAlive(audit), null, 1_000_000, 1_000_000);
    }

    readonly ServiceProvider services = new ServiceCollection().AddSingleton<Audit>().AddSingleton<Heartbeat>().BuildServiceProvider();

    protected override void Round(int round)
    {
        services.GetService<Heartbeat>();
        var trail = services.GetService<Audit>().Trail;
        if (Mended) trail.Clear();
        for (int i = 0; i < 5000; i++) trail.Add(new());
    }
}

// The cache that AddMemoryCache registers. Mended, it has a limit, and is still filling.
class SharedCache : Case
{
    readonly ServiceProvider services = new ServiceCollection()
        .AddMemoryCache(options => options.SizeLimit = Mended ? 50_000 : null).BuildServiceProvider();

    protected override void Round(int round)
    {
        var cache = services.GetService<IMemoryCache>();
        for (int i = 0; i < 5000; i++) cache.Set(Guid.NewGuid(), new Payload(), new MemoryCacheEntryOptions { Size = 1 });
    }
}

// A bound that no machine could reach. Mended, it is a sensible one.
class LooseBound : Case
{
    readonly Channel<Payload> pending = Channel.CreateBounded<Payload>(Mended ? 50_000 : int.MaxValue);

    protected override void Round(int round)
    {
        for (int i = 0; i < 5000; i++) pending.Writer.TryWrite(new());
    }
}

class Settings { public readonly byte[] Body = new byte[500]; }

class OptionListeners : Case
{
    readonly IOptionsMonitor<Settings> monitor = new ServiceCollection().AddOptions().BuildServiceProvider().GetService<IOptionsMonitor<Settings>>();

    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++)
        {
            var payload = new Payload();
            var registration = monitor.OnChange(_ => GC.KeepAlive(payload));
            if (Mended) registration.Dispose();
        }
    }
}

class NamedOptions : Case
{
    readonly IOptionsMonitor<Settings> monitor = new ServiceCollection().AddOptions().BuildServiceProvider().GetService<IOptionsMonitor<Settings>>();

    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++) monitor.Get(Mended ? "tenant" : Names.Next());
    }
}

class Categories : Case
{
    readonly ILoggerFactory factory = LoggerFactory.Create(logging => logging.AddConsole());

    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++) factory.CreateLogger(Mended ? "job" : Names.Next());
    }
}

class Scopes : Case
{
    readonly ILogger logger = LoggerFactory.Create(logging => logging.AddSimpleConsole(o => o.IncludeScopes = true)).CreateLogger("job");
    readonly SemaphoreSlim go = new(0), done = new(0);

    public Scopes() => _ = Consume();

    async Task Consume()
    {
        for (; ; done.Release())
        {
            await go.WaitAsync();
            for (int i = 0; i < 4000; i++)
            {
                var scope = logger.BeginScope(new Payload());
                if (Mended) scope.Dispose();
            }
        }
    }

    protected override void Round(int round)
    {
        go.Release();
        done.Wait();
        Thread.Sleep(50);
    }
}

class Listeners : Case
{
    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++)
        {
            var listener = new DiagnosticListener(Names.Next());
            if (Mended) listener.Dispose();
        }
    }
}

class Subscriptions : Case
{
    class Observer : Payload, IObserver<KeyValuePair<string, object>>
    {
        public void OnCompleted() { }
        public void OnError(Exception error) { }
        public void OnNext(KeyValuePair<string, object> value) { }
    }

    readonly DiagnosticListener requests = new("requests");

    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++)
        {
            var subscription = requests.Subscribe(new Observer());
            if (Mended) subscription.Dispose();
        }
    }
}

class Sources : Case
{
    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++)
        {
            var source = new ActivitySource(Names.Next());
            if (Mended) source.Dispose();
        }
    }
}

class Traces : Case
{
    protected override void Round(int round)
    {
        if (Mended) Trace.Listeners.Clear();
        for (int i = 0; i < 4000; i++) Trace.Listeners.Add(new TextWriterTraceListener(TextWriter.Null, Names.Next()));
    }
}

class Headers : Case
{
    readonly HttpClient client = new();

    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++) (Mended ? new HttpRequestMessage().Headers : client.DefaultRequestHeaders).Add("X-Request", Names.Next());
    }
}

class Dataflow : Case
{
    readonly ActionBlock<Payload> uploads = new(_ => Task.Delay(-1), new() { BoundedCapacity = Mended ? 100 : -1 });

    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++) uploads.Post(new());
    }
}

class Blocking : Case
{
    readonly BlockingCollection<Payload> work = Mended ? new(100) : new();

    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++) work.TryAdd(new());
    }
}

class Unconsumed : Case
{
    readonly Pipe input = new(new PipeOptions(pauseWriterThreshold: 0));

    protected override void Round(int round)
    {
        for (int i = 0; i < 600; i++) input.Writer.WriteAsync(new byte[4000]).AsTask().Wait();
        input.Reader.TryRead(out var read);
        input.Reader.AdvanceTo(Mended ? read.Buffer.End : read.Buffer.Start, read.Buffer.End);
    }
}

class XmlNames : Case
{
    readonly XmlReaderSettings settings = new() { NameTable = Mended ? null : new NameTable() };

    protected override void Round(int round)
    {
        for (int i = 0; i < 4000; i++) XmlReader.Create(new StringReader($"<n{Names.Next()}/>"), settings).Read();
    }
}

class Transcript : Case
{
    readonly StringBuilder log = new();

    protected override void Round(int round)
    {
        if (Mended) log.Clear();
        for (int i = 0; i < 5000; i++) log.AppendLine(Names.Next());
    }
}

// The objects go, and their handles stay.
class WeakHandles : Case
{
    protected override void Round(int round)
    {
        for (int i = 0; i < 30_000; i++)
        {
            var handle = GCHandle.Alloc(new object(), GCHandleType.Weak);
            if (Mended) handle.Free();
        }
        GC.Collect();
    }
}

// Each request makes a buffer that is a large object.
class LargeBuffers : Case
{
    static readonly byte[][] table = Enumerable.Range(0, 100_000).Select(_ => new byte[100]).ToArray();

    protected override void Round(int round)
    {
        if (round > 2)
            for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 2500; Thread.Sleep(1))
                GC.KeepAlive(new byte[Mended ? table.Length / 10 : 4_000_000]);
    }
}
