/* glTF's typed arrays. Each is checked once, and belongs to the document. One thread. */
#ifndef BAKE_IMPORT_GLTF_ACCESSOR_H
#define BAKE_IMPORT_GLTF_ACCESSOR_H

#include "bake/import/gltf/document.h"

enum gltf_component {
    GLTF_I8 = 5120,
    GLTF_U8 = 5121,
    GLTF_I16 = 5122,
    GLTF_U16 = 5123,
    GLTF_U32 = 5125,
    GLTF_F32 = 5126,
};

struct gltf_accessor {
    const uint8_t *bytes; /* NULL where every number is 0. Sparse values are already in place */
    size_t count, stride, width;
    enum gltf_component component;
    bool is_normalised;
};

/* It must have from `least_width` to `most_width` numbers in an element. NULL for GLTF_ABSENT, and on an error. */
const struct gltf_accessor *gltf_accessor(struct gltf_document *document, size_t index, size_t least_width,
                                          size_t most_width);
/* Only its count and its type, for data that is to come from elsewhere. */
bool gltf_accessor_type(struct gltf_document *document, size_t index, size_t least_width, size_t most_width,
                        struct gltf_accessor *accessor);

size_t gltf_component_bytes(enum gltf_component component);
/* Whether it can hold indices. */
bool gltf_accessor_is_unsigned(const struct gltf_accessor *accessor);
/* Writes one element's `width` numbers. */
void gltf_accessor_get(const struct gltf_accessor *accessor, size_t index, double *numbers);

#endif
