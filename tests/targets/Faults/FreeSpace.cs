using System;
using System.Buffers;
using System.Collections.Generic;
using System.Linq;
using System.Runtime;
using System.Runtime.InteropServices;

namespace Faults;

sealed class LohFragmentation : Fault
{
    static byte[][] pages;

    public override void Round()
    {
        if (pages != null) return;
        pages = Enumerable.Range(0, 800).Select(i => new byte[i % 2 == 0 ? 90_000 : 300_000]).ToArray();
        for (int i = 1; i < pages.Length; i += 2) pages[i] = null;
        if (Mended) GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect();
    }
}

[StructLayout(LayoutKind.Sequential)]
sealed class Descriptor
{
    public long Offset = 1;
}

sealed class Pinning : Fault
{
    readonly List<GCHandle> handles = [];

    public override void Round()
    {
        if (handles.Count > 0) return;
        var drafts = new List<byte[]>();
        for (int i = 0; i < 1000; i++)
        {
            drafts.Add(new byte[60_000]);
            handles.Add(GCHandle.Alloc(new Descriptor(), Mended ? GCHandleType.Normal : GCHandleType.Pinned));
        }
        drafts.Clear();
        for (int i = 0; i < 2; i++) GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
    }
}

/// A burst of work whose garbage stays until the GC needs the room.
sealed class GcRetention : Fault
{
    public override void Round()
    {
        var burst = Enumerable.Range(0, 1500).Select(_ => new byte[80_000]).ToList();
        burst.ForEach(block => Array.Fill(block, (byte)1));
        GC.Collect();
        burst.Clear();
        if (Mended) GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
    }
}

sealed class PoolRetention : Fault
{
    public override void Round()
    {
        var rented = Enumerable.Range(0, 8).Select(_ => ArrayPool<byte>.Shared.Rent(Mended ? 4096 : 4 << 20)).ToList();
        rented.ForEach(buffer => ArrayPool<byte>.Shared.Return(buffer));
    }
}
