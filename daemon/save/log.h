/* The latest entries that a save has accepted, with what each touched. The state does not need them: they are kept for
 * followers, and for games' own logic. Errors are left in the database, and lists belong to the caller. Only the thread
 * that has the database may call it, within a transaction. */
#ifndef SAVE_LOG_H
#define SAVE_LOG_H

#include "private/changes.h"
#include "save/database.h"
#include "save/entry.h"
#include "save/state.h"

#define LOG_KEPT_BYTES (32 * MIB)

/* What an entry touched, packed as the log keeps it. All zeroes is an empty one. */
struct touches {
    byte_list bytes;
    uint32_t count, flags; /* WC_ENTRY_* */
};

void touches_add_id(struct touches *touches, uint32_t type, wc_id id);
void touches_add_box(struct touches *touches, uint32_t type, const struct box *box);

/* Adds the entry that led from one state to the next, and gives the next its log_hash and origin. */
void log_append(struct database *database, struct log_entry entry, const struct touches *touches,
                const struct save_totals *before, struct save_totals *after);
/* Drops the oldest entries, until at most one lies beyond that size. */
void log_trim(struct database *database, uint64_t kept_bytes);
void log_clear(struct database *database);

/* Whether it shows that the save, whose totals those are, has never been at that point. */
bool log_contradicts(struct database *database, const struct save_totals *totals, struct log_point point);

/* In changes, this stands before each entry, which is then padded to EDIT_ALIGNMENT. */
struct logged_entry {
    uint64_t revision, length;
};

/* A reply to CHANGES_READ or CHANGES_LIST. False, with the cause, for a gap. */
bool log_answer(struct database *database, const struct changes_request *request, const struct edit_rules *rules,
                byte_list *reply, struct error *error);

#endif
