/* The small chunks: HEAD, COLL, LITE, TEXS and MATL. drft.h says who owns the bytes. Any thread. */
#ifndef DRFT_CHUNKS_H
#define DRFT_CHUNKS_H

#include "drft/drft.h"
#include "worldcache.h"

/* Terminated, valid UTF-8, for the caller to free(). Never NULL. */
char *drft_text_clean(struct drft_text text);

struct drft_head {
    float unit_scale;
    float bounds[6]; /* not checked: they may hold anything */
    struct drft_text name, generator;
};

bool drft_head_read(struct drft_head *head, const void *bytes, size_t length, struct error *error);

/* Hull i is the points from starts[i] up to starts[i + 1]. */
struct drft_hulls {
    uint32_t count, point_count;
    const uint32_t *starts;
    const float *points;
};

bool drft_hulls_read(struct drft_hulls *hulls, const void *bytes, size_t length, struct error *error);

/* As in the file. */
struct drft_light {
    uint32_t kind, name;
    float position[3], direction[3], color[3];
    float intensity, range_m, inner_cone_rad, outer_cone_rad, reserved;
};

struct drft_lights {
    uint32_t count, name_count;
    const struct drft_light *items;
    struct drft_text *names; /* on the heap */
};

/* After an error there is nothing to free. */
bool drft_lights_read(struct drft_lights *lights, const void *bytes, size_t length, struct error *error);
void drft_lights_free(struct drft_lights *lights);

enum {
    DRFT_TEXTURE_HEAD_BYTES = 16 /* the image follows them */
};

struct drft_texture {
    uint32_t codec, width, height; /* not checked */
    uint32_t image_bytes;
    uint32_t tail_offset, tail_bytes; /* the part of the chunk that holds the name; 0 bytes when there is none */
};

/* `bytes` are the first DRFT_TEXTURE_HEAD_BYTES of a chunk of `chunk_bytes`, or all of a shorter one. */
bool drft_texture_read(struct drft_texture *texture, const void *bytes, uint32_t chunk_bytes, struct error *error);
/* `tail` is the texture's `tail_bytes`. A name that cannot be read is empty. */
struct drft_text drft_texture_name(const struct drft_texture *texture, const void *tail);

struct drft_materials {
    uint32_t count, stride;
    const uint8_t *entries;
    struct drft_text *names; /* on the heap. A mesh's `bytes` are NULL until it is added */
};

struct drft_material {
    wc_material values;                                /* with 0 for the ids of its maps */
    int32_t albedo, emissive_map, normal_map, orm_map; /* texture ordinals, or -1 */
    struct drft_text name;
};

/* After an error there is nothing to free. */
bool drft_materials_read(struct drft_materials *materials, const void *bytes, size_t length, uint32_t mesh_count,
                         uint32_t texture_count, struct error *error);
/* The same in steps, for a chunk whose bytes come a part at a time. The first needs only its count and stride. The
 * second takes some meshes whose entries are in place, and the bytes that start with their names. */
bool drft_materials_start(struct drft_materials *materials, const void *bytes, size_t length, uint32_t mesh_count,
                          struct error *error);
bool drft_materials_add(struct drft_materials *materials, uint32_t first, uint32_t count, const void *names,
                        size_t name_bytes, uint32_t texture_count, struct error *error);
void drft_materials_free(struct drft_materials *materials);
/* The defaults, with WC_MATERIAL_DEFAULT, where `materials` has none for the mesh, or is all zeroes. */
struct drft_material drft_material_of(const struct drft_materials *materials, uint32_t mesh);

#endif
