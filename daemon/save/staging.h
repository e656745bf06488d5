/* Decides an entry, by a pure function of its bytes, the saved state and the part of the rules that is in the
 * fingerprint: no other setting, and no clock, view or chance has a say, nor any function of libm that may round
 * otherwise on another machine. It is staged in a copy of the state and under a savepoint, so an entry that is rejected
 * leaves no trace. One thread at a time, within a transaction. */
#ifndef SAVE_STAGING_H
#define SAVE_STAGING_H

#include "land/square.h"
#include "save/save.h"

/* Returns the next state, for the caller to release, and adds to `change` and `touches`. NULL where the entry is
 * rejected, which sets the batch's result and error, or where the database has an error. */
struct save_state *staging_apply(struct database *database, const struct edit_rules *rules,
                                 const struct save_state *state, struct log_entry entry, struct batch *batch,
                                 struct save_change *change, struct touches *touches);

/* ---- For the files that each apply some kinds of edit. An edit checks its body, which is untrusted. ---- */

struct staging {
    struct database *database;
    const struct edit_rules *rules;
    struct save_state *state; /* with the batch's edits so far */
    const struct entry_head *entry;
    struct save_change *change;
    struct touches *touches;
    struct box edited;                 /* the ground or the tiles, by the present edit */
    struct map written[RECORD_LAYERS]; /* the keys of the records that it has put or dropped */
    struct map recounts;               /* of struct object_group, by key: what it has yet to add to each */
    uint64_t effort;                   /* see staging_spend() */
    wc_result result;
    struct error *error;
};

#define REJECT(staging, why, ...) ((staging)->result = (why), FAIL((staging)->error, __VA_ARGS__))

/* Adds or replaces a record. False where save_state_put() turns it down, with no error set. */
bool staging_put(struct staging *staging, enum record_layer layer, uint64_t key, const void *bytes, size_t length);
void staging_drop(struct staging *staging, enum record_layer layer, uint64_t key);

/* Counts bytes written, or the like of them in work, and rejects a batch that would hold up the others too long. */
bool staging_spend(struct staging *staging, uint64_t bytes);

/* Each rejects: a place that is not finite or is outside the world's bounds, and a world without terrain. */
bool staging_check_place(struct staging *staging, double x, double y, double z);
bool staging_check_terrain(struct staging *staging);

/* In a world with terrain: without edits, and with those so far. */
static inline const struct land *staging_natural(const struct staging *staging)
{
    assert(staging->rules->terrain);
    return &staging->rules->terrain->land;
}

static inline struct land staging_land(const struct staging *staging)
{
    return save_state_land(staging->state, staging_natural(staging));
}

/* One for each enum edit_type. `body` is aligned to 8 bytes, and is at least as long as the table in staging.c says. */
bool edit_add(struct staging *staging, const void *body, size_t length);
bool edit_move(struct staging *staging, const void *body, size_t length);
bool edit_add_posed(struct staging *staging, const void *body, size_t length);
bool edit_pose(struct staging *staging, const void *body, size_t length);
bool edit_data(struct staging *staging, const void *body, size_t length);
bool edit_remove(struct staging *staging, const void *body, size_t length);
bool edit_claim(struct staging *staging, const void *body, size_t length);
bool edit_square(struct staging *staging, const void *body, size_t length);
bool edit_stroke(struct staging *staging, const void *body, size_t length);
bool edit_days(struct staging *staging, const void *body, size_t length);
bool edit_tiles(struct staging *staging, const void *body, size_t length);
bool edit_named_tiles(struct staging *staging, const void *body, size_t length);
bool edit_composite(struct staging *staging, const void *body, size_t length);
bool edit_expire(struct staging *staging, const void *body, size_t length);

/* ---- What they use of each other ---- */

/* Brings the groups up to date, as they must be before objects are looked for by place. */
bool staging_recount(struct staging *staging);
/* Stands the objects in a rectangle that stood on the ground of `before` on the ground as it is now. */
bool staging_resettle(struct staging *staging, const struct save_state *before, struct rect rect);
/* Whether players have placed, sculpted or claimed anything in a rectangle. */
bool staging_is_built_on(struct staging *staging, struct rect rect);

bool thing_remove(struct staging *staging, wc_id id);
bool thing_claim(struct staging *staging, wc_id id, uint64_t owner);
void square_write(struct staging *staging, int32_t i, int32_t j, const struct square *square);

#endif
