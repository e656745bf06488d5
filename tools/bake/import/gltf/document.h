/* A glTF file's JSON, and checked access to it. The document owns what its functions return. One thread.
 *
 * An error sticks: a getter that meets a bad value records the first error and returns its fallback. So a function
 * reads all its values, and then asks gltf_check() before it uses any as a size or an index. */
#ifndef BAKE_IMPORT_GLTF_DOCUMENT_H
#define BAKE_IMPORT_GLTF_DOCUMENT_H

#include <jansson.h>

#include "bake/import/builder.h"

#define GLTF_ABSENT SIZE_MAX

struct gltf_bytes {
    const uint8_t *at;
    size_t length;
};

struct gltf_document {
    struct model_builder *builder;
    struct error *error;
    bool has_error;

    json_t *root;
    struct gltf_bytes binary; /* a GLB's own buffer */
    uint64_t input_bytes, spent_elements;

    VECTOR(void *) allocations;
    /* What has been read, by its index in the file. Only the module of that name uses each. */
    struct map buffers, views, accessors, images, materials, meshes;
    struct map files; /* by device and inode */
    VECTOR(uint32_t) vertex_places;
};

/* Leaves `root` NULL, with no error, for a file that is not glTF 2. Close it either way. */
bool gltf_open(struct gltf_document *document, struct model_builder *builder, struct error *error);
void gltf_close(struct gltf_document *document);

/* Makes the document free it. Returns it. */
void *gltf_keep(struct gltf_document *document, void *allocation);

/* Returns false. */
bool gltf_fail(struct gltf_document *document, const char *format, ...) PRINTF_LIKE(2, 3);
/* Whether there is no error. If there is one, it is put in "`kind` `index`". */
bool gltf_check(struct gltf_document *document, const char *kind, size_t index);

/* Counts vertices, triangles and the like that are about to be made. A few bytes can claim any number of them, through
 * compression or by naming the same data again and again, so they are limited in step with the input's size. */
bool gltf_spend(struct gltf_document *document, uint64_t elements);

/* In all of these, `object` may be NULL, which has no keys. */

const json_t *gltf_object(struct gltf_document *document, const json_t *object, const char *key);
const json_t *gltf_array(struct gltf_document *document, const json_t *object, const char *key);
const json_t *gltf_extension(struct gltf_document *document, const json_t *object, const char *name);
const char *gltf_text(struct gltf_document *document, const json_t *object, const char *key, const char *fallback);
bool gltf_flag(struct gltf_document *document, const json_t *object, const char *key, bool fallback);
double gltf_number(struct gltf_document *document, const json_t *object, const char *key, double fallback);
/* Leaves `numbers` alone, and returns false, where the key is absent. */
bool gltf_numbers(struct gltf_document *document, const json_t *object, const char *key, double *numbers, size_t count);
/* A whole number below 2^40, so that its product with a stride cannot overflow. */
size_t gltf_size(struct gltf_document *document, const json_t *object, const char *key, size_t fallback);
size_t gltf_required_size(struct gltf_document *document, const json_t *object, const char *key);
/* The same, for an item of the array that `key` names. */
size_t gltf_size_at(struct gltf_document *document, const json_t *array, const char *key, size_t index);

/* An object of one of the top-level lists. NULL for GLTF_ABSENT and after any error. */
const json_t *gltf_item(struct gltf_document *document, const char *list, size_t index);
/* Whether "extensionsRequired" has it. */
bool gltf_requires(const struct gltf_document *document, const char *extension);
/* The extras of `object` over those of `under`, as text for free(); or NULL where neither has any. */
char *gltf_extras(const json_t *object, const json_t *under);

#endif
