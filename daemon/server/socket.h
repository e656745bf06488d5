/* The listening socket's file.
 *
 * The caller owns the descriptor. The main thread, before the loop runs. */
#ifndef SERVER_SOCKET_H
#define SERVER_SOCKET_H

#include "config/config.h"

/* Makes its folder, and replaces a socket that nobody answers on. Returns a descriptor that does not block, or -1. */
int socket_listen(const struct config *config, struct error *error);

#endif
