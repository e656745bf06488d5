/* Lists what the daemon fetches of a file for a renderer that arrives at a place: the default view, standing still,
 * with images by screen size and memory enough. It follows daemon/stream/selection.c and images.c, by the rules of
 * geometry/detail.h. Pure. */
#ifndef BAKE_SPAWN_NEEDS_H
#define BAKE_SPAWN_NEEDS_H

#include "base/vector.h"
#include "drft/drft.h"

/* Each includes those before it. */
enum spawn_stage {
    SPAWN_COLLISION, /* underfoot */
    SPAWN_PLAYABLE,
    SPAWN_SETTLED,
    SPAWN_STAGES,
};

enum need_kind {
    NEED_INDEX, /* what opens the file */
    NEED_COLLISION,
    NEED_PROXIES,
    NEED_MESHES,
    NEED_IMAGES,
    NEED_KINDS,
};

/* The first bytes of a chunk. The same may be needed more than once. */
struct spawn_need {
    uint32_t offset, length; /* in the plain file */
    enum spawn_stage stage;  /* that it is fetched in time for */
    enum need_kind kind;
    uint32_t ordinal;      /* of the mesh or the image that it is for, or UINT32_MAX */
    struct drft_text name; /* of that, in the file's bytes */
};

typedef VECTOR(struct spawn_need) spawn_needs;

/* `plain` has passed drft_validate(), and `is_packed` says how it is served. Free `needs` whether this fails or not. */
bool spawn_needs_list(spawn_needs *needs, const uint8_t *plain, size_t length, bool is_packed, const double at[3],
                      double radius_m, struct error *error);

#endif
