#include "geometry/expand.h"

#include <inttypes.h>

#include "geometry/attribute.h"
#include "geometry/kernel.h"

bool assembly_measure(const struct assembly *assembly, const struct map *pieces, struct assembly_size *size,
                      struct error *error)
{
    uint64_t vertices = 0, indices = 0;
    for (uint32_t i = 0; i < assembly->copy_count; i++) {
        uint32_t ordinal = assembly->copies[i].piece;
        const struct piece *piece = map_get(pieces, ordinal);
        uint32_t missing = assembly->attributes & PIECE_ATTRIBUTES & ~piece->attributes;
        if (missing)
            return FAIL(error, "copy %u names piece %u, which has no %s", i, ordinal,
                        attribute_name(__builtin_ctz(missing)));
        vertices += piece->vertex_count;
        indices += piece->index_count;
    }
    if (vertices > ASSEMBLY_MAX_VERTICES || indices > ASSEMBLY_MAX_INDICES)
        return FAIL(error, "would expand to %" PRIu64 " vertices and %" PRIu64 " indices, and the limits are %d and %d",
                    vertices, indices, ASSEMBLY_MAX_VERTICES, ASSEMBLY_MAX_INDICES);
    *size = (struct assembly_size){(uint32_t)vertices, (uint32_t)indices};
    return true;
}

bool assembly_bounds(const struct assembly *assembly, const struct map *pieces, float bounds[6], struct error *error)
{
    bounds_clear(bounds);
    for (uint32_t i = 0; i < assembly->copy_count; i++) {
        const wc_copy *copy = &assembly->copies[i];
        const struct piece *piece = map_get(pieces, copy->piece);
        if (!bounds_add_placed(bounds, piece->bounds, copy->matrix, MATRIX_3X4))
            return FAIL(error, "copy %u puts piece %u at positions that are not finite", i, copy->piece);
    }
    return true;
}

static bool suits_vectors(const struct mesh_arrays *out)
{
    uintptr_t addresses = (uintptr_t)out->indices;
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        addresses |= (uintptr_t)out->attributes[attribute];
    return addresses % ARRAY_ALIGNMENT == 0;
}

static void run_kernel(struct expansion *expansion, enum simd simd)
{
    switch (suits_vectors(&expansion->out) ? simd : SIMD_SCALAR) {
#if defined __x86_64__
    case SIMD_AVX2:
        expand_avx2(expansion);
        break;
#elif defined __aarch64__
    case SIMD_NEON:
        expand_neon(expansion);
        break;
#endif
    default:
        expand_scalar(expansion);
    }
}

bool assembly_expand(const struct assembly *assembly, const struct map *pieces, enum simd simd,
                     const struct mesh_arrays *out, float bounds[6], struct error *error)
{
    struct expansion expansion = {.assembly = *assembly, .pieces = pieces, .out = *out};
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        if (!has_attribute(assembly->attributes, attribute))
            expansion.out.attributes[attribute] = NULL;
    bounds_clear(expansion.bounds);
    if (assembly->copy_count)
        run_kernel(&expansion, simd);
    if (expansion.may_overflow && !assembly_bounds(assembly, pieces, bounds, error))
        return false;
    /* Which of two zeroes is the least depends on the order of looking, and adding 0 makes both positive. */
    for (int k = 0; k < 6; k++)
        bounds[k] = expansion.bounds[k] + 0;
    return true;
}
