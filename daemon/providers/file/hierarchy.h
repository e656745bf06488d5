/* Offers a file's regions for drawing through its hierarchy of LODs, where it has one. Each node is a cell of one level
 * that stands for all the regions below it. The file owns the groups. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_HIERARCHY_H
#define PROVIDERS_FILE_HIERARCHY_H

#include "providers/file/file.h"

/* The WCHI chunk, or NULL. */
const struct drft_chunk *hierarchy_chunk(const struct drft_file *file);
/* Once every region's head is in. `bytes` are that chunk's, or NULL. */
bool hierarchy_open(struct drft_file *file, const void *bytes, struct error *error);
void hierarchy_free(struct region_groups *groups);

/* A region or a group, numbered as a node's children are. */
struct cell hierarchy_cell(const struct drft_file *file, uint32_t number);
size_t hierarchy_children(const struct drft_file *file, const struct cell *group,
                          struct cell children[CELL_MAX_CHILDREN]);

#endif
