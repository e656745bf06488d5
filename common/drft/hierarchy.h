/* WCHI and WCPX, our own optional chunks for the hierarchy of LODs above regions (HLOD). Each node has a proxy: one
 * merged, simplified model of all the regions below it, which needs no image. docs/format.md has their layout. What is
 * read points into the caller's bytes. Any thread. */
#ifndef DRFT_HIERARCHY_H
#define DRFT_HIERARCHY_H

#include "drft/drft.h"
#include "worldcache.h"

enum {
    DRFT_WCHI = DRFT_CODE('W', 'C', 'H', 'I'),
    DRFT_WCPX = DRFT_CODE('W', 'C', 'P', 'X'), /* its bytes are an MSHQ's */

    DRFT_HIERARCHY_VERSION = 1,
    DRFT_MAX_CHILDREN = 8,
    DRFT_MAX_NODE_DEPTH = 64,
    DRFT_NODE_DOUBLE_SIDED = 1 << 0,
};

/* The meshes of a proxy. */
enum drft_proxy {
    DRFT_PROXY_OPAQUE,
    DRFT_PROXY_BLENDED,
    DRFT_PROXY_KINDS,
};

#define DRFT_NO_PROXY UINT32_MAX
#define DRFT_CHILD_IS_NODE (UINT32_C(1) << 31)

/* As in the file. */
struct drft_node {
    uint32_t id;
    float bounds[6];
    float error_m;
    uint32_t proxies[DRFT_PROXY_KINDS]; /* ordinals among the WCPX chunks, or DRFT_NO_PROXY */
    uint32_t flags;
    uint32_t child_count;
    uint32_t children[DRFT_MAX_CHILDREN]; /* a region's ordinal, or DRFT_CHILD_IS_NODE and an earlier node's index */
};

/* All zeroes has no nodes, and so has a chunk of a later version. */
struct drft_hierarchy {
    const struct drft_node *nodes;
    uint32_t node_count;
};

/* Checks that the nodes make trees: no node, region or proxy is named twice, and no id is used twice. */
bool drft_hierarchy_read(struct drft_hierarchy *hierarchy, const void *bytes, size_t length, uint32_t region_count,
                         uint32_t proxy_count, struct error *error);

wc_material drft_proxy_material(const struct drft_node *node, enum drft_proxy kind);

/* The table's chunks of one code, in its order. `items` is for free(). */
struct drft_chunks drft_table_list(const struct drft_table *table, uint32_t code);

#endif
