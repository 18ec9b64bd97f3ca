using System.Linq;
using System.Threading;

namespace Shop;

static class Checkout
{
    static int lastId;

    public static decimal Place(int count)
    {
        decimal total = 0;
        for (int i = 0; i < count; i++)
        {
            var order = Cache.Load(Interlocked.Increment(ref lastId));
            total += order.Lines.Sum(line => line.Price);
            RenderConfirmation(order);
        }
        return total;
    }

    // Short-lived, as most of a server's allocations are.
    static string RenderConfirmation(Order order) =>
        string.Concat(order.Lines.Select(line => $"<li>{line.Product}: {line.Price}</li>".PadRight(1000)));
}
