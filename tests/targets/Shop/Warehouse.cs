using System.Collections.Concurrent;
using System.Threading;

namespace Shop;

/// Threads that wait for work, each with a buffer that only its stack holds.
static class Warehouse
{
    const int Packers = 4;
    static readonly BlockingCollection<int> parcels = [];

    public static void Open()
    {
        for (int i = 0; i < Packers; i++) new Thread(Pack) { IsBackground = true, Name = "packer" }.Start();
    }

    public static void Send(int parcel) => parcels.Add(parcel);

    static void Pack()
    {
        var labels = new int[16_000];
        while (true) labels[parcels.Take() % labels.Length]++;
    }
}
