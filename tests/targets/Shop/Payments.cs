using System.Collections.Concurrent;
using System.Threading.Tasks;

namespace Shop;

/// Awaits a bank that never answers, with no timeout.
static class Payments
{
    const int Cap = 5_000;
    static readonly ConcurrentQueue<TaskCompletionSource<bool>> unanswered = [];

    public static void Begin()
    {
        if (unanswered.Count < Cap) _ = Charge();
    }

    static async Task Charge()
    {
        var request = new byte[2000];
        if (await AskBank()) Warehouse.Send(request.Length);
    }

    static async Task<bool> AskBank()
    {
        var answer = new TaskCompletionSource<bool>();
        unanswered.Enqueue(answer);
        return await answer.Task;
    }
}
