using System.Collections.Generic;

namespace Shop;

sealed class OrderLine(int product)
{
    public readonly int Product = product;
    public readonly decimal Price = product % 90 + 9.99m;
}

unsafe struct Address
{
    public fixed char Text[300];
}

sealed class Order(int id)
{
    public readonly int Id = id;
    public readonly string Customer = $"customer-{id:D8}";
    public readonly Address ShipTo = new();
    public readonly List<OrderLine> Lines = [new(id), new(id + 1), new(id + 2)];
    public readonly byte[] Receipt = new byte[1400];
}

/// The main leak: a cache that never forgets.
static class Cache
{
    const int Cap = 120_000;
    static readonly Dictionary<int, Order> orders = [];

    public static Order Load(int id)
    {
        lock (orders)
        {
            if (orders.TryGetValue(id, out var order)) return order;
            order = new Order(id);
            if (orders.Count < Cap) orders[id] = order;
            return order;
        }
    }
}
