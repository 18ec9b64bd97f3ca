// An ordinary ASP.NET Core service that has served a few requests, and holds some small, large and pinned objects.
using System;
using System.Linq;
using System.Net.Http;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
var app = builder.Build();
app.Urls.Add("http://127.0.0.1:0");
app.MapGet("/", () => Enumerable.Range(0, 100).Select(id => new { id, name = $"item {id}" }));
await app.StartAsync();

using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
for (var i = 0; i < 20; i++) await client.GetStringAsync(app.Urls.First());

byte[][] held = { new byte[1000], new byte[8 << 20], GC.AllocateArray<byte>(1 << 20, pinned: true) };
foreach (var array in held) Array.Fill(array, (byte)1);
Console.WriteLine("ready");
Console.ReadLine();
GC.KeepAlive(held);
