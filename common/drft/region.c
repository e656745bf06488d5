#include "drft/region.h"

#include <math.h>

#include "drft/cursor.h"
#include "drft/rules.h"

static bool check_bounds(const float bounds[6], struct error *error)
{
    for (int k = 0; k < 3; k++) {
        if (isnan(bounds[k]) || isnan(bounds[k + 3]))
            return FAIL(error, "its bounds hold NaN");
        if (bounds[k] > bounds[k + 3])
            return FAIL(error, "its bounds are inside out: min %c is %g, above the max of %g", "xyz"[k], bounds[k],
                        bounds[k + 3]);
    }
    return true;
}

static bool read_levels(struct drft_region *region, struct cursor *cursor)
{
    if (!cursor_u32(cursor, &region->level_count, "level count"))
        return false;
    if (region->level_count < 1 || region->level_count > DRFT_MAX_LEVELS)
        return FAIL(cursor->error, "has %u levels, and must have 1 to %d", region->level_count, DRFT_MAX_LEVELS);
    float finer_m = 0;
    for (uint32_t i = 0; i < region->level_count; i++) {
        if (!cursor_has(cursor, region->level_count - i, sizeof(struct drft_level), "levels"))
            return false;
        const struct drft_level *level = cursor_take(cursor, 1, sizeof *level, "levels");
        if (!isfinite(level->error_m) || level->error_m < 0)
            return FAIL(cursor->error, "level %u has an error of %g m, which is negative or not finite", i,
                        level->error_m);
        if (level->error_m < finer_m)
            return FAIL(cursor->error, "its level errors decrease: level %u has %g m, after %g m", i, level->error_m,
                        finer_m);
        if (!cursor_take(cursor, level->mesh_count, sizeof(uint32_t), "levels' meshes"))
            return false;
        finer_m = level->error_m;
        if (i == 0)
            region->levels = level;
    }
    return true;
}

static bool read_groups(struct drft_groups *groups, struct cursor *cursor, bool may_be_empty)
{
    if (!cursor_u32(cursor, &groups->count, "group count"))
        return false;
    for (uint32_t i = 0; i < groups->count; i++) {
        if (!cursor_has(cursor, groups->count - i, sizeof(struct drft_group), "groups"))
            return false;
        const struct drft_group *group = cursor_take(cursor, 1, sizeof *group, "groups");
        if (!group->matrix_count && !may_be_empty)
            return FAIL(cursor->error, "group %u has no matrix", i);
        if (!cursor_take(cursor, group->matrix_count, sizeof(float[16]), "matrices") ||
            !check_finite(group->matrices, group->matrix_count, 16, "matrix", 0, cursor->error))
            return FAIL_AT(cursor->error, "group %u", i);
        if (i == 0)
            groups->first = group;
    }
    return true;
}

static bool read_occluders(struct drft_region *region, struct cursor *cursor)
{
    if (!cursor_u32(cursor, &region->occluder_count, "occluder count"))
        return false;
    region->occluders = cursor_take(cursor, region->occluder_count, sizeof(float[6]), "occluders");
    return region->occluders &&
           check_finite(region->occluders, region->occluder_count, 6, "occluder", 0, cursor->error);
}

bool drft_triangles_read(struct drft_triangles *triangles, struct cursor *cursor)
{
    if (!cursor_u32(cursor, &triangles->vertex_count, "vertex count") ||
        !cursor_u32(cursor, &triangles->index_count, "index count") ||
        !check_counts(triangles->vertex_count, triangles->index_count, cursor->error))
        return false;
    uint32_t floats = 3 * triangles->vertex_count;
    triangles->positions = cursor_take(cursor, floats + triangles->index_count, sizeof(float), "triangles");
    if (!triangles->positions)
        return false;
    triangles->indices = (const void *)(triangles->positions + floats);
    return check_finite(triangles->positions, triangles->vertex_count, 3, "position", 0, cursor->error) &&
           check_indices(triangles->indices, triangles->index_count, 0, triangles->vertex_count, cursor->error);
}

static bool read_stages(struct drft_region *region, enum drft_stage stage, struct cursor *cursor)
{
    if (!cursor_copy(cursor, region->bounds, sizeof region->bounds, "bounds") ||
        !check_bounds(region->bounds, cursor->error) || !read_levels(region, cursor))
        return false;
    if (stage >= DRFT_STAGE_PROPS && !(read_groups(&region->props, cursor, false) && read_occluders(region, cursor)))
        return false;
    return stage < DRFT_STAGE_COLLISION || drft_triangles_read(&region->collision, cursor) ||
           FAIL_AT(cursor->error, "collision");
}

enum drft_result drft_region_read(struct drft_region *region, enum drft_stage stage, const void *bytes, size_t length,
                                  uint32_t chunk_bytes, struct error *error)
{
    struct cursor cursor = cursor_within(bytes, 0, length, chunk_bytes, error);
    *region = (struct drft_region){0};
    if (cursor_u32(&cursor, &region->id, "id")) {
        if (read_stages(region, stage, &cursor)) {
            region->needed_bytes = (uint32_t)cursor.at;
            return DRFT_DONE;
        }
        error_prefix(error, "region %u", region->id);
    }
    region->needed_bytes = (uint32_t)cursor.needed_end;
    return cursor.needed_end ? DRFT_SHORT : DRFT_ERROR;
}

bool drft_instances_read(struct drft_groups *groups, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    *groups = (struct drft_groups){0};
    return read_groups(groups, &cursor, true);
}
