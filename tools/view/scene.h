/* A scene is a frame that is held while it is brought to the GPU and drawn. It holds what it needs by id, so a new
 * scene uploads only what the one before lacked, and freeing the old one deletes only what has gone. See common.h for
 * memory and threads. */
#ifndef VIEW_SCENE_H
#define VIEW_SCENE_H

#include "geometry.h"
#include "programs.h"
#include "texture.h"
#include "wire.h"

/* What scenes share. */
struct gpu {
    struct programs programs;
    struct geometry_stores geometry;
    struct id_cache textures, wires;
};

struct item {
    const wc_draw *draw;       /* these two lie in the frame */
    const wc_material *extras; /* for what glTF's material lacks */
    wc_pbr material;
    struct geometry *geometry;
    struct texture *maps[MAP_COUNT]; /* NULL where the material has none, or the frame does not have it yet */
    bool ghost;                      /* an outline whose real meshes are arriving inside it */
    bool water;
};

struct scene {
    const wc_frame *frame;
    struct item *items;       /* one for each draw */
    uint32_t item_count;      /* those that can be drawn so far */
    struct wireframe **wires; /* one for each shape, or NULL */
    uint32_t wire_count;
};

/* Takes over one hold on the frame. */
struct scene *scene_new(const wc_frame *frame, bool with_wires);
/* Takes NULL. */
void scene_free(struct scene *scene);

/* Uploads a draw at a time, nearest first. False when the deadline came first; each call gets somewhere. */
bool scene_upload(struct scene *scene, struct gpu *gpu, double deadline_s);

/* Whether it can be drawn with no hole. */
bool scene_is_whole(const struct scene *scene);

#endif
