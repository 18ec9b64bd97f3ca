// Prints what ClrMD sees in a stopped process, in the lines of ../lib/snapshot_facts.c.
using Microsoft.Diagnostics.Runtime;

using var target = DataTarget.AttachToProcess(int.Parse(args[0]), suspend: false);
var clr = target.ClrVersions.Single();
string library = Path.Join(Path.GetDirectoryName(clr.ModuleInfo.FileName), "libmscordaccore.so");
using var runtime = clr.CreateRuntime(library, ignoreMismatch: true);
using var output = new StreamWriter(Console.OpenStandardOutput());
var heap = runtime.Heap;
void Print(string topic, string key, object value) => output.WriteLine($"{topic}\t{key}\t{value}");

var live = new HashSet<ulong>();
var pending = new Stack<ulong>();
void Reach(ulong address)
{
    if (address != 0 && live.Add(address))
        pending.Push(address);
}

void Trace()
{
    while (pending.TryPop(out ulong address))
    {
        var found = heap.GetObject(address);
        foreach (ulong reference in found.EnumerateReferenceAddresses(carefully: false))
            Reach(reference);
        // ClrMD follows this link only from types that have reference fields.
        if (found.Type is { IsCollectible: true } type)
            Reach(target.DataReader.ReadPointer(type.LoaderAllocatorHandle));
    }
}

// ClrMD takes the kind of handle that .NET 9 added for a strong one. It is weak.
const ClrHandleKind WeakInteriorPointer = (ClrHandleKind)10;
foreach (var handle in runtime.EnumerateHandles().Where(h => h.IsStrong && h.HandleKind != WeakInteriorPointer && !h.Object.IsNull))
{
    Print("handles", $"{handle.Object.Address:x}", handle.IsPinned ? "pinned_handle" : "strong_handle");
    Reach(handle.Object);
}
foreach (var root in heap.EnumerateFinalizerRoots())
    Print("finalizer queue", $"{root.Object.Address:x}", "finalizer_queue");
foreach (var root in heap.EnumerateRoots().Where(root => root is not ClrHandle))
    Reach(root.Object);
// From .NET 9 on, ClrMD does not see the array that holds a thread's statics, so it is given ours.
// tests/collectors/heap_reader_test.c checks those against what the program built.
foreach (string array in args.Skip(1))
    Reach(Convert.ToUInt64(array, 16));
// heapwatch counts frozen objects as live, since the GC never frees them.
foreach (var frozen in heap.Segments.Where(s => s.Kind == GCSegmentKind.Frozen).SelectMany(s => s.EnumerateObjects()))
    Reach(frozen);
Trace();

foreach (var module in runtime.EnumerateModules())
{
    Print("assemblies", module.IsDynamic ? "(dynamic)" : module.AssemblyName ?? "(no file)", 1);
    foreach (var type in module.EnumerateTypeDefToMethodTableMap().Select(t => runtime.GetTypeByMethodTable(t.MethodTable)))
    {
        if (type is null || type.IsCollectible || type.Name?.Contains('<') != false)
            continue;
        foreach (var field in type.StaticFields.Where(field => field.IsObjectReference))
        {
            var value = field.ReadObject(module.AppDomain);
            if (value.IsValid)
                Print("statics", $"{type.Name.Replace('+', '.')}.{field.Name}", $"{value.Address:x}");
        }
    }
}

string[] generations = ["gen0", "gen1", "gen2", "loh", "poh", "frozen"];
var totals = new Dictionary<(string Topic, string Key), (long Count, ulong Bytes)>();
void Add(string topic, string key, ulong bytes)
{
    var (count, sum) = totals.GetValueOrDefault((topic, key));
    totals[(topic, key)] = (count + 1, sum + bytes);
}

foreach (var segment in heap.Segments)
{
    ulong freeFrom = 0, freeBytes = 0;
    foreach (var found in segment.EnumerateObjects())
    {
        ulong bytes = (found.Size + 7) & ~7ul;
        if (found.IsFree)
        {
            freeFrom = freeBytes == 0 ? found.Address : freeFrom;
            freeBytes += bytes;
            continue;
        }
        EndFreeRun();
        string key = $"{found.Type!.MethodTable:x}";
        if (!totals.ContainsKey(("objects by type", key)))
            Print("type names", key, found.Type.Name!);
        Add("objects by type", key, bytes);
        Add("generations", generations[(int)segment.GetGeneration(found)], bytes);
        if (live.Contains(found))
            Add("live objects by type", key, bytes);
    }
    EndFreeRun();

    void EndFreeRun()
    {
        if (segment.Kind == GCSegmentKind.Large && freeBytes > 32)
            Print("LOH free blocks", $"{freeFrom:x}", freeBytes);
        freeBytes = 0;
    }
}
foreach (var ((topic, key), (count, bytes)) in totals)
    Print(topic, key, $"{count} {bytes}");
