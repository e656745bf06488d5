#include "drft/placed_collision.h"

#include "base/vec3.h"
#include "drft/cursor.h"
#include "drft/rules.h"

_Static_assert(sizeof(struct drft_shape_placement) == 56, "as in the file");

bool drft_can_place_shape(const float matrix[12])
{
    dvec3 x = dvec3_of_floats(matrix), y = dvec3_of_floats(matrix + 3), z = dvec3_of_floats(matrix + 6);
    double scale = dvec3_length(x), slack = 1e-5 * scale;
    return scale >= 1e-6 && scale <= 1e6 && fabs(dvec3_length(y) - scale) <= slack &&
           fabs(dvec3_dot(x, y)) <= slack * scale &&
           dvec3_length(dvec3_along(z, dvec3_cross(x, y), -1 / scale)) <= slack;
}

bool drft_shape_read(struct drft_triangles *shape, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    *shape = (struct drft_triangles){0};
    uint32_t version;
    return cursor_u32(&cursor, &version, "version") &&
           (version > DRFT_PLACED_COLLISION_VERSION || drft_triangles_read(shape, &cursor));
}

static bool check_placement(const struct drft_shape_placement *placement, uint32_t shape_count, struct error *error)
{
    if (placement->shape >= shape_count)
        return FAIL(error, "names shape %u of %u", placement->shape, shape_count);
    return check_finite(placement->matrix, 4, 3, "column", 0, error) &&
           (drft_can_place_shape(placement->matrix) || FAIL(error, "its matrix is not a rotation times one scale"));
}

bool drft_placed_collision_read(struct drft_placed_collision *collision, const void *bytes, size_t length,
                                uint32_t shape_count, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    *collision = (struct drft_placed_collision){0};
    uint32_t version = UINT32_MAX;
    if (length && !cursor_u32(&cursor, &version, "version"))
        return false;
    if (version > DRFT_PLACED_COLLISION_VERSION)
        return true;
    if (!cursor_u32(&cursor, &collision->placement_count, "placement count"))
        return false;
    collision->placements =
        cursor_take(&cursor, collision->placement_count, sizeof *collision->placements, "placements");
    if (!collision->placements)
        return false;
    for (uint32_t i = 0; i < collision->placement_count; i++)
        if (!check_placement(&collision->placements[i], shape_count, error))
            return FAIL_AT(error, "placement %u", i);
    collision->is_usable = drft_triangles_read(&collision->unplaced, &cursor);
    return collision->is_usable;
}
