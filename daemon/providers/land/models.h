/* A source's models are one block, which every block of its instances needs. Its draws are never shown: they are
 * patterns for those of the instances. Any thread. */
#ifndef PROVIDERS_LAND_MODELS_H
#define PROVIDERS_LAND_MODELS_H

#include "providers/land/source.h"

/* Gives a source its parts, whose instances are scaled by `largest_scale` at most. */
void land_models_take(struct land_source *source, struct model parts, float largest_scale);
uint64_t land_models_bytes(const struct land_source *source, uint32_t attributes);
void land_models_fill(const struct land_task *task, struct fill *fill);

/* Adds the crowds' bytes, and their need, to a plan. */
void land_crowds_plan(const struct land_task *task, const crowd_list *crowds, struct plan *plan);
/* Writes them `offset` bytes into the block, and adds their draws. */
void land_crowds_fill(const struct land_task *task, const crowd_list *crowds, const struct rect *square,
                      uint64_t offset, struct fill *fill);

/* Writes a material at `*offset`, which moves on, and gives it to a draw. */
void land_finish_write(const struct finish *finish, struct fill *fill, uint64_t *offset, wc_draw *draw);

#endif
