/* A batch while it is being applied, for the files that each apply some kinds of edit. An edit checks its body, which
 * is untrusted, and writes through the calls here. If any fails, all that the batch has written is undone. */
#ifndef SAVE_CHANGE_H
#define SAVE_CHANGE_H

#include "land/square.h"
#include "save/save.h"

struct change {
    struct database *database;
    const struct backdrop *backdrop;
    const struct day_rates *rates;
    struct edition *edition; /* with the batch's edits so far */
    struct box touched;      /* takes in all that they have an effect on */
    struct map recounts;     /* of struct quarter, by key: what they have yet to add to each */
    quarter_list *quarters;  /* as they have been written */
    uint64_t effort;         /* see change_spend() */
    wc_result result;
    struct error *error;
};

#define REFUSE(change, why, ...) ((change)->result = (why), FAIL((change)->error, __VA_ARGS__))

/* Adds or replaces a record. False where record_describe() turns it down, with no error set. */
bool change_put(struct change *change, enum record_layer layer, uint64_t key, const void *bytes, size_t length);
void change_drop(struct change *change, enum record_layer layer, uint64_t key);

/* Counts bytes written, or the like of them in work, and refuses a batch that would hold up the others too long. */
bool change_spend(struct change *change, uint64_t bytes);

/* Each refuses: a place that is not finite or is outside the world's bounds, and a world without terrain. */
bool change_check_place(struct change *change, double x, double y, double z);
bool change_check_terrain(struct change *change);

static inline struct land change_land(const struct change *change)
{
    return edition_land(change->edition, change->backdrop->land);
}

/* One for each enum edit_type. `body` is aligned to 8 bytes, and is at least as long as the table in change.c says. */
bool edit_add(struct change *change, const void *body, size_t length);
bool edit_move(struct change *change, const void *body, size_t length);
bool edit_data(struct change *change, const void *body, size_t length);
bool edit_remove(struct change *change, const void *body, size_t length);
bool edit_claim(struct change *change, const void *body, size_t length);
bool edit_square(struct change *change, const void *body, size_t length);
bool edit_stroke(struct change *change, const void *body, size_t length);
bool edit_days(struct change *change, const void *body, size_t length);
bool edit_tiles(struct change *change, const void *body, size_t length);
bool edit_named_tiles(struct change *change, const void *body, size_t length);
bool edit_composite(struct change *change, const void *body, size_t length);

/* ---- What they use of each other ---- */

/* Writes an object in the place of what it was. Either may be NULL. */
void change_object(struct change *change, const wc_object *before, const wc_object *after);
/* Brings the quarters up to date, as they must be before objects are looked for by place. */
bool change_recount(struct change *change);
/* Stands the objects in a rectangle that stood on the ground of `before` on the ground as it is now. */
bool change_resettle(struct change *change, const struct edition *before, struct rect rect);
/* Whether players have placed, sculpted or claimed anything in a rectangle. */
bool change_is_built_on(struct change *change, struct rect rect);

bool thing_remove(struct change *change, wc_id id);
bool thing_claim(struct change *change, wc_id id, uint64_t owner);
void square_write(struct change *change, int32_t i, int32_t j, const struct square *square);

/* What save_sweep() is to remove, for the caller to free. */
object_list transients_forsaken(struct save *save, const wc_focus *foci, size_t count, double near_m);

#endif
