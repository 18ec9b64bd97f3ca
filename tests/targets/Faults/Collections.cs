using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;

namespace Faults;

sealed class Ticket
{
    public readonly string Title = Guid.NewGuid().ToString();
    public readonly byte[] Body = new byte[1000];
}

/// One field holds nearly everything. Mended, the same objects have four holders.
sealed class DominantHolder : Fault
{
    static Ticket[] archive, second, third, fourth;

    static Ticket[] Make(int count) => Enumerable.Range(0, count).Select(_ => new Ticket()).ToArray();

    public override void Round()
    {
        archive ??= Make(Mended ? 5000 : 20000);
        if (Mended && second == null) (second, third, fourth) = (Make(5000), Make(5000), Make(5000));
    }
}

/// An instance field that only grows, beside a larger one that does not. Mended, it is a bounded cache that has filled.
sealed class GrowingType : Fault
{
    readonly List<Ticket> templates = Enumerable.Range(0, 12000).Select(_ => new Ticket()).ToList();
    readonly ConcurrentDictionary<int, Ticket> open = new();
    int next;

    public override void Round()
    {
        for (int i = 0; i < 3000; i++)
        {
            open[next++] = new Ticket();
            if (Mended) open.TryRemove(next - 3001, out _);
        }
        GC.KeepAlive(templates);
    }
}

/// A leak in a service whose shortest path from a root changes with each round.
sealed class RestlessService : Fault
{
    sealed class Service
    {
        public readonly List<Ticket> Seen = [];
    }

    static readonly Service[] byTurns = new Service[1];
    static Service direct = new();

    public override void Round()
    {
        (byTurns[0], direct) = (direct, byTurns[0]);
        for (int i = 0; i < 3000; i++) (direct ?? byTurns[0]).Seen.Add(new Ticket());
        if (Mended) (direct ?? byTurns[0]).Seen.Clear();
    }
}

/// Objects that only pass from one holder to another are no leak.
sealed class Handover : Fault
{
    readonly Queue<Ticket> inbox = new(Enumerable.Range(0, 15000).Select(_ => new Ticket()));
    readonly List<Ticket> filed = [];

    public override void Round()
    {
        for (int i = 0; i < 3000; i++) filed.Add(inbox.Dequeue());
    }
}

sealed class Address(string country)
{
    public readonly string Country = country;
}

sealed class DuplicateStrings : Fault
{
    static Address[] addresses;

    public override void Round() =>
        addresses ??= Enumerable.Range(0, 100_000).Select(i => new string((char)('a' + i % 5), 60))
            .Select(country => new Address(Mended ? string.Intern(country) : country)).ToArray();
}
