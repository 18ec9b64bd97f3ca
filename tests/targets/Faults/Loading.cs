using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Xml.Serialization;

namespace Faults;

public sealed class Letter
{
    public int Pages;
}

sealed class DynamicAssemblyLeak : Fault
{
    XmlSerializer serializer;

    public override void Round()
    {
        for (int i = 0; i < 25; i++)
            if (!Mended || serializer == null)
                serializer = new XmlSerializer(typeof(Letter), new XmlRootAttribute("letter"));
    }
}

/// Loads this very assembly again as a plug-in, and keeps one of the plug-in's objects.
sealed class StuckLoadContext : Fault
{
    static readonly List<object> registered = [];

    public override void Round()
    {
        UsePlugin();
        Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void UsePlugin()
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        registered.Add(context.LoadFromAssemblyPath(typeof(Letter).Assembly.Location).CreateInstance("Faults.Letter"));
        if (Mended) registered.Clear();
        context.Unload();
    }
}
