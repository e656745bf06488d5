/* All that a world's edits depend on, as lines that name config keys. What only changes how things look is left out.
 * The text is in saves and fingerprints, so for the same settings it never changes. Any thread. */
#ifndef SAVE_BASIS_H
#define SAVE_BASIS_H

#include "base/error.h"
#include "land/settings.h"

struct basis_line {
    char *key, *value;
};

/* In the order of their keys' bytes. */
typedef VECTOR(struct basis_line) basis;

/* `heightmap_id` is a hash of that file's bytes. */
basis basis_of(const struct land_settings *settings, wc_id heightmap_id);
basis basis_copy(const basis *lines);
void basis_free(basis *lines);

uint64_t basis_fingerprint(const basis *lines);

/* Whether edits made on `saved` may be laid over `wanted`: nothing differs but that there are more kinds or composites,
 * or else `carry_over` is the fingerprint of `saved`. The error gives the first difference and the ways out. */
bool basis_allows(const basis *saved, const basis *wanted, uint64_t carry_over, struct error *error);

#endif
