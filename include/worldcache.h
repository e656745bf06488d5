/* libworldcache: reads the worlds that worldcached streams into shared memory.
 *
 * Connect, open a view on a world, and then each tick: pump, move the view, take a frame, read it, release it.
 *
 *     wc_pump(client);
 *     wc_view_move(view, position, velocity, 2000);
 *     if (wc_view_take(view, &frame) == WC_OK) {
 *         for (uint32_t i = 0; i < frame->draws.count; i++)
 *             render(frame, wc_list_at(&frame->draws, i));
 *         wc_frame_release(frame);
 *     }
 *
 * Space    Right-handed, Y up, in metres. Places are doubles; geometry is floats relative to a double origin. Front
 *          faces wind counter-clockwise, colours are linear, and the texture origin is top left. Bounds and boxes
 *          are min x, y, z, then max x, y, z. Matrices are column-major.
 * Words    A view says what a program wants and where. Each of its foci is a camera or a player, with a reach: the
 *          radius to load. A world is cut into cells, each with levels of detail (LODs). A frame is an immutable
 *          snapshot of what the view has so far. A hole is a cell within reach that has no LOD in the frame yet. A
 *          world's sources are its files and its generated content.
 * Threads  Use a client and its views from one thread at a time. Any number of threads may use a held frame at once.
 *          Clients share nothing with each other. The child of a fork() must make a client of its own.
 * Waiting  Only calls that take a timeout block, and they call wc_pump() while they do. A timeout of 0 does not block,
 *          and a negative one has no limit. A request to the daemon is abandoned when it times out, so a timeout of 0
 *          never gets its reply.
 * Errors   A call that can fail returns a wc_result, or a wc_answer if it is a query. When it fails, it describes the
 *          cause in `error`, which may be NULL, and sets its output handle to NULL. The library never prints, exits
 *          or aborts, and starts no thread.
 * Memory   Arguments are copied, and need not outlive the call. A call that takes a `capacity` stores at most that
 *          many items, and their number in `count`.
 * Growth   Later versions add fields at the end of structs and values to enums. Your program keeps working with them,
 *          without being built again, if it starts options from their defaults function, steps through lists by their
 *          stride, passes sizeof where a size is asked for, ignores values and flags that it does not know, and leaves
 *          `reserved` fields 0.
 * Defaults The comment on an option ends with its default value, after a semicolon. */
#ifndef WORLDCACHE_H
#define WORLDCACHE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics. Any thread. ---- */

typedef int32_t wc_result;
enum {
    WC_OK = 0,
    WC_ERROR_INVALID = 1,   /* an argument is missing, not finite or out of range */
    WC_ERROR_TIMED_OUT = 2, /* it has not happened yet, and still may */
    WC_ERROR_NO_DAEMON = 3, /* nothing answers on the socket; wc_pump() keeps trying */
    WC_ERROR_DENIED = 4,    /* this user may not do that, or the world is not editable */
    WC_ERROR_VERSION = 5,   /* library and daemon share no protocol version; retries end */
    WC_ERROR_NOT_FOUND = 6, /* no such world, mesh, image, chunk, object or kind */
    WC_ERROR_LIMIT = 7,     /* too many clients, views, foci or held frames; an edit past a limit */
    WC_ERROR_TOO_LARGE = 8, /* it cannot fit in the daemon's memory budget, or under the view's max_bytes */
    WC_ERROR_FAILED = 9,    /* the world, or the part that was asked for, is damaged, or cannot be fetched or saved */
    WC_ERROR_SYSTEM = 10    /* this process is out of memory or descriptors */
};

enum {
    WC_MAX_FOCI = 1024,     /* in a view */
    WC_MAX_HELD_FRAMES = 8, /* for each view */
    WC_NAME_BYTES = 128,    /* of a world or spawn point, with the NUL */
    WC_MESSAGE_BYTES = 512
};

/* This struct will not grow. */
typedef struct wc_error {
    char message[WC_MESSAGE_BYTES]; /* UTF-8 */
} wc_error;

/* An array whose items may be larger than this header says. This struct will not grow. */
typedef struct wc_list {
    const void *items;
    uint32_t count;
    uint32_t stride; /* bytes from one item to the next */
} wc_list;

/* A content hash, never 0. Equal ids mean equal contents, across views and restarts, so use them as cache keys. */
typedef uint64_t wc_id;

/* An offset into a frame's shared memory, for wc_frame_at(); 0 for nothing. */
typedef uint64_t wc_ref;

/* The library's version, such as "0.1.0". */
const char *wc_version(void);
/* A short, static description of a result. */
const char *wc_result_text(wc_result result);
/* Item `index`, or NULL past the end. */
const void *wc_list_at(const wc_list *list, uint32_t index);

/* ---- The connection. The client's thread. ---- */

typedef struct wc_client wc_client;

typedef struct wc_client_options {
    uint32_t size;
    int32_t timeout_ms; /* for wc_connect(), which keeps trying meanwhile in case the daemon is starting; 2000 */
    /* NULL: $WORLDCACHE_SOCKET, or else $XDG_RUNTIME_DIR/worldcache/socket and then /run/worldcache/socket. */
    const char *socket_path;
    /* Set both to run a private daemon, for players who have no service: worldcached's path, or a name to find in
     * $PATH, and its config. It is a child process that serves this client alone, on no socket that others can reach.
     * wc_pump() starts it again after a crash, and it exits when the client disconnects or the program ends. */
    const char *daemon_path, *config_path;
} wc_client_options;

