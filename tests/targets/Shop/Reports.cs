using System;
using System.Collections.Generic;

namespace Shop;

/// Keeps the last pages of large reports between drafts that it drops, which leaves holes in the LOH.
static class Reports
{
    const int Kept = 80;
    static readonly Queue<byte[]> recent = [];
    static readonly Random sizes = new(1);

    static Reports()
    {
        for (int i = 0; i < Kept; i++) Render();
    }

    public static int Render()
    {
        lock (recent)
        {
            var draft = new byte[sizes.Next(200_000, 600_000)];
            recent.Enqueue(new byte[sizes.Next(90_000, 140_000)]);
            if (recent.Count > Kept) recent.Dequeue();
            return draft.Length;
        }
    }
}
