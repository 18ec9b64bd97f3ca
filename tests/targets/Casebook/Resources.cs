// What piles up besides objects.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.MemoryMappedFiles;
using System.Net.Sockets;
using System.Runtime.Loader;
using Microsoft.Extensions.Logging;

namespace Casebook;

// Each evaluation loads an assembly from bytes into a context that cannot unload.
class Scripts : Case
{
    protected override void Round(int round)
    {
        var image = File.ReadAllBytes(typeof(Scripts).Assembly.Location);
        for (int i = 0; i < (Mended && round > 1 ? 0 : 100); i++)
            new AssemblyLoadContext("script").LoadFromStream(new MemoryStream(image)).GetTypes();
    }
}

// Each console logger factory starts a thread.
class Loggers : Case
{
    protected override void Round(int round)
    {
        for (int i = 0; i < 80; i++)
        {
            var factory = LoggerFactory.Create(logging => logging.AddConsole());
            factory.CreateLogger("job");
            if (Mended) factory.Dispose();
        }
    }
}

// A view's pointer is acquired and never released, so it stays mapped.
class Views : Case
{
    protected override unsafe void Round(int round)
    {
        for (int i = 0; i < 40; i++)
        {
            using var file = MemoryMappedFile.CreateNew(null, 1 << 20);
            using var view = file.CreateViewAccessor();
            byte* start = null;
            view.SafeMemoryMappedViewHandle.AcquirePointer(ref start);
            new Span<byte>(start, 1 << 20).Fill(1);
            if (Mended) view.SafeMemoryMappedViewHandle.ReleasePointer();
        }
    }
}

class Sockets : Case
{
    readonly List<Socket> connections = new();

    protected override void Round(int round)
    {
        for (int i = 0; i < 120; i++)
        {
            connections.Add(new Socket(AddressFamily.Unix, SocketType.Stream, ProtocolType.Unspecified));
            if (Mended) connections[^1].Dispose();
        }
    }
}

// Native code maps memory for itself, past malloc.
class Mapped : Case
{
    [System.Runtime.InteropServices.DllImport("libc")]
    static extern unsafe byte* mmap(nint address, nint size, int protection, int flags, int fd, nint offset);

    protected override unsafe void Round(int round)
    {
        const int SIZE = 40 << 20, READ_WRITE = 3, PRIVATE_ANONYMOUS = 0x22;
        if (!Mended || round == 1) new Span<byte>(mmap(0, SIZE, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0), SIZE).Fill(1);
    }
}

// A journal is mapped anew, and whole, each time that it is extended.
class Journal : Case
{
    const int SEGMENT = 40 << 20;
    readonly FileStream file = new(Path.Combine(AppContext.BaseDirectory, Path.GetRandomFileName()), FileMode.CreateNew);
    MemoryMappedViewAccessor view;

    public Journal() => File.Delete(file.Name);

    protected override void Round(int round)
    {
        view?.Dispose();
        using var map = MemoryMappedFile.CreateFromFile(
            file, null, (long)round * SEGMENT, MemoryMappedFileAccess.ReadWrite, HandleInheritability.None, true);
        view = map.CreateViewAccessor(Mended ? (round - 1L) * SEGMENT : 0, 0);
        for (long at = 0; at < view.Capacity; at += 4096) view.Write(at, round);
    }
}