void wc_client_defaults(wc_client_options *options, size_t size);

/* `options` may be NULL. It fails with WC_ERROR_NO_DAEMON if none has answered by the timeout. */
wc_result wc_connect(const wc_client_options *options, wc_client **client, wc_error *error);

/* Closes the client's views. Every frame becomes invalid, held or not. It waits for a private daemon to exit, and
 * kills one that takes over 2 s. Takes NULL. */
void wc_disconnect(wc_client *client);

/* Does all the socket work, without waiting. Call it each tick, or when wc_client_fd() is readable.
 *
 * If the daemon dies it returns WC_ERROR_NO_DAEMON and reconnects when it can. There is nothing else to do: held
 * frames stay valid, and each view repeats its last frame, marked stale, until the new daemon can serve it. For a
 * message that says why, call wc_view_wait() for WC_STATE_ANSWERED with a timeout of 0. */
wc_result wc_pump(wc_client *client);

/* For poll(): readable when wc_pump() has work. It stays the same across reconnects. */
int wc_client_fd(const wc_client *client);

/* How many times the client has connected again. */
uint32_t wc_client_reconnects(const wc_client *client);

/* ---- What the daemon serves. The client's thread. ---- */

enum {
    WC_WORLD_OPENING = 0,
    WC_WORLD_READY = 1,
    WC_WORLD_OFFLINE = 2, /* an origin is down: serving from memory and the disk cache */
    WC_WORLD_FAILED = 3
};

typedef struct wc_world {
    char name[WC_NAME_BYTES];
    char error[WC_MESSAGE_BYTES]; /* the latest error, of the world or of one cell; or empty */
    uint32_t state;               /* WC_WORLD_* */
    uint32_t source_count;        /* its files in the config's order, then whatever is generated */
    uint64_t revision;            /* as in its frames */
    double box[6];                /* of the sources that are open; min is above max while none is */
} wc_world;

enum {
    WC_SPAWN_LOADING = 0,
    WC_SPAWN_READY = 1,
    WC_SPAWN_EVICTED = 2, /* views, or spawn points of higher priority, need the memory */
    WC_SPAWN_TOO_LARGE = 3,
    WC_SPAWN_FAILED = 4
};

typedef struct wc_spawn_point {
    char name[WC_NAME_BYTES];
    double position[3];
    float radius_m;
    uint32_t world;    /* index into the catalog's worlds */
    uint32_t state;    /* WC_SPAWN_* */
    uint32_t delivery; /* WC_DELIVERY_* */
} wc_spawn_point;

/* A .drft file that is open. */
typedef struct wc_file {
    uint32_t world;   /* index into the catalog's worlds */
    uint32_t source;  /* which of that world's sources */
    double origin[3]; /* the config's `at` */
    uint64_t byte_count;
    uint32_t version_major, version_minor;
    uint32_t mesh_count, outline_count, image_count, region_count;
    /* Of the version in use: 64 hexadecimal digits, as the config's `digest` takes them. Programs that see the same
     * have the same world. Empty for a file without hashes. */
    char digest[72];
} wc_file;

typedef struct wc_catalog {
    wc_list worlds;       /* wc_world */
    wc_list spawn_points; /* wc_spawn_point */
    wc_list files;        /* wc_file */
} wc_catalog;

/* A snapshot, which lives until wc_catalog_free(). That takes NULL, on any thread. */
wc_result wc_catalog_get(wc_client *client, const wc_catalog **catalog, int32_t timeout_ms, wc_error *error);
void wc_catalog_free(const wc_catalog *catalog);

/* A named place that a designer put in the scene, such as a spawn, a camera or a trigger: an empty node of a model. */
typedef struct wc_marker {
    const char *name;   /* UTF-8. Several markers may have the same one */
    const char *extras; /* the node's properties as JSON text, or "{}". Like an image, it is passed on unchecked */
    double position[3]; /* in the world, with the file's `at` added */
    float axes[3][3];   /* the node's x, y and z axes in the world. Their lengths are its scale */
    uint32_t source;    /* which of the world's files it is in */
} wc_marker;

/* Gives a list of wc_marker: those of all the world's files, in the config's order and then in each file's own. It
 * needs no view, and waits for files that are still opening. If one file cannot be read, the whole call fails. The list
 * and its text live until wc_markers_free(), which takes NULL, on any thread. */
wc_result wc_markers_get(wc_client *client, const char *world, const wc_list **markers, int32_t timeout_ms,
                         wc_error *error);
void wc_markers_free(const wc_list *markers);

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
} wc_progress;

void wc_view_defaults(wc_view_options *options, size_t size);

/* Opens a view with no focus yet. It does not wait, and works while the daemon is away, so an unknown world is
 * reported later: as WC_STATE_FAILED, and by wc_view_wait(). If a reload then adds that world, the view starts to work
 * about a second later. `options` may be NULL. */
wc_result wc_view_open(wc_client *client, const char *world, const wc_view_options *options, wc_view **view,
                       wc_error *error);

