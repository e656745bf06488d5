/* Frames: the draws, meshes and materials that a view has so far. Part of worldcache.h. */
#ifndef WORLDCACHE_FRAME_H
#define WORLDCACHE_FRAME_H

#include "view.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Frames. Any thread. A held frame, and all that it refers to, is read-only and never changes. ---- */

enum {
    WC_FRAME_NEW = 1 << 0,   /* it is not the frame that the last take gave */
    WC_FRAME_RESET = 1 << 1, /* `came`, `went` and `grown` are empty: start again from the full lists */
    WC_FRAME_STALE = 1 << 2  /* it comes from a daemon that has gone: valid, but it no longer follows the view */
};

struct wc_frame {
    uint32_t flags; /* WC_FRAME_* */
    uint32_t state; /* WC_STATE_*, for the foci that the frame was made for */
    uint32_t holes; /* these three are as in wc_progress */
    uint32_t missing_collision;
    float whole_reach_m;
    uint32_t moves_behind; /* how many times the view had moved since those foci, when the frame was taken */
    uint64_t revision;     /* of the world; edits and new files raise it. All of a frame is of one revision */

    wc_list draws;     /* wc_draw, nearest cell first. Frustum culling is up to the renderer */
    wc_list cells;     /* wc_cell: those that are drawn, empty ones included. A few may lie just beyond reach */
    wc_list images;    /* wc_image, by ascending id. A draw may arrive before its images */
    wc_list occluders; /* wc_occluder */
    wc_list lights;    /* wc_light */
    wc_list shapes;    /* wc_shape */
    wc_list chunks;    /* wc_chunk */

    /* What differs from the frame that the view's last take gave. */
    wc_list came;  /* wc_change */
    wc_list went;  /* wc_change */
    wc_list grown; /* wc_growth */

    wc_list obstacle_maps; /* wc_obstacle_map: one for each chunk of land whose collision is in the frame */
};

/* Frames may be released in any order, and also after a reconnect or wc_view_close(). No system call, allocation or
 * lock. Takes NULL. */
void wc_frame_release(const wc_frame *frame);

/* The bytes or the UTF-8 name that `ref` stands for; NULL for 0. */
const void *wc_frame_at(const wc_frame *frame, wc_ref ref);

enum {
    WC_ID_DRAW = 1,
    WC_ID_MESH = 2,
    WC_ID_INSTANCES = 3,
    WC_ID_MATERIAL = 4,
    WC_ID_IMAGE = 5,
    WC_ID_SHAPE = 6,
    /* Only in `came`, under WC_VIEW_IMAGES_BY_SCREEN: the image with this id is now at another level. Upload it again.
     */
    WC_ID_IMAGE_LEVEL = 7
};

typedef struct wc_change {
    wc_id id;
    uint32_t kind;  /* WC_ID_* */
    uint32_t level; /* of a WC_ID_IMAGE_LEVEL; else 0 */
} wc_change;

/* The vertices and indices that a growing mesh has gained since the last frame: upload only these. */
typedef struct wc_growth {
    wc_id mesh_id;
    uint32_t first_vertex, vertex_count;
    uint32_t first_index, index_count;
} wc_growth;

enum {
    WC_CELL_REGION = 1,  /* `number` is the region's id in its file */
    WC_CELL_MODEL = 2,   /* all of a file that lies in no region */
    WC_CELL_TERRAIN = 3, /* a chunk of land, with all that stands on it but scatter packs */
    WC_CELL_SCATTER = 4, /* a square of one scatter pack */
    WC_CELL_OBJECTS = 5, /* the placed objects of one chunk */
    WC_CELL_TILES = 6,   /* a chunk of 16 x 16 x 16 tiles; its box is the least that holds them */
    WC_CELL_GROUP = 7    /* several distant regions, drawn as one simplified model. Never with WC_DETAIL_FINEST */
};

typedef struct wc_cell {
    wc_id id; /* the same at every level */
    uint64_t number;
    double box[6];   /* as the file declares it. For culling, use its draws' measured bounds */
    uint32_t kind;   /* WC_CELL_* */
    uint32_t source; /* which of the world's sources */
    uint32_t level;  /* the LOD; 0 is the finest. Land has one, and splits into smaller cells instead */
    uint32_t level_count;
    uint32_t finest; /* 1 when nothing finer exists: level 0, whole, of a cell that does not divide */
    float distance_m;
} wc_cell;

