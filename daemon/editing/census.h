/* What the loop knows of where a world's objects are: as much of the save's tree of quarters as views have come near.
 * Only the loop's thread may call it. */
#ifndef EDITING_CENSUS_H
#define EDITING_CENSUS_H

#include "save/objects.h"

struct district {
    struct quarter quarter;
    bool is_known; /* `children` has been read */
    bool is_asked;
    VECTOR(struct district *) children; /* by key */
};

/* All zeroes is an empty one. */
struct census {
    struct map districts; /* by key */
};

/* Forgets everything. */
void census_clear(struct census *census);
/* The one above all others. */
struct district *census_root(struct census *census);

/* Takes in the quarters under one that was asked for, unless that has gone or is known. */
void census_learn(struct census *census, uint64_t parent, const quarter_list *children);
/* Takes in what a commit has written. */
void census_update(struct census *census, const quarter_list *quarters);

#endif
