// Holds values of every kind, and prints how .NET itself writes them. A cache grows on "grow".
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Valuables;

enum Status : byte { New, Paid, Shipped = 200 }
enum Depth : long { Below = -5 }
[Flags] enum Rights { None = 0, Read = 1, Write = 2, Edit = Read | Write, Erase = 8 }
struct Point { public int X, Y; }
struct Parcel { public Point Corner; public string Label; public Status Status; }
class Session { public class Entry { } }
struct Colour { public byte R, G, B; }
[InlineArray(4)] struct Four { int first; }
[InlineArray(2)] struct Two<T> { T first; }
[InlineArray(2000)] struct Many { short first; }
unsafe struct Packet { public fixed byte Code[5]; }
class Base { public int Inherited = 77; }

class Sample : Base
{
    public bool Yes = true;
    public char Letter = 'ß';
    public sbyte Tiny = -128;
    public byte Byte = 255;
    public short Short = -300;
    public ushort UShort = 65535;
    public int Int = int.MinValue;
    public uint UInt = uint.MaxValue;
    public long Long = long.MinValue;
    public ulong ULong = ulong.MaxValue;
    public float Float = 0.1f;
    public Half Half = (Half)(-0.1), Third = (Half)(1.0 / 3), MostHalf = Half.MaxValue, LeastHalf = Half.Epsilon, NoHalf = Half.NaN;
    public double Double = 1.0 / 3, Huge = -1.5e300, Nothing = double.NaN;
    public Status Status = Status.Shipped, Unnamed = (Status)9;
    public Depth Depth = Depth.Below;
    public Rights Rights = Rights.Edit | Rights.Erase, NoRights = Rights.None;
    public decimal Price = -1234.5600m, Largest = decimal.MaxValue, Cent = 0.01m;
    public DateTime Utc = new DateTime(2024, 2, 29, 23, 59, 58, DateTimeKind.Utc).AddTicks(1234567), Unset = default;
    public DateTimeOffset Offset = new(2020, 1, 1, 1, 30, 0, TimeSpan.FromMinutes(-210));
    public DateOnly Day = new(1999, 12, 31);
    public TimeSpan Span = -new TimeSpan(3, 4, 5, 6, 7), Minute = TimeSpan.FromMinutes(1);
    public Guid Id = Guid.NewGuid();
    public Uri Address = new("https://example.com/a?b=" + 1);
    public int? Some = 42, Absent = null;
    public Status? MaybeStatus = Status.Paid;
    public DateTime? MaybeTime = new DateTime(2001, 2, 3, 4, 5, 6);
    public string Text = string.Concat("<b>名前 ", "😀</b>"), Empty = "", Null = null, WithNul = "a\0b\0";
    public object Boxed = 12.5m, BoxedNumber = 7, BoxedEnum = Status.Paid;
    public string Name { get; } = "a property";

    public Parcel Parcel = new() { Corner = new() { X = 3, Y = -4 }, Label = "fragile", Status = Status.Paid };
    public string Long5000 = new('x', 5000);
    public int[] Numbers = Enumerable.Range(0, 5000).ToArray();
    public int[,] Grid = { { 1, 2 }, { 3, 4 } };
    public List<string> Words = new(100) { "one", null, "three" };
    public List<Point> Points = new() { new() { X = 1, Y = 2 } };
    public Queue<long> Line = new(new long[] { 1, 2, 3 });
    public Dictionary<string, Status> Orders = new() { ["a"] = Status.New, ["b"] = Status.Paid, ["c"] = Status.Shipped };
    public Dictionary<int, decimal> Prices = Enumerable.Range(0, 250).ToDictionary(i => i, i => i / 4m);
    public Stack<int> Pile = new(new[] { 1, 2 });
    public Four Four;
    public Two<Colour> Colours;
    public Two<string> Names;
    public Many Many;
    public Packet Packet;
    public HashSet<Guid> Seen = new();
    public ConcurrentDictionary<string, int> Shared = new();
}

class Entry { public string Key, Country; public Status Status; public byte[] Body = new byte[200]; }

static class Program
{
    static readonly Sample sample = new();
    static readonly Dictionary<string, Entry> cache = new();
    static readonly TaskCompletionSource never = new();
    static string planted;
    static byte[] unwritten;

    static string Show(object value) => value switch
    {
        null => "null",
        bool flag => flag ? "true" : "false",
        DateTime or DateTimeOffset or DateOnly => ((IFormattable)value).ToString("O", null),
        _ => Convert.ToString(value, CultureInfo.InvariantCulture),
    };

    static void Grow(int count)
    {
        for (int end = cache.Count + count, i = cache.Count; i < end; i++)
        {
            string key = i % 50 < 47 ? $"search:shoes:{i}" : $"user:{i}";
            cache[key] = new Entry { Key = key, Country = new string(i % 4 == 0 ? "Portugal" : "The Netherlands"), Status = (Status)(i % 10 == 0 ? 1 : 0) };
        }
    }

    static async Task Wait() => await never.Task;

    static void Main()
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        sample.Orders.Remove("b");
        for (int i = 0; i < 4; i++) sample.Four[i] = 10 + i;
        for (int i = 0; i < 2000; i++) sample.Many[i] = (short)i;
        unsafe { for (int i = 0; i < 5; i++) sample.Packet.Code[i] = (byte)(i + 1); }
        sample.Colours[1] = new() { R = 7, G = 8, B = 9 };
        sample.Names[1] = "second";
        sample.Line.Dequeue();
        sample.Line.Enqueue(4);
        sample.Seen.Add(sample.Id);
        for (int i = 0; i < 300; i++) sample.Shared["k" + i] = i;
        for (int i = 0; i < 5; i++) _ = Wait();
        GC.KeepAlive(new[] { typeof(Session), typeof(Session.Entry) });
        Grow(10_000);
        new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true, Name = "sleeper" }.Start();
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        var shown = typeof(Sample).GetFields().Where(f => f.Name == "Inherited" || f.MetadataToken < typeof(Sample).GetField("Parcel").MetadataToken);
        Console.WriteLine(string.Join("\t", shown.Select(f => $"{f.Name}={Show(f.GetValue(sample))}")));
        while (Console.ReadLine()?.Split(' ') is string[] words)
        {
            if (words[0] == "grow") Grow(int.Parse(words[1]));
            if (words[0] == "plant") foreach (var entry in cache.Values) entry.Country = new string(planted = words[1]);
            if (words[0] == "more") for (int i = 0; i < 100_000; i++) cache["late:" + i] = null;
            if (words[0] == "reserve") unwritten = GC.AllocateUninitializedArray<byte>(30 << 20);
            if (words[0] == "release") unwritten = null;
            if (words[0] == "clear") cache.Clear();
            if (words[0] == "crash") Environment.FailFast(planted);
            Console.WriteLine(cache.Count);
        }
    }
}
