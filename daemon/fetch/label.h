/* Which version of a file was in service in the last run, as recorded in its label in the disk cache. Config entries
 * with one plain URL share a label, so each that is updated by hand has a record of its own there. The store owns the
 * bytes. Only the loop's thread may call it. */
#ifndef FETCH_LABEL_H
#define FETCH_LABEL_H

#include "fetch/version.h"

/* It is stored as it is. The first record of a label is the latest. */
struct label_record {
    uint64_t identity;
    struct stamp stamp;
    uint64_t entry; /* a hash of the name of an entry with manual updates, or 0 */
};

/* The entry's own record if it `is_manual` and has one, or else the latest. */
bool label_find(const struct store *store, uint64_t file_key, uint64_t entry, bool is_manual,
                struct label_record *record);
void label_write(struct version *version, uint64_t entry, bool is_manual);

#endif
