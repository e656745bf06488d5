/* What one view would like of its world: cells, and claims on their blocks. selector.h chooses them.
 *
 * A view owns its selections. Their blocks belong to the block tables. The loop's thread only. */
#ifndef STREAM_SELECTION_H
#define STREAM_SELECTION_H

#include "base/hash.h"
#include "private/protocol.h"
#include "private/view_page.h"
#include "stream/block.h"

#define NO_INDEX UINT32_MAX

/* An LOD boundary moves this far away from the side that the view is on. */
#define HYSTERESIS 0.15f
/* What a view has is worth this much more than what it has not, so that swaying moves nothing in or out. */
#define STICKINESS ((1 + HYSTERESIS) / (1 - HYSTERESIS))
/* A value is the distance out to which the claim is wanted, over the distance that it is at. These have no error to
 * take that from. */
#define IMAGE_WORTH_M 20000.0f
#define MOST_WORTH_M 1e9f

enum {
    NO_LEVEL = 255,
    /* The most cells that all of one owner's views may name. It bounds a pass's time and the memory beside the budget.
     */
    MAX_ENTRIES = 1 << 17,
    /* A selection with more cells than this takes milliseconds to go through, so it is handled between passes. */
    LARGE_ENTRIES = 1 << 13,
    /* And one with no more than this, such as a query's, is never left out of a pass. */
    LIGHT_ENTRIES = 64,
    /* A cell is restless once edits have changed it this often, with no move and no pause in the edits. */
    RESTLESS_EDITS = 8,
    /* Effort is counted in distances worked out, and not timed, so that a busy machine does not slow views further. */
    EFFORT_PER_ENTRY = 30,
};

enum claim_verdict {
    DENIED,
    GRANTED,
    REPLACED, /* granted, and then a finer level was in its place */
};

/* One block that a view asks for: the coarsest level of a cell, or a step to the next finer one. */
struct claim {
    struct block *block;
    uint32_t entry;
    uint32_t after; /* the claim that has to be granted first, or NO_INDEX */
    uint32_t priority;
    float value; /* how much worse the view is without it */
    uint8_t level;
    uint8_t group_size; /* this and the claims after it stand or fall together; 0 in those */
    bool is_detail;
    bool replaces; /* the block of `after` is then of no more use */
    bool required; /* for the view to be complete */
    bool eligible; /* for the round of granting that is under way */
    uint8_t verdict;
    /* Either keeps its block from being shown: it was not whole when images were last claimed; or, under
     * WC_VIEW_IMAGES_BY_SCREEN, one of its images has no level yet. */
    bool has_unclaimed_images, awaits_images;
};

struct entry {
    struct cell cell;
    wc_id id; /* of its place, whatever is there, so that its LOD does not flip when a new version comes */
    float distance_m;
    uint32_t source;
    uint32_t first_claim; /* NO_INDEX for a group that is passed over */
    uint32_t first_step;  /* of the claims on finer levels */
    uint32_t first_child;
    uint8_t step_count, child_count;
    uint8_t layer;
    uint8_t level; /* that the view needs now; finer ones are claimed for where it is going */
    uint8_t edits; /* that have changed it lately, up to RESTLESS_EDITS */
    bool is_child;
    bool is_within;  /* reach */
    bool is_shown;   /* within reach or nearly, where it is not only ahead */
    bool divides;    /* now */
    bool is_covered; /* for composing: it or its children can be drawn; or, of an image, a draw uses it */

    /* In the view's latest frame, which holds the block. */
    uint8_t shown_level;
    struct block *shown_block;
    wc_id shown_id; /* of the cell, where it is drawn */
};

/* A member that the view needs cells or an asset of, and that has no source or a partial one. */
struct absent_member {
    uint32_t index;
    uint8_t layer;
    float distance_m;
};

/* A block of LAYER_DRAWING has draws that use an image. */
struct image_use {
    const struct block *block;
    uint32_t waiting_claim; /* on that block, if it is not to be shown before the image; or NO_INDEX */
    uint32_t image;         /* its entry */
};