/* Frames that are held stay valid until they are released. Takes NULL. */
void wc_view_close(wc_view *view);

/* Changes any option, as when a window is resized. It counts as a move. */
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
    WC_ASSET_MESH = 1,    /* by its number in the file, expanded: one draw */
    WC_ASSET_OUTLINE = 2, /* by index, coarsest first: one draw */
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
    const char *name; /* at most 1023 bytes; NULL */
} wc_asset_options;

void wc_asset_defaults(wc_asset_options *options, size_t size);

/* Opens a view of one mesh, outline, image or chunk of a file, wherever in the world it is used. It takes no foci. Wait
 * for WC_STATE_COMPLETE, then take its frame. */
wc_result wc_view_open_asset(wc_client *client, const char *world, const wc_asset_options *options, wc_view **view,
                             wc_error *error);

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
    WC_FORMAT_U32 = 2
};

/* This struct will not grow. */
typedef struct wc_array {
    const void *data; /* aligned to 64 bytes; NULL when absent */
    uint16_t format;  /* WC_FORMAT_*. Attributes are F32 and indices U32 unless a view asks otherwise */
    uint16_t width;   /* numbers in an item */
    uint32_t stride;  /* bytes from one item to the next */
} wc_array;

typedef struct wc_mesh {
    uint32_t vertex_count, index_count; /* of the whole mesh. While it grows, read only the draw's counts */
    wc_array indices;                   /* three to a triangle */
    wc_array attributes[WC_ATTRIBUTE_SLOTS];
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

/* One plant, rock, shelter or placed object. */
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

/* A file may store the same value in its vertices and in its material, so choose one and do not multiply them:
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
    WC_CODEC_PNG = 1,
    WC_CODEC_JPEG = 2,
    WC_CODEC_WEBP = 3,
    WC_CODEC_RGBA8 = 4,
    /* uint32_t format (BC 1, 2, 3, 4, 5 or 7), flags (bit 0: sRGB), levels and a spare; then mips, largest first */
    WC_CODEC_BC = 5
};

/* An image is passed on as its file has it. Whoever decodes it must check it, width and height included.
 *
 * Under WC_VIEW_IMAGES_BY_SCREEN a frame may have a smaller level in its place, often as WebP or JPEG. The id stays the
 * same, so materials do too: `id` and `level` together are the cache key. */
typedef struct wc_image {
    wc_id id;
    wc_ref bytes; /* for wc_frame_at() */
    uint64_t byte_count;
    wc_ref name; /* for wc_frame_at() */
    uint32_t codec, width, height;
    uint32_t source, index; /* which image of which of the world's sources. A new version may keep `id` and move it */
    uint32_t level;         /* 0 for the whole image; higher is coarser. The bytes, codec and size are this level's */
} wc_image;

/* NULL when the frame does not have it. */
const wc_image *wc_frame_image(const wc_frame *frame, wc_id id);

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

/* ---- Collision shapes, for a physics engine. Any thread. They do not change with the level that is drawn. ---- */

/* What a shape belongs to. Queries take a mask of these. */
enum {
    WC_KIND_STATIC = 1 << 0, /* a file's regions and meshes */
    WC_KIND_PROP = 1 << 1,   /* a file's instanced meshes, under `collision: visible` */
    WC_KIND_HULL = 1 << 2,   /* a file's convex hulls */
    WC_KIND_TERRAIN = 1 << 3,
    WC_KIND_SCATTER = 1 << 4, /* generated trunks and rocks, and the solids of scatter packs */
    WC_KIND_SHELTER = 1 << 5,
    WC_KIND_OBJECT = 1 << 6,
    WC_KIND_TILE = 1 << 7,
    WC_KIND_ALL = 0x7FFFFFFF
};

enum {
    WC_SHAPE_TRIANGLES = 1, /* points and indices, wound as their source has them. Queries hit both sides */
    WC_SHAPE_HULL = 2,      /* a solid: its points, and indices for its faces, counter-clockwise from outside */
    WC_SHAPE_CYLINDERS = 3, /* upright solids */
    WC_SHAPE_HEIGHTS = 4,   /* a grid */
    WC_SHAPE_PLACED = 5     /* triangles that other shapes share, and a matrix. Only with WC_VIEW_PLACED_SHAPES */
};

typedef struct wc_shape {
    wc_id id;
    wc_id owner_id; /* of the instance or object that it belongs to, or 0 */
    double origin[3];
    float bounds[6]; /* measured, relative to `origin` */
    uint32_t type;   /* WC_SHAPE_* */
    uint32_t kind;   /* one WC_KIND_* */
    wc_ref data;     /* for wc_frame_shape() */
} wc_shape;

typedef struct wc_cylinder {
    wc_id owner_id;
    float base[3]; /* the centre of its bottom */
    float radius_m;
    float height_m; /* infinite for one that has neither top nor bottom */
    uint32_t reserved;
} wc_cylinder;