enum {
    WC_DRAW_MIRRORED = 1 << 0, /* every instance is mirrored, so front faces wind clockwise. Else none is */
    WC_DRAW_GROWING = 1 << 1,  /* its mesh is still arriving: counts and bounds will grow, and its ids will stay */
    WC_DRAW_OUTLINE = 1 << 2   /* a rough stand-in for a model. A progressive view has it beside what has arrived */
};

/* Triangles of one mesh with one material, once or at each of its instances. Draws may share any of the three. */
typedef struct wc_draw {
    wc_id id;
    wc_id mesh_id;
    wc_id instances_id; /* 0 without instances */
    wc_id material_id;
    double origin[3]; /* add it to positions, after any instance's matrix */
    float bounds[6];  /* measured, instances included, relative to `origin` */
    uint32_t first_index;
    uint32_t index_count;    /* drawable now */
    uint32_t vertex_count;   /* readable now; every drawable index is below it */
    uint32_t instance_count; /* 0 without instances */
    uint32_t flags;          /* WC_DRAW_* */
    uint32_t source;         /* which of the world's sources. A WC_LAYERS value is an index into its images */
    uint32_t cell;           /* index into the frame's cells; UINT32_MAX for an asset */
    uint32_t reserved;
    wc_ref mesh, instances, material; /* for the three calls below */
} wc_draw;

enum {
    WC_FORMAT_NONE = 0,
    WC_FORMAT_F32 = 1,
    WC_FORMAT_U32 = 2,
    WC_FORMAT_U16 = 3,
    WC_FORMAT_UNORM8 = 4, /* uint8_t, over 255 */
    WC_FORMAT_SNORM8 = 5, /* int8_t, over 127 */
    WC_FORMAT_UNORM16 = 6 /* uint16_t, over 65535 */
};

/* This struct will not grow. */
typedef struct wc_array {
    const void *data; /* aligned to 64 bytes; NULL when absent */
    uint16_t format;  /* WC_FORMAT_*. Attributes are F32 and indices U32, except under WC_GEOMETRY_COMPACT */
    uint16_t width;   /* numbers in an item */
    uint32_t stride;  /* bytes from one item to the next */
} wc_array;

/* Under WC_GEOMETRY_COMPACT a mesh has only these arrays, each tightly packed and always in the same format, which
 * OpenGL, Vulkan and Direct3D all read as it is. Errors are against the same mesh in floats.
 *
 *   array          format       error       there if
 *   indices        U16          none        always. No index is 65535, so primitive restart may stay on
 *   WC_POSITIONS   F32 x 3      none        always. They are the same floats, so nothing cracks
 *   WC_NORMALS     SNORM8 x 4   0.4 deg     the view asks. Never zero; w is 0
 *   WC_UVS         F32 x 2      none        the view asks, and the mesh has them. Else use 0, 0
 *   WC_COLORS      UNORM8 x 4   see wc_pbr  colour or alpha varies over the mesh. Linear RGBA. Else use 1, 1, 1, 1
 *   WC_TANGENTS    SNORM8 x 4   0.4 deg     the view asks, the mesh has them, and its material has a normal map
 *   WC_CHANNEL     UNORM8 x 4   1/510       the view asks, and it varies. Else see wc_pbr. Clamped; opacity is 1 here
 *   WC_JOINTS, 2   U16 x 4      none        the view asks, and the mesh has them
 *   WC_WEIGHTS, 2  UNORM16 x 4  1/131070    likewise
 *
 * The other attributes go into the material, whatever the view's mask, and grain and relief are left out.
 *
 * A file's mesh may come as several: by material, at 65,535 vertices, for each megabyte that it is stored in, and
 * where thousands of an assembly's vertices share a colour. One without triangles has no draw. A draw is all of its
 * mesh, so `first_index` is 0. It is never WC_DRAW_GROWING: a progressive view gets a large mesh as whole parts, one
 * after another. The view's `delivery` has no effect. */
