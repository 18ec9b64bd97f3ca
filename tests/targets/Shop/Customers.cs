using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Shop;

static class Customers
{
    public static async Task Visit(Uri shop, CancellationToken closing)
    {
        using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = shop };
        using var clock = new PeriodicTimer(TimeSpan.FromMilliseconds(100));
        async Task Post(string path) => (await client.PostAsync(path, null, closing)).Dispose();
        try
        {
            for (int visit = 0; await clock.WaitForNextTickAsync(closing); visit++)
            {
                await Post("/orders/30");
                await Post("/carts");
                await Post("/thumbnails");
                await Post("/payments");
                if (visit % 2 == 0) await client.GetStringAsync($"/invoices/{visit}", closing);
                if (visit % 5 == 0) await Post("/reports");
            }
        }
        catch (Exception) when (closing.IsCancellationRequested)
        {
        }
    }
}