/* All of it is relative to the shape's origin. What its type does not use is 0. */
typedef struct wc_shape_data {
    const float *points; /* x, y, z */
    const uint32_t *indices;
    uint32_t point_count, index_count;
    wc_list cylinders; /* wc_cylinder */
    /* heights[row * columns + column] is y at x = column * spacing_m, z = row * spacing_m. Each square is cut from
     * (column, row) to (column + 1, row + 1), into two triangles that face up. */
    const float *heights;
    uint32_t columns, rows;
    float spacing_m;
    uint32_t reserved;
    /* Of WC_SHAPE_PLACED. The matrix places `points`: three columns, which are a rotation times one scale, and then the
     * translation. Shapes with the same `geometry_id` have the same points and indices. */
    const float *matrix;
    wc_id geometry_id;
} wc_shape_data;

void wc_frame_shape(const wc_frame *frame, const wc_shape *shape, wc_shape_data *data, size_t size);

/* The name of the material of one of the shape's triangles or cylinders, as wc_hit_material() gives it. */
const char *wc_shape_material(const wc_frame *frame, const wc_shape *shape, uint32_t triangle);

/* ---- Collision queries. Any thread. No system call, allocation or lock. ----
 *
 * A query that reaches a cell whose collision has not arrived answers WC_NOT_RESIDENT, and never WC_MISS. Space that
 * no cell of the world covers is empty. A direction may have any length but 0, and `max_m` may be infinite. `kinds` is
 * a mask of WC_KIND_*. */

typedef int32_t wc_answer;
enum {
    WC_MISS = 0,
    WC_HIT = 1,
    WC_NOT_RESIDENT = 2, /* it reached missing space first: the hit's distance and point say where that starts */
    WC_BAD_QUERY = 3     /* an argument is NULL, NaN or out of range */
};

/* This struct will not grow. */
typedef struct wc_hit {
    double distance_m; /* along a ray or sweep */
    double point[3];   /* on the surface */
    float normal[3];   /* of unit length, toward the query: for an overlap, the way out */
    float depth_m;     /* of an overlap, or of a sweep that starts in one; else 0 */
    wc_id shape_id;
    wc_id owner_id;    /* of the instance or object, or 0 */
    uint32_t kind;     /* one WC_KIND_* */
    uint32_t triangle; /* its index within the shape; or the index of the cylinder */
    uint64_t reserved[2];
} wc_hit;

/* Everything within `radius_m` of the line from `a` to `b`: a sphere where they are equal. It will not grow. */
typedef struct wc_capsule {
    double a[3], b[3];
    double radius_m;
} wc_capsule;

/* The nearest hit. In each of these, `hit` may be NULL. */
wc_answer wc_raycast(const wc_frame *frame, const double from[3], const double direction[3], double max_m,
                     uint32_t kinds, wc_hit *hit);

/* Line of sight: whether anything lies in the way. Faster, as it stops at whichever hit it finds first. */
wc_answer wc_raycast_any(const wc_frame *frame, const double from[3], const double direction[3], double max_m,
                         uint32_t kinds, wc_hit *hit);

/* The first touch of a moving capsule or sphere. One that starts in an overlap hits at distance 0. */
wc_answer wc_sweep(const wc_frame *frame, const wc_capsule *capsule, const double direction[3], double max_m,
                   uint32_t kinds, wc_hit *hit);

/* The deepest `capacity` contacts of a capsule or sphere, deepest first, and their number in `count`. Where it also
 * touches missing space the answer is WC_NOT_RESIDENT, with the contacts that are known. */
wc_answer wc_overlap(const wc_frame *frame, const wc_capsule *capsule, uint32_t kinds, wc_hit *contacts,
                     uint32_t capacity, uint32_t *count);

/* The first surface straight below `point`. */
wc_answer wc_ground(const wc_frame *frame, const double point[3], double max_m, uint32_t kinds, wc_hit *hit);

/* The name of the material that a hit, a contact or a walker's ground is on, for footsteps and bullet marks. It is
 * UTF-8, and lasts while the frame is held. It is "" where the surface has no named material, and for a hit on a shape
 * that this frame does not have. Each call costs about as much as a short ray. */
const char *wc_hit_material(const wc_frame *frame, const wc_hit *hit);

/* 1 when no collision is missing within `radius_m` of `point`, else 0. */
int wc_frame_has_collision(const wc_frame *frame, const double point[3], double radius_m);

/* An upright capsule that walks. */
typedef struct wc_walker_options {
    uint32_t size;
    uint32_t kinds;      /* what stops it; all */
    float radius_m;      /* 0.3 */
    float height_m;      /* from feet to crown; 1.8 */
    float step_m;        /* the highest ledge that it climbs, and the deepest drop that it follows; 0.4 */
    float max_slope_rad; /* the steepest ground that it stands on; 50 degrees */
} wc_walker_options;

enum {
    WC_WALK_GROUNDED = 1 << 0,
    WC_WALK_HIT_WALL = 1 << 1,
    WC_WALK_HIT_CEILING = 1 << 2,
    WC_WALK_STEPPED = 1 << 3
};

/* This struct will not grow. */
typedef struct wc_walk_result {
    double feet[3];
    uint32_t flags; /* WC_WALK_* */
    uint32_t reserved;
    wc_hit ground; /* when grounded */
} wc_walk_result;

void wc_walker_defaults(wc_walker_options *options, size_t size);

