/* A region's collision as placements of shapes that the file stores once. A view that asks for placed shapes gets each
 * shape's BVH once too, as a block of its own. Any other gets the region's plain triangles, put together from the same
 * bytes. A task owns its struct placed_shapes. Each call says which thread makes it. */
#ifndef PROVIDERS_FILE_PLACED_SHAPES_H
#define PROVIDERS_FILE_PLACED_SHAPES_H

#include "drft/placed_collision.h"
#include "providers/file/task.h"

/* Lists the file's WCPC and WCCS chunks, as it opens. */
void placed_shapes_find(struct drft_file *file);
/* A region's WCPC, or NULL where it has no placements. */
const struct drft_chunk *placed_shapes_chunk(const struct drft_file *file, uint32_t region);

struct used_shape {
    uint32_t ordinal;
    struct drft_triangles triangles; /* from placed_shapes_read() */
};

/* It starts as all zeroes. */
struct placed_shapes {
    const struct drft_chunk *chunk; /* NULL where the region's own triangles are to be used */
    bool is_read;
    struct drft_placed_collision read;
    VECTOR(struct used_shape) used; /* each once, in order of first use */
    struct map places;              /* from an ordinal to its place in `used` + 1 */
    void *merged;
};

/* On the loop, for any task that builds collision. False for a bad chunk, and not for one that has yet to arrive. */
bool placed_shapes_gather(struct placed_shapes *placed, struct drft_task *task, struct error *error);
/* These three on a worker. The merged triangles last until `placed` is freed. */
bool placed_shapes_read(struct placed_shapes *placed, const struct drft_task *task, struct error *error);
const struct used_shape *placed_shapes_used(const struct placed_shapes *placed,
                                            const struct drft_shape_placement *placement);
bool placed_shapes_merge(struct placed_shapes *placed, struct drft_triangles *all, struct error *error);
void placed_shapes_free(struct placed_shapes *placed);

#endif
