/* A save in a temporary folder, with the rules of a world's config. */
#ifndef SUPPORT_YARD_H
#define SUPPORT_YARD_H

#include "support/unit.h"

#include "config/read.h"
#include "save/save.h"

struct yard {
    struct config *config;
    struct edit_rules rules;
    struct save *save;
    char *folder;
    uint64_t keys; /* of the batches so far */
};

/* `world` is what stands between the braces of a world. The save has not been opened. */
struct yard yard_new(const char *world);
/* Removes its folder. */
void yard_free(struct yard *yard);

bool yard_try_open(struct yard *yard, struct error *error);
/* Closes the save, and opens it as a new daemon would. */
void yard_reopen(struct yard *yard);

/* Commits one edit under the next key. An error of the save's is the batch's, and does not use up the key. */
struct batch yard_commit(struct yard *yard, uint32_t type, const void *body, size_t length);
#define COMMIT(yard, type, ...) yard_commit(yard, type, &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* Commits batches of any form in one transaction, which must succeed. */
void yard_decide(struct yard *yard, struct batch *batches, size_t count, uint64_t least_sequence);
/* One packet of changes, for the caller to free; or an empty list for a gap. */
byte_list yard_changes(struct yard *yard, uint64_t after);
struct batch yard_follow(struct yard *yard, const byte_list *changes);

/* Fills `snapshot` afresh. */
bool yard_take_snapshot(struct yard *yard, byte_list *snapshot, struct error *error);
wc_result yard_load_snapshot(struct yard *yard, const void *bytes, size_t length, struct error *error);

static inline const struct save_totals *yard_totals(const struct yard *yard)
{
    return &yard->save->state->totals;
}

#endif