struct selection {
    VECTOR(struct entry) entries; /* children come after their parent */
    VECTOR(struct claim) claims;
    VECTOR(uint64_t) order;     /* each group's first claim in the low half: essentials first, then by falling value */
    VECTOR(struct box) unknown; /* space whose collision was not looked into */
    VECTOR(struct absent_member) absent; /* once for each layer */
    VECTOR(uint32_t) approached;         /* deferred members that it is time to open */
    struct map index; /* from an entry's id to its place + 1, once the next selection has needed it */

    /* The last so many entries and claims are of the images that draws use: see images.h. */
    size_t drawn_image_entries, drawn_image_claims;
    VECTOR(struct image_use) image_uses;

    /* What was cut, where the view asked for far too much. */
    unsigned halvings;       /* of the longest reach */
    float whole_reach_m;     /* what is left of it; or INFINITY */
    float detail_m;          /* no cell divides, and there is no optional cell, beyond this; or INFINITY */
    bool has_too_many_cells; /* that was the cause, and not their bytes */

    bool has_restless; /* cells */
    uint64_t effort;   /* that it took to make */
};

/* What a selection is made from. */
struct selection_input {
    const wc_view_options *options;
    const wc_focus *foci;
    size_t focus_count;
    const struct member *members;
    size_t member_count;
    unsigned first_tier; /* added to every tier */
    bool is_urgent;
    bool counts_edits; /* the view has not moved, and the last edit was a moment ago */
    bool has_margin;   /* frames reach a little farther, since the view moves on before it takes them */
    uint64_t budget_bytes, detail_bytes;
    size_t most_entries;
};

/* Makes `order` anew from the claims. */
void selection_put_in_order(struct selection *selection);
/* The first keeps what was cut, and the effort. */
void selection_empty(struct selection *selection);
void selection_clear(struct selection *selection);
void selection_free(struct selection *selection);

static inline struct form form_of(const wc_view_options *options)
{
    return (struct form){.delivery = options->delivery,
                         .attributes = options->attributes,
                         .geometry_format = options->geometry_format,
                         .image_format = options->image_format,
                         .places_shapes = options->flags & WC_VIEW_PLACED_SHAPES};
}

static inline float claim_value(float worth_m, float distance_m, bool is_held)
{
    return ((worth_m < MOST_WORTH_M ? worth_m : MOST_WORTH_M) + 1) / (distance_m + 1) * (is_held ? STICKINESS : 1);
}

static inline wc_id cell_id(wc_id identity, uint32_t source, enum layer layer, const struct cell *cell)
{
    return hash_number(hash_number(identity, (uint64_t)source << 16 | (uint64_t)layer << 8 | cell->kind),
                       cell->number) |
           1;
}

static inline bool entry_is_passed_over(const struct entry *entry)
{
    return entry->first_claim == NO_INDEX;
}

/* Such a cell may never have all its blocks at once, so the view settles without those that its frame can spare. */
static inline bool entry_is_restless(const struct entry *entry)
{
    return entry->edits == RESTLESS_EDITS;
}

static inline bool selection_is_large(const struct selection *selection)
{
    return selection->entries.count > LARGE_ENTRIES;
}

static inline bool selection_is_cut(const struct selection *selection)
{
    return selection->halvings || selection->detail_m < INFINITY;
}

static inline struct claim *selection_claim(const struct selection *selection, size_t place)
{
    return &selection->claims.items[(uint32_t)selection->order.items[place]];
}

/* The blocks of a large selection are far more than the caches hold, and waiting for each would be most of a pass.
 * These two fetch one a little ahead: in the order of `claims`, and of `order`. */
static inline void claim_prefetch(const struct selection *selection, const struct claim *claim)
{
    if (claim + PREFETCH_AHEAD < selection->claims.items + selection->claims.count)
        block_prefetch(claim[PREFETCH_AHEAD].block);
}

static inline void place_prefetch(const struct selection *selection, size_t place)
{
    if (place + 2 * (size_t)PREFETCH_AHEAD >= selection->order.count)
        return;
    __builtin_prefetch(selection_claim(selection, place + 2 * (size_t)PREFETCH_AHEAD));
    block_prefetch(selection_claim(selection, place + PREFETCH_AHEAD)->block);
}

#endif