typedef struct wc_mesh {
    uint32_t vertex_count, index_count; /* of the whole mesh. While it grows, read only the draw's counts */
    wc_array indices;                   /* three to a triangle */
    wc_array attributes[WC_ATTRIBUTE_SLOTS];
    /* One range that holds all those arrays. Upload it as one buffer, in which an array starts at `data` - `bytes`. */
    const void *bytes;
    uint64_t byte_count;
} wc_mesh;

/* The arrays lie in shared memory, and last while the frame is held. So do those of the other wc_frame_ calls. */
void wc_frame_mesh(const wc_frame *frame, const wc_draw *draw, wc_mesh *mesh, size_t size);

enum {
    WC_INSTANCES_NONE = 0,
    WC_INSTANCES_MATRICES = 1, /* float[16] */
    WC_INSTANCES_COPIES = 2,   /* wc_copy */
    WC_INSTANCES_SCATTER = 3   /* wc_scattered */
};

/* One placement of a piece. With M the 3 x 3 part of `matrix`, a piece's vertex becomes:
 *   position  M p + translation
 *   normal    the inverse transpose of M applied to n, normalised
 *   tangent   M t normalised, with handedness w negated in a mirrored draw
 *   uv        (u |u_stretch * T| + uv_offset[0], v |v_stretch * B| + uv_offset[1]), where * multiplies by component,
 *             and T and B are the piece's t and cross(n, t), normalised
 *   channel   the piece's
 * Every other attribute comes from the surface. */
typedef struct wc_copy {
    uint32_t piece;   /* its mesh ordinal in the file. A new version may change this alone, and keep the ids */
    uint32_t surface; /* index into wc_instances.surfaces */
    float matrix[12]; /* three columns, then the translation */
    float u_stretch[3], v_stretch[3], uv_offset[2];
} wc_copy;

typedef struct wc_surface {
    float color[3];
    float emissive, specular;
    float emissive_color[3];
    float roughness, grain, relief, layer;
} wc_surface;

/* One plant, rock, shelter or placed object. Under WC_GEOMETRY_COMPACT it is the only layout, and a file's props have
 * it too, with an id of 0 and a tint of 1. Upload the list as it is, and read `matrix` as four F32 x 3. The matrix may
 * scale unevenly, so normals take its inverse transpose. */
typedef struct wc_scattered {
    wc_id id;
    float matrix[12]; /* three columns, then the translation */
    float tint;       /* multiplies the colour */
    uint32_t reserved;
} wc_scattered;

typedef struct wc_instances {
    uint32_t format;     /* WC_INSTANCES_* */
    uint32_t attributes; /* for copies: the mask that the expanded mesh would have. Ignore the others */
    wc_list items;
    wc_list surfaces; /* for copies: wc_surface */
} wc_instances;

void wc_frame_instances(const wc_frame *frame, const wc_draw *draw, wc_instances *instances, size_t size);

enum {
    WC_MATERIAL_BLEND = 1 << 0,
    WC_MATERIAL_DOUBLE_SIDED = 1 << 1,
    WC_MATERIAL_DEFAULT = 1 << 2 /* the file has no materials: these are the format's defaults */
};

/* A material as its file has it. Under WC_GEOMETRY_COMPACT, shade by wc_pbr instead, and read here only what glTF
 * lacks, such as `shadow_m`, `leaf` and `coverage`.
 *
 * A file may store the same value in its vertices and in its material, so choose one and do not multiply them:
 *   colour    the vertex's; or, where that is 1, 1, 1, the material's, unless it is WC_MATERIAL_DEFAULT. Multiply it
 *             by albedo_map (or else by the source's image whose index is the vertex's layer) and an instance's tint
 *   emissive  the vertex's; or the material's where that is 0. Multiply it by emissive_color and emissive_map
 *   alpha     opacity x the channel's opacity x the albedo's alpha
 * specular, roughness and emissive_color stand in for a mesh that lacks the attribute. */
