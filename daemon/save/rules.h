/* What a save takes from its world's config and content. Only what is in the fingerprint may decide an entry; the rest
 * is copied into the entry beforehand, by entry.c. It never changes, so any thread may read it. Its parts are reference
 * counted. */
#ifndef SAVE_RULES_H
#define SAVE_RULES_H

#include "land/kinds.h"
#include "land/terrain.h"
#include "tiles/style.h"

/* Those that are loaded from files. */
enum rules_part {
    RULES_TERRAIN,
    RULES_KINDS,
    RULES_PARTS,
};

struct edit_rules {
    struct terrain *terrain; /* NULL in a world without terrain */
    struct kinds *kinds;
    struct tile_style *tile_style;
    struct day_rates rates;
    bool is_editable;    /* if not, batches are refused, and no file is made for a world that has none */
    uint64_t carry_over; /* the fingerprint of a save that may be kept although it was made under other rules */
    bool is_follower;    /* it takes changes, and no edits of its own */
    bool is_replicated;
};

static inline struct edit_rules rules_hold(const struct edit_rules *rules)
{
    terrain_hold(rules->terrain);
    kinds_hold(rules->kinds);
    tile_style_hold(rules->tile_style);
    return *rules;
}

/* Takes all zeroes. */
static inline void rules_release(struct edit_rules *rules)
{
    terrain_release(rules->terrain);
    kinds_release(rules->kinds);
    tile_style_release(rules->tile_style);
}

/* Of the places that may be edited. */
static inline struct rect rules_bounds(const struct edit_rules *rules)
{
    return rules->terrain ? land_bounds(&rules->terrain->land) : rect_widened((struct rect){0}, LAND_REACH_M);
}

#endif
