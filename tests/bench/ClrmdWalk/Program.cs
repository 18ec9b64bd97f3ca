// Suspends a process with ClrMD and prints "COUNT BYTES NAME" for each type, dead objects included.
using System.Runtime.InteropServices;
using Microsoft.Diagnostics.Runtime;

var totals = new Dictionary<ClrType, (long Count, ulong Bytes)>();
using (var target = DataTarget.AttachToProcess(int.Parse(args[0]), suspend: true))
using (var runtime = target.ClrVersions[0].CreateRuntime())
{
    foreach (var item in runtime.Heap.EnumerateObjects())
    {
        if (item.Type is null)
            continue;
        ref var total = ref CollectionsMarshal.GetValueRefOrAddDefault(totals, item.Type, out _);
        total = (total.Count + 1, total.Bytes + item.Size);
    }
    foreach (var (type, total) in totals)
        Console.WriteLine($"{total.Count} {total.Bytes} {type.Name}");
}
