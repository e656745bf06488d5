/* What a draw's `mesh`, `instances` and `material` lead to in the arena. The daemon writes them and the library reads
 * them. Each offset counts from the start of the record that holds it, so a block means the same wherever it lies.
 * A change here that an older library would misread needs a new LAYOUT_VERSION. */
#ifndef PRIVATE_BLOCKS_H
#define PRIVATE_BLOCKS_H

#include "worldcache.h"

enum {
    ATTRIBUTE_COUNT = WC_WEIGHTS2 + 1,
    ALL_ATTRIBUTES = (1 << ATTRIBUTE_COUNT) - 1,
    ARRAY_ALIGNMENT = 64,
};

struct array_record {
    uint64_t offset; /* 0 when absent */
    uint16_t format, width;
    uint32_t stride;
};

/* It starts on ARRAY_ALIGNMENT, and its arrays follow it. */
struct mesh_record {
    uint32_t vertex_count, index_count;
    uint32_t attribute_count; /* ATTRIBUTE_COUNT of the daemon that wrote it */
    uint32_t reserved;
    struct array_record indices;
    struct array_record attributes[ATTRIBUTE_COUNT];
};

struct instances_record {
    uint32_t format, attributes;
    uint64_t items_offset;
    uint32_t item_count, item_stride;
    uint64_t surfaces_offset;
    uint32_t surface_count, surface_stride;
    uint32_t hollows; /* of scatter: how many of them wc_hollow_out() heeds */
    uint32_t reserved;
};

struct material_record {
    uint64_t name_offset; /* of terminated UTF-8 */
    wc_material material;
};

/* Of a compact draw. Its name follows it, which is how the two are told apart. */
struct pbr_record {
    struct material_record stored; /* with the maps of `pbr` */
    wc_pbr pbr;
};

#endif
