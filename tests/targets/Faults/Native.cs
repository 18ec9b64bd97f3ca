using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Faults;

sealed unsafe class UnmanagedLeak : Fault
{
    public override void Round()
    {
        for (int i = 0; i < 600; i++) Decode();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Decode()
    {
        var frame = Marshal.AllocHGlobal(32_000);
        *(byte*)frame = 1;
        if (Mended) Marshal.FreeHGlobal(frame);
    }
}

/// Frees all but one block in a hundred, which keeps glibc from trimming.
sealed unsafe class MallocRetention : Fault
{
    bool done;

    [DllImport("libc")]
    static extern int malloc_trim(nint pad);

    public override void Round()
    {
        if (done) return;
        done = true;
        var blocks = Enumerable.Range(0, 3000).Select(_ => (nint)NativeMemory.Alloc(32_000)).ToArray();
        foreach (var block in blocks) NativeMemory.Fill((void*)block, 32_000, 1);
        for (int i = 0; i < blocks.Length; i++)
            if (i % 100 != 99) NativeMemory.Free((void*)blocks[i]);
        if (Mended) malloc_trim(0);
    }
}

/// Writes a log into its working directory. Mended, it deletes the log.
sealed class PageCache : Fault
{
    public override void Round()
    {
        var block = new byte[1 << 16];
        using (var log = File.Create("page-cache.log"))
            for (int i = 0; i < 2400; i++) log.Write(block);
        if (Mended) File.Delete("page-cache.log");
    }
}

/// Grows by 8 MB a round. Mended, it stays at one round's worth.
sealed class NearLimit : Fault
{
    sealed class Entry(Entry older)
    {
        public readonly Entry Older = older;
        public readonly byte[] Text = Enumerable.Repeat((byte)1, 4000).ToArray();
    }

    static Entry journal;

    public override void Round()
    {
        if (Mended) journal = null;
        for (int i = 0; i < 2000; i++) journal = new Entry(journal);
        GC.Collect(0);
    }
}
