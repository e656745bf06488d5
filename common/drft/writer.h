/* Writes plain .drft 1.24 files into memory: add things in any order, then finish.
 *
 * The writer copies all that it is given, measures the bounds, and puts the chunks in the format's order. It does not
 * judge numbers: what the format refuses, such as a flat matrix, is written as it is, so validate what came from
 * outside. A writer belongs to one thread at a time. */
#ifndef DRFT_WRITER_H
#define DRFT_WRITER_H

#include <stdio.h>

#include "drft/drft.h"
#include "geometry/mesh_block.h"

struct drft_writer;

struct drft_writer *drft_writer_new(const char *name, const char *generator);
/* Takes NULL. */
void drft_writer_free(struct drft_writer *writer);

/* Metres in a unit of the source model, for information; 1. */
void drft_writer_set_unit_scale(struct drft_writer *writer, float unit_scale);

/* From now on meshes and regions wait in `file` and not in memory. It is the caller's, who may append to it too. Bounds
 * around instances are then measured from their meshes' boxes. */
void drft_writer_spill_to(struct drft_writer *writer, FILE *file);

/* ---- Meshes ----
 *
 * A mesh is named by its handle, which counts from 0 in the order of adding. That is also its ordinal if meshes are
 * added as the file holds them: first those that no region needs, then each region's. */

enum {
    DRFT_WRITE_QUANTISED = 1 << 0,       /* as MSHQ: 16 bits a number, where that keeps its meaning */
    DRFT_WRITE_PIECE = 1 << 1,           /* for assemblies to copy */
    DRFT_WRITE_EXACT_POSITIONS = 1 << 2, /* quantising leaves positions as floats */
};

/* Only positions must be there: absent normals point up, colours are white and emissive is 0. */
uint32_t drft_writer_add_mesh(struct drft_writer *writer, const struct mesh_arrays *mesh, uint32_t flags);

/* `attributes` has bit 1 << WC_UVS and so on. Each copy's `piece` is a piece's handle. */
uint32_t drft_writer_add_assembly(struct drft_writer *writer, uint32_t attributes, const wc_surface *surfaces,
                                  size_t surface_count, const wc_copy *copies, size_t copy_count);

/* Once any mesh has a material, the others get material_default() and no name. */
void drft_writer_set_material(struct drft_writer *writer, uint32_t mesh, const char *name, const wc_material *material);

/* ---- Images ---- */

/* Returns the image's index plus 1, which is what a material's maps hold. `codec` is a WC_CODEC_*. */
wc_id drft_writer_add_image(struct drft_writer *writer, const char *name, uint32_t codec, uint32_t width,
                            uint32_t height, const void *bytes, size_t length);

struct drft_new_image {
    uint32_t codec, width, height;
    const void *bytes;
    size_t length;
};

/* An image, and what the materials so far use it for. */
struct drft_used_image {
    struct drft_new_image image; /* its bytes are the writer's */
    bool is_color, is_normals, is_orm;
    bool is_blended;
    float cutout; /* the highest alpha below which some material leaves it out; or 0 */
};

/* By index, for free(). */
struct drft_used_image *drft_writer_list_images(const struct drft_writer *writer, size_t *count);

/* Adds the next coarser level of an image. `error_uv` is the size of the finest detail that it keeps, such as a texel,
 * and rises from level to level. A file with levels also says how densely each mesh uses its images. */
void drft_writer_add_image_level(struct drft_writer *writer, uint32_t index, const struct drft_new_image *level,
                                 float error_uv);

/* ---- Placing them ---- */

struct drft_new_level {
    float error_m;
    const uint32_t *meshes;
    size_t mesh_count;
};

struct drft_new_group {
    uint32_t mesh;
    const float *matrices; /* 16 floats each, column-major */
    size_t matrix_count;
};

/* A region's collision triangles, or the file's hulls, from `first` up to the next run's. */
struct drft_new_run {
    uint32_t first;
    const char *material;
};

struct drft_new_mesh_material {
    uint32_t mesh;
    uint32_t flags; /* DRFT_MESH_* */
    const char *material;
};

/* What a hit says that it met. All zeroes writes no chunk. */
struct drft_new_material_names {
    const struct drft_new_run *runs; /* by ascending `first` */
    size_t run_count;
    const struct drft_new_mesh_material *meshes; /* for `collision: visible` */
    size_t mesh_count;
};

struct drft_new_region {
    uint32_t id;
    const float *bounds;                 /* NULL: measured around its levels, props and collision */
    const struct drft_new_level *levels; /* finest first */
    size_t level_count;
    const struct drft_new_group *props;
    size_t prop_count;
    const float *occluders; /* 6 floats each */
    size_t occluder_count;
    struct mesh_arrays collision; /* its positions and indices */
    struct drft_new_material_names material_names;
};

/* The file has regions in the order of adding. */
void drft_writer_add_region(struct drft_writer *writer, const struct drft_new_region *region);

/* A convex hull, as x, y, z for each point. */
void drft_writer_add_hull(struct drft_writer *writer, const float *points, size_t point_count);

/* For the hulls, and the meshes that lie in no region. Call it at most once. */
void drft_writer_set_material_names(struct drft_writer *writer, const struct drft_new_material_names *names);

/* `axes` are three columns. `extras` is JSON, or "". */
void drft_writer_add_marker(struct drft_writer *writer, const char *name, const double position[3], const float axes[9],
                            const char *extras);

/* `light->name` is not used. */
void drft_writer_add_light(struct drft_writer *writer, const char *name, const wc_light *light);

/* An optional chunk that the writer does not make itself, such as "ENTS". */
void drft_writer_add_chunk(struct drft_writer *writer, const char code[4], const void *bytes, size_t length);

/* ---- The file ---- */

/* About how large its meshes and regions make it so far. */
uint64_t drft_writer_bytes(const struct drft_writer *writer);

/* Returns its bytes, for free(); or NULL where it would reach 4 GiB or memory is short. Call it once: afterwards the
 * writer is good only for drft_writer_free(). */
uint8_t *drft_writer_finish(struct drft_writer *writer, size_t *length, struct error *error);
/* The same into a stream, whose error flag the caller checks. */
bool drft_writer_print(struct drft_writer *writer, FILE *out, struct error *error);

#endif
