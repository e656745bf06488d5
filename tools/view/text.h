/* Small capitals on a dark panel, so that no font has to be installed. See common.h for memory and threads. */
#ifndef VIEW_TEXT_H
#define VIEW_TEXT_H

#include "programs.h"
#include "target.h"

/* At the top left of the bound target, wrapping at its edge. Each dot of a letter is `scale` pixels wide. */
void text_draw(struct programs *programs, const struct target *target, const char *text, int scale);

#endif
