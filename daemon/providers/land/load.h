/* Reads one version of each of a land's files whole, and makes a realm of them on a worker. The loop's thread. */
#ifndef PROVIDERS_LAND_LOAD_H
#define PROVIDERS_LAND_LOAD_H

#include "base/pool.h"
#include "fetch/fetch.h"
#include "providers/land/realm.h"

struct land_load;

struct load_listener {
    /* The load is over. `realm` is the listener's to release, or is NULL with an error. `may_pass` says that the same
     * versions are worth trying again. */
    void (*done)(struct load_listener *listener, struct realm *realm, const struct error *error, bool may_pass);
};

/* It copies the settings. `origins` are as its files, and each has a version. */
struct land_load *land_load_start(struct pool *pool, const struct land_settings *settings,
                                  struct origin *const *origins, struct load_listener *listener);
/* The listener is not called. Takes NULL. */
void land_load_cancel(struct land_load *load);

#endif
