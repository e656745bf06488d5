/* The ids of what a file's blocks hold. Each is a hash of the content itself, and not of an ordinal, a URL or a
 * version, so it lasts for as long as the content does.
 *
 * Two things need an id before their bytes have arrived: an image, which materials name, and a mesh that is drawn while
 * it grows. A file with hashes says what those will be. In any other they get an id from the file's version, and the
 * next version hands that id on to whatever turns out to have the same bytes.
 *
 * Any thread may make the calls that take a const file. The others are the loop's. */
#ifndef PROVIDERS_FILE_IDS_H
#define PROVIDERS_FILE_IDS_H

#include "collision/shape_input.h"
#include "providers/file/task.h"

/* What a file with hashes says of a chunk, as drftz_content_id() does. 0 in any other file, for NULL, and for a chunk
 * that is not known yet. */
uint64_t drft_chunk_hash(const struct drft_file *file, const struct drft_chunk *chunk);

wc_id drft_mesh_id(const struct mesh_arrays *arrays);
/* Chains copies onto `seed`, without their pieces' ordinals. */
uint64_t drft_hash_copies(uint64_t seed, const wc_copy *copies, size_t count);

/* The id of a chunk whose bytes have not been seen. */
wc_id drft_early_id(const struct drft_file *file, const struct drft_chunk *chunk);
/* Whether the last version named a chunk that may have the same bytes. If so, read this one before naming it. */
bool drft_may_inherit_id(const struct drft_file *file, const struct drft_chunk *chunk);
/* The id that the last version gave to the content with this hash, or else `otherwise`. */
wc_id drft_inherited_id(const struct drft_file *file, uint64_t hash, wc_id otherwise);
/* Remembers for the next version that some content of the chunk has that hash and that id. */
void drft_note_id(struct drft_file *file, const struct drft_chunk *chunk, uint64_t hash, wc_id id);
/* Before any of `file`'s blocks is built. */
void drft_inherit_ids(struct drft_file *file, const struct drft_file *last);
void drft_ids_free(struct file_ids *ids);

/* Finds the images that materials name, and gives `textures.named` those whose ids are known so far. The others join it
 * before any mesh that uses them is built. Returns whether there are any. */
bool drft_name_images(struct drft_file *file);
bool drft_image_is_named(const struct drft_file *file, uint32_t index);
/* The same at every level. */
wc_id drft_image_id(const struct drft_file *file, uint32_t index);
/* Colour and data are decoded differently. So for a view that decodes, an image that is used as both has a data twin,
 * with an id and blocks of its own. For any other image these give its own usage and id. */
bool drft_has_data_twin(const struct drft_file *file, uint32_t index);
struct image_usage drft_data_usage(const struct drft_file *file, uint32_t index);
wc_id drft_data_image_id(const struct drft_file *file, uint32_t index);
/* Maps both its ids to its index plus 1. */
void drft_list_image(const struct drft_file *file, uint32_t index, struct map *indices);
/* For a task that will need an image's id. It asks the task's inputs for the image or its page, where that has to be
 * read first. */
void drft_gather_image_id(struct drft_task *task, uint32_t index);
/* `hash` is of the image's chunk, as hash_bytes() gives it from 0. */
void drft_note_image(struct drft_file *file, uint32_t index, uint64_t hash);

/* Sets the ids of one cell's shapes, and the owners of its props. */
void drft_name_shapes(const double origin[3], struct shape_input *shapes, size_t count);

#endif
