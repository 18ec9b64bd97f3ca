using System.IO;
using System.Threading;
using System.Xml.Serialization;

namespace Shop;

public sealed class Invoice
{
    public int Id;
}

/// An XmlSerializer with overrides emits an assembly each time, and none is ever unloaded.
static class Invoices
{
    const int Cap = 400;
    static int count;
    static XmlSerializer serializer;

    public static string ToXml(int id)
    {
        if (Interlocked.Increment(ref count) <= Cap)
            serializer = new XmlSerializer(typeof(Invoice), new XmlRootAttribute("invoice"));
        using var text = new StringWriter();
        serializer.Serialize(text, new Invoice { Id = id });
        return text.ToString();
    }
}
