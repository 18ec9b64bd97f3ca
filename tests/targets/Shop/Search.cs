using System.Collections.Generic;

namespace Shop;

sealed class SearchResult(string key, string country)
{
    public readonly string Key = key;
    public readonly string Country = new(country);
    public readonly List<int> Offers = new(16);
}

/// A cache that is full, mostly of one search. Each entry has an empty list and its own copy of a string.
static class Search
{
    const int Kept = 10_000;
    static readonly Dictionary<string, SearchResult> results = [];

    public static void WarmUp()
    {
        for (int page = 0; page < Kept; page++)
        {
            string key = page % 50 < 47 ? $"search:shoes:{page}" : $"search:hats:{page}";
            results[key] = new SearchResult(key, page % 4 == 0 ? "Portugal" : "The Netherlands");
        }
    }
}
