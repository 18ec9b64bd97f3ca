// An ASP.NET Core service with no fault. Each line of input makes 16 clients send it 2,000 requests in all.
using System;
using System.Linq;
using System.Net.Http;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Caching.Memory;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.Services.AddMemoryCache(options => options.SizeLimit = 500);
var app = builder.Build();
app.Urls.Add("http://127.0.0.1:0");
app.MapGet("/{page}", (int page, IMemoryCache cache) => cache.GetOrCreate(page, entry =>
{
    entry.Size = 1;
    return Enumerable.Range(page, 50).Select(id => new { id, name = $"item {id}" }).ToArray();
}));
await app.StartAsync();

using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new(app.Urls.First()) };
Console.WriteLine("ready");
while (Console.ReadLine() != null)
{
    await Task.WhenAll(Enumerable.Range(0, 16).Select(async _ =>
    {
        for (int i = 0; i < 125; i++) await client.GetStringAsync($"/{Random.Shared.Next(2000)}");
    }));
    Console.WriteLine("done");
}
