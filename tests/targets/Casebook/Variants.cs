// Faults that look like another idiom's, and need another remedy.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Extensions.Caching.Memory;
using Microsoft.Extensions.DependencyInjection;

namespace Casebook;

class OneEntry : Case
{
    readonly MemoryCache recent = new(new MemoryCacheOptions { SizeLimit = 10 });

    protected override void Round(int round)
    {
        var list = recent.GetOrCreate("all", entry => { entry.Size = 1; return new List<Payload>(); });
        if (Mended) list.Clear();
        for (int i = 0; i < 5000; i++) list.Add(new Payload());
    }
}

class NoSize : Case
{
    readonly MemoryCache prices = new(new MemoryCacheOptions { SizeLimit = 1000 });

    protected override void Round(int round)
    {
        for (int i = 0; i < 5000; i++) prices.Set((round, i), new Payload(), new MemoryCacheEntryOptions { Size = Mended ? 1 : 0 });
    }
}

class Awaiters : Case
{
    readonly TaskCompletionSource ready = new();

    async Task Handle()
    {
        var payload = new Payload();
        await ready.Task;
        GC.KeepAlive(payload);
    }

    protected override void Round(int round)
    {
        if (Mended) ready.TrySetResult();
        for (int i = 0; i < 5000; i++) _ = Handle();
    }
}

class ThreadBatch : Case
{
    static readonly ThreadLocal<List<Payload>> batch = new(() => new());

    protected override void Round(int round)
    {
        if (Mended) batch.Value.Clear();
        for (int i = 0; i < 5000; i++) batch.Value.Add(new Payload());
    }
}

class Tenants : Case
{
    sealed class Tenant { public readonly Timer Refresh = new(_ => { }, null, 3_600_000, 3_600_000); }

    static readonly AsyncLocal<byte[]> request = new();
    static readonly List<Tenant> known = new();

    protected override void Round(int round)
    {
        for (int i = 0; i < 50; i++)
        {
            request.Value = new byte[80_000];
            using (Mended ? ExecutionContext.SuppressFlow() : default(AsyncFlowControl?)) known.Add(new Tenant());
        }
        request.Value = null;
    }
}

class WorkerScope : Case
{
    sealed class Job : IDisposable
    {
        public readonly Payload Payload = new();
        public void Dispose() { }
    }

    readonly ServiceProvider services = new ServiceCollection().AddTransient<Job>().BuildServiceProvider();
    IServiceScope scope;

    protected override void Round(int round)
    {
        if (Mended || scope == null) scope = services.CreateScope();
        for (int i = 0; i < 5000; i++) scope.ServiceProvider.GetService<Job>();
    }
}

// A small leak of objects must not hide a large one of mappings.
class TwoLeaks : Case
{
    const int Size = 40 << 20;
    readonly List<Payload> log = new();

    [DllImport("libc")] static extern nint mmap(nint address, nint size, int protection, int flags, int fd, nint offset);

    protected override void Round(int round)
    {
        if (Mended) return;
        nint block = mmap(0, Size, 3, 0x22, -1, 0);
        for (int at = 0; at < Size; at += 4096) Marshal.WriteByte(block, at, 1);
        for (int i = 0; i < 3000; i++) log.Add(new Payload());
    }
}
