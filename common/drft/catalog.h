/* What spans a file's chunks: each mesh's role, the regions' heads, the instances and the materials, with the rules
 * between them. It copies what it keeps. Feed it from one thread, in any order and each chunk once; any thread may
 * then make the const calls. After an error, the only thing left to do is free it. */
#ifndef DRFT_CATALOG_H
#define DRFT_CATALOG_H

#include "base/map.h"
#include "drft/chunks.h"
#include "drft/image_levels.h"
#include "drft/region.h"
#include "geometry/expand.h"

enum drft_role {
    /* Always drawn, unless it is a prop of a region whose props were not added: see drft_table_region_before(). */
    DRFT_UNCLAIMED,
    DRFT_PIECE,
    DRFT_PROTOTYPE, /* drawn at its matrices in INST */
    DRFT_LEVEL,
    DRFT_PROP,
};

struct drft_claim {
    uint32_t region; /* the ordinal of a level's region, or of the first that was seen to use a prop */
    uint8_t role;    /* enum drft_role */
    uint8_t level;
};

struct drft_region_head {
    uint32_t id;
    float bounds[6];
    uint32_t level_count; /* 0 until it is added */
    float *errors_m;      /* finest first */
    uint32_t *starts;     /* level i's meshes are meshes[starts[i]] up to meshes[starts[i + 1]] */
    uint32_t *meshes;
};

enum {
    /* The maps that it is, in the order in which wc_material has them. */
    DRFT_IMAGE_ALBEDO = 1 << 0,
    DRFT_IMAGE_EMISSIVE = 1 << 1,
    DRFT_IMAGE_NORMALS = 1 << 2,
    DRFT_IMAGE_ORM = 1 << 3,
    DRFT_IMAGE_BLENDED = 1 << 4, /* or filled out by `coverage`: either wants the plain mean of its alpha */
    DRFT_IMAGE_LAYER = 1 << 5,   /* it is colour, and may be the layer of a mesh that shows its alpha */

    DRFT_IMAGE_COLOUR = DRFT_IMAGE_ALBEDO | DRFT_IMAGE_EMISSIVE,
    DRFT_IMAGE_DATA = DRFT_IMAGE_NORMALS | DRFT_IMAGE_ORM,
};

/* What all the materials make of an image. An index stores it as it is. */
struct drft_image_use {
    /* Around the regions that draw it. They are infinite if it may be drawn anywhere, and empty if it is in no draw. */
    float bounds[6];
    uint32_t flags;
    float cutout; /* the highest alpha below which some material leaves it out; or 0 */
};

/* Adds all but the bounds. `map` is one of the first four flags. */
void drft_image_use_add(struct drft_image_use *use, const wc_material *material, uint32_t map);

struct drft_catalog {
    const struct drft_table *table;
    struct drft_claim *claims;        /* by mesh ordinal */
    struct drft_region_head *regions; /* as in table->regions */
    struct drft_groups instances;
    struct drft_materials materials; /* for drft_material_of() */
    struct drft_image_index images;
    struct drft_image_use *image_uses; /* from drft_catalog_find_uses(), or NULL */
    bool is_borrowed;                  /* a copy of another, whose memory it shares and does not free */

    struct map region_ids; /* to ordinal + 1 */
    void *instance_bytes, *material_bytes;
};

/* The table must outlive it, and stay where it is. */
bool drft_catalog_start(struct drft_catalog *catalog, const struct drft_table *table, struct error *error);
/* Takes one that is all zeroes, or that failed to start. */
void drft_catalog_free(struct drft_catalog *catalog);

/* `chunk` is the table's `kit`, `instances`, `materials` or `image_index`, and `bytes` are all of it. */
bool drft_catalog_add(struct drft_catalog *catalog, const struct drft_chunk *chunk, const void *bytes,
                      struct error *error);

/* Adds the head of table->regions.items[ordinal]. */
bool drft_catalog_add_region(struct drft_catalog *catalog, uint32_t ordinal, const struct drft_region *region,
                             struct error *error);

/* Checks a region's props, and gives their meshes that role. Its head must have been added. It may be repeated. */
bool drft_catalog_add_props(struct drft_catalog *catalog, uint32_t ordinal, const struct drft_region *region,
                            struct error *error);

/* Once the materials are in. The bounds are right only if every mesh's role is in too, so it may be repeated. */
void drft_catalog_find_uses(struct drft_catalog *catalog);

/* All of the above, for a whole file in memory. Free it after an error too. */
bool drft_catalog_read(struct drft_catalog *catalog, const struct drft_table *table, const void *file,
                       struct error *error);

/* For what arrives once the kit, the instances and every head are in. */
bool drft_catalog_check_props(const struct drft_catalog *catalog, uint32_t ordinal, const struct drft_region *region,
                              struct error *error);
/* That each copy of mesh `ordinal` names a piece that comes before it. assembly_measure() checks the rest. */
bool drft_catalog_check_assembly(const struct drft_catalog *catalog, uint32_t ordinal, const struct assembly *assembly,
                                 struct error *error);

#endif
