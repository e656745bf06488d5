/* The land from above, as a picture. Pure. */
#ifndef LAND_ATLAS_H
#define LAND_ATLAS_H

#include "land/land.h"

/* Writes `count` sRGB pixels, in rows of `columns` that run along x from the corner. Pixels that are small beside a map
 * square show the ground itself, and larger ones show their square. */
void atlas_paint(const struct land *land, const double corner[2], double pixel_m, uint32_t columns, uint32_t count,
                 uint8_t (*pixels)[3]);

#endif
