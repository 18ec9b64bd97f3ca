// A debug build with top-level statements, whose PDB is inside the assembly. Each line of input allocates 10 MB.
using System;

Console.WriteLine("ready");
while (Console.ReadLine() != null)
{
    for (int i = 0; i < 100; i++)
        GC.KeepAlive(new byte[100_000]); // embedded
    Console.WriteLine("done");
}
