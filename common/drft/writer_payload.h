/* Inside the writer: a chunk's bytes as they grow, and the encoding of meshes. The writer owns it all, and belongs to
 * one thread at a time. */
#ifndef DRFT_WRITER_PAYLOAD_H
#define DRFT_WRITER_PAYLOAD_H

#include "base/vector.h"
#include "geometry/mesh_block.h"

typedef VECTOR(uint8_t) drft_payload;

void payload_put(drft_payload *payload, const void *bytes, size_t length);
void payload_put_u32(drft_payload *payload, uint32_t number);
void payload_put_floats(drft_payload *payload, const float *numbers, size_t count);
/* Zeroes up to a multiple of 4. */
void payload_pad(drft_payload *payload);
/* Invalid UTF-8 becomes U+FFFD. */
void payload_put_string(drft_payload *payload, const char *text);

/* The file's attribute bits for a mask of 1 << WC_*. */
uint32_t payload_attribute_bits(uint32_t attributes);

/* Only its positions and indices, as collision is stored. */
void payload_put_triangles(drft_payload *payload, const struct mesh_arrays *mesh);
/* The whole of a MESH or LODM. */
void payload_put_mesh(drft_payload *payload, const struct mesh_arrays *mesh);
/* The whole of an MSHQ. The attributes in the mask `exact` stay floats. */
void payload_put_quantised_mesh(drft_payload *payload, const struct mesh_arrays *mesh, uint32_t exact);

#endif
