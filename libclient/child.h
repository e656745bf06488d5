/* A private daemon, which the client starts and which exits when their connection closes.
 *
 * The client owns the process and the two paths. The client's thread only. */
#ifndef LIBCLIENT_CHILD_H
#define LIBCLIENT_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "worldcache.h"

/* All zeroes for a client that has none. */
struct child {
    char *program, *config;
    pid_t pid;           /* 0 while none runs */
    uint64_t started_ms; /* the last time */
    int32_t pause_ms;    /* between that and the next: it grows while the daemon keeps dying young */
};

wc_result child_prepare(struct child *child, const char *program, const char *config, wc_error *error);
/* Whether the last one has gone, and long enough ago. */
bool child_may_start(struct child *child);
/* Sets `fd` to our end of its connection. */
wc_result child_start(struct child *child, int *fd, wc_error *error);
/* Close the connection first. */
void child_free(struct child *child);

#endif
