/* Locking the cache's folder, and bringing the index up to date with what it holds. Whoever runs the job owns the
 * struct. Each call says which thread makes it. */
#ifndef STORE_SCAN_H
#define STORE_SCAN_H

#include "store/index.h"

/* All zeroes but for `lists`, which may be set to list a folder that is not newly ours. */
struct folder_scan {
    bool lists;
    bool is_whole; /* the listing */
    enum folder_lock lock;
    struct folder_listing listing;
    struct error error; /* for FOLDER_NOT_OURS */
};

/* On the folder's thread. */
void scan_run(struct store *store, struct folder_scan *scan);
/* Then on the loop. */
void scan_finish(struct store *store, struct folder_scan *scan);

#endif
