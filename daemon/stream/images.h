/* Selects the images that a view's draws use, and for a view that asks, their levels. The loop's thread only. */
#ifndef STREAM_IMAGES_H
#define STREAM_IMAGES_H

#include "stream/selection.h"

/* Gives a finished selection entries and claims for them, in place of those that it has. They depend on which of its
 * blocks have been built, so call it again while that changes, and grant afterwards. `last` gives the hysteresis and
 * the levels on show, and may be `selection` itself. */
void select_drawn_images(struct selection *selection, const struct selection *last,
                         const struct selection_input *input);

#endif
