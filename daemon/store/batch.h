/* Small changes to the cache's folder: removals, labels, and the times and modes that record a pack's use. They are
 * gathered on the loop and made in batches on the folder's thread. The store owns the batch. Only the loop's thread
 * may call it. */
#ifndef STORE_BATCH_H
#define STORE_BATCH_H

#include "store/index.h"

void batch_init(struct store *store);
/* Takes the path. */
void batch_remove(struct store *store, char *path);
/* Unless it is written already. */
void batch_write_label(struct store *store, struct cached_file *file);
/* Records a pack's last use, and whether it is kept, for the next run. */
void batch_touch_soon(struct cached_pack *pack);
void batch_touch_now(struct store *store);
/* Hands over what has gathered, ahead of the thread's other work. `then`, unless NULL, runs once that is done. */
void batch_start(struct store *store, void (*then)(void *argument), void *argument);

#endif
