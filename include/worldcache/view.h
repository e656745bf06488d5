/* Views: what a program wants and where, and how well it is served. Part of worldcache.h. */
#ifndef WORLDCACHE_VIEW_H
#define WORLDCACHE_VIEW_H

#include "client.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Views. The client's thread. ---- */

typedef struct wc_view wc_view;
typedef struct wc_frame wc_frame;

/* Vertex attributes, with their widths and what to assume of a mesh that lacks one. A mask has bit 1 << attribute. */
enum {
    WC_POSITIONS = 0,      /* 3; always there */
    WC_NORMALS = 1,        /* 3; not always of unit length */
    WC_COLORS = 2,         /* 3; else 1, 1, 1 */
    WC_EMISSIVE = 3,       /* 1; else 0 */
    WC_SPECULAR = 4,       /* 1; else the material's, by default 0 */
    WC_UVS = 5,            /* 2; else 0, 0 */
    WC_EMISSIVE_COLOR = 6, /* 3; else the material's, by default -1, -1, -1, which means the colour */
    WC_ROUGHNESS = 7,      /* 1; else the material's, by default 0.4277 */
    WC_GRAIN = 8,          /* 1; else 0 */
    WC_RELIEF = 9,         /* 1; else 0 */
    WC_TANGENTS = 10,      /* 4, the last being handedness; else 1, 0, 0, 1 */
    WC_JOINTS = 11,        /* 4; else 0, 0, 0, 0 */
    WC_WEIGHTS = 12,       /* 4; else 1, 0, 0, 0 */
    WC_LAYERS = 13,        /* 1: a texture-array layer; else 0 */
    WC_CHANNEL = 14,       /* 4: sway, sky, opacity, thickness; else 0, 1, 1, 1 */
    WC_JOINTS2 = 15,       /* 4 */
    WC_WEIGHTS2 = 16,      /* 4 */
    WC_ATTRIBUTE_SLOTS = 32
};

enum {
    WC_WANT_DRAWING = 1 << 0, /* draws, occluders and lights */
    WC_WANT_IMAGES = 1 << 1,
    WC_WANT_COLLISION = 1 << 2
};

enum {
    WC_DETAIL_BY_SCREEN = 0, /* the coarsest level whose error is within tolerance_px */
    WC_DETAIL_COARSEST = 1,
    WC_DETAIL_FINEST = 2
};

/* How a mesh that is made of copies of pieces arrives. */
enum {
    WC_DELIVERY_EXPANDED = 0,  /* as one ordinary mesh */
    WC_DELIVERY_PLACEMENTS = 1 /* as each piece once, with WC_INSTANCES_COPIES: about a tenth of the memory */
};

enum {
    WC_GEOMETRY_FLOAT = 0,  /* an array of floats for each attribute, and 32-bit indices */
    WC_GEOMETRY_COMPACT = 1 /* as a GPU reads it, with one instance layout: see wc_mesh and wc_pbr */
};

enum {
    WC_IMAGES_STORED = 0,          /* as the world has them, such as PNG or JPEG */
    WC_IMAGES_RGBA8 = 1,           /* decoded, with mip chains */
    WC_IMAGES_BLOCK_COMPRESSED = 2 /* the same as BC1, BC3 or BC5 */
};

enum {
    /* Meshes are drawn while they arrive: see WC_DRAW_GROWING. */
    WC_VIEW_PROGRESSIVE = 1 << 0,
    /* Each image comes at the level that `detail` and `tolerance_px` ask for, with a texel as its error:
     * see wc_image. A cell's LOD is shown only once its images have their smallest levels, in a file that has levels.
     * Without this flag images come whole. */
    WC_VIEW_IMAGES_BY_SCREEN = 1 << 1,
    /* The collision of a repeated mesh comes once, as WC_SHAPE_PLACED, which takes less memory and time to build. */
    WC_VIEW_PLACED_SHAPES = 1 << 2
};

