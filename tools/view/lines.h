/* The overlays that are made of lines: cell bounds and collision. See common.h for memory and threads. */
#ifndef VIEW_LINES_H
#define VIEW_LINES_H

#include "surfaces.h"

/* Over a picture that is finished and has its depth. `box` is a unit box. */
void lines_draw(const struct surfaces *surfaces, const struct wireframe *box);

#endif
