/* The models of a pack that has a `shape`. Only the thread that fills a library may call it, and that library owns the
 * models. */
#ifndef LAND_BOULDER_H
#define LAND_BOULDER_H

#include "land/library.h"

/* One variant for each row. Each LOD is subdivided once less than the one before. */
void boulders_add(struct library *library, const struct scatter_pack *pack, struct pack_looks *looks);

#endif
