/* The kinds of object that players place: what a world's `kinds:` says, and the models made from that. Both are
 * immutable and reference counted, so any thread may read, hold and release them. They need no terrain. */
#ifndef LAND_KINDS_H
#define LAND_KINDS_H

#include "land/library.h"

enum {
    BUILT_IN_KINDS = 3,             /* they come first */
    KIND_MAX_REACH_M = CHUNK_QUADS, /* sideways from its position, before its scale and rotation */
    KIND_MAX_SOLID_TRIANGLES = 4096,
};

/* ---- Settings ---- */

enum kind_look {
    LOOK_BOX,
    LOOK_HUT,
    LOOK_FILE,
};

enum collider {
    COLLIDER_BOX, /* the bounds of its mesh */
    COLLIDER_MESH,
    COLLIDER_NONE,
};

extern const char *const collider_names[];

struct object_kind {
    char *name;
    enum kind_look look;
    float size_m[3], colour[3]; /* of a box; linear */
    int file;                   /* index into the settings' files, or NO_FILE */
    struct replacement mesh;
    enum collider collider;
    uint32_t obstacle; /* WC_OBSTACLE_* */
    bool is_shelter, is_transient;
};

struct kind_settings {
    atomic_uint references;
    VECTOR(struct object_kind) list;
    location_list files;
};

/* With the built-in kinds, and held once. */
struct kind_settings *kind_settings_new(void);
struct kind_settings *kind_settings_hold(struct kind_settings *settings);
/* Takes NULL. */
void kind_settings_release(struct kind_settings *settings);
/* It does not look at the files, or at where they are. */
uint64_t kind_settings_hash(const struct kind_settings *settings);
/* NULL where there is none of that name. */
const struct object_kind *kind_named(const struct kind_settings *settings, const char *name);

/* ---- Models ---- */

struct kinds {
    atomic_uint references;
    struct kind_settings *settings;
    struct library *library;
    struct library_model *models;  /* one for each kind */
    struct box *boxes;             /* likewise: the bounds of its model, from the centre of its bottom */
    const struct error **absences; /* likewise: NULL, or why it has no model. Its box is then the largest possible */
    float reach_m, height_m;       /* the most by which any reaches from its position: sideways, and up or down */
    float radius_m;                /* likewise, in any direction */
    uint64_t hash;                 /* of all that objects look like and collide as */
};

/* Held once. It holds the settings, and `files` are as those list them. */
struct kinds *kinds_new(struct kind_settings *settings, const struct land_file *files);
/* Both take NULL. */
struct kinds *kinds_hold(struct kinds *kinds);
void kinds_release(struct kinds *kinds);

/* Widens a box of objects' positions to take in the objects, whatever their kinds. `stretch` is the greatest
 * pose_stretch() among them. */
struct box kinds_widen(const struct kinds *kinds, struct box positions, float stretch);

/* An object as an instance of its kind, relative to a chunk's least corner at a height of 0. */
wc_scattered object_instance(const wc_object *object, const struct rect *chunk);

/* Gives a kind's code to every square of a chunk's obstacle map that the bounds of an instance of it reach into. */
void object_mark(const struct kinds *kinds, size_t kind, const wc_scattered *instance,
                 uint8_t codes[CHUNK_QUADS * CHUNK_QUADS]);

#endif
