/* Inside export: the triangles of a draw in world coordinates, and the formats that write them. */
#ifndef CTL_EXPORT_H
#define CTL_EXPORT_H

#include <stdio.h>

#include "base/box.h"
#include "ctl/ctl.h"

/* A draw, with its instances laid end to end as one mesh. It lasts as long as the frame. */
struct triangles {
    const wc_draw *draw;
    const wc_material *material;
    wc_mesh mesh;
    wc_instances instances;
    const char *material_name;
    uint64_t vertex_count, triangle_count;
};

struct vertex {
    double position[3];
    float normal[3]; /* of unit length */
    float color[3];  /* from 0 to 1 */
};

/* For a view with expanded delivery. */
struct triangles triangles_of(const wc_frame *frame, const wc_draw *draw);
struct vertex triangles_vertex(const struct triangles *triangles, uint64_t index);
/* Counter-clockwise from the front, also where the draw is mirrored. */
void triangles_corners(const struct triangles *triangles, uint64_t index, uint64_t corners[3]);

/* A file in the making. Faults in writing show in the spool's error flag. */
struct model {
    FILE *spool;
    struct box box; /* that was asked for, within the world's */
    uint64_t vertex_count, triangle_count;
    json_t *description; /* the format's own, or NULL */
    void *state;         /* likewise */
};

struct model_format {
    const char *extension;
    bool (*add)(struct model *model, const char *name, const struct triangles *triangles, struct error *error);
    /* Gives the bytes that go in front of the spool's, for free(). May be NULL. */
    void *(*head)(struct model *model, size_t *length, struct error *error);
    void (*end)(struct model *model); /* frees `state`; may be NULL */
};

extern const struct model_format obj_format, glb_format, drft_format;

/* Adds them through the format, and counts them. */
bool model_add(struct model *model, const struct model_format *format, const char *name,
               const struct triangles *triangles, struct error *error);

/* Adds the tiles of those chunks, by their cells' numbers. */
bool export_tiles(struct ctl *ctl, const char *world, const uint64_t *chunks, size_t count, struct model *model,
                  const struct model_format *format);

#endif
