/* The writer's calls for the chunks of hierarchy.h and placed_collision.h. Each kind is numbered in the order of
 * adding. As in writer.h, all that is given is copied and nothing is judged. The writer owns it all, and belongs to one
 * thread at a time. */
#ifndef DRFT_WRITER_OPTIONAL_H
#define DRFT_WRITER_OPTIONAL_H

#include "drft/hierarchy.h"
#include "drft/placed_collision.h"
#include "drft/writer.h"

/* Quantised, but for its positions. */
void drft_writer_add_proxy(struct drft_writer *writer, const struct mesh_arrays *mesh);
/* Call it at most once. */
void drft_writer_add_hierarchy(struct drft_writer *writer, const struct drft_node *nodes, size_t count);

/* Of a mesh, these two take the positions and the indices. */
void drft_writer_add_shape(struct drft_writer *writer, const struct mesh_arrays *shape);
/* Call it for every region or for none. With no placements the chunk is empty. */
void drft_writer_add_placed_collision(struct drft_writer *writer, const struct drft_shape_placement *placements,
                                      size_t count, const struct mesh_arrays *unplaced);

#endif
