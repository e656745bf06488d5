/* The overlays that are made of words: the line of figures, and the list of keys. See common.h for memory and threads.
 */
#ifndef VIEW_FIGURES_H
#define VIEW_FIGURES_H

#include "viewer.h"

/* All zeroes to begin with. */
struct figures {
    double frame_ms, fetched_mb_per_s;

    /* Since those were last worked out: */
    double since_s;
    uint64_t fetched_bytes;
    uint32_t frames;
};

/* Once a frame. True twice a second, when there are new figures. */
bool figures_count(struct figures *figures, const wc_progress *progress);

void figures_format(const struct figures *figures, const struct viewer *viewer, char *line, size_t size);

/* What a view in this WC_STATE_* has given up, or NULL. */
const char *figures_shortfall(uint32_t state);

/* Whichever of the two are turned on. `scale` of the target's pixels make one of the picture's. */
void figures_draw(const struct figures *figures, struct viewer *viewer, const struct target *target, int scale);

#endif
