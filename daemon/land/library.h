/* Every mesh, material and image that a terrain, or a world's kinds of object, are drawn with: the built-in ones, and
 * the user's in their place. It owns all that it holds. One thread fills and seals it, and any may then read it. */
#ifndef LAND_LIBRARY_H
#define LAND_LIBRARY_H

#include "base/box.h"
#include "base/error.h"
#include "drft/catalog.h"
#include "geometry/mesh_block.h"
#include "land/scatter.h"

enum {
    LIBRARY_MAX_BYTES = 512 << 20, /* of the user's meshes and images together */
};

struct named_material {
    wc_material values;
    char *name;
};

/* A mesh with its material. */
struct library_part {
    struct mesh_arrays mesh; /* within `storage` */
    void *storage;
    uint32_t attributes;
    float bounds[6];
    wc_id id;
    struct named_material material;
};

/* Parts that are drawn together. */
struct library_model {
    uint32_t first_part, part_count;
};

/* One look of a thing, at each of its LODs. */
struct model_lods {
    struct library_model lods[PACK_MAX_LODS];
    uint32_t lod_count;
};

struct library_image {
    wc_image image; /* without its refs */
    void *bytes;
    char *name;
    struct drft_image_use use; /* without its bounds */
};

/* An absence says why a library lacks the models of a file that is dead or damaged. All that does not depend on them
 * can still be built. One without text is of a file that may yet arrive. */
static inline bool absence_is_pending(const struct error *absence)
{
    return !absence->text[0];
}

struct prop_looks {
    struct model_lods variants[PROP_MAX_VARIANTS];
    float foot_radii_m[PROP_MAX_VARIANTS];
    uint32_t variant_count;
    bool replaced;
};

struct pack_looks {
    struct model_lods rows[PACK_MAX_ROWS];
    struct foot feet[PACK_MAX_ROWS];
    struct library_model parts;  /* all of them */
    const struct error *absence; /* or NULL. With one, the rest is zeroes */
};

struct library {
    VECTOR(struct library_part) parts;
    VECTOR(struct library_image) originals; /* each image once */
    VECTOR(struct library_image) textures;  /* once for each use of one, whose bytes and name it shares */
    struct prop_looks props[PROP_COUNT];
    struct library_model prop_parts;   /* all of theirs */
    const struct error *props_absence; /* or NULL. With one, the props are the built-in ones, and are not for drawing */
    struct pack_looks *packs;          /* as in the settings */
    struct named_material ground_textures[TEXTURE_COUNT], water;
    /* The built-in textures are nearly grey, and the ground's vertices colour them. Once any texture is the user's,
     * vertices are white and each texture has its own colour. */
    bool ground_is_tinted;
    uint64_t imported_bytes;
    VECTOR(struct error *) absences;
};

/* All of one of the settings' files. */
struct land_file {
    const char *name;  /* for messages */
    const void *bytes; /* from malloc() */
    size_t length;
    const struct error *absence; /* why it could not be read, or NULL */
};

/* Takes NULL. */
void library_free(struct library *library);

/* The bounds of all its parts. */
struct box library_model_box(const struct library *library, const struct library_model *model);

/* A figure's last LOD stands in for any that it lacks. */
static inline const struct library_model *figure_lod(const struct model_lods *figure, unsigned lod)
{
    return &figure->lods[lod < figure->lod_count ? lod : figure->lod_count - 1];
}

/* ---- Filling one, which starts as all zeroes ---- */

/* Adds a part whose arrays are left to fill, and takes `name`. It lasts until the next is added. */
struct library_part *library_add_part(struct library *library, uint32_t vertex_count, uint32_t index_count,
                                      uint32_t attributes, struct named_material material);
/* Copies the bytes and the name, unless it has that image already. Materials name it by the id that is returned. */
wc_id library_add_original(struct library *library, wc_image image, const void *bytes, const char *name);
/* Once the materials that name originals are final, gives them textures in their place. A texture's id depends on how
 * those use it, since its mips do. So call it for each set of models that may change while the others are kept. */
void library_make_textures(struct library *library);
/* White, and rough. */
wc_material library_plain_material(void);
/* Returns a copy that it owns. */
const struct error *library_add_absence(struct library *library, const struct error *absence);
/* Makes the last textures, and gives each part its bounds and its id. */
void library_seal(struct library *library);

#endif
