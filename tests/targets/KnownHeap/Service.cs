using System;
using System.Collections.Concurrent;
using System.Collections.Generic;

namespace Known;

class Product
{
    public string Name;
}

class CartLine
{
    public Product Product;
    public Session Owner;
    public int Quantity;
}

class Session
{
    public string Id;
    public Dictionary<string, string> Claims;
    public List<CartLine> Cart;
    public LinkedListNode<Session> Recency;
    public Action OnExpiry;

    public void Expire() => Cart.Clear();
}

// The shapes of a real service: tables of strings, shared objects, references back to the owner, and a long list.
static class Service
{
    public static int SessionCount, LineCount;
    static ConcurrentDictionary<string, Session> sessions;
    static LinkedList<Session> recency;
    static Product[] products;

    public static void Build(int count)
    {
        if (count == 0)
            return;
        var random = new Random(2);
        string[] claims = { "name", "mail", "role", "tenant", "locale", "agent" };
        (sessions, recency, products) = (new(), new(), new Product[count / 20 + 1]);
        for (int i = 0; i < products.Length; i++)
            products[i] = new Product { Name = $"product {i}" };
        for (; SessionCount < count; SessionCount++)
        {
            var session = new Session { Id = $"session-{SessionCount:x24}", Claims = new(), Cart = new() };
            foreach (string claim in claims)
                session.Claims[claim] = $"{claim}-{random.Next(claim.Length > 4 ? 50 : int.MaxValue)}";
            for (int lines = random.Next(9); lines > 0; lines--, LineCount++)
                session.Cart.Add(new CartLine { Product = products[random.Next(products.Length)], Owner = session, Quantity = lines });
            session.Recency = recency.AddLast(session);
            session.OnExpiry = session.Expire;
            sessions[session.Id] = session;
        }
    }
}
