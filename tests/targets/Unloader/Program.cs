// Loads and emits collectible assemblies, uses their types and unloads them, without end. It prints "ready" first.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;
using System.Threading;

var image = File.ReadAllBytes(typeof(Plugin).Assembly.Location);
var recent = new object[16];
Console.WriteLine("ready");
for (var turn = 0; ; turn++)
{
    recent[turn % recent.Length] = turn % 2 == 0 ? Load(image) : Emit(turn);
    if (turn % 8 == 0)
        GC.Collect();
    Thread.Sleep(2);
}

static object Load(byte[] image)
{
    var context = new AssemblyLoadContext("plugin", isCollectible: true);
    var plugin = Activator.CreateInstance(context.LoadFromStream(new MemoryStream(image)).GetType("Plugin"));
    context.Unload();
    return plugin;
}

static object Emit(int turn)
{
    var assembly = AssemblyBuilder.DefineDynamicAssembly(new("Emitted"), AssemblyBuilderAccess.RunAndCollect);
    var builder = assembly.DefineDynamicModule("Emitted").DefineType($"Emitted.Row{turn}", TypeAttributes.Public);
    builder.DefineField("Value", typeof(object), FieldAttributes.Public);
    var type = builder.CreateType();
    var list = typeof(List<>).MakeGenericType(type);
    return new[] { Activator.CreateInstance(type), Activator.CreateInstance(list), Array.CreateInstance(type, 3) };
}

public class Plugin
{
    static readonly List<Plugin> all = [];
    public readonly Dictionary<string, Setting> Settings = new() { ["first"] = new Setting() };

    public Plugin() => all.Add(this);

    public class Setting;
}
