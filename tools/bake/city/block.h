/* One block of the city while it is built: copies of pieces, gathered into a region. It owns its vectors until
 * block_finish(), and only points to the rules and the kit. One thread. */
#ifndef BAKE_CITY_BLOCK_H
#define BAKE_CITY_BLOCK_H

#include "bake/city/kit.h"
#include "bake/city/rules.h"

#define BLOCK_M 100.0f
#define KERB_M 0.15f

struct city_paint {
    vec3 color;
    enum city_texture texture;
    float glow;
    bool is_glass;
};

/* A place on the ground that faces +z after `turns` quarter turns to the left. Things are put relative to one. */
struct ground_frame {
    float x, z;
    int turns;
};

enum {
    IN_FINE = 1 << 0,
    IN_COARSE = 1 << 1,
    IN_BOTH = IN_FINE | IN_COARSE,
    COLLIDES = 1 << 2,
    OCCLUDES = 1 << 3, /* it is a box that is solid all through */
};

enum {
    PART_MASONRY,
    PART_GLASS,
    PART_FOLIAGE,
    PART_COARSE,
    PART_COUNT
};

struct city_block {
    const struct city_rules *rules;
    struct kit *kit;
    uint64_t seed, draws;
    struct ground_frame middle;

    struct block_mesh {
        VECTOR(wc_surface) surfaces;
        VECTOR(wc_copy) copies;
    } parts[PART_COUNT];
    VECTOR(float) props[PROP_COUNT], occluders, collision_points;
    VECTOR(uint32_t) collision_indices;

    /* The coarse level's error comes from how far the details stand from its solid boxes. */
    VECTOR(struct box) details, solids;
    float error_m;
};

/* The block's own random numbers. */
float block_between(struct city_block *block, float low, float high);
int block_among(struct city_block *block, struct int_range range);
bool block_chance(struct city_block *block, float share);
#define BLOCK_PICK(block, array) ((array)[block_among(block, (struct int_range){0, (int)COUNT_OF(array) - 1})])

struct city_paint paint_of(uint32_t hex, enum city_texture texture);
/* The frame at (x, z) of `frame`, turned further. */
struct ground_frame frame_within(struct ground_frame frame, float x, float z, int turns);

/* Scales a piece by `size` and stands it at `at`. Returns the last copy made, which lives until the next. */
wc_copy *block_put(struct city_block *block, struct ground_frame frame, enum piece_kind piece, struct city_paint paint,
                   vec3 at, vec3 size, uint32_t flags);
/* A round piece in the fine level, and its rough twin in the coarse one. */
void block_put_round(struct city_block *block, struct ground_frame frame, enum piece_kind piece,
                     struct city_paint paint, vec3 at, vec3 size);
/* A box that collides and is not drawn. */
void block_put_obstacle(struct city_block *block, struct ground_frame frame, vec3 at, vec3 size);
/* Says that the coarse level covers this box, so that details near it are near the coarse level. */
void block_note_solid(struct city_block *block, struct ground_frame frame, vec3 at, vec3 size);
void block_put_prop(struct city_block *block, struct ground_frame frame, enum street_prop prop, float y);

/* Adds the block to the kit's writer, and frees it. */
void block_finish(struct city_block *block, uint32_t region_id);

#endif
