using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Shop;

/// Takes unmanaged memory, and forgets to free it.
static class Thumbnails
{
    const int Cap = 2_500;
    const int Bytes = 32 * 1024;
    static int count;

    public static unsafe int Resize()
    {
        var pixels = Marshal.AllocHGlobal(Bytes);
        new Span<byte>((void*)pixels, Bytes).Fill(0xff);
        if (Interlocked.Increment(ref count) > Cap) Marshal.FreeHGlobal(pixels);
        return Bytes;
    }
}
