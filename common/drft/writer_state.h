/* Inside the writer: what writer.c gathers, and writer_layout.c turns into a file. The writer owns it all, and belongs
 * to one thread at a time. */
#ifndef DRFT_WRITER_STATE_H
#define DRFT_WRITER_STATE_H

#include <stdio.h>

#include "base/box.h"
#include "base/map.h"
#include "drft/writer_payload.h"

/* Where a payload names a mesh, whose ordinal is not known until the end. */
struct mesh_mention {
    size_t offset;
    uint32_t handle;
};

struct pending_chunk {
    char code[4];
    drft_payload payload; /* with a count and no items once it has been spilled */
    off_t spilled_at;
    VECTOR(struct mesh_mention) mentions;
};

struct pending_mesh {
    struct pending_chunk chunk;
    VECTOR(float) positions; /* to measure it wherever it is placed; an assembly has none */
    struct box box;
    bool is_piece, is_instanced;
    float uv_m, placed_uv_m; /* what one unit of uv spans, or 0: as it is stored, and at its largest instance */
    char *material_name;     /* NULL without a material */
    wc_material material;
    uint32_t first_region; /* 1 + the index of the first region that needs it, or 0 */
    uint32_t ordinal;
};

struct pending_region {
    struct pending_chunk chunk;
    struct pending_chunk material_names; /* with no payload where it has none */
};

struct pending_image_level {
    struct pending_chunk chunk;
    float error_uv;
};

struct pending_image {
    struct pending_chunk chunk;
    size_t name_offset;                        /* in that */
    VECTOR(struct pending_image_level) levels; /* finest first */
};

/* Strings as the file holds them, each once. */
struct string_table {
    drft_payload payload;
    struct map indices; /* from a string's hash to its index plus 1 */
};

struct drft_writer {
    char *name, *generator;
    float unit_scale;
    struct box placed_box; /* around the regions */

    VECTOR(struct pending_mesh) meshes;
    VECTOR(struct pending_region) regions;
    VECTOR(struct pending_chunk) others;
    VECTOR(struct pending_image) images;
    uint64_t geometry_bytes;
    FILE *spill; /* or NULL */

    uint32_t marker_count;
    drft_payload markers;
    struct string_table light_names;
    drft_payload lights;
    VECTOR(uint32_t) hull_ends;
    drft_payload hull_points;
};

void pending_chunk_free(struct pending_chunk *chunk);
/* Six floats that contain the box, or zeroes for an empty one. */
void payload_put_box(drft_payload *payload, const struct box *box);

/* ---- writer_images.c ---- */

/* The metres that one unit of uv typically spans; 0 without uvs. */
float writer_measure_uv_m(const struct mesh_arrays *mesh, const struct box *box);
/* The same for a mesh under a matrix, whose columns are `rows` floats apart. */
float writer_placed_uv_m(const struct pending_mesh *mesh, const float *matrix, size_t rows);
/* Simplifying stretches and collapses uvs, which is no reason for a finer image. So a mesh of a coarser level gets at
 * most the span that the finest level has with the same maps. */
void writer_limit_coarse_uv_m(struct drft_writer *writer, const struct drft_new_region *region);
/* Moves the images and their levels to `others`, with their index. `handles` are the meshes' by ordinal. */
void writer_add_image_chunks(struct drft_writer *writer, const uint32_t *handles);
void writer_free_images(struct drft_writer *writer);

#endif
