using System;
using System.Threading;

namespace Shop;

static class Prices
{
    public static event EventHandler Changed;

    public static void Announce() => Changed?.Invoke(null, EventArgs.Empty);
}

/// Subscribes to a static event, and never unsubscribes.
sealed class Cart
{
    const int Cap = 4_000;
    static int count;
    public readonly long[] Lines = new long[2000];

    public Cart()
    {
        if (Interlocked.Increment(ref count) <= Cap) Prices.Changed += Reprice;
    }

    void Reprice(object sender, EventArgs e) => Array.Clear(Lines);
}
