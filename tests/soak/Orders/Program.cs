// Orders [INCIDENT]: an ASP.NET Core service on EF Core, Serilog, Polly and Rx. With no incident it is sound.
// It prints "ready", and for each line of input its own clients send it a round of requests.
using Microsoft.EntityFrameworkCore;
using Orders;
using Polly.Registry;
using Serilog;

Incident.Current = args.FirstOrDefault();
var builder = WebApplication.CreateBuilder();
builder.Host.UseSerilog((_, logging) => logging.Enrich.FromLogContext().WriteTo.File("/dev/null"));
builder.Services.AddDbContext<Shop>(Shop.Configure);
builder.Services.AddMemoryCache(options => options.SizeLimit = Incident.Is("cache") ? null : 20_000);
builder.Services.AddHttpClient("stock").ConfigurePrimaryHttpMessageHandler(() => new SocketsHttpHandler { UseProxy = false });
builder.Services.AddSingleton<ResiliencePipelineRegistry<string>>().AddSingleton<Catalogue>().AddSingleton<Prices>();
builder.Services.AddSingleton<TokenProvider>().AddSingleton<Outbox>().AddHostedService(all => all.GetService<Outbox>());
builder.Services.AddSingleton<Reports>().AddTransient<Exporter>().AddScoped<Checkout>();

var app = builder.Build();
app.Urls.Add("http://127.0.0.1:0");
app.UseSerilogRequestLogging();
app.MapGet("/stock", () => 1);
app.MapGet("/orders/{id}", (int id, Checkout checkout) => checkout.Place(id, app.Urls.First()));
using (var scope = app.Services.CreateScope())
    scope.ServiceProvider.GetService<Shop>().Database.EnsureCreated();
await app.StartAsync();

using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new(app.Urls.First()) };
int next = 0;
Console.WriteLine("ready");
while (Console.ReadLine() != null)
{
    await Task.WhenAll(Enumerable.Range(0, 4).Select(async _ =>
    {
        for (int i = 0; i < 100; i++) await client.GetStringAsync($"/orders/{Interlocked.Increment(ref next)}");
    }));
    Console.WriteLine("done");
}