typedef struct wc_view_options {
    uint32_t size;
    uint32_t wants;      /* WC_WANT_*; drawing, images and collision */
    uint32_t flags;      /* WC_VIEW_*; none */
    uint32_t detail;     /* WC_DETAIL_*; by screen */
    uint32_t delivery;   /* WC_DELIVERY_*; expanded */
    uint32_t attributes; /* a mask of those to deliver. Views and spawn points with equal masks share meshes; all */
    float height_px;     /* of the rendered image; 1080 */
    float fov_y_rad;     /* 60 degrees */
    float tolerance_px;  /* the screen-space error that an LOD may have; 1.5 */
    float finest_m;      /* cells within this distance get their finest LOD, whatever `detail` says; 0 */
    float collision_m;   /* the radius of collision. A view that does not draw uses each focus's reach instead; 150 */
    float lookahead_s;   /* how many seconds of travel to prefetch along each velocity; 2 */
    uint64_t max_bytes;  /* a cap on the memory that this view asks for; 0 for none */

    uint32_t geometry_format; /* WC_GEOMETRY_*; float */
    uint32_t image_format;    /* WC_IMAGES_*; stored */
} wc_view_options;

/* A place of interest: a camera, or one player on a server. This struct will not grow. */
typedef struct wc_focus {
    double position[3];
    double velocity[3]; /* metres a second */
    double reach_m;     /* cells whose box is within this distance are loaded */
} wc_focus;

/* How well a view is served. No flag is set until the daemon has seen the view's latest move. */
enum {
    WC_STATE_ANSWERED = 1 << 0,       /* there is a frame for that move */
    WC_STATE_PLAYABLE = 1 << 1,       /* it has no hole, and all its collision */
    WC_STATE_SETTLED = 1 << 2,        /* nothing more is on its way, until the view moves or memory is freed */
    WC_STATE_COMPLETE = 1 << 3,       /* it has all that it asks for within reach */
    WC_STATE_TOO_LARGE = 1 << 4,      /* it could not be complete even if it had the daemon to itself */
    WC_STATE_FAILED = 1 << 5,         /* the world, or a cell that it needs, is damaged or cannot be fetched */
    WC_STATE_GAVE_UP_DETAIL = 1 << 6, /* for lack of memory, some cells are coarser than asked for */
    WC_STATE_GAVE_UP_IMAGES = 1 << 7, /* for lack of memory, some images are left out */
    WC_STATE_GAVE_UP_REACH = 1 << 8   /* for lack of memory, the farthest cells are left out */
};

/* What a view waits for. */
enum {
    WC_CAUSE_NONE = 0,    /* nothing: it has got there, or an error stands in its way */
    WC_CAUSE_LINK = 1,    /* the network */
    WC_CAUSE_DISK = 2,    /* the disk cache, or a local file */
    WC_CAUSE_WORKERS = 3, /* the processor: expanding, decoding or generating */
    WC_CAUSE_MEMORY = 4   /* room in the daemon's budget, or under the view's max_bytes */
};

/* What is left to do before a view reaches a state. The figures are estimates. This struct will not grow. */
typedef struct wc_delay {
    uint32_t cause;        /* WC_CAUSE_*: the one that will take longest */
    float time_s;          /* infinite where nobody can tell: it waits for memory, or for a link that is silent */
    uint64_t link_bytes;   /* to fetch, as they travel. What the disk cache has does not count */
    uint64_t disk_bytes;   /* to read from the disk cache or from local files */
    uint64_t memory_bytes; /* of shared memory, to find and fill */
} wc_delay;

typedef struct wc_progress {
    uint32_t state;             /* WC_STATE_* */
    uint32_t holes;             /* cells within reach that have no level in the frame */
    uint32_t missing_collision; /* cells within reach whose collision is not in the frame */
    uint32_t pending;           /* levels, images and collision that are on their way */
    uint32_t wanted;            /* `pending`, plus those that have arrived */
    float whole_reach_m;        /* no hole or missing collision is nearer than this; infinite where there is none */
    uint64_t view_bytes;        /* shared memory that serves this view */
    uint64_t used_bytes;        /* shared memory in use by all clients, or cached for them */
    uint64_t budget_bytes;      /* the limit on `used_bytes` */
    uint64_t fetched_bytes;     /* of this world, since the daemon started */
    uint64_t revision;          /* of the view's newest frame; 0 before the first */
    wc_delay until_playable, until_settled;
} wc_progress;

void wc_view_defaults(wc_view_options *options, size_t size);

/* The defaults for a renderer that uploads frames as they are: WC_GEOMETRY_COMPACT, WC_IMAGES_BLOCK_COMPRESSED and
 * WC_VIEW_IMAGES_BY_SCREEN. Such a view shares its memory with spawn points that have `format: gpu`. */
void wc_view_gpu_defaults(wc_view_options *options, size_t size);

