/* The built-in plants, rocks and shelters. Only the thread that fills a library may call it, and that library owns the
 * models. */
#ifndef LAND_PROPS_H
#define LAND_PROPS_H

#include "land/library.h"

/* Fills library->props[prop]. */
void props_add(struct library *library, enum prop prop);

#endif
