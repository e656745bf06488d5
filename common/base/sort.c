#include "base/sort.h"

#include <string.h>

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
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= (words[i] ^ words[0]) >> 32 << 32;
    if (!differing)
        return;
    uint64_t *spare = memory_resize(NULL, count, sizeof *spare);
    uint64_t *from = words;
    while (differing) {
        unsigned shift = (unsigned)__builtin_ctzll(differing);
        uint64_t *to = from == words ? spare : words;
        spread_by_byte(from, to, count, shift);
        from = to;
        differing &= ~((uint64_t)255 << shift);
    }
    if (from != words)
        memcpy(words, from, count * sizeof *words);
    free(spare);
}
