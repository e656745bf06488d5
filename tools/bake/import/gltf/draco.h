/* The Draco library, which is C++, for C. A mesh owns its memory. One thread. */
#ifndef BAKE_IMPORT_GLTF_DRACO_H
#define BAKE_IMPORT_GLTF_DRACO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct draco_mesh;

/* How many vertices and triangles the data claims together, without decoding it, as the library allocates whatever is
 * claimed. False where it is not a mesh in bitstream 2.2, which is the one that glTF uses. */
bool draco_measure(const uint8_t *bytes, size_t length, uint64_t *elements);

/* NULL, with the library's reason in `cause`, where the data is damaged. */
struct draco_mesh *draco_decode(const uint8_t *bytes, size_t length, char *cause, size_t cause_capacity);
/* Takes NULL. */
void draco_free(struct draco_mesh *mesh);

size_t draco_vertex_count(const struct draco_mesh *mesh);
size_t draco_triangle_count(const struct draco_mesh *mesh);
void draco_copy_indices(const struct draco_mesh *mesh, uint32_t *indices);
/* Writes `width` floats a vertex. Integers are scaled to 1 if `is_normalised`. False where it has no such attribute. */
bool draco_copy_attribute(const struct draco_mesh *mesh, size_t id, size_t width, bool is_normalised, float *numbers);

#ifdef __cplusplus
}
#endif

#endif
