/* Selects the images that a view's draws use, and for a view that asks, their levels. The selection
 * owns what is made here. The loop's thread only. */
#ifndef STREAM_IMAGES_H
#define STREAM_IMAGES_H

#include "stream/selection.h"

/* Whether a view gets the images of a source's layers by the draws that use them. A compact draw's material names one.
 */
static inline bool finds_layers(const struct source *source, const struct form *form)
{
    return source->has_drawn_layers && form->geometry_format == WC_GEOMETRY_COMPACT &&
           form->image_format != WC_IMAGES_STORED;
}

/* Gives a finished selection entries and claims for them, in place of those that it has. They depend on which of its
 * blocks have been built, so call it again while that changes, and grant afterwards. `last` gives the hysteresis and
 * the levels on show, and may be `selection` itself. */
void select_drawn_images(struct selection *selection, const struct selection *last,
                         const struct selection_input *input);

#endif
