/* REGN, read from as few of its first bytes as each stage needs; and the groups that it shares with INST. drft.h says
 * who owns the bytes. Any thread. */
#ifndef DRFT_REGION_H
#define DRFT_REGION_H

#include "drft/drft.h"

/* Levels and groups lie end to end, as in the file: step with the two functions below. */
struct drft_level {
    float error_m;
    uint32_t mesh_count;
    uint32_t meshes[];
};

struct drft_group {
    uint32_t mesh;
    uint32_t matrix_count;
    float matrices[]; /* 16 each, column-major */
};

static inline const struct drft_level *drft_level_next(const struct drft_level *level)
{
    return (const void *)(level->meshes + level->mesh_count);
}

static inline const struct drft_group *drft_group_next(const struct drft_group *group)
{
    return (const void *)(group->matrices + (size_t)16 * group->matrix_count);
}

struct drft_groups {
    const struct drft_group *first;
    uint32_t count;
};

struct drft_triangles {
    uint32_t vertex_count, index_count;
    const float *positions;
    const uint32_t *indices;
};

/* Each stage includes those before it. */
enum drft_stage {
    DRFT_STAGE_HEAD,
    DRFT_STAGE_PROPS,
    DRFT_STAGE_COLLISION,
};

/* What lies past the stage that was read is zero. Mesh ordinals are for the catalog to check. */
struct drft_region {
    uint32_t id;
    float bounds[6]; /* as declared, so they may be infinite */
    uint32_t level_count;
    const struct drft_level *levels; /* the finest */

    struct drft_groups props;
    uint32_t occluder_count;
    const float *occluders; /* 6 each */

    struct drft_triangles collision;

    /* After DRFT_DONE, the bytes that the stage took. After DRFT_SHORT, the least that it could take: more than it
     * was given, and no more than the chunk has. */
    uint32_t needed_bytes;
};

enum drft_result {
    DRFT_ERROR,
    DRFT_SHORT, /* call again with `needed_bytes` or more */
    DRFT_DONE,
};

/* `bytes` are the first `length` of a chunk of `chunk_bytes`. */
enum drft_result drft_region_read(struct drft_region *region, enum drft_stage stage, const void *bytes, size_t length,
                                  uint32_t chunk_bytes, struct error *error);

struct cursor;
/* Collision triangles, as REGN and the chunks of placed collision all store them. */
bool drft_triangles_read(struct drft_triangles *triangles, struct cursor *cursor);

/* INST. Unlike a region's, its groups may be empty, and may name one mesh twice. */
bool drft_instances_read(struct drft_groups *groups, const void *bytes, size_t length, struct error *error);

#endif