typedef struct wc_material {
    wc_id albedo_map, emissive_map; /* ids of sRGB images, or 0 */
    wc_id normal_map, orm_map;      /* ids of linear images, or 0. ORM is occlusion, roughness, metal */
    uint32_t flags;                 /* WC_MATERIAL_* */
    float color[3];
    float specular, roughness, emissive;
    float emissive_color[3]; /* -1, -1, -1 means the colour */
    float opacity, reflectivity;
    float roughness_scale, metallic_scale; /* multiply orm_map's green and blue */
    float occlusion_strength;              /* how much of its red counts, 0 to 1 */
    float cutout;                          /* leave out fragments whose alpha is below it */
    float transmission, frost;             /* of glass: the share of light that passes, and how much it is blurred */
    float tint[3];                         /* multiplies that light */
    float shadow_m;                        /* casts a shadow within this distance; infinite unless scattered */
    float leaf;                            /* how far to bend normals toward up, 0 to 1 */
    float coverage; /* multiply alpha by 1 + mip level x coverage, which keeps distant foliage full */
} wc_material;

/* Neither returns NULL. In a .drft file a mesh's only name is its material's. */
const wc_material *wc_frame_material(const wc_frame *frame, const wc_draw *draw);
const char *wc_frame_material_name(const wc_frame *frame, const wc_draw *draw);

enum {
    WC_ALPHA_OPAQUE = 0,
    WC_ALPHA_MASK = 1, /* leave out fragments whose alpha is below `alpha_cutoff`; the rest are opaque */
    WC_ALPHA_BLEND = 2
};

/* The material of a WC_GEOMETRY_COMPACT draw: glTF 2.0's metallic-roughness material, with glTF's meanings. Factors are
 * linear. A map is an image's id, or 0 for none, and all maps repeat and use WC_UVS.
 *
 *   colour, alpha  base_color x base_color_map x WC_COLORS, and the colour x an instance's tint
 *   emission       emissive x emissive_map
 *   roughness      roughness x orm_map's green
 *   metalness      metallic x orm_map's blue
 *   occlusion      1 + occlusion_strength x (orm_map's red - 1)
 *
 * A vertex's colour is within 1/255 of the draw's brightest, and is exact in a mesh without WC_COLORS. A vertex's layer
 * becomes `base_color_map`, and a triangle takes that of its last corner. Glass becomes WC_ALPHA_BLEND.
 *
 * Where a file varies roughness, specular or emission by vertex, a triangle takes the mean of its corners, and shares a
 * material with those that are like it. Roughness, specular and sqrt(e / (1 + e)) of an emission e are then within 1/32
 * of the triangle's. They are further off only where that would take more than 8 materials for one base colour map of
 * one mesh. Triangles that glow with that map have 8 of their own. */
typedef struct wc_pbr {
    wc_id base_color_map, emissive_map; /* sRGB */
    wc_id normal_map, orm_map;          /* linear. A normal map has green up */
    float base_color[4];
    float emissive[3]; /* its strength included, so it may be above 1 */
    float metallic, roughness;
    float occlusion_strength;
    uint32_t alpha_mode; /* WC_ALPHA_* */
    float alpha_cutoff;
    uint32_t double_sided; /* 0 or 1 */
    /* A shader may ignore these two. */
    float specular;   /* KHR_materials_specular's factor */
    float channel[4]; /* of every vertex, in a mesh without WC_CHANNEL */
} wc_pbr;

/* NULL for a draw that is not compact. `material_id` is its id. */
const wc_pbr *wc_frame_pbr(const wc_frame *frame, const wc_draw *draw);

/* A box that is completely opaque, for occlusion culling. */
typedef struct wc_occluder {
    double box[6];
} wc_occluder;

enum {
    WC_LIGHT_POINT = 0,
    WC_LIGHT_SPOT = 1,
    WC_LIGHT_DIRECTIONAL = 2
};

typedef struct wc_light {
    double position[3];
    wc_ref name;   /* for wc_frame_at() */
    uint32_t kind; /* WC_LIGHT_* */
    float direction[3], color[3];
    float intensity;
    float range_m; /* 0 is unbounded */
    float inner_cone_rad, outer_cone_rad;
    uint32_t reserved;
} wc_light;

/* A chunk of a .drft file, in the frame of a WC_ASSET_CHUNK. */
typedef struct wc_chunk {
    wc_ref bytes; /* for wc_frame_at() */
    uint64_t byte_count;
    char code[4]; /* with no NUL */
    uint32_t index;
} wc_chunk;

#ifdef __cplusplus
}
#endif

#endif
