#include "geometry/expand.h"

#include <inttypes.h>
#include <string.h>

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

/* Scales a matrix so that the square of any direction under it stays well within the range of floats. */
static void put_scaled(float out[9], const double in[9], double sign)
{
    double largest = 0;
    for (int i = 0; i < 9; i++)
        largest = fabs(in[i]) > largest ? fabs(in[i]) : largest;
    double scale = ldexp(sign, 56 - ilogb(largest));
    for (int i = 0; i < 9; i++)
        out[i] = (float)(in[i] * scale);
}

void turn_of(struct turn *turn, const float matrix[12])
{
    double m[9], cofactors[9];
    for (int i = 0; i < 9; i++)
        m[i] = matrix[i];
    for (int column = 0; column < 3; column++) {
        const double *a = m + 3 * ((column + 1) % 3), *b = m + 3 * ((column + 2) % 3);
        for (int k = 0; k < 3; k++)
            cofactors[3 * column + k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
    }
    turn->mirrors = matrix_mirrors(matrix, MATRIX_3X4);
    put_scaled(turn->normals, cofactors, turn->mirrors ? -1 : 1);
    put_scaled(turn->tangents, m, 1);
}

const float *surface_values(const wc_surface *surface, int attribute)
{
    const float *const values[ATTRIBUTE_COUNT] = {
        [WC_COLORS] = surface->color,         [WC_EMISSIVE] = &surface->emissive,
        [WC_SPECULAR] = &surface->specular,   [WC_EMISSIVE_COLOR] = surface->emissive_color,
        [WC_ROUGHNESS] = &surface->roughness, [WC_GRAIN] = &surface->grain,
        [WC_RELIEF] = &surface->relief,       [WC_LAYERS] = &surface->layer,
    };
    return values[attribute];
}

bool assembly_expand(const struct assembly *assembly, const struct map *pieces, UNUSED enum simd simd,
                     const struct mesh_arrays *out, float bounds[6], struct error *error)
{
    if (!assembly_bounds(assembly, pieces, bounds, error))
        return false;
    struct mesh_arrays shared = *out;
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        if (!has_attribute(assembly->attributes, attribute))
            shared.attributes[attribute] = NULL;
    bounds_clear(bounds);
    expand_scalar(assembly, pieces, &shared, bounds);
    /* Which of two zeroes is the least depends on the order of looking, and adding 0 makes both positive. */
    for (int k = 0; k < 6; k++)
        bounds[k] += 0;
    return true;
}
