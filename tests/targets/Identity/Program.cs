// Keeps objects whose identities it knows, and replaces some of them through GCs of a chosen kind.
// It prints "ready", then answers each line with one line of JSON:
//   mutate KIND ROUNDS   KIND is none, young, compact, sweep, background or mixed
//   rest                 promotes every object, then replaces none during a background GC
//   stir                 replaces a few objects, and runs a GC that moves many
//   refill MICROSECONDS  replaces every object during one background GC, waiting so long after each
//   hide, reveal         leaves some objects to weak references, so that they are garbage; takes them back
//   storm ROUNDS         makes each of so many GCs report about 8 MB of survivors, then moves every object
//   objects              [address, id] of each
// Every answer has the number of GCs so far. The first argument is how many other objects to keep.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Identity;

class Small { public long Payload; }
struct Large { public long Payload; }
struct Pinned { public long Payload; }
class Ballast { public Ballast Next; }

static class Program
{
    const int Slots = 4000;
    static readonly object[] objects = new object[Slots];
    static readonly long[] ids = new long[Slots], addresses = new long[Slots];
    static readonly Dictionary<int, WeakReference> hidden = new();
    static readonly Random random = new(1);
    static readonly List<Ballast> ballast = new();
    static long lastId;
    static object litter;

    static void Replace(int slot)
    {
        objects[slot] = (slot % 100) switch
        {
            0 => new Large[11_000],
            1 => GC.AllocateArray<Pinned>(16, pinned: true),
            _ => new Small(),
        };
        ids[slot] = ++lastId;
        litter = new byte[random.Next(200)];
    }

    static void ReplaceSome(int count)
    {
        for (int i = 0; i < count; i++) Replace(random.Next(Slots));
    }

    static void CollectInBackground()
    {
        GC.Collect(0); // see refill for what happens without this
        long before = LastFullGc();
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        // Foreground GCs, and new objects in space that was just swept, while it runs.
        for (int i = 0; LastFullGc() == before; i++)
        {
            if (i < 40) ReplaceSome(10);
            if (i % 8 == 7) GC.Collect(i / 8 % 2);
            Thread.Sleep(i < 40 ? 0 : 1);
        }
    }

    // Drops every object, and makes new ones all through a background GC, in the space that it sweeps.
    static void RefillInBackground(int microsecondsEach)
    {
        Array.Clear(objects);
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        for (int slot = 0; slot < Slots; slot++)
        {
            Replace(slot);
            for (long start = Stopwatch.GetTimestamp(); Stopwatch.GetElapsedTime(start).TotalMicroseconds < microsecondsEach;) { }
        }
    }

    static void Rest()
    {
        GC.Collect();
        long before = LastFullGc();
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        while (LastFullGc() == before) Thread.Sleep(1);
    }

    static void Stir()
    {
        ReplaceSome(5);
        GC.Collect(random.Next(10) == 0 ? 2 : 1, GCCollectionMode.Forced, blocking: true, compacting: true);
    }

    static void Storm(int rounds)
    {
        var scattered = new object[2_000_000];
        for (int i = 0; i < scattered.Length; i++) scattered[i] = GC.AllocateArray<byte>(1, pinned: true); // never compacted
        for (int i = 0; i < scattered.Length; i++)
            if (random.Next(2) == 0) scattered[i] = null;
        for (int round = 0; round < rounds; round++) GC.Collect();
        GC.KeepAlive(scattered);
        Mutate("compact", 1);
    }

    static long LastFullGc() =>
        Math.Max(GC.GetGCMemoryInfo(GCKind.Background).Index, GC.GetGCMemoryInfo(GCKind.FullBlocking).Index);

    static void Mutate(string kind, int rounds)
    {
        string[] kinds = ["young", "compact", "sweep", "background"];
        for (int round = 0; round < rounds; round++)
        {
            ReplaceSome(100);
            switch (kind == "mixed" ? kinds[random.Next(kinds.Length)] : kind)
            {
                case "young":
                    GC.Collect(round % 2);
                    break;
                case "compact":
                    GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
                    GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
                    break;
                case "sweep":
                    GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: false);
                    break;
                case "background":
                    CollectInBackground();
                    break;
            }
            ReplaceSome(100);
        }
    }

    static void Hide()
    {
        for (int slot = 0; slot < Slots; slot += 7)
        {
            hidden[slot] = new WeakReference(objects[slot]);
            objects[slot] = null;
        }
    }

    static void Reveal()
    {
        foreach (var (slot, weak) in hidden)
            if ((objects[slot] = weak.Target) == null) Replace(slot);
        hidden.Clear();
    }

    static string Answer(string[] words)
    {
        if (words[0] == "mutate") Mutate(words[1], int.Parse(words[2]));
        if (words[0] == "refill") RefillInBackground(int.Parse(words[1]));
        if (words[0] == "rest") Rest();
        if (words[0] == "stir") Stir();
        if (words[0] == "storm") Storm(int.Parse(words[1]));
        if (words[0] == "hide") Hide();
        if (words[0] == "reveal") Reveal();
        for (int slot = 0; slot < Slots; slot++) addresses[slot] = Unsafe.As<object, long>(ref objects[slot]);
        int gcs = GC.CollectionCount(0);
        long background = GC.GetGCMemoryInfo(GCKind.Background).Index;
        var pairs = Enumerable.Range(0, words[0] == "objects" ? Slots : 0).Where(slot => addresses[slot] != 0)
            .Select(slot => $"[{addresses[slot]},{ids[slot]}]");
        return $$"""{"gcs":{{gcs}},"background":{{background}},"objects":[{{string.Join(',', pairs)}}]}""";
    }

    // On a thread that ends, so that no stale word on a stack keeps an object alive.
    static void OnOwnThread(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        thread.Join();
    }

    static void Main(string[] args)
    {
        OnOwnThread(() =>
        {
            for (int i = 0; i < int.Parse(args[0]); i++)
            {
                if (i % 1000 == 0) ballast.Add(null);
                ballast[^1] = new Ballast { Next = ballast[^1] };
            }
            GC.Collect();
            GC.Collect();
            for (int slot = 0; slot < Slots; slot++) Replace(slot);
        });
        Console.WriteLine("ready");
        while (Console.ReadLine() is string line) OnOwnThread(() => Console.WriteLine(Answer(line.Split(' '))));
    }
}