/* Moves the capsule from `feet` by `motion`, which includes any fall: it slides along walls and climbs steps. The
 * answer is WC_HIT if it touched anything. It stops short of missing space, with WC_NOT_RESIDENT, and so never falls
 * through a floor that has yet to arrive. result->feet is where it ends, whatever the answer, and may be passed as
 * `feet`. `options` may be NULL.
 *
 * A walker that starts inside something (raised ground, tiles, an object, a new version of a file) first comes out, on
 * top or to the side, however far that is. What it can climb depends on neither its speed nor the tick rate. */
wc_answer wc_walk(const wc_frame *frame, const wc_walker_options *options, const double feet[3], const double motion[3],
                  wc_walk_result *result);

/* ---- Collision queries that wait. The client's thread. ----
 *
 * As above, anywhere in the view's world. The daemon builds what they need ahead of all other work. When the answer
 * is still WC_NOT_RESIDENT, `error` says why. They use a hidden view, which leaves this view's frames alone and
 * counts against the daemon's limit on views. They see every edit that this client has a receipt for, and a revision at
 * least as new as the view's newest frame. */

wc_answer wc_view_raycast(wc_view *view, const double from[3], const double direction[3], double max_m, uint32_t kinds,
                          wc_hit *hit, int32_t timeout_ms, wc_error *error);
wc_answer wc_view_sweep(wc_view *view, const wc_capsule *capsule, const double direction[3], double max_m,
                        uint32_t kinds, wc_hit *hit, int32_t timeout_ms, wc_error *error);
wc_answer wc_view_overlap(wc_view *view, const wc_capsule *capsule, uint32_t kinds, wc_hit *contacts, uint32_t capacity,
                          uint32_t *count, int32_t timeout_ms, wc_error *error);
wc_answer wc_view_ground(wc_view *view, const double point[3], double max_m, uint32_t kinds, wc_hit *hit,
                         int32_t timeout_ms, wc_error *error);

/* wc_hit_material() for a hit from the view's latest waiting query. It does not wait. The name lasts until the next
 * call of this section on that view, or until the view is closed. */
const char *wc_view_hit_material(wc_view *view, const wc_hit *hit);

/* ---- Land, from a frame. Any thread. No system call, allocation or lock. ----
 *
 * All but wc_hollow_out() read what comes with WC_WANT_COLLISION, and answer WC_MISS where there is no terrain. */

enum {
    WC_OBSTACLE_NONE = 0,
    WC_OBSTACLE_ROCK = 1,
    WC_OBSTACLE_TREE = 2,
    WC_OBSTACLE_BUILDING = 3,
    WC_OBSTACLE_WATER = 4,
    WC_OBSTACLE_OBJECT = 5
};

/* codes[row * side + column] is the WC_OBSTACLE_* of the square that starts at x = origin[0] + column * spacing_m,
 * z = origin[1] + row * spacing_m. */
typedef struct wc_obstacle_map {
    wc_id id;
    double origin[2];
    wc_ref codes; /* for wc_frame_at(): a uint8_t each */
    uint32_t side;
    float spacing_m;
    wc_ref data; /* the library's */
} wc_obstacle_map;

/* The code of the square under a point: WC_HIT unless it is WC_OBSTACLE_NONE. Constant time. `code` may be NULL. */
wc_answer wc_obstacle_at(const wc_frame *frame, double x, double z, uint32_t *code);

/* The height of the finest terrain mesh, whatever stands on it or covers it. Constant time. `normal` may be NULL. */
wc_answer wc_terrain_height(const wc_frame *frame, double x, double z, double *height, float normal[3]);

/* A trunk or a rock, as an upright cylinder. This struct will not grow. */
typedef struct wc_solid {
    wc_id id;       /* of its instance, as in wc_scattered */
    double base[3]; /* the centre of its bottom */
    float radius_m;
    float height_m;   /* infinite for one that has neither top nor bottom */
    float distance_m; /* from the point to its side, seen from above; 0 inside */
    uint32_t reserved;
} wc_solid;

/* The nearest `capacity` solids that reach within `radius_m` of a point, seen from above, nearest first. With
 * WC_NOT_RESIDENT, they are those that are known. */
wc_answer wc_solids_near(const wc_frame *frame, double x, double z, double radius_m, wc_solid *solids,
                         uint32_t capacity, uint32_t *count);

/* A box in which no plant or rock should be drawn, such as a car's body. This struct will not grow. */
typedef struct wc_hollow {
    double position[3];    /* of its centre */
    float half_axes[3][3]; /* from the centre to the middles of three faces, at right angles to each other */
    uint32_t reserved;
} wc_hollow;

/* Leaves out the WC_INSTANCES_SCATTER instances whose points lie in a hollow. Only the hollows whose centres are
 * nearest `eye` count: as many as the world's `scatter.hollows`. Returns how many instances remain. If that is
 * less than draw->instance_count, their indices are in `kept`, which must have room for all. */
uint32_t wc_hollow_out(const wc_frame *frame, const wc_draw *draw, const double eye[3], const wc_hollow *hollows,
                       uint32_t hollow_count, uint32_t *kept);

/* ---- Land, anywhere. The client's thread. ----
 *
 * These ask the daemon, need no view, and build no chunk. A world without terrain gives WC_ERROR_NOT_FOUND. */

/* As wc_terrain_height(), for `count` pairs of x and z. */
wc_result wc_land_heights(wc_client *client, const char *world, const double *places, uint32_t count, double *heights,
                          int32_t timeout_ms, wc_error *error);

