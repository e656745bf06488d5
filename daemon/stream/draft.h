/* A frame before it is written: which blocks it shows, for which cells. Composing one picks, for every cell, the best
 * of what is granted and there.
 *
 * The caller owns the draft. It holds no reference to its blocks, so publish it before anything is evicted. The loop's
 * thread only. */
#ifndef STREAM_DRAFT_H
#define STREAM_DRAFT_H

#include "collision/scene.h"
#include "stream/selection.h"

struct shown {
    struct block *block;
    uint32_t cell; /* index into the frame's cells, or NO_INDEX */
    uint32_t source;
};

/* The level that an entry is drawn at. */
struct choice {
    struct block *block;
    uint32_t entry;
    uint8_t level;
    wc_id id; /* of its cell, once that is drawn */
};

struct frame_draft {
    VECTOR(wc_cell) cells;
    VECTOR(struct shown) shown; /* each block once, nearest cell first */
    VECTOR(struct scene_entry) scene;
    VECTOR(struct choice) choices;
    VECTOR(struct coverage) coverage;                      /* the caller's to fill */
    uint64_t signature, scene_signature, images_signature; /* equal for equal contents */
    size_t image_count;
    uint64_t item_counts[FRAME_LIST_SLOTS]; /* of the lists that its blocks add to */
    bool has_growing;                       /* blocks */
    uint32_t holes, missing_collision;
    uint32_t edited_gaps, edited_stand_ins; /* cells in `edited` that have nothing yet, and less than they will */
    float whole_reach_m;
};

struct draft_options {
    bool is_progressive;
    bool keeps_stand_ins;     /* a level that is no longer granted may stay until its successor is whole */
    bool overlooks_restless;  /* the draft will be no frame, so a restless cell is no hole */
    const struct box *edited; /* or NULL */
};

/* Keeps the memory of an earlier draft. All zeroes will do for the first. */
void draft_compose(struct frame_draft *draft, struct selection *selection, struct blocks *blocks,
                   struct draft_options options);
/* Tells the entries that a frame now holds what the draft chose. */
void draft_commit(const struct frame_draft *draft, struct selection *selection);
void draft_free(struct frame_draft *draft);

#endif
