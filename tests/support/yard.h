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

#endif
