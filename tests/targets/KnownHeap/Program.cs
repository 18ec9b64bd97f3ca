// A heap with known contents. It prints "ready" once it is built, then answers each line with one line.
//
// Arguments, each NAME=NUMBER:
//   objects (40000)       objects in the order book, at about 110 bytes each
//   records               objects of 200 bytes, in one array
//   sessions              what a web service keeps: about 21 objects and 1.4 KB for each
//   busy                    threads that allocate and move Known.Token objects through registers
//   survive_every (16)    one in so many of their objects lives for a while
//   threads, handles      extra idle threads and strong handles
//   background_gc_ms, full_gc_ms    the period of forced GCs
//   finalizable_garbage   unreachable objects with a finalizer, which no GC has seen yet
//   free_finalizer        1 leaves the finalizer thread unblocked, and so no Known.Finalizable
// Commands:
//   counts    TYPE=COUNT ...: the live objects of each type
//   status    stall_us (the heartbeat's longest since the last status), stall_beyond_gcs_us, work, sigchld, gcs, gen2_gcs,
//             and as of the last GC: loh_free_bytes, committed_bytes, limit_bytes
//   gaps      the heartbeat's gaps of over 2 ms beyond GCs since the last call, each as END_US:LENGTH_US:BEYOND_GCS_US
//   add N     keeps N more Known.Added; "drop" lets them all go; both answer "ok"
//   fill N    keeps N more MiB of native memory, as fast as it can; answers "ok"
//   gc        a full blocking GC; answers gc_us=DURATION
//   exit      also at the end of input
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;

namespace Known;

static class Program
{
    static string[] arguments;
    static readonly (long End, long Length, long BeyondGcs)[] gaps = new (long, long, long)[2000];
    static int gapCount;
    static long longestStall, longestStallBeyondGcs, work, sigchld;

    public static int Option(string name, int fallback = 0) =>
        arguments.FirstOrDefault(a => a.StartsWith(name + "=", StringComparison.Ordinal)) is string found
            ? int.Parse(found[(name.Length + 1)..])
            : fallback;

    public static Thread Start(string name, ThreadStart body)
    {
        var thread = new Thread(body) { IsBackground = true, Name = name };
        thread.Start();
        return thread;
    }

    public static void Run(ThreadStart body) => Start(null, body).Join();

    static void Main(string[] args)
    {
        arguments = args;
        using var signal = PosixSignalRegistration.Create(PosixSignal.SIGCHLD, _ => sigchld++);
        Contents.Build();
        Start("heartbeat", Heartbeat);
        for (int i = 0; i < Option("threads"); i++)
            Start("idle", () => Thread.Sleep(Timeout.Infinite));
        foreach (int index in Enumerable.Range(0, Option("busy")))
            Start("busy", () => Busy(index, Option("busy")));
        Repeat(Option("background_gc_ms"), () => GC.Collect(2, GCCollectionMode.Forced, blocking: false));
        Repeat(Option("full_gc_ms"), GC.Collect);

        // Last, so that no thread inherits its stack.
        Run(Contents.LeaveGarbage);

        Console.WriteLine("ready");
        while (Console.ReadLine() is string line && line != "exit")
            Console.WriteLine(Answer(line.Split(' ')));
        Exit(0);
    }

    // A normal exit would wait for the blocked finalizer.
    [DllImport("libc", EntryPoint = "_exit")]
    static extern void Exit(int status);

    static string Answer(string[] words)
    {
        switch (words[0])
        {
            case "fill":
                int size = int.Parse(words[1]) << 20;
                unsafe
                {
                    new Span<byte>((void*)Marshal.AllocHGlobal(size), size).Fill(1);
                }
                return "ok";
            case "gaps":
                return string.Join(' ', gaps.Take(Interlocked.Exchange(ref gapCount, 0)).Select(gap =>
                    $"{Microseconds(gap.End)}:{Microseconds(gap.Length)}:{Microseconds(gap.BeyondGcs)}"));
            case "counts":
                return string.Join(' ', Contents.Expected().Select(type => $"{type.Name}={type.Count}"));
            case "status":
                var gc = GC.GetGCMemoryInfo();
                return $"stall_us={Microseconds(Interlocked.Exchange(ref longestStall, 0))} work={work} " +
                    $"stall_beyond_gcs_us={Microseconds(Interlocked.Exchange(ref longestStallBeyondGcs, 0))} " +
                    $"sigchld={sigchld} gcs={GC.CollectionCount(0)} gen2_gcs={GC.CollectionCount(2)} " +
                    $"loh_free_bytes={gc.GenerationInfo[3].FragmentationAfterBytes} " +
                    $"committed_bytes={gc.TotalCommittedBytes} limit_bytes={gc.TotalAvailableMemoryBytes}";
            case "add":
                Run(() => Contents.Added.AddRange(Enumerable.Range(0, int.Parse(words[1])).Select(_ => new Added())));
                return "ok";
            case "drop":
                Run(Contents.Added.Clear);
                return "ok";
            case "gc":
                long start = Stopwatch.GetTimestamp();
                GC.Collect();
                return $"gc_us={Microseconds(Stopwatch.GetTimestamp() - start)}";
            default:
                return "unknown command";
        }
    }

    static long Microseconds(long ticks) => ticks / (Stopwatch.Frequency / 1_000_000);

    static void Repeat(int periodMs, Action action)
    {
        if (periodMs > 0)
            Start("collects", () => { for (; ; Thread.Sleep(periodMs)) action(); });
    }

    static void Heartbeat()
    {
        // .NET 6 lacks it.
        var gcPauses = typeof(GC).GetMethod("GetTotalPauseDuration")?.CreateDelegate<Func<TimeSpan>>();
        double lastPaused = 0;
        for (long last = Stopwatch.GetTimestamp(), now; ; last = now)
        {
            Thread.Sleep(1);
            double paused = gcPauses?.Invoke().TotalSeconds ?? 0;
            now = Stopwatch.GetTimestamp();
            long beyondGcs = now - last - (long)((paused - lastPaused) * Stopwatch.Frequency);
            lastPaused = paused;
            if (beyondGcs > Stopwatch.Frequency / 500 && gapCount < gaps.Length)
                gaps[gapCount++] = (now, now - last, beyondGcs);
            if (beyondGcs > Volatile.Read(ref longestStallBeyondGcs))
                Volatile.Write(ref longestStallBeyondGcs, beyondGcs);
            if (now - last > Volatile.Read(ref longestStall))
                Volatile.Write(ref longestStall, now - last);
        }
    }

    // At most instants some token is held by a register alone, so only an atomic snapshot finds them all.
    static void Busy(int index, int threads)
    {
        var random = new Random(index);
        var survivors = new Churn[50_000];
        var tokens = Contents.Tokens;
        int share = tokens.Length / threads, surviveEvery = Option("survive_every", 16);
        for (long turn = 1; ; turn++)
        {
            int from = index * share + random.Next(share), to = index * share + random.Next(share);
            Token held = tokens[from];
            tokens[from] = null;
            object data = turn % 50_000 == 0 ? new object[20_000 + from]
                : turn % 2 == 0 ? new byte[from % 200] : new string('x', from % 50);
            var churn = new Churn { Data = data };
            tokens[from] = tokens[to];
            tokens[to] = held;
            churn.Next = new Churn();
            if (turn % surviveEvery == 0)
                survivors[random.Next(survivors.Length)] = churn;
            if (turn % 1024 == 0)
                Interlocked.Add(ref work, 1024);
        }
    }
}
