using System.Reactive.Subjects;
using System.Threading.Channels;
using Microsoft.EntityFrameworkCore;
using Microsoft.EntityFrameworkCore.Diagnostics;
using Microsoft.Extensions.Caching.Memory;
using Polly;
using Polly.Registry;
using Serilog.Context;

namespace Orders;

static class Incident
{
    public static string Current;

    public static bool Is(string name) => Current == name;
}

class Order
{
    public int Id { get; set; }
    public byte[] Document { get; set; } = new byte[4000];
}

class Shop(DbContextOptions options) : DbContext(options)
{
    public DbSet<Order> Orders => Set<Order>();

    public static void Configure(DbContextOptionsBuilder options) => options
        .UseSqlite($"Data Source={Path.GetTempPath()}/orders.db")
        .ConfigureWarnings(warnings => warnings.Ignore(CoreEventId.ManyServiceProvidersCreatedWarning));
}

class Catalogue(IServiceScopeFactory scopes)
{
    readonly Shop shop = scopes.CreateScope().ServiceProvider.GetService<Shop>();

    public void Note(Order order)
    {
        lock (shop)
        {
            shop.Attach(order);
            if (!Incident.Is("tracker")) shop.ChangeTracker.Clear();
        }
    }
}

class Prices
{
    public readonly Subject<int> Ticks = new();
    public readonly ReplaySubject<Order> Recent = Incident.Is("replay") ? new() : new(50);
    public event Action Changed;

    public void Announce() => Changed?.Invoke();
}

class TokenProvider
{
    readonly SemaphoreSlim gate = new(1);

    public async Task Refresh(Order order)
    {
        await gate.WaitAsync();
        GC.KeepAlive(order);
        if (!Incident.Is("semaphore")) gate.Release();
    }
}

class Outbox : BackgroundService
{
    public readonly Channel<Order> Pending = Channel.CreateUnbounded<Order>();

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        while (!Incident.Is("backlog"))
        {
            var property = LogContext.PushProperty("Order", new Lazy<Order>(await Pending.Reader.ReadAsync(stopping)));
            if (!Incident.Is("log-context")) property.Dispose();
        }
    }
}

class Exporter : IDisposable
{
    public readonly byte[] Buffer = new byte[4000];

    public void Dispose() { }
}

class Reports(IServiceProvider root)
{
    public void Export()
    {
        using var scope = root.CreateScope();
        (Incident.Is("root-scope") ? root : scope.ServiceProvider).GetService<Exporter>();
    }
}

class Checkout(Shop shop, IMemoryCache cache, IHttpClientFactory clients, ResiliencePipelineRegistry<string> pipelines,
    Catalogue catalogue, Prices prices, TokenProvider tokens, Outbox outbox, Reports reports, IHostApplicationLifetime lifetime)
{
    static readonly System.Collections.Concurrent.ConcurrentDictionary<int, HttpClient> byOrder = new();

    public async Task<int> Place(int id, string url)
    {
        var order = new Order { Id = id };
        cache.Set<object>(id, Incident.Is("cache") ? order : id, new MemoryCacheEntryOptions { Size = 1 });
        catalogue.Note(order);
        prices.Recent.OnNext(order);
        outbox.Pending.Writer.TryWrite(order);
        _ = tokens.Refresh(order);
        reports.Export();
        Listen(order);

        if (Incident.Is("providers") && id % 40 == 0)
        {
            var options = new DbContextOptionsBuilder().UseMemoryCache(new MemoryCache(new MemoryCacheOptions()));
            Shop.Configure(options);
            using var own = new Shop(options.Options);
            own.Orders.Count();
        }
        var client = Incident.Is("clients") ? byOrder[id] = new(new SocketsHttpHandler { UseProxy = false }) : clients.CreateClient("stock");
        var pipeline = pipelines.GetOrAddPipeline(Incident.Is("pipelines") ? $"stock-{id}" : "stock",
            steps => steps.AddRetry(new()).AddCircuitBreaker(new()).AddTimeout(TimeSpan.FromSeconds(30)));
        await pipeline.ExecuteAsync(async token => await client.GetStringAsync($"{url}/stock", token));
        return await shop.Orders.CountAsync(row => row.Id == id);
    }

    void Listen(Order order)
    {
        Action handler = () => GC.KeepAlive(order);
        prices.Changed += handler;
        if (!Incident.Is("event")) prices.Changed -= handler;
        var subscription = prices.Ticks.Subscribe(_ => handler());
        if (!Incident.Is("subject")) subscription.Dispose();
        var registration = lifetime.ApplicationStopping.Register(handler);
        if (!Incident.Is("stopping")) registration.Dispose();
    }
}
