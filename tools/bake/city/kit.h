/* The pieces, props and textures that every city is made of. A kit owns its shapes, and not its writer. One thread. */
#ifndef BAKE_CITY_KIT_H
#define BAKE_CITY_KIT_H

#include "bake/city/shape.h"
#include "drft/writer.h"

/* Each stands on y = 0 and faces +z. Most fill a 1 m cube; a window's opening is 1 m square. */
enum piece_kind {
    PIECE_BOX,
    PIECE_WALLS,
    PIECE_FLOOR, /* the cube's top alone */
    PIECE_PANE,
    PIECE_MANSARD,
    PIECE_HIPPED_ROOF,
    PIECE_SPIRE,
    PIECE_COLUMN,
    PIECE_DRUM,
    PIECE_ROUGH_DRUM,
    PIECE_DOME,
    PIECE_ROUGH_DOME,
    PIECE_SPHERE,
    PIECE_TRUNK,
    PIECE_CROWN,
    PIECE_ROUGH_CROWN,
    PIECE_ARCH,
    PIECE_AWNING,
    PIECE_WINDOW,
    PIECE_HOODED_WINDOW,
    PIECE_BALCONY_WINDOW,
    PIECE_COUNT
};

enum street_prop {
    PROP_LAMP,
    PROP_BENCH,
    PROP_FIRST_CAR, /* along x, in several paints */
    PROP_COUNT = PROP_FIRST_CAR + 5
};

/* Layer n is texture n. They are all pale, for paints to tint. */
enum city_texture {
    TEXTURE_PLAIN,
    TEXTURE_PLASTER,
    TEXTURE_BRICK,
    TEXTURE_STONE,
    TEXTURE_PAVING,
    TEXTURE_TILES,
    TEXTURE_LEAVES,
    TEXTURE_FACADE,  /* windows in a wall, for the coarse level */
    TEXTURE_CURTAIN, /* a wall of glass */
    TEXTURE_COUNT
};

enum {
    TEXTURE_WINDOWS = 8, /* bays and storeys in the facade and the curtain */
    PAINTED_ATTRIBUTES = 1 << WC_POSITIONS | 1 << WC_NORMALS | 1 << WC_COLORS | 1 << WC_EMISSIVE | 1 << WC_SPECULAR |
                         1 << WC_UVS | 1 << WC_EMISSIVE_COLOR | 1 << WC_ROUGHNESS | 1 << WC_TANGENTS | 1 << WC_LAYERS,
};

#define MANSARD_TOP_SHARE 0.8f
#define LAMP_HEIGHT_M 4.6f

struct kit {
    struct shape shapes[PIECE_COUNT];
    struct box boxes[PIECE_COUNT];
    /* Handles plus 1, from first use: a mesh that nothing used would be drawn at the origin. */
    uint32_t pieces[PIECE_COUNT], props[PROP_COUNT];
    struct drft_writer *writer;
};

void kit_start(struct kit *kit, struct drft_writer *writer);
void kit_free(struct kit *kit);
/* The handle of a piece or a prop. */
uint32_t kit_piece(struct kit *kit, enum piece_kind piece);
uint32_t kit_prop(struct kit *kit, enum street_prop prop);

/* Gives a mesh a white material, which leaves its colours to its vertices. */
void kit_name_mesh(struct kit *kit, uint32_t mesh, const char *name, float reflectivity);

bool kit_add_textures(struct drft_writer *writer, struct error *error);

#endif