enum {
    WC_SHELTER_CAVE = 1 << 0,
    WC_SHELTER_ROCK = 1 << 1,
    WC_SHELTER_HUT = 1 << 2,
    WC_SHELTER_ALL = 0x7FFFFFFF
};

/* This struct will not grow. */
typedef struct wc_shelter {
    wc_id id;           /* as in wc_scattered, and in a hit's owner_id */
    double position[3]; /* the middle of its floor */
    double distance_m;  /* from the point, seen from above */
    int32_t square[2];  /* of the world map */
    uint32_t kind;      /* one WC_SHELTER_* */
    float yaw_rad;      /* its opening faces sin(yaw), 0, cos(yaw) */
    uint64_t owner;     /* see wc_batch_claim(); 0 for none */
    uint64_t reserved;
} wc_shelter;

/* The nearest `capacity` shelters of some kinds within `radius_m`, which is at most 100 km, nearest first. */
wc_result wc_land_shelters(wc_client *client, const char *world, double x, double z, double radius_m, uint32_t kinds,
                           wc_shelter *shelters, uint32_t capacity, uint32_t *count, int32_t timeout_ms,
                           wc_error *error);

enum {
    WC_ELEVATION_SEA = 0,
    WC_ELEVATION_COAST = 1,
    WC_ELEVATION_PLAIN = 2,
    WC_ELEVATION_HILLS = 3,
    WC_ELEVATION_MOUNTAINS = 4,
    WC_ELEVATION_CANYON = 5
};

enum {
    WC_BIOME_GRASSLAND = 0,
    WC_BIOME_FOREST = 1,
    WC_BIOME_TAIGA = 2,
    WC_BIOME_TUNDRA = 3,
    WC_BIOME_DESERT = 4,
    WC_BIOME_SAVANNA = 5,
    WC_BIOME_SWAMP = 6,
    WC_BIOME_ALPINE = 7
};

enum {
    WC_WATER_SEA = 1 << 0,
    WC_WATER_RIVERS = 1 << 1,
    WC_WATER_LAKES = 1 << 2
};

enum {
    WC_FEATURE_OUTCROPS = 1 << 0,
    WC_FEATURE_FRUIT_TREES = 1 << 1,
    WC_FEATURE_BERRY_BUSHES = 1 << 2,
    WC_FEATURE_TAR_PITS = 1 << 3
};

/* A square of the world map. */
typedef struct wc_square {
    double rect[4];     /* min x, z, then max x, z */
    int32_t square[2];  /* its column and row, from 0 at the map's least x and z */
    uint32_t elevation; /* WC_ELEVATION_* */
    uint32_t biome;     /* WC_BIOME_* */
    uint32_t water;     /* WC_WATER_* flags */
    uint32_t features;  /* WC_FEATURE_* flags */
    float vegetation;   /* from 0 to 1 */
    float sea_level_m;  /* the height of all water */
} wc_square;

/* The square that holds a point. */
wc_result wc_land_square(wc_client *client, const char *world, double x, double z, wc_square *square, size_t size,
                         int32_t timeout_ms, wc_error *error);

/* ---- Edits, in a world that is `editable`. The client's thread. ----
 *
 * Edits go in a batch, which is applied in order, and whole or not at all:
 *
 *     wc_batch_new(client, "valley", &batch, &error);
 *     wc_batch_remove(batch, hit.owner_id);
 *     wc_batch_add_object(batch, &log);
 *     if (wc_batch_commit(batch, &receipt, sizeof receipt, 1000, &error) == WC_OK)
 *         wc_view_wait_revision(view, receipt.revision, 1000, &error);
 *     wc_batch_free(batch);
 *
 * A call that adds to a batch only copies. If one fails, the commit fails with its cause, so they need no checking. */

enum {
    WC_OBJECT_KIND_BYTES = 64, /* with the NUL, as is the next */
    WC_KEY_BYTES = 64,
    WC_OBJECT_DATA_BYTES = 256,
    WC_MAX_BATCH_BYTES = 1 << 20, /* some 9,000 new objects */
    WC_MAX_OBJECTS_ASKED = 16384,
    WC_MAX_YAW_RAD = 10000,
    WC_MAX_STROKE_RADIUS_M = 512,
    WC_MAX_STROKE_LENGTH_M = 4096,
    WC_MAX_DAYS = 366
};

typedef struct wc_batch wc_batch;

wc_result wc_batch_new(wc_client *client, const char *world, wc_batch **batch, wc_error *error);

/* Before or after wc_disconnect(). A batch that has been committed carries on while the client lasts. Takes NULL. */
void wc_batch_free(wc_batch *batch);

/* Sets the batch's idempotency key: the world does not apply a key again if it has done so in its last 100,000
 * revisions. Every batch starts with a random key, which makes reconnects safe. Set your own to be safe across restarts
 * of your program too. */
wc_result wc_batch_set_key(wc_batch *batch, const char *key);

enum {
    /* The object is removed once no client's view is near, unless it lies inside a shelter that has an owner. */
    WC_OBJECT_TRANSIENT = 1 << 0,
    WC_OBJECT_SHELTER = 1 << 1 /* only in a wc_object_kind: objects of this kind are shelters */
};

