/* The instances of one chunk or scatter square, in a batch for each model that draws them. The caller owns a list. Any
 * thread. */
#ifndef LAND_INSTANCES_H
#define LAND_INSTANCES_H

#include "land/growth.h"
#include "land/library.h"

struct instance_batch {
    const struct library_model *model;
    VECTOR(wc_scattered) instances; /* relative to the origin that they were added with */
};

typedef VECTOR(struct instance_batch) instance_batches;

void batches_add(instance_batches *batches, const struct library_model *model, wc_scattered instance);
void batches_free(instance_batches *batches);

/* Adds a pack's instances within a rectangle, relative to its least corner at a height of 0. */
void batches_add_pack(instance_batches *batches, const struct land *land, const struct library *library, size_t pack,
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
