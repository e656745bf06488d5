/* Building with tiles, by the mouse. See common.h for memory and threads. */
#ifndef VIEW_TILER_H
#define VIEW_TILER_H

#include "builder.h"

/* Takes up the next shape. After the last comes none, with which clicks do nothing. */
void tiler_next_shape(struct edit_tools *builder);
/* Steps the orientation and the material of the tile in hand. */
void tiler_change(struct edit_tools *builder, int orientations, int materials);

/* Puts that tile against what lies at a place in the picture, or removes the tile that is there. `right` and `up` are
 * from its middle, in halves of its height. */
void tiler_click(struct edit_tools *builder, double right, double up, bool removes);

#endif
