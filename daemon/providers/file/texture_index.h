/* Offers a file's images as cells. Those that have a place of their own are found by it, one by one. Those that are
 * wanted everywhere go in batches, so that their number adds nothing to the cost of a move. The file owns the
 * index. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_TEXTURE_INDEX_H
#define PROVIDERS_FILE_TEXTURE_INDEX_H

#include "providers/file/file.h"

/* Once the images' boxes are known. */
void texture_index_build(struct drft_file *file);
void texture_index_free(struct texture_index *textures);

void texture_index_walk(struct drft_file *file, struct visitor *visitor);
struct block_key texture_index_key(const struct drft_file *file, const struct cell *cell);

#endif
