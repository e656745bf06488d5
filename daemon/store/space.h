/* What stays in the cache and what leaves it: the size limit, LRU eviction, and the marks that keep bytes from being
 * evicted. A pack is kept if any of its bytes are. Sizes are in whole disk blocks, and a file that has packs pays one
 * more for its label. The store owns the packs. Only the loop's thread may call it. */
#ifndef STORE_SPACE_H
#define STORE_SPACE_H

#include "store/index.h"

enum {
    DISK_BLOCK_BYTES = 4096
};

static inline uint64_t space_cost(const struct cached_pack *pack)
{
    return round_up(pack->file_bytes, DISK_BLOCK_BYTES);
}

void space_charge(struct cached_pack *pack, uint64_t file_bytes);
void space_refund(struct cached_pack *pack);
/* Makes it the most recently used. */
void space_note_use(struct cached_pack *pack);
/* Evicts until `bytes` more are within the limit. Where they cannot be, it evicts nothing, unless they are 0. */
bool space_make_room(struct store *store, uint64_t bytes);
/* Asserts that the counts add up. */
void space_validate(const struct store *store);

/* Tells its version's handles that its bytes are not on disk. `why` is NULL for damage. */
void space_report_loss(struct cached_pack *pack, const struct error *why);
/* Takes it out of the store, and its file out of the folder. Handles are told `why`, unless that is NULL. */
void space_drop(struct cached_pack *pack, const struct error *why);
void space_drop_damaged(struct cached_pack *pack);
/* Drops the packs that hold any of these bytes, which have turned out to be wrong. */
void store_discard(struct store_handle *handle, struct byte_range range);
/* Makes it the least recently used. */
void space_evict_first(struct cached_pack *pack);

/* What is kept is not evicted while the handle is open, nor just after the next start. */
void store_keep(struct store_handle *handle, struct byte_range range);
bool space_keeps(const struct cached_version *version, struct byte_range range);
void space_set_kept(struct cached_pack *pack, bool kept);
/* Says which piece a range is, so that any pack which has it serves. Returns whether the version has it all. */
bool store_link(struct store_handle *handle, struct byte_range range, uint64_t piece_key);
/* Work out again whether a pack is kept, and which are of those that a version uses. */
void space_review_pack(struct cached_pack *pack);
void space_review_keeps(struct cached_version *version);
/* The same, without what the last run kept. */
void space_forget_last_run(struct cached_version *version);

#endif
