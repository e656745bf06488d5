/* What the builders of meshes share: an assembly's inputs, a mesh's material, and its draw. A task owns its
 * inputs, and task.h says on which thread it runs. */
#ifndef PROVIDERS_FILE_DRAW_H
#define PROVIDERS_FILE_DRAW_H

#include "geometry/pbr.h"
#include "providers/file/task.h"

/* All zeroes, apart from the chunk, is one of which nothing has arrived. */
struct assembly_input {
    const struct drft_chunk *chunk;
    bool is_read;
    struct assembly assembly;
    VECTOR(uint32_t) ordinals; /* of its pieces, each once, in order of first use */
    struct map pieces;         /* from assembly_input_decode() */
};

/* Reads and checks an MSHC chunk, and lists its pieces. */
bool assembly_input_read(struct assembly_input *input, const struct drft_file *file, const void *bytes,
                         struct error *error);
/* On the loop. False for a bad chunk, and not for one that has yet to arrive. */
bool assembly_input_gather(struct assembly_input *input, struct drft_task *task, bool with_pieces, struct error *error);
/* On a worker. */
bool assembly_input_decode(struct assembly_input *input, const struct drft_task *task, struct assembly_size *size,
                           struct error *error);
void assembly_input_free(struct assembly_input *input);

/* The chunk as the reader of meshes takes it: a proxy is an MSHQ under another code. */
struct drft_chunk drft_chunk_as_mesh(const struct drft_chunk *chunk);
/* On the loop: feeds a started mesh with small reads. It is laid out once it wants no more. False for a bad chunk. */
bool drft_gather_layout(struct drft_task *task, const struct drft_chunk *chunk, struct drft_mesh *mesh,
                        struct error *error);

/* On the loop: asks for all that the ids of the images in the material of the task's mesh depend on. */
void drft_gather_material(struct drft_task *task);
/* The same for the image that a layer names, which a compact mesh's material will have. */
void drft_gather_layer(struct drft_task *task, float layer);
/* Any thread: a compact mesh has this layer, which names no image, though in a later version it may. */
void drft_note_stray_layer(struct drft_file *file, uint32_t layer);
/* Sets the material of the task's mesh, and returns its name, for free(). */
char *drft_mesh_material(const struct drft_task *task, struct mesh_material *material);
/* Of all that a mesh's block takes from its material. */
uint64_t drft_material_hash(const struct drft_file *file, struct drft_key key);
/* The room that the material of the task's mesh takes. */
uint64_t drft_material_bytes(const struct drft_task *task);
/* What every draw of the task's mesh starts as. */
wc_draw drft_draw_pattern(const struct drft_task *task);
/* Writes the material at the start of the block, and returns such a draw with it. */
wc_draw drft_draw_start(const struct drft_task *task, const struct fill *fill);
/* Gives the draw its bounds and its id, and adds it to the contents. */
void drft_draw_finish(wc_draw draw, const float bounds[6], struct contents *contents);

/* On the loop, for the attributes of any mesh that has been read. */
void drft_note_attributes(struct drft_file *file, uint32_t attributes);

#endif
