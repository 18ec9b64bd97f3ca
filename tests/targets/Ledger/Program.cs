// The dashboard tests' subject: a known number of entries, holes in the LOH, and a type and an assembly whose names
// are markup. Commands, a line each: "add N", "drop N", "thread", "collections".
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Threading;

namespace Ledger;

sealed class Entry
{
    public long Amount = 1;
}

sealed class Draft;

static class Program
{
    const string Markup = "<img src=x onerror=alert(1)>";
    static readonly Queue<Entry> entries = [];
    static readonly List<byte[]> pages = [];
    static Draft draft = new();
    static object oddlyNamed;

    static void Main()
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName { Name = Markup }, AssemblyBuilderAccess.Run);
        oddlyNamed = Activator.CreateInstance(assembly.DefineDynamicModule("m").DefineType(Markup).CreateType());
        for (int i = 0; i < 40; i++) pages.Add(new byte[200_000]);
        for (int i = 0; i < 40; i += 2) pages[i] = null;
        GC.Collect();
        Console.WriteLine("ready");

        while (Console.ReadLine()?.Split(' ') is { } words)
        {
            int amount = words.Length > 1 ? int.Parse(words[1]) : 0;
            if (words[0] == "add") Add(amount);
            if (words[0] == "drop") Drop(amount);
            if (words[0] == "thread") new Thread(() => Thread.Sleep(-1)) { Name = "auditor", IsBackground = true }.Start();
            Console.WriteLine(words[0] == "collections" ? GC.CollectionCount(2) : entries.Count);
        }
    }

    static void Add(int amount)
    {
        for (int i = 0; i < amount; i++) entries.Enqueue(new Entry());
    }

    static void Drop(int amount)
    {
        for (int i = 0; i < amount; i++) entries.Dequeue();
        draft = null;
    }
}
