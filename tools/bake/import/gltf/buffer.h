/* The bytes of a glTF file's URIs and buffer views. Each is read once, and belongs to the document. One thread. */
#ifndef BAKE_IMPORT_GLTF_BUFFER_H
#define BAKE_IMPORT_GLTF_BUFFER_H

#include "bake/import/gltf/document.h"

struct gltf_view {
    struct gltf_bytes bytes;
    size_t stride; /* 0 where elements are packed */
};

/* Decompressed, where it is compressed. NULL on an error. */
const struct gltf_view *gltf_view(struct gltf_document *document, size_t index);

bool gltf_is_data_uri(const char *uri);
/* Returns its bytes for free(), or NULL where it is damaged. */
uint8_t *gltf_decode_data_uri(const char *uri, size_t *length);
/* The path that any other URI stands for, to give to files_find(); for free(). */
char *gltf_uri_path(const struct gltf_document *document, const char *uri);

#endif
