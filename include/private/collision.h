/* What a frame's `scene` and a shape's `data` lead to in the arena. The daemon writes them and the library reads them.
 * A change here that an older library would misread needs a new LAYOUT_VERSION.
 *
 * A scene has a BVH over its cell BVHs and its missing space. A cell BVH is one cell's collision, with a BVH for each
 * of its parts. Every triangle, hull face and cylinder of a cell BVH has a number, which runs on from one shape to the
 * next. */
#ifndef PRIVATE_COLLISION_H
#define PRIVATE_COLLISION_H

#include "worldcache.h"

enum {
    NODE_WIDTH = 8,
    NODE_MAX_DEPTH = 32,
    LEAF_MAX_QUADS = 8,
    PATCH_SQUARES = 2, /* along each side of the part of a height grid that one leaf stands for */

    /* A child's low bits count what a leaf holds. They are 0 for a node, and the child is then its offset from the
     * start of the cell BVH or scene. */
    CHILD_COUNT_BITS = 4,
    CHILD_COUNT_MASK = (1 << CHILD_COUNT_BITS) - 1,
};

/* Boxes are tested in floats, and must never turn away what doubles would hit. The writer widens each bound by this
 * share of itself, and the reader widens the query by this share of its place: together more than all the rounding. */
#define NODE_SLACK 0x1p-20F

/* Boxes are cut off this far from their origin, which is farther than any query goes. */
#define NODE_REACH_M 1e12F

/* Aligned to 32 bytes. A slot that is not used has all its bounds at infinity. */
struct node_record {
    float bounds[6][NODE_WIDTH]; /* min x, y, z, then max x, y, z */
    uint32_t children[NODE_WIDTH];
};

enum part_type {
    /* A leaf, less its count n, is the offset of n quads: float[4 corners][3 axes][n] and then uint32_t numbers[n]. Any
     * row may be read as if n were LEAF_MAX_QUADS. A quad is the triangle of corners 0, 1 and 2, and with QUAD_IS_PAIR
     * in its number also the next triangle, of corners 0, 2 and 3. Without that, corner 3 repeats corner 2. */
    PART_TRIANGLES,
    /* Above its count of 1, a leaf is the number of a cylinder, or of the first triangle of a hull or patch. */
    PART_PIECES,
    /* Above its count of 1, a leaf is the number of the first triangle of a WC_SHAPE_PLACED. Only a view that has asked
     * for those meets one, so an older library never does. */
    PART_PLACED,
    PART_TYPES,
};

enum {
    QUAD_ROWS = 13,
    QUAD_IS_PAIR = 1 << 30,
};

struct part_record {
    uint32_t kinds; /* of its shapes: a mask of WC_KIND_* */
    uint32_t type;
    uint32_t reserved[6];
    struct node_record root;
};

/* Its offsets count back from the start of the record. */
struct shape_record {
    wc_id id, owner_id;
    uint32_t type, kind;
    uint32_t items_offset; /* of its points, cylinders, heights or placement_record */
    uint32_t item_count;
    uint32_t indices_offset, index_count;
    uint32_t columns;
    float spacing_m;
    uint32_t solid;            /* 1 for a hull that has an inside */
    uint32_t materials_offset; /* of a materials_record; 0 for none */
};

/* A WC_SHAPE_PLACED. Its geometry is another cell BVH, at the origin, with one shape of triangles. */
struct placement_record {
    int64_t geometry_offset; /* of that cell_bvh_record, from this record */
    double inverse[9];       /* of the matrix's columns, by rows */
    float matrix[12];
    float bounds[6];
};

/* Which material each of a shape's triangles or cylinders has. It lies apart from all that a query reads. */
struct materials_record {
    uint32_t run_count;
    struct run_record {
        uint32_t first;       /* ascending; it lasts up to the next run's */
        uint32_t name_offset; /* of terminated UTF-8, back from the shape's record */
    } runs[];
};

/* Its shapes lie before it and its nodes and leaves after it, so that all that a query reads is on few pages. */
struct cell_bvh_record {
    double origin[3];
    float bounds[6];
    uint32_t part_count, shape_count;
    uint32_t shapes_offset; /* back to struct shape_record[shape_count] */
    uint32_t firsts_offset; /* back to uint32_t[shape_count]: each shape's first number */
    struct part_record parts[];
};

enum {
    CELL_BVH_HAS_OWN_ORIGIN = 1, /* in a scene's ref to a cell BVH whose origin is not the scene's */
};

/* Above its count of 1, a leaf numbers the cell BVHs and then the missing boxes. */
struct scene_record {
    double origin[3]; /* of its nodes */
    uint32_t bvh_count, missing_count;
    uint32_t missing_offset; /* of double[missing_count][6], in world space */
    uint32_t reserved[7];
    struct node_record root;
    wc_ref bvhs[];
};

static inline const void *shape_array(const struct shape_record *shape)
{
    return (const char *)shape - shape->items_offset;
}

static inline const uint32_t *shape_indices(const struct shape_record *shape)
{
    return (const void *)((const char *)shape - shape->indices_offset);
}

static inline const struct shape_record *cell_bvh_shapes(const struct cell_bvh_record *bvh)
{
    return (const void *)((const char *)bvh - bvh->shapes_offset);
}

static inline const struct cell_bvh_record *placement_geometry(const struct placement_record *placement)
{
    return (const void *)((const char *)placement + placement->geometry_offset);
}

/* One coordinate of a placed point. The daemon and the queries both use it, so a shape has the same triangles, bit for
 * bit, whether it is placed or plain. */
static inline float placed_coordinate(const float matrix[12], double x, double y, double z, size_t axis)
{
    return (float)(matrix[axis] * x + matrix[3 + axis] * y + matrix[6 + axis] * z + matrix[9 + axis]);
}

/* Which shape has a number, and which of its triangles or cylinders that is. */
static inline const struct shape_record *shape_of_number(const struct cell_bvh_record *bvh, uint32_t number,
                                                         uint32_t *within)
{
    const uint32_t *firsts = (const void *)((const char *)bvh - bvh->firsts_offset);
    uint32_t found = 0;
    for (uint32_t left = bvh->shape_count; left > 1; left -= left / 2)
        found += firsts[found + left / 2] <= number ? left / 2 : 0;
    *within = number - firsts[found];
    return &cell_bvh_shapes(bvh)[found];
}

#endif
