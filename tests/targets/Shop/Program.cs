// The demo: a small web shop that serves its own customers and leaks in several common ways.
// Every leak has a cap, so it stops growing at about 500 MB. It prints "ready URL" once it listens.
using System;
using System.Linq;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;

namespace Shop;

static class Program
{
    static async Task Main()
    {
        var builder = WebApplication.CreateSlimBuilder(new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
        builder.Logging.SetMinimumLevel(LogLevel.Warning);
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        var app = builder.Build();
        app.MapPost("/orders/{count}", (int count) => Checkout.Place(count));
        app.MapPost("/carts", () => new Cart().Lines.Length);
        app.MapGet("/invoices/{id}", (int id) => Invoices.ToXml(id));
        app.MapPost("/reports", () => Reports.Render());
        app.MapPost("/thumbnails", () => Thumbnails.Resize());
        app.MapPost("/payments", Payments.Begin);
        Search.WarmUp();
        Warehouse.Open();

        await app.StartAsync();
        var address = new Uri(app.Urls.First());
        Console.WriteLine($"ready {address}");
        await Customers.Visit(address, app.Lifetime.ApplicationStopping);
    }
}
