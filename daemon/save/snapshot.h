/* A snapshot: all of a save but its log, as a stream of packets of rows. Unlike a backup it is compact, is written in
 * order, and brings no SQLite pages from another machine. Both ways take flat memory. Only the thread that has the
 * database may call it, within a transaction. */
#ifndef SAVE_SNAPSHOT_H
#define SAVE_SNAPSHOT_H

#include <stdio.h>

#include "save/database.h"
#include "save/rules.h"
#include "save/state.h"

struct snapshot_sink {
    /* At most SNAPSHOT_PART_BYTES at a time. */
    bool (*write)(struct snapshot_sink *sink, const void *bytes, size_t length, struct error *error);
};

/* False where the sink fails; other errors are left in the database. */
bool snapshot_write(struct database *database, const struct edit_rules *rules, struct snapshot_sink *sink,
                    struct save_totals *totals, struct error *error);

/* Puts an untrusted one in empty tables. It checks the bytes and the fingerprint, and the caller what the rows say. The
 * result is that of wc_snapshot_load(); errors of the database are left in it. */
wc_result snapshot_read(struct database *database, uint64_t fingerprint, FILE *in, struct error *error);

#endif
