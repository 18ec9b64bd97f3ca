// Allocates and collects on command. Each line of input is a command and a number, and gets one line in answer.
using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Runtime;
using System.Threading;

namespace Allocator;

static class Program
{
    static object[] ballast = [];

    static void Main(string[] arguments)
    {
        if (arguments.Contains("child"))
        {
            Console.WriteLine("the child ran");
            return;
        }
        Sites.AtStartup();
        Console.WriteLine($"ready {Environment.ProcessId}");
        while (Console.ReadLine()?.Split(' ') is [var command, .. var rest])
            Console.WriteLine(Run(command, rest is [var number] ? int.Parse(number) : 0) ?? "done");
    }

    static string Run(string command, int number)
    {
        switch (command)
        {
            case "known": Sites.Known(number); break;
            case "bulk": return Sites.Bulk(number);
            case "leak": Sites.Leak(number); break;
            case "wander": Maze.Wander(number); break;
            case "thin": Sites.Thin(); break;
            case "unload": Plugins.RunAndUnload(number); break;
            case "ballast": ballast = Enumerable.Range(0, number).Select(_ => (object)new byte[1000]).ToArray(); break;
            case "holes": MakeHoles(); break;
            case "collect": GC.Collect(number, GCCollectionMode.Forced, blocking: true); break;
            case "compact": Compact(); break;
            case "background": CollectInBackground(); break;
            case "flood": for (int i = 0; i < number; i++) GC.Collect(0); break;
            case "storm": Storm(number); break;
            case "rival": StartRival(); break;
            case "last": return DescribeLastGC();
            case "count": return GC.CollectionCount(number).ToString();
            case "pause": return ((long)GC.GetTotalPauseDuration().TotalMicroseconds).ToString();
            case "total": return GC.GetTotalMemory(false).ToString();
            case "spawn": return RunChild();
            case "exit": Environment.Exit(0); break;
            default: throw new ArgumentException(command);
        }
        return null;
    }

    static void MakeHoles()
    {
        ballast = Enumerable.Range(0, 20).Select(_ => (object)new byte[200_000]).ToArray();
        for (int i = 0; i < ballast.Length; i += 2)
            ballast[i] = null;
    }

    // With a hole after each, a full GC reports every pinned object on its own: about 8 MB of events.
    static void Storm(int collections)
    {
        if (ballast.Length == 0)
            ballast = Enumerable.Range(0, 1_000_000).Select(_ => (object)GC.AllocateArray<byte>(8, pinned: true))
                .ToArray().Where((_, index) => index % 2 == 0).ToArray();
        for (int i = 0; i < collections; i++)
            GC.Collect();
    }

    static void Compact()
    {
        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
    }

    static void CollectInBackground()
    {
        long before = GC.GetGCMemoryInfo(GCKind.Background).Index;
        long blocking = GC.GetGCMemoryInfo(GCKind.FullBlocking).Index;
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        // The runtime may choose a blocking GC instead.
        while (GC.GetGCMemoryInfo(GCKind.Background).Index == before && GC.GetGCMemoryInfo(GCKind.FullBlocking).Index == blocking)
            Thread.Sleep(5);
    }

    // The application's own induced GCs, which Force GC must not count as its own.
    static void StartRival()
    {
        new Thread(() => { for (; ; Thread.Sleep(5)) GC.Collect(); }) { IsBackground = true }.Start();
    }

    static string DescribeLastGC()
    {
        var info = GC.GetGCMemoryInfo();
        var (gen2, large) = (info.GenerationInfo[2], info.GenerationInfo[3]);
        return $"{info.Index} {info.Generation} {gen2.SizeAfterBytes} {large.SizeAfterBytes} " +
            $"{large.FragmentationAfterBytes} {info.GenerationInfo[4].SizeAfterBytes} {info.TotalCommittedBytes}";
    }

    static string RunChild()
    {
        var start = new ProcessStartInfo(Environment.ProcessPath, [Assembly.GetExecutingAssembly().Location, "child"]);
        start.RedirectStandardOutput = true;
        using var child = Process.Start(start);
        return child.StandardOutput.ReadToEnd().Trim();
    }
}
