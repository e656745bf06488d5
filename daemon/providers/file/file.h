/* providers/file: the adapter for .drft files.
 *
 *     provider.h    one file of a world, through all its versions
 *     opener.h      reads as little of a version as tells where everything lies
 *     source.h      offers an open version's cells to the stream
 *     task.h        builds their blocks, with one builder for each kind
 *     ids.h         names what those hold
 *     succession.h  keeps the blocks that a new version has not changed
 *
 * This header is what they share: one version of a file, and the keys of its blocks. The stream owns a file from the
 * moment that it is served. Only the loop's thread may change one; a task's `plan` and `fill` read it on a worker. */
#ifndef PROVIDERS_FILE_FILE_H
#define PROVIDERS_FILE_FILE_H

#include "drft/catalog.h"
#include "drft/hierarchy.h"
#include "drft/mesh.h"
#include "geometry/mesh_block.h"
#include "image/chain.h"
#include "providers/file/box_bvh.h"
#include "providers/inputs.h"

/* What decoding needs to know of an image. */
struct image_facts {
    struct image_usage usage;
    _Atomic uint32_t texels; /* 0 until a worker has read the header of one that has no levels */
};

struct image_batch {
    uint32_t first, count; /* in `batched` */
    uint64_t bytes;        /* an estimate, as they are stored */
};

/* See texture_index.h. All zeroes is an empty one. */
struct texture_index {
    struct image_facts *facts; /* by index */
    struct box_bvh placed;     /* the named images, for views that do not draw */
    VECTOR(uint32_t) batched;  /* every image's index */
    VECTOR(struct image_batch) batches;
    size_t
        unnamed_batches; /* the rest are of the images that materials name, for a file that turns out to have layers */
    struct map named;    /* from the id of each of those, and of its data twin, to its index plus 1 */
    struct map all;      /* the same for every image, in a file that has layers */
    bool has_data_twins; /* see ids.h */
};

/* See hierarchy.h. All zeroes has no groups. */
struct region_groups {
    uint32_t count;
    struct drft_node *nodes;
    struct box *boxes;
    struct drft_chunks proxies;
    struct box_bvh tops; /* the groups and regions that are in no group, numbered as a node's children are */
};

/* See ids.h. All zeroes knows none. */
struct file_ids {
    _Atomic uint64_t *pieces; /* by mesh ordinal: the hash of a kit piece's chunk, or 0. Workers fill it in */
    struct map cell_notes;    /* see cell_ids.h */
    wc_id *images;            /* by index: the ids of those that had to be read first, or 0 */
    /* From hashes of content to ids, and the codes and lengths of their chunks: of this version, and of the last. */
    struct map noted, noted_sizes, inherited, inherited_sizes;
};

/* See markers.h. */
struct marker_lookup {
    void (*arrived)(void *context); /* these two are for the file's provider to set */
    void *context;
    struct input_set inputs;
};

struct drft_file {
    struct source source;
    struct input_reader reader;
    char *name;
    double origin[3];
    bool visible_collision;
    enum simd simd;

    struct drft_table table;
    struct drft_catalog catalog;
    struct box_bvh regions;             /* those whose heads have arrived */
    VECTOR(struct drft_range) openings; /* all that opening it reads */

    /* The model is all that lies in no region. These are set once the file is open. */
    VECTOR(uint32_t) loose_meshes;
    struct box model_box;
    struct box *image_boxes; /* where each is used; empty for anywhere */
    struct texture_index textures;
    struct region_groups groups;
    struct drft_chunks placed_collision, shapes; /* WCPC by region, or none; and WCCS */

    struct marker_lookup markers;
    struct file_ids ids;

    /* Learnt from blocks as they are built. */
    bool has_layers;                                           /* a mesh may show any image */
    uint64_t assembly_chunk_bytes[2], assembly_block_bytes[2]; /* as floats, and compact */
    uint64_t *image_name_hashes;
    _Atomic uint32_t least_stray_layer; /* of those in compact meshes that name no image; or UINT32_MAX */
};

enum drft_block {
    DRFT_BLOCK_MESH,    /* by ordinal, expanded */
    DRFT_BLOCK_OUTLINE, /* by index */
    DRFT_BLOCK_COPIES,  /* an assembly as placements */
    DRFT_BLOCK_LEVEL,   /* this and the next three by region */
    DRFT_BLOCK_PROPS,
    DRFT_BLOCK_OCCLUDERS,
    DRFT_BLOCK_COLLISION,
    DRFT_BLOCK_MODEL,
    DRFT_BLOCK_INSTANCES,
    DRFT_BLOCK_LIGHTS,
    DRFT_BLOCK_MODEL_COLLISION,
    DRFT_BLOCK_IMAGE,       /* by index and level */
    DRFT_BLOCK_NAMED_IMAGE, /* by the hash of its name */
    DRFT_BLOCK_CHUNK,       /* by its place in the table */
    DRFT_BLOCK_IMAGE_BATCH,
    DRFT_BLOCK_MARKERS,
    DRFT_BLOCK_GROUP, /* by node */
    DRFT_BLOCK_PROXY, /* by node times DRFT_PROXY_KINDS, plus its kind */
    DRFT_BLOCK_SHAPE, /* by its place among the WCCS chunks */
    DRFT_BLOCK_KINDS,
};

/* Among a key's attributes. It is an image's data twin, or its materials name such twins: see ids.h. */
#define DRFT_DATA_TWIN ((uint32_t)MESH_COMPACT << 1)

/* A block_key, taken apart. */
struct drft_key {
    uint8_t kind, level;
    uint8_t delivery;    /* WC_DELIVERY_*, of meshes or of collision; WC_IMAGES_*, of images */
    uint32_t attributes; /* from attributes_in_format() */
    uint64_t which;
};

static inline struct block_key drft_key_pack(struct drft_key key)
{
    return (struct block_key){(uint64_t)key.attributes << 32 | key.delivery << 16 | key.level << 8 | key.kind,
                              key.which};
}

static inline struct drft_key drft_key_unpack(struct block_key key)
{
    return (struct drft_key){(uint8_t)key.what, (uint8_t)(key.what >> 8), (uint8_t)(key.what >> 16),
                             (uint32_t)(key.what >> 32), key.which};
}

uint64_t drft_name_hash(const char *name);

/* The chunk of a mesh, an outline, an assembly's copies or a proxy. NULL for a proxy that a node does not have. */
const struct drft_chunk *drft_mesh_chunk(const struct drft_file *file, struct drft_key key);

struct box drft_region_box(const struct drft_file *file, uint32_t ordinal);
struct box drft_image_box(const struct drft_file *file, uint32_t index);
/* Outlines stand in only where the model is all of the file. */
uint32_t drft_outline_count(const struct drft_file *file);

#endif
