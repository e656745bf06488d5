/* Blocks that come from a library (land/library.h), for land and objects alike. A source's models are one block, which
 * every block of its instances needs. Its draws are never shown: they are patterns for those of the instances.
 * Its images are in images.h. Any thread. */
#ifndef PROVIDERS_MODELS_H
#define PROVIDERS_MODELS_H

#include "land/instances.h"
#include "stream/contents.h"

/* The parts of a library that one source draws. It owns nothing. */
struct model_set {
    const struct library *library;
    struct library_model parts;
    uint32_t attributes; /* that any of those has, and MESH_COMPACT */
    float top_m;         /* of the tallest, or 0 */
    uint32_t hollows;    /* for its instances */
};

struct model_set model_set_of(const struct library *library, struct library_model parts, uint32_t hollows);
/* Those of a view's attributes that make a difference to the set. */
static inline uint32_t models_attributes(const struct model_set *set, const struct form *form)
{
    return attributes_in_format(form->attributes & set->attributes, form->geometry_format);
}

/* Quick, and only an estimate where `wanted` has MESH_COMPACT. */
uint64_t models_bytes(const struct model_set *set, uint32_t wanted);
/* `compact` is the task's, and carries compact meshes from the one call to the other. */
void models_plan(const struct model_set *set, uint32_t wanted, struct compact_meshes *compact, struct plan *plan);
void models_fill(const struct model_set *set, uint32_t wanted, const struct compact_meshes *compact, struct fill *fill);

/* Adds the batches' bytes to a plan, and the block of their models as its only need. */
void batches_plan(const instance_batches *batches, struct block_key models, struct plan *plan);
/* Writes them `offset` bytes into the block, and adds their draws. */
void batches_fill(const struct model_set *set, const instance_batches *batches, const struct rect *square,
                  uint64_t offset, struct fill *fill);

/* Writes a material at `*offset`, which moves on, and gives it to a draw. */
void named_material_write(const struct named_material *material, struct fill *fill, uint64_t *offset, wc_draw *draw);

#endif
