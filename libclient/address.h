/* Finding the daemon's socket.
 *
 * The caller owns the descriptor. No state, so any thread. */
#ifndef LIBCLIENT_ADDRESS_H
#define LIBCLIENT_ADDRESS_H

#include <sys/un.h>

#include "worldcache.h"

enum {
    MAX_ADDRESSES = 2
};

/* The sockets to try, in order. `path` may be NULL. */
wc_result address_list(const char *path, struct sockaddr_un addresses[MAX_ADDRESSES], size_t *count, wc_error *error);

/* Connects without blocking. */
wc_result address_connect(const struct sockaddr_un *address, int *fd, wc_error *error);

#endif
