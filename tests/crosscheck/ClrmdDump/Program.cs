// Prints, as JSON, every object that ClrMD finds in a core, with its plain fields: address => [size, fields].
using System.Globalization;
using System.Text.Json;
using Microsoft.Diagnostics.Runtime;

CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
using var target = DataTarget.LoadDump(args[0]);
var clr = target.ClrVersions.Single();
string library = Path.Join(Path.GetDirectoryName(clr.ModuleInfo.FileName), "libmscordaccore.so");
using var runtime = clr.CreateRuntime(library, ignoreMismatch: true);

static object Read(ClrObject owner, ClrInstanceField field) => field.ElementType switch
{
    _ when field.Type is not { IsEnum: false } => null,
    ClrElementType.Boolean => field.Read<bool>(owner, false) ? "true" : "false",
    ClrElementType.Int8 => field.Read<sbyte>(owner, false),
    ClrElementType.UInt8 => field.Read<byte>(owner, false),
    ClrElementType.Int16 => field.Read<short>(owner, false),
    ClrElementType.UInt16 => field.Read<ushort>(owner, false),
    ClrElementType.Int32 => field.Read<int>(owner, false),
    ClrElementType.UInt32 => field.Read<uint>(owner, false),
    ClrElementType.Int64 => field.Read<long>(owner, false),
    ClrElementType.UInt64 => field.Read<ulong>(owner, false),
    ClrElementType.String => field.ReadString(owner, false) is { Length: <= 1024 } text ? text : null,
    _ => null,
};

var objects = runtime.Heap.EnumerateObjects().Where(found => !found.IsFree).ToDictionary(
    found => $"0x{found.Address:x}",
    found => new object[]
    {
        (found.Size + 7) & ~7UL,
        found.Type.IsString || found.IsArray ? [] : found.Type.Fields
            .Select(field => new[] { field.Name, Read(found, field)?.ToString() })
            .Where(pair => pair[1] != null).ToArray(),
    });
File.WriteAllText(args[1], JsonSerializer.Serialize(objects));
