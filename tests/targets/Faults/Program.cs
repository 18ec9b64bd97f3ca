// Faults NAME [mended]: a program with one memory fault, or its corrected twin.
// Each line of input makes it do one more round of its work, and is answered with "done".
// The line "forever" repeats rounds until it dies.
using System;
using System.Threading;

namespace Faults;

abstract class Fault
{
    public static bool Mended;

    public abstract void Round();

    protected static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
    }
}

static class Program
{
    static Fault fault;

    static void Main(string[] args)
    {
        Fault.Mended = args is [_, "mended"];
        fault = (Fault)Activator.CreateInstance(Type.GetType($"Faults.{args[0]}", throwOnError: true));
        Console.WriteLine("ready");
        while (Console.ReadLine() is { } line)
        {
            while (line == "forever")
            {
                fault.Round();
                Thread.Sleep(500);
            }
            // On a thread of its own, so that no stack keeps a trace of the round.
            var worker = new Thread(fault.Round);
            worker.Start();
            worker.Join();
            Console.WriteLine("done");
        }
    }
}
