/* How edits reach a land's blocks. A block's key has a stamp: a hash of the edits that it is built from, which is 0
 * where there are none. So an edit changes the keys of the cells that it touches, and of no others. */
#ifndef PROVIDERS_LAND_EDITS_H
#define PROVIDERS_LAND_EDITS_H

#include "providers/land/source.h"

/* The stamp of a block whose objects are still being looked for. Its task waits until views have moved on from it. */
#define STAMP_UNKNOWN UINT32_MAX

/* Writes a key with the stamp that it has now. */
struct block_key land_key_stamped(struct land_source *source, struct land_key key);

/* Gives the task its edited land, and its objects. */
enum gathering land_task_gather(struct task *task, uint32_t priority, struct error *error);
void land_task_drop_edits(struct land_task *task);

#endif