typedef struct wc_object_options {
    uint32_t size;
    uint32_t flags;      /* WC_OBJECT_TRANSIENT, or none */
    const char *kind;    /* "crate", "hut", "item", or one from the config; "crate" */
    double position[3];  /* of the centre of its bottom */
    float yaw_rad;       /* its front faces sin(yaw), 0, cos(yaw) */
    uint32_t data_bytes; /* at most WC_OBJECT_DATA_BYTES */
    const void *data;    /* the game's own */
    uint64_t owner;      /* the game's own; 0 for none */
} wc_object_options;

void wc_object_defaults(wc_object_options *options, size_t size);

/* The new object's id is in the batch's receipt. */
wc_result wc_batch_add_object(wc_batch *batch, const wc_object_options *options);
/* `yaw_rad` may be NULL, to keep it. */
wc_result wc_batch_move_object(wc_batch *batch, wc_id id, const double position[3], const float *yaw_rad);
wc_result wc_batch_set_data(wc_batch *batch, wc_id id, const void *data, uint32_t data_bytes);

/* Removes an object, plant, rock, scatter instance or shelter, by the id that a wc_scattered or a hit's owner_id has.
 * If it is no longer there the whole batch fails, so of two players who fell one tree, only one gets the log. */
wc_result wc_batch_remove(wc_batch *batch, wc_id id);
/* Gives a shelter or an object an owner, or none with 0. */
wc_result wc_batch_claim(wc_batch *batch, wc_id id, uint64_t owner);

enum {
    WC_SQUARE_VEGETATION = 1 << 0,
    WC_SQUARE_WATER = 1 << 1,
    WC_SQUARE_FEATURES = 1 << 2
};

typedef struct wc_square_change {
    uint32_t size;
    uint32_t fields; /* WC_SQUARE_*: which of the values to set; none */
    double at[2];    /* x and z of any point in the square */
    float vegetation;
    uint32_t water; /* as in wc_square, except that WC_WATER_SEA cannot be changed */
    uint32_t features;
    uint32_t reserved;
} wc_square_change;

void wc_square_change_defaults(wc_square_change *change, size_t size);
wc_result wc_batch_change_square(wc_batch *batch, const wc_square_change *change);

enum {
    WC_STROKE_RAISE = 1, /* by `amount` metres along the path, falling off smoothly to 0 at the radius */
    WC_STROKE_LOWER = 2,
    WC_STROKE_LEVEL = 3, /* to a height of `amount` within half its radius, and blended over the rest */
    WC_STROKE_PAINT = 4  /* a road, on which nothing grows, where `amount` is 1; 0 takes paint away */
};

typedef struct wc_stroke {
    uint32_t size;
    uint32_t type;         /* WC_STROKE_*; raise */
    double from[2], to[2]; /* x and z of the ends of its path: equal for a dab */
    float radius_m;        /* 5 */
    float amount;          /* 1 */
} wc_stroke;

void wc_stroke_defaults(wc_stroke *stroke, size_t size);
wc_result wc_batch_stroke(wc_batch *batch, const wc_stroke *stroke);

/* Plants grow back, lakes fill and dry, and huts are built and abandoned, at the config's rates. */
wc_result wc_batch_advance_days(wc_batch *batch, uint32_t days);

enum {
    WC_RECEIPT_REPEATED = 1 << 0 /* its key had been applied already, and this is the receipt from then */
};

typedef struct wc_receipt {
    uint64_t revision; /* frames of this revision and later have the batch, also after the daemon restarts */
    wc_id first_id;    /* of the objects that it added, whose ids follow each other in the batch's order; or 0 */
    uint32_t added;
    uint32_t flags; /* WC_RECEIPT_* */
} wc_receipt;

/* Sends the batch, and waits until it is on disk or has been refused. WC_ERROR_TIMED_OUT means not yet: wc_pump()
 * carries on, and sends it again after a reconnect. Call this again for the answer; with a timeout of 0 it never
 * stalls a tick. A client's batches are applied in the order of their first commits. `receipt` may be NULL. */
wc_result wc_batch_commit(wc_batch *batch, wc_receipt *receipt, size_t size, int32_t timeout_ms, wc_error *error);

/* Pumps until the view's next take will give a frame of at least that revision. */
wc_result wc_view_wait_revision(wc_view *view, uint64_t revision, int32_t timeout_ms, wc_error *error);

/* ---- What has been saved. The client's thread. These ask the daemon, and need no view. ---- */

typedef struct wc_object {
    wc_id id; /* counted from 1 and never reused; as in wc_scattered, and in a hit's owner_id */
    double position[3];
    double distance_m; /* from the point, for wc_objects_near() */
    uint64_t owner;
    float yaw_rad;
    uint32_t flags; /* WC_OBJECT_* */
    uint32_t data_bytes;
    uint32_t reserved;
    char kind[WC_OBJECT_KIND_BYTES];
    uint8_t data[WC_OBJECT_DATA_BYTES];
} wc_object;

/* The first objects whose ids are above `after`, by id: start at 0, and go on until `count` is 0. In this call and the
 * next two, `size` is that of one item, and at most `capacity` and WC_MAX_OBJECTS_ASKED are given. */
