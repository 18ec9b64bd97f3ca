using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

namespace Known;

// Builds the heap. Each step runs on a thread that then ends, so no stale stack word holds its objects.
static class Contents
{
    public static Token[] Tokens;
    public static readonly List<Added> Added = new();
    static Record[] records;

    static Dictionary<int, Order> orders;
    static InStatic[] inStatic;
    static Mixed inStruct;
    static Mixed[] structArray;
    static string[] duplicates;
    static object[] oddNames;
    static readonly List<object> kept = new();
    static readonly byte[][] large = new byte[21][];
    static readonly ConditionalWeakTable<object, object> table = new();
    [ThreadStatic] static object perThread;

    // The live objects of each type, by its name in C#.
    public static IEnumerable<(string Name, int Count)> Expected() => new[]
    {
        ("Known.Order", orders.Count), ("Known.Item", orders.Count), ("Known.Token", Tokens.Length),
        ("Known.Record", records.Length),
        ("Known.Added", Added.Count),
        ("Known.Session", Service.SessionCount), ("Known.CartLine", Service.LineCount), ("Known.InStatic", 123), ("Known.InGenericStatic", 444),
        ("Known.InStructStatic", 55), ("Known.InThreadStatic", 333), ("Known.InGenericThreadStatic", 88),
        ("Known.InStructArray", 100), ("Known.OnStack", 777), ("Known.InHandle", 111 + Program.Option("handles")),
        ("Known.Dependent", 555), ("Known.InLoadContext", 9), ("Known.Finalizable", 500), ("Plugin.Collectible", 66),
        ("Known.WeakOnly", 0), ("Known.Garbage", 0), ("Known.DependentOnGarbage", 0), ("Known.FinalizableGarbage", 0),
    };

    public static void Build()
    {
        Program.Run(() => BuildOrders(Program.Option("objects", 40_000) / 4));
        Program.Run(() => records = Enumerable.Range(0, Program.Option("records")).Select(_ => new Record()).ToArray());
        Program.Run(() => Service.Build(Program.Option("sessions")));
        Program.Run(FillStatics);
        Program.Run(FillHandles);
        Program.Run(LoadCode);
        Program.Run(PunchLargeObjectHeap);
        Park("holds a local", () => Many<OnStack>(777));
        Park("holds statics", () =>
        {
            perThread = Many<InThreadStatic>(333);
            Holder<string>.PerThread = Many<InGenericThreadStatic>(88);
            return null;
        });
        if (Program.Option("free_finalizer") > 0)
            return;
        Program.Run(() => new FinalizerBlocker());
        GC.Collect();
        FinalizerBlocker.Entered.Wait();
        Program.Run(() => Many<Finalizable>(500));
        GC.Collect();
    }

    // The first GC removes this garbage, and queues the finalizable part of it.
    public static void LeaveGarbage()
    {
        // Small arrays leave the LOH as the last GC measured it.
        for (int i = 0; i < 5; i++)
            Many<Garbage>(12_345 / 5);
        foreach (var weak in Many<WeakOnly>(222))
            GCHandle.Alloc(weak, GCHandleType.Weak);
        foreach (var dependent in Many<DependentOnGarbage>(33))
            table.Add(new object(), dependent);
        Many<FinalizableGarbage>(Program.Option("finalizable_garbage"));
    }

    static T[] Many<T>(int count) where T : new()
    {
        var all = new T[count];
        for (int i = 0; i < count; i++)
            all[i] = new T();
        return all;
    }

    static void Park(string name, Func<object> build)
    {
        var built = new ManualResetEventSlim();
        Program.Start(name, () =>
        {
            object local = build();
            built.Set();
            Thread.Sleep(Timeout.Infinite);
            GC.KeepAlive(local);
        });
        built.Wait();
    }

    // Four objects and about 440 bytes an order.
    static void BuildOrders(int count)
    {
        var random = new Random(1);
        orders = new(count);
        for (int i = 0; i < count; i++)
            orders[i] = new Order { Id = i, Name = $"order-{i:D10}", Payload = new byte[232], Item = new Item() };
        for (int i = 0; i < count; i++)
            orders[i].Item.Related = orders[random.Next(count)];
    }

    static unsafe void FillStatics()
    {
        Tokens = Many<Token>(100_000);
        inStatic = Many<InStatic>(123);
        Holder<string>.Value = Many<InGenericStatic>(444);
        inStruct.Second = new(1, Many<InStructStatic>(55));
        structArray = new Mixed[50];
        for (int i = 0; i < structArray.Length; i++)
            structArray[i] = new Mixed { First = new InStructArray(), Second = new(1, new InStructArray()) };
        duplicates = new string[1000];
        for (int i = 0; i < duplicates.Length; i++)
            duplicates[i] = new string('d', 501);
        oddNames = new object[]
        {
            new Größe注文 { Maß = new object() }, new Outer<int>.Inner<string[]>(), new Outer<Token>.Plain(),
            new Token[2, 3], new Token[1][,], new int?[1], new int*[1], new List<KeyValuePair<string, Order>>(),
        };
    }

    static void FillHandles()
    {
        kept.Add(GC.AllocateArray<byte>(50_000, pinned: true));
        GCHandle.Alloc(new ushort[4321], GCHandleType.Pinned);
        foreach (var held in Many<InHandle>(111 + Program.Option("handles")))
            GCHandle.Alloc(held);
        foreach (var dependent in Many<Dependent>(555))
        {
            var key = new object();
            kept.Add(key);
            table.Add(key, dependent);
        }
    }

    static void LoadCode()
    {
        // The instances alone keep the collectible type, and with it its static field, alive.
        var builder = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Plugin"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("Plugin").DefineType("Plugin.Collectible", TypeAttributes.Public);
        builder.DefineField("Shared", typeof(object), FieldAttributes.Public | FieldAttributes.Static);
        var type = builder.CreateType();
        type.GetField("Shared").SetValue(null, Many<InLoadContext>(9));
        for (int i = 0; i < 66; i++)
            kept.Add(Activator.CreateInstance(type));

        for (int i = 0; i < 3; i++)
            AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.Run);

        var stuck = new AssemblyLoadContext("stuck", isCollectible: true);
        kept.Add(stuck.LoadFromAssemblyPath(AppContext.BaseDirectory + "KnownHeap.dll"));
        using (stuck.EnterContextualReflection())
            kept.Add(AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("EmittedThere"), AssemblyBuilderAccess.Run));
        stuck.Unload();
    }

    // Ten holes of about a megabyte, each between two live arrays.
    static void PunchLargeObjectHeap()
    {
        GC.Collect();
        for (int i = 0; i < large.Length; i++)
            large[i] = new byte[1_000_000];
        for (int i = 1; i < large.Length; i += 2)
            large[i] = null;
    }
}
