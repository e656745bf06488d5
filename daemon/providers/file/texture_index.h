/* Offers a file's images as cells. One that a material names is wanted only for the draws that use it, or by its place
 * in a view that does not draw. Any other may be meant by a vertex's layer or by the game, so it is wanted everywhere,
 * as are all of a file that has layers. Those go in batches, so that their number adds nothing to the cost of a move.
 * But an imported file uses its images only through its materials, so there a view that draws wants no others.
 * Nor does a view whose draws name their layers' images: see finds_layers().
 *
 * The file owns the index. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_TEXTURE_INDEX_H
#define PROVIDERS_FILE_TEXTURE_INDEX_H

#include "providers/file/file.h"

/* Once the catalog has the kit, the materials and the images' levels. */
void texture_index_start(struct drft_file *file);
/* Once the images' boxes are known. */
void texture_index_place(struct drft_file *file);
void texture_index_free(struct texture_index *textures);

void texture_index_walk(struct drft_file *file, struct visitor *visitor);
/* For struct source_ops. */
bool texture_index_find(struct source *source, wc_id id, struct cell *cell);
bool texture_index_find_decoded(struct source *source, wc_id id, struct cell *cell);
struct block_key texture_index_key(const struct drft_file *file, const struct cell *cell, unsigned level,
                                   const struct form *form);

#endif
