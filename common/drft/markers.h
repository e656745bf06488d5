/* WCMK, our own optional chunk of markers: the named places that a designer put in the scene. docs/format.md has its
 * layout. What is read points into the caller's bytes. Any thread. */
#ifndef DRFT_MARKERS_H
#define DRFT_MARKERS_H

#include "drft/cursor.h"

struct drft_marker {
    double position[3];
    float axes[9];           /* x, y and z as the node had them, with its scale */
    struct drft_text name;   /* several markers may share one */
    struct drft_text extras; /* JSON, not checked; empty for none. It is never cut, however long */
};

/* The markers that have yet to be stepped through. */
struct drft_markers {
    uint32_t version; /* where it is above DRFT_MARKERS_VERSION, the chunk is skipped and `count` is 0 */
    uint32_t count;
    struct cursor rest;
};

/* Checks all of the chunk. */
bool drft_markers_read(struct drft_markers *markers, const void *bytes, size_t length, struct error *error);
/* Takes the next marker off `markers`. False when none is left. */
bool drft_markers_next(struct drft_markers *markers, struct drft_marker *marker);

#endif
