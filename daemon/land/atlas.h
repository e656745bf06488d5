/* The land from above, as a picture. Pure. */
#ifndef LAND_ATLAS_H
#define LAND_ATLAS_H

#include "land/land.h"

/* Writes `count` sRGB pixels, in rows of `columns` that run along x from the corner. They show the ground itself, and
 * small ones what stands on it. Only those at least half as wide as a map square show their square. */
void atlas_paint(const struct land *land, const double corner[2], double pixel_m, uint32_t columns, uint32_t count,
                 uint8_t (*pixels)[3]);

#endif
