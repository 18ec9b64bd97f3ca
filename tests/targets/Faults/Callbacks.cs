using System;
using System.Threading;

namespace Faults;

sealed class Widget
{
    readonly byte[] pixels = new byte[1000];

    public void Repaint(object sender, EventArgs e) => Array.Clear(pixels);
}

sealed class Theme
{
    public event EventHandler Changed;

    public void Change() => Changed?.Invoke(this, EventArgs.Empty);
}

sealed class EventHandlerLeak : Fault
{
    readonly Theme theme = new();

    public override void Round()
    {
        for (int i = 0; i < 2000; i++)
        {
            var widget = new Widget();
            theme.Changed += widget.Repaint;
            if (Mended) theme.Changed -= widget.Repaint;
        }
    }
}

sealed class Poller : IDisposable
{
    readonly byte[] reply = new byte[2000];
    readonly Timer timer;

    public Poller() => timer = new Timer(_ => Array.Clear(reply), null, TimeSpan.FromHours(1), TimeSpan.FromHours(1));

    public void Dispose() => timer.Dispose();
}

sealed class TimerLeak : Fault
{
    public override void Round()
    {
        for (int i = 0; i < 3000; i++)
        {
            var poller = new Poller();
            if (Mended) poller.Dispose();
        }
    }
}

sealed class CancellationLeak : Fault
{
    static readonly CancellationTokenSource shutdown = new();

    public override void Round()
    {
        for (int i = 0; i < 15000; i++)
        {
            var linked = CancellationTokenSource.CreateLinkedTokenSource(shutdown.Token);
            if (Mended) linked.Dispose();
        }
    }
}

sealed class Connection
{
    public readonly byte[] Buffer = new byte[1000];

    ~Connection()
    {
        if (!Fault.Mended) Thread.Sleep(Timeout.Infinite);
    }
}

sealed class FinalizerBacklog : Fault
{
    public override void Round()
    {
        for (int i = 0; i < 3000; i++) _ = new Connection();
        GC.Collect();
        if (Mended) Collect();
    }
}
