/* An entry of a save's log: a batch, with everything that it takes from those settings which are not in the
 * fingerprint. So an entry, the state and the fingerprint decide the next state, whatever else a machine's config says.
 * Its bytes are in saves and travel between machines, and never change. Pure; the caller frees what it is given. */
#ifndef SAVE_ENTRY_H
#define SAVE_ENTRY_H

#include "private/edits.h"
#include "save/packet.h"
#include "save/rules.h"

enum {
    ENTRY_MAX_BYTES = WC_MAX_BATCH_BYTES,
    ENTRY_IS_EXPIRY = 1 << 0, /* it has no key, and only EDIT_EXPIRE */
    EDIT_EXPIRE = 100,        /* struct edit_expire */
};

/* Its edits follow, as in MESSAGE_BATCH. An object's kind has made it transient by now, and tiles have no names. */
struct entry_head {
    char key[WC_KEY_BYTES];
    uint64_t digest; /* of the edits as they were sent, by which a key is known to come with the same ones again */
    /* Both are zeroes unless days pass in it. */
    struct day_rates rates;
    uint64_t plant_packs; /* a bit for each pack of scatter that grows back */
    uint32_t flags, reserved;
};

/* Removes a transient object, unless it has gone or changed since it was found to be alone. */
struct edit_expire {
    wc_id id;
    uint64_t hash;
};

/* Aligned to 8, with a whole head, and otherwise untrusted. It owns nothing. */
struct log_entry {
    const struct entry_head *head;
    size_t length; /* with its edits */
};

static inline struct byte_cursor entry_edits(struct log_entry entry)
{
    return (struct byte_cursor){(const char *)(entry.head + 1), entry.length - sizeof *entry.head};
}

/* Steps to the next edit, whose body follows it. NULL at the end, or with some left where it is cut short. */
const struct edit_head *edits_next(struct byte_cursor *edits);

/* Fills `entry` afresh from a batch as in MESSAGE_BATCH, which is at most WC_MAX_BATCH_BYTES. What makes no sense is
 * passed on, to be rejected. */
void entry_make(byte_list *entry, const struct edit_rules *rules, const void *batch, size_t length, bool is_expiry);

/* A proposal is an entry on its way through a stream, as a packet whose head is the fingerprint of its maker. */
#define PROPOSAL_FORMAT ((struct envelope_kind){"WCPR", 1})

#endif
