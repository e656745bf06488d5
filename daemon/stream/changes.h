/* Which ids came and went, and which meshes grew, between a view's frames. The work grows with what changed.
 *
 * The caller owns the lists and the map. The loop's thread only. */
#ifndef STREAM_CHANGES_H
#define STREAM_CHANGES_H

#include "stream/block.h"

/* How much of a growing mesh a frame has. */
struct mesh_portion {
    wc_id mesh_id;
    uint32_t vertex_count, index_count;
};

/* From some earlier frame to the latest. */
struct changes {
    bool is_reset; /* there was no earlier frame, or nothing of it is of use any more */
    VECTOR(wc_change) came, went;
    VECTOR(struct mesh_portion) portions; /* of the earlier frame */
};

/* No block makes more changes than this. */
size_t changes_at_most(const struct block *block);

/* `ids` counts the uses of each id in the latest frame. Add the blocks that came before removing those that went. */
void changes_add_block(struct changes *changes, struct map *ids, const struct block *block);
void changes_remove_block(struct changes *changes, struct map *ids, const struct block *block);

/* Extends `changes` by the `next` step. */
void changes_append(struct changes *changes, const struct changes *next);

/* Writes up to `portions.count` items, given the latest frame's draws. Returns their number. */
size_t changes_growth(const struct changes *changes, const wc_draw *draws, size_t draw_count, wc_growth *growth);

/* Each writes its list as a client gets it, and returns how many items that has: no more than it has here. */
size_t changes_came(const struct changes *changes, wc_change *out);
size_t changes_went(const struct changes *changes, wc_change *out);

void changes_free(struct changes *changes);

#endif
