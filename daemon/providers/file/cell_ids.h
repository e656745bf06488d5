/* The ids of a file's cells. A cell has one id at all its levels, so that id must be known when only one is loaded.
 *
 * An index has a hash of each cell. Without one, a cell is named after the version that first showed it, and each later
 * version hands that id on until it builds a level that differs from what was shown under it.
 *
 * The file owns what is remembered. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_CELL_IDS_H
#define PROVIDERS_FILE_CELL_IDS_H

#include "providers/file/task.h"

/* For struct source_ops. */
wc_id drft_cell_id(struct source *source, const struct cell *cell);
/* The `fill` of a region's level, a group or the model. */
bool drft_note_shown(struct drft_task *task, struct fill *fill, struct error *error);

/* Before any of `file`'s blocks is built. */
void drft_inherit_cell_ids(struct drft_file *file, const struct drft_file *last);
void drft_cell_ids_free(struct map *notes);

#endif
