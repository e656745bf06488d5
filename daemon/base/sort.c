#include "base/sort.h"

#include "base/memory.h"

static void spread_by_byte(const uint64_t *from, uint64_t *to, size_t count, unsigned shift)
{
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i] >> shift & 255) + 1]++;
    for (int byte = 0; byte < 256; byte++)
        starts[byte + 1] += starts[byte];
    for (size_t i = 0; i < count; i++)
        to[starts[from[i] >> shift & 255]++] = from[i];
}

void sort_by_high_half(uint64_t *words, size_t count)
{
    if (count < 2)
        return;
    uint64_t *spare = memory_new(count, sizeof *spare);
    for (unsigned shift = 32; shift < 64; shift += 16) {
        spread_by_byte(words, spare, count, shift);
        spread_by_byte(spare, words, count, shift + 8);
    }
    free(spare);
}
