// An ordinary JSON service for measuring overhead: each request builds, sorts and serializes an order, and caches it.
using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
var app = builder.Build();
var recent = new ConcurrentDictionary<int, Order>();
app.MapGet("/orders/{id}", (int id) =>
{
    var lines = Enumerable.Range(id, 40).Select(n => new Line($"SKU-{n}", n % 7 + 1, n % 100 * 0.25m));
    return recent[id % 1000] = new Order(id, DateTime.UtcNow, [.. lines.OrderBy(line => line.Price)]);
});
await app.StartAsync();
Console.WriteLine(app.Urls.First());
while (Console.ReadLine() is string question)
    Console.WriteLine(question == "cpu" ? CpuMicroseconds() : GC.GetTotalAllocatedBytes());

// /proc counts only in hundredths of a second.
static long CpuMicroseconds()
{
    const int ProcessCpuClock = 2;
    var time = new long[2];
    clock_gettime(ProcessCpuClock, time);
    return time[0] * 1_000_000 + time[1] / 1000;
}

[DllImport("libc")]
static extern int clock_gettime(int clock, [Out] long[] time);

record Line(string Sku, int Quantity, decimal Price);
record Order(int Id, DateTime Placed, Line[] Lines);
