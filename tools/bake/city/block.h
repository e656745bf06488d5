/* One block of the city while it is built: copies of pieces, gathered into a region. */
#ifndef BAKE_CITY_BLOCK_H
#define BAKE_CITY_BLOCK_H

#include "bake/city/city.h"
#include "bake/city/kit.h"

#define BLOCK_M 100.0f
#define KERB_M 0.15f

struct paint {
    vec3 color;
    enum picture picture;
    float glow;
    bool is_glass;
};

/* A place on the ground that faces +z after `turns` quarter turns to the left. Things are put relative to one. */
struct frame {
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

struct block {
    const struct city_rules *rules;
    struct kit *kit;
    uint64_t seed, draws;
    struct frame middle;

    struct part {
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
float block_between(struct block *block, float low, float high);
int block_among(struct block *block, struct span span);
bool block_chance(struct block *block, float share);
#define BLOCK_PICK(block, array) ((array)[block_among(block, (struct span){0, (int)COUNT_OF(array) - 1})])

struct paint paint_of(uint32_t hex, enum picture picture);
/* The frame at (x, z) of `frame`, turned further. */
struct frame frame_within(struct frame frame, float x, float z, int turns);

/* Scales a piece by `size` and stands it at `at`. Returns the last copy made, which lives until the next. */
wc_copy *block_put(struct block *block, struct frame frame, enum piece piece, struct paint paint, vec3 at, vec3 size,
                   uint32_t flags);
/* A round piece in the fine level, and its rough twin in the coarse one. */
void block_put_round(struct block *block, struct frame frame, enum piece piece, struct paint paint, vec3 at, vec3 size);
/* A box that collides and is not drawn. */
void block_put_obstacle(struct block *block, struct frame frame, vec3 at, vec3 size);
/* Says that the coarse level covers this box, so that details near it are near the coarse level. */
void block_note_solid(struct block *block, struct frame frame, vec3 at, vec3 size);
void block_put_prop(struct block *block, struct frame frame, enum prop prop, float y);

/* Adds the block to the kit's writer, and frees it. */
void block_finish(struct block *block, uint32_t region_id);

/* ---- What stands on it ---- */

struct lot {
    struct frame frame;
    float width_m, depth_m;
    int storeys;
    /* By quarter turns from the front: how many storeys a neighbour hides, or -1 on a street. */
    int hidden_storeys[4];
};

void block_add_house(struct block *block, const struct lot *lot);
void block_add_tower(struct block *block, const struct lot *lot);
/* A ring of columns under a dome. */
void block_add_dome(struct block *block, struct frame frame, float y, float width_m);
/* The ground, and all that stands in the street. */
void block_add_streets(struct block *block);
void block_add_square(struct block *block, bool has_rotunda);
/* A lawn with trees. */
void block_add_garden(struct block *block, struct frame frame, float width_m, int tree_count);

#endif
