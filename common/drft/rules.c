#include "drft/rules.h"

#include <math.h>

#include "geometry/attribute.h"

/* Sound files are the common case, so the searches below first test a whole run without a branch, which compilers
 * turn into vector code. */
enum {
    RUN = 20 /* the floats of a copy */
};

static bool run_is_finite(const float *numbers)
{
    int misses = 0;
    for (int i = 0; i < RUN; i++)
        misses |= !(fabsf(numbers[i]) < INFINITY);
    return !misses;
}

static bool run_is_below(const uint32_t *numbers, uint32_t limit)
{
    int misses = 0;
    for (int i = 0; i < RUN; i++)
        misses |= numbers[i] >= limit;
    return !misses;
}

bool check_finite(const float *items, uint32_t count, uint32_t width, const char *what, uint32_t first,
                  struct error *error)
{
    size_t at = 0, end = (size_t)count * width;
    while (at + RUN <= end && run_is_finite(items + at))
        at += RUN;
    for (; at < end; at++)
        if (!isfinite(items[at]))
            return FAIL(error, "%s %zu has a number that is not finite", what, first + at / width);
    return true;
}

bool check_counts(uint32_t vertex_count, uint32_t index_count, struct error *error)
{
    if (vertex_count > DRFT_MAX_VERTICES)
        return FAIL(error, "claims %u vertices, and the limit is %d", vertex_count, DRFT_MAX_VERTICES);
    if (index_count > DRFT_MAX_INDICES)
        return FAIL(error, "claims %u indices, and the limit is %d", index_count, DRFT_MAX_INDICES);
    if (index_count % 3)
        return FAIL(error, "has %u indices, which is not a multiple of 3", index_count);
    return true;
}

bool check_indices(const uint32_t *indices, uint32_t count, uint32_t first, uint32_t vertex_count, struct error *error)
{
    uint32_t at = 0;
    while (at + RUN <= count && run_is_below(indices + at, vertex_count))
        at += RUN;
    for (; at < count; at++)
        if (indices[at] >= vertex_count)
            return FAIL(error, "index %u is out of range: it names vertex %u of %u", first + at, indices[at],
                        vertex_count);
    return true;
}

bool check_layer(float layer, const char *what, uint32_t owner, struct error *error)
{
    return (layer >= 0 && layer < INFINITY && layer == floorf(layer)) ||
           FAIL(error, "%s %u has layer %g, which is not a whole number of at least 0", what, owner, layer);
}

bool read_attribute_bits(uint32_t bits, uint32_t allowed_bits, uint32_t *attributes, struct error *error)
{
    static const struct {
        int attribute, needs;
    } pairs[] = {
        {WC_LAYERS, WC_UVS},       {WC_JOINTS, WC_WEIGHTS},   {WC_WEIGHTS, WC_JOINTS},
        {WC_JOINTS2, WC_WEIGHTS2}, {WC_WEIGHTS2, WC_JOINTS2}, {WC_JOINTS2, WC_JOINTS},
    };
    if (bits & ~allowed_bits)
        return FAIL(error, "has unknown attribute bits 0x%X", bits & ~allowed_bits);
    /* Those ahead of specular are always there, and have no bit. */
    *attributes = bits << WC_SPECULAR | ((1u << WC_SPECULAR) - 1);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (has_attribute(*attributes, pairs[i].attribute) && !has_attribute(*attributes, pairs[i].needs))
            return FAIL(error, "has %s without %s", attribute_name(pairs[i].attribute), attribute_name(pairs[i].needs));
    return true;
}
