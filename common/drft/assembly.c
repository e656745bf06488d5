/* MSHC: a mesh as copies of pieces. */
#include "drft/mesh.h"

#include "drft/cursor.h"
#include "drft/rules.h"
#include "geometry/attribute.h"

enum {
    KNOWN_BITS = 0x67F,
    SURFACE_FLOATS = 12,
    COPY_WORDS = 22,
};

_Static_assert(sizeof(wc_surface) == sizeof(float[SURFACE_FLOATS]), "as in the file");
_Static_assert(sizeof(wc_copy) == sizeof(float[COPY_WORDS]), "as in the file");

static const double least_determinant = 1e-12;

static bool read_surfaces(struct assembly *assembly, struct cursor *cursor)
{
    if (!cursor_u32(cursor, &assembly->surface_count, "surface count"))
        return false;
    const void *surfaces = cursor_take(cursor, assembly->surface_count, sizeof(wc_surface), "surfaces");
    if (!surfaces || !check_finite(surfaces, assembly->surface_count, SURFACE_FLOATS, "surface", 0, cursor->error))
        return false;
    assembly->surfaces = surfaces;
    for (uint32_t i = 0; i < assembly->surface_count; i++)
        if (!check_layer(assembly->surfaces[i].layer, "surface", i, cursor->error))
            return false;
    return true;
}

static bool read_copies(struct assembly *assembly, struct cursor *cursor)
{
    if (!cursor_u32(cursor, &assembly->copy_count, "copy count"))
        return false;
    assembly->copies = cursor_take(cursor, assembly->copy_count, sizeof(wc_copy), "copies");
    if (!assembly->copies)
        return false;
    for (uint32_t i = 0; i < assembly->copy_count; i++) {
        const wc_copy *copy = &assembly->copies[i];
        const void *numbers = (const char *)copy + offsetof(wc_copy, matrix);
        if (copy->surface >= assembly->surface_count)
            return FAIL(cursor->error, "copy %u is out of range: it names surface %u of %u", i, copy->surface,
                        assembly->surface_count);
        if (!check_finite(numbers, 1, COPY_WORDS - 2, "copy", i, cursor->error))
            return false;
        double determinant = matrix_determinant(copy->matrix, MATRIX_3X4);
        if (fabs(determinant) < least_determinant)
            return FAIL(cursor->error, "copy %u has a flat matrix: its determinant is %g", i, determinant);
    }
    return true;
}

bool drft_assembly_read(struct assembly *assembly, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    uint32_t bits;
    *assembly = (struct assembly){0};
    if (!cursor_u32(&cursor, &bits, "attribute bits") ||
        !read_attribute_bits(bits, KNOWN_BITS, &assembly->attributes, error))
        return false;
    if (has_attribute(assembly->attributes, WC_UVS) && !has_attribute(assembly->attributes, WC_TANGENTS))
        return FAIL(error, "has uvs without tangents");
    return read_surfaces(assembly, &cursor) && read_copies(assembly, &cursor);
}