wc_result wc_objects_list(wc_client *client, const char *world, wc_id after, wc_object *objects, size_t size,
                          uint32_t capacity, uint32_t *count, int32_t timeout_ms, wc_error *error);

/* The nearest objects whose positions are within `radius_m`, which may be infinite, nearest first. */
wc_result wc_objects_near(wc_client *client, const char *world, const double point[3], double radius_m,
                          wc_object *objects, size_t size, uint32_t capacity, uint32_t *count, int32_t timeout_ms,
                          wc_error *error);

typedef struct wc_object_kind {
    char name[WC_OBJECT_KIND_BYTES];
    float bounds[6];   /* relative to an object's position, before its yaw */
    uint32_t obstacle; /* WC_OBSTACLE_* */
    uint32_t flags;    /* WC_OBJECT_* */
} wc_object_kind;

wc_result wc_object_kinds(wc_client *client, const char *world, wc_object_kind *kinds, size_t size, uint32_t capacity,
                          uint32_t *count, int32_t timeout_ms, wc_error *error);

typedef struct wc_save {
    uint64_t fingerprint; /* a hash of the generated world: equal on machines that generate the same one */
    uint64_t edits_hash;  /* a hash of the edited state: equal where edits have led to the same one */
    uint64_t revision;    /* of the last batch, or 0 */
    uint64_t day;
    uint64_t object_count;
    double bounds[6]; /* within which edits are taken */
    uint32_t kind_count;
    uint32_t editable; /* 0 or 1 */
} wc_save;

wc_result wc_save_get(wc_client *client, const char *world, wc_save *save, size_t size, int32_t timeout_ms,
                      wc_error *error);

/* ---- Tiles: structures built from 1 m blocks, in an editable world. ----
 *
 * The tile at x, y, z fills the cube from there to x + 1, y + 1, z + 1. A box of tiles is its least x, y and z, and
 * then each greatest plus 1. In an array of a box, x runs fastest, then z, then y. */

/* Within a tile's cube, from 0 to 1, in orientation 0. */
enum {
    WC_TILE_EMPTY = 0,
    WC_TILE_CUBE = 1,
    WC_TILE_WEDGE = 2,        /* y + z <= 1: a ramp that falls toward +z */
    WC_TILE_OUTER_CORNER = 3, /* x + y + z <= 1 */
    WC_TILE_INNER_CORNER = 4, /* x + y + z <= 2 */
    WC_TILE_SLAB = 5,         /* y <= 1/2 */
    WC_TILE_FIRST_COMPOSITE = 256
};

enum {
    WC_MAX_TILE_PLACE = 1 << 23, /* the limit on |x| and |z|. They must also be within the world's bounds */
    WC_TILE_MATERIALS = 256,
    WC_MAX_TILES_READ = 1 << 20,
    WC_MAX_COMPOSITE_BLOCKS = 16 * 16 * 16
};

/* A tile, or a sub-block of a composite. This struct will not grow. */
typedef struct wc_tile {
    uint16_t shape; /* WC_TILE_*, or the number of a composite */
    /* 24 m + 4 u + t, about its centre: x is mirrored if m is 1; then come t quarter turns about y, from +z toward +x;
     * then its top is tipped toward +y, -y (about x), +x, -x, +z or -z, by u from 0 to 5. */
    uint8_t orientation;
    uint8_t material; /* from the config. A composite's sub-blocks have their own, and its tiles read as 0 */
} wc_tile;

/* Edits, as for any batch. A batch may touch 65,536 chunks of 16 x 16 x 16 tiles. */

/* `tiles` is an array of the box; empty ones remove what is there. */
wc_result wc_batch_put_tiles(wc_batch *batch, const int32_t box[6], const wc_tile *tiles);
wc_result wc_batch_fill_tiles(wc_batch *batch, const int32_t box[6], const wc_tile *tile);
wc_result wc_batch_remove_tiles(wc_batch *batch, const int32_t box[6]);

/* Defines a composite for good: `blocks` is an array of a box whose every edge is `side`, which is 2, 4, 8 or 16.
 * `shape` is a number of your choosing, from WC_TILE_FIRST_COMPOSITE to 65535. To define it again as the same thing
 * does nothing, and as anything else fails. */
wc_result wc_batch_define_composite(wc_batch *batch, uint32_t shape, uint32_t side, const wc_tile *blocks);

/* These three ask the daemon, and need no view. The client's thread. */

/* Fills an array of the box, which has at most WC_MAX_TILES_READ places. */
wc_result wc_tiles_read(wc_client *client, const char *world, const int32_t box[6], wc_tile *tiles, int32_t timeout_ms,
                        wc_error *error);

/* `blocks` has room for WC_MAX_COMPOSITE_BLOCKS. */
wc_result wc_composite_read(wc_client *client, const char *world, uint32_t shape, uint32_t *side, wc_tile *blocks,
                            int32_t timeout_ms, wc_error *error);

typedef struct wc_tile_material {
    float color[3];
    float opacity; /* below 1 it is blended, and hides only faces of its own material */
} wc_tile_material;

/* Fills WC_TILE_MATERIALS items of `size` bytes each. */
wc_result wc_tile_materials(wc_client *client, const char *world, wc_tile_material *materials, size_t size,
                            int32_t timeout_ms, wc_error *error);

#ifdef __cplusplus
}
#endif

#endif