/* Opens a view with no focus yet. It does not wait, and works while the daemon is away, so an unknown world is
 * reported later: as WC_STATE_FAILED, and by wc_view_wait(). If a reload then adds that world, the view starts to work
 * about a second later. `options` may be NULL. */
wc_result wc_view_open(wc_client *client, const char *world, const wc_view_options *options, wc_view **view,
                       wc_error *error);

/* Frames that are held stay valid until they are released. Takes NULL. */
void wc_view_close(wc_view *view);

/* Changes any option, as when a window is resized. It counts as a move. After a change of format, the first frame in
 * the new one is a WC_FRAME_RESET: no frame mixes two. */
wc_result wc_view_set_options(wc_view *view, const wc_view_options *options, wc_error *error);

/* Gives the view one focus; `velocity` may be NULL. At most one system call, which wakes the daemon and does not
 * block. Positions lie within 1e9 m of the origin, reaches within 1e9 m, and speeds within 1e6 m/s; anything
 * else is WC_ERROR_INVALID, and leaves the view where it was. Giving the same focus again is not a move. */
wc_result wc_view_move(wc_view *view, const double position[3], const double velocity[3], double reach_m);

/* The same with up to WC_MAX_FOCI foci, in any order, which replace those that it had. A frame serves them all. The
 * first call with more than one allocates. To prepare one player's teleport, add a focus there, and ask each frame
 * with wc_frame_has_collision(). */
wc_result wc_view_set_foci(wc_view *view, const wc_focus *foci, uint32_t count);

/* Gives the newest frame. Call wc_frame_release() once for each take. When there is no newer frame, you get the last
 * one again. Before the first, you get an empty frame in which every query is WC_NOT_RESIDENT. Until the daemon has
 * seen the view's first focus, frames report a hole and are not playable.
 *
 * It makes no system call, allocation or lock, and costs the same for any size of frame. It fails only with
 * WC_ERROR_LIMIT, while WC_MAX_HELD_FRAMES are held. */
wc_result wc_view_take(wc_view *view, const wc_frame **frame);

/* Returns the view's WC_STATE_* flags, and fills `progress` unless that is NULL. No system call. */
uint32_t wc_view_progress(wc_view *view, wc_progress *progress, size_t size);

/* Pumps until all the WC_STATE_* flags in `until` are set, or it is known that they will not be: then it gives
 * WC_ERROR_TOO_LARGE, WC_ERROR_FAILED, or the daemon's reason for refusing the view. It waits through a reconnect. */
wc_result wc_view_wait(wc_view *view, uint32_t until, int32_t timeout_ms, wc_error *error);

/* Preloads a teleport's destination: all that `view` would want there, out to `reach_m`. `place` is a new view whose
 * frames are empty. Follow it with wc_view_progress() or wc_view_wait(), and close it once `view` has moved there. */
wc_result wc_view_prepare(wc_view *view, const double position[3], double reach_m, wc_view **place, wc_error *error);

enum {
    WC_ASSET_MESH = 1,    /* by its number in the file, expanded: one draw, or several where it is compact */
    WC_ASSET_OUTLINE = 2, /* by index, coarsest first: the same */
    WC_ASSET_IMAGE = 3,   /* by index, or by name: one image */
    WC_ASSET_CHUNK = 4    /* the index-th chunk whose four-letter code is `name`, as the file has it: one chunk */
};

typedef struct wc_asset_options {
    uint32_t size;
    uint32_t kind;       /* WC_ASSET_*; mesh */
    uint32_t source;     /* which of the world's files; 0 */
    uint32_t index;      /* 0 */
    uint32_t attributes; /* of a mesh, those to keep; all */
    uint32_t reserved;
    const char *name;         /* at most 1023 bytes; NULL */
    uint32_t geometry_format; /* of a mesh or an outline: WC_GEOMETRY_*; float */
    uint32_t image_format;    /* of an image: WC_IMAGES_*; stored */
} wc_asset_options;

void wc_asset_defaults(wc_asset_options *options, size_t size);

/* Opens a view of one mesh, outline, image or chunk of a file, wherever in the world it is used. It takes no foci. Wait
 * for WC_STATE_COMPLETE, then take its frame. */
wc_result wc_view_open_asset(wc_client *client, const char *world, const wc_asset_options *options, wc_view **view,
                             wc_error *error);

#ifdef __cplusplus
}
#endif

#endif
