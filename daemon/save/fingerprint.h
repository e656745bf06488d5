/* The part of the rules that a world's edits depend on, as lines that name config keys. A save keeps them, and their
 * hash is its fingerprint. What only changes how things look is left out. For the same settings the text never changes.
 * The caller owns the lines. Any thread. */
#ifndef SAVE_FINGERPRINT_H
#define SAVE_FINGERPRINT_H

#include "base/error.h"
#include "save/rules.h"

struct fingerprint_line {
    char *key, *value;
};

/* In the order of their keys' bytes. */
typedef VECTOR(struct fingerprint_line) fingerprint_lines;

/* A hash of its height map's file, and of a spacing that comes from the file or its name. Takes NULL. */
wc_id fingerprint_heightmap_id(const struct terrain *terrain);
/* `terrain` may be NULL. */
fingerprint_lines fingerprint_of_settings(const struct land_settings *terrain, wc_id heightmap_id,
                                          const struct kind_settings *kinds, const struct tile_style *tile_style);
fingerprint_lines fingerprint_of_rules(const struct edit_rules *rules);
void fingerprint_free(fingerprint_lines *lines);

uint64_t fingerprint_hash(const fingerprint_lines *lines);
uint64_t fingerprint_hash_rules(const struct edit_rules *rules);

/* For what another machine sends, which must have been made under the very same settings. */
bool fingerprint_is_ours(uint64_t theirs, uint64_t ours, struct error *error);

/* Whether edits made on `saved` may be laid over `wanted`: nothing differs but that there are more kinds or composites,
 * or else `carry_over` is the hash of `saved`. The error gives the first difference and the ways out. */
bool fingerprint_allows(const fingerprint_lines *saved, const fingerprint_lines *wanted, uint64_t carry_over,
                        struct error *error);
/* The same, where no lines at all stand for a save without edits. */
bool fingerprint_allows_rules(const fingerprint_lines *saved, const struct edit_rules *rules, struct error *error);
/* A stream is for one fingerprint, so while a save that has edits from one is replicated, not even a kind may be added.
 */
bool fingerprint_suits_stream(uint64_t saved, uint64_t wanted, struct error *error);

#endif
