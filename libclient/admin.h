/* Administration, for worldcachectl. It is kept out of the library's ABI. Callers own what they are given. The client's
 * thread. */
#ifndef LIBCLIENT_ADMIN_H
#define LIBCLIENT_ADMIN_H

#include <stdbool.h>

#include "worldcache.h"

/* wc_connect() that also works when the daemon has its limit of clients. Such a connection can open no view. */
wc_result client_connect_tool(const wc_client_options *options, wc_client **client, wc_error *error);

/* Sends a JSON object with a "command", and waits for the JSON reply, which the caller frees with free(). */
wc_result client_command(wc_client *client, const char *request_json, int32_t timeout_ms, char **reply_json,
                         wc_error *error);
/* The same, for a reply that comes with a descriptor, which the caller closes; else it is -1. */
wc_result client_command_file(wc_client *client, const char *request_json, int32_t timeout_ms, char **reply_json,
                              int *fd, wc_error *error);

enum {
    DELAY_TEXT_BYTES = 128
};

/* Such as "waiting for the link, with 4.2 MiB to fetch, about 3 s". Returns `text`. */
const char *delay_text(char text[DELAY_TEXT_BYTES], const wc_delay *delay);

/* Whether all that had failed, at the last wc_view_progress(), was images. */
bool view_fails_only_images(const wc_view *view);

#endif
