/* Talking to the service manager: an inherited socket, readiness, the status line and the watchdog. Without a manager,
 * or without libsystemd, all of it does nothing. The caller owns its struct. The loop's thread only. */
#ifndef SERVER_MANAGER_H
#define SERVER_MANAGER_H

#include "base/loop.h"

enum {
    MANAGER_STATUS_BYTES = 256
};

/* Sets `fd` to the listening socket that the manager passed, made non-blocking, or else to -1. Its file is the
 * manager's: do not remove it. Call this before any thread starts. */
bool manager_take_socket(int *fd, struct error *error);

/* The caller fills in `describe` and `context`, and zeroes the rest. */
struct manager {
    /* Writes the line that `systemctl status` shows. Asked every few seconds. */
    void (*describe)(void *context, char status[MANAGER_STATUS_BYTES]);
    void *context;

    struct loop *loop;
    struct timer timer;
    uint64_t interval_ns;
    bool watched;
    char status[MANAGER_STATUS_BYTES]; /* as last sent */
};

/* Says that clients can connect. From now on the loop feeds the watchdog, so a loop that hangs is restarted. */
void manager_ready(struct manager *manager, struct loop *loop);
/* Says that the daemon is on its way out. */
void manager_stopping(struct manager *manager);

#endif
