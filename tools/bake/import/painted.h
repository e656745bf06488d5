/* A surface that knows how each of its triangles looks from afar, with its material and its images worked in. That
 * tells which small parts would be missed, and gives a proxy its colours. Any thread, but for thumbnails_make(). */
#ifndef BAKE_IMPORT_PAINTED_H
#define BAKE_IMPORT_PAINTED_H

#include "bake/import/surface.h"
#include "base/map.h"

/* Linear, so that looks can be averaged. */
struct look {
    float color[3], glow[3];
    float roughness, specular;
    float alpha; /* the share of what is behind that it hides */
};

enum {
    TRIANGLE_DOUBLE_SIDED = 1 << 0,
    TRIANGLE_SEE_THROUGH = 1 << 1,
    TRIANGLE_CARD = 1 << 2,   /* its image's alpha gives it its outline, as with leaves */
    TRIANGLE_BLOB = 1 << 3,   /* it came from foliage_merge() */
    TRIANGLE_SHARED = 1 << 4, /* it has, or stands for one that had, a corner in common with another region */
    TRIANGLE_PINNED = 1 << 5, /* its corners must stay exactly where they are, or a crack would open */
    TRIANGLE_MAPPED = 1 << 6, /* an image gives it its colours */
    TRIANGLE_FACE = 1 << 7,   /* it is what is left of a flat part, so its border meets nothing */
};

struct painted_triangle {
    struct look look;
    uint32_t group; /* triangles of different groups, such as materials, share no vertex and are never merged */
    uint32_t flags;
    float blob_error; /* as the surface's `error`, for a blob. Each has its own, as few change at any one tolerance */
};

/* All zeroes is an empty one. */
struct painted_surface {
    struct import_surface surface;
    VECTOR(struct painted_triangle) triangles;
    /* A bound on how far it and the finest surface stand from each other, blobs aside; or the size of the largest
     * detail that it has lost, if that is more. */
    double error;
    /* The size of the largest pattern that is lost when each triangle is drawn in one colour. It is infinite where the
     * colours are unknown, as in an image that cannot be decoded. */
    double blur;
};

/* A small copy of each image that gives a material its colour, its glow or its roughness. All zeroes has none. */
struct thumbnails {
    struct map by_image;
};

/* Asks for those of a material. Then thumbnails_make() decodes them all, on every core. */
void thumbnails_want(struct thumbnails *thumbnails, const wc_material *material);
void thumbnails_make(struct thumbnails *thumbnails, const struct drft_writer *writer);
void thumbnails_free(struct thumbnails *thumbnails);

void painted_free(struct painted_surface *painted);

/* With its blobs. */
double painted_error(const struct painted_surface *painted);

/* Adds a surface that is drawn with `material`. With NULL for that and for `thumbnails`, it is black. */
void painted_add(struct painted_surface *painted, const struct import_surface *surface, const wc_material *material,
                 uint32_t group, const struct thumbnails *thumbnails);
/* `transform` may be NULL. */
void painted_append(struct painted_surface *painted, const struct painted_surface *other,
                    const struct transform *transform);
/* The triangles with these numbers. */
struct painted_surface painted_select(const struct painted_surface *painted, const uint32_t *numbers, size_t count);

/* A weighted mean that is being summed. All zeroes is an empty one. */
struct look_mean {
    struct look look;
    double weight;
};

void look_mean_add(struct look_mean *mean, const struct look *look, double weight);

/* From 0, for looks that cannot be told apart, to 1 for those as different as a window and a wall. */
double look_contrast(const struct look *a, const struct look *b);

/* What is lost by drawing the four quarters of a triangle alike: the width of a pattern at full contrast that would be
 * missed as much. Each quarter is weighted by its area. */
double look_blur(const struct look_mean quarters[4], const struct look *whole);

#endif
