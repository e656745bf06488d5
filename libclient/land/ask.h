/* Questions about land that the daemon answers. The client's thread. */
#ifndef LIBCLIENT_LAND_ASK_H
#define LIBCLIENT_LAND_ASK_H

#include "private/land.h"

/* For the caller to free, whatever the result. */
struct land_reply {
    void *bytes;
    size_t length;
};

/* `places` follow a question about heights, and are otherwise NULL. */
wc_result land_ask(wc_client *client, const char *world, struct land_question question, const double *places,
                   int32_t timeout_ms, struct land_reply *reply, wc_error *error);

#endif
