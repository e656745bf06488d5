#include "arena/runs.h"

static size_t first_after(const struct runs *runs, uint64_t offset)
{
    size_t low = 0;
    size_t high = runs->list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (runs->list.items[middle].offset > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void runs_add(struct runs *runs, struct arena_run run)
{
    VECTOR_RESERVE(&runs->list, runs->list.count + 1);
    struct arena_run *items = runs->list.items;
    size_t at = first_after(runs, run.offset);
    assert(at == runs->list.count || run.offset + run.bytes <= items[at].offset);
    assert(at == 0 || items[at - 1].offset + items[at - 1].bytes <= run.offset);
    runs->bytes += run.bytes;
    if (at < runs->list.count && items[at].offset == run.offset + run.bytes) {
        run.bytes += items[at].bytes;
        VECTOR_REMOVE(&runs->list, at);
    }
    if (at > 0 && items[at - 1].offset + items[at - 1].bytes == run.offset) {
        items[at - 1].bytes += run.bytes;
        return;
    }
    memmove(items + at + 1, items + at, (runs->list.count - at) * sizeof *items);
    items[at] = run;
    runs->list.count++;
}

static struct arena_run *shortest_with(const struct runs *runs, uint64_t bytes)
{
    struct arena_run *best = NULL;
    VECTOR_EACH (run, &runs->list)
        if (run->bytes >= bytes && (!best || run->bytes < best->bytes))
            best = run;
    return best;
}

static struct arena_run cut(struct runs *runs, struct arena_run *from, uint64_t bytes)
{
    if (!from)
        return (struct arena_run){0};
    struct arena_run taken = {from->offset, min_u64(bytes, from->bytes)};
    from->offset += taken.bytes;
    from->bytes -= taken.bytes;
    runs->bytes -= taken.bytes;
    size_t index = (size_t)(from - runs->list.items);
    if (from->bytes == 0)
        VECTOR_REMOVE(&runs->list, index);
    return taken;
}

struct arena_run runs_take(struct runs *runs, uint64_t bytes)
{
    return cut(runs, shortest_with(runs, bytes), bytes);
}

struct arena_run runs_take_scrap(struct runs *runs, uint64_t bytes)
{
    return cut(runs, shortest_with(runs, 1), bytes);
}

void runs_validate(const struct runs *runs)
{
    uint64_t bytes = 0;
    VECTOR_EACH (run, &runs->list) {
        assert(run->bytes && (run == runs->list.items || run[-1].offset + run[-1].bytes < run->offset));
        bytes += run->bytes;
    }
    assert(bytes == runs->bytes);
}
