/* What a world remembers from one run of the daemon to the next: its revision, so that this never falls, and where each
 * of its files lay, so that a file which cannot be opened leaves a hole only there. It is one small JSON file under
 * state_dir/.worlds, written in the background. A world works without it.
 *
 * The world owns it, and only the loop's thread may call it. */
#ifndef PROVIDERS_RECORD_H
#define PROVIDERS_RECORD_H

#include "providers/context.h"

struct record;

struct recorded_revision {
    uint64_t revision;
    uint64_t offset; /* the part of it that is not edits, which the save counts itself */
};

struct recorded_file {
    uint64_t key;     /* a hash of its entry in the config */
    uint64_t version; /* that was served last */
    struct box box;
};

struct record_listener {
    /* It could not be read when it was opened, and now it has been. */
    void (*read)(struct record_listener *listener);
};

struct record *record_open(struct context *context, const char *world, struct record_listener *listener);
/* What has changed is still written. */
void record_close(struct record *record);

struct recorded_revision record_revision(const struct record *record);
void record_set_revision(struct record *record, struct recorded_revision revision);

/* NULL for a file that has never opened. The result lasts until the next call. A file that nobody asks about in a run
 * has left the config, and is forgotten. */
const struct recorded_file *record_file(struct record *record, uint64_t key);
void record_set_file(struct record *record, const struct recorded_file *file);

#endif
