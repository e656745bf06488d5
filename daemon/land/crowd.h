/* The instances of one chunk or scatter square, sorted by the model that draws them. */
#ifndef LAND_CROWD_H
#define LAND_CROWD_H

#include "land/growth.h"
#include "land/library.h"

struct crowd {
    const struct model *model;
    VECTOR(wc_scattered) instances; /* relative to the origin that they were added with */
};

typedef VECTOR(struct crowd) crowd_list;

void crowds_add(crowd_list *crowds, const struct model *model, wc_scattered instance);
void crowds_free(crowd_list *crowds);

/* Adds a pack's instances within a rectangle, relative to its least corner at a height of 0. */
void crowds_add_pack(crowd_list *crowds, const struct land *land, const struct library *library, size_t pack,
                     const struct rect *rect, unsigned lod);

/* Which of its prop's variants a thing is. */
static inline uint32_t standing_variant(const struct standing *standing, const struct library *library)
{
    return standing->variant % library->props[standing->prop].variant_count;
}

/* Stands it upright on a chunk's grid of heights, relative to the chunk's corner. */
wc_scattered standing_instance(const struct standing *standing, const struct library *library, const struct rect *chunk,
                               const float *heights);

#endif
