/* Questions about land that the daemon answers. The client's thread. */
#ifndef LIBCLIENT_LAND_ASK_H
#define LIBCLIENT_LAND_ASK_H

#include "private/land.h"

/* For the caller to free, whatever the result. */
struct land_reply {
    void *bytes;
    size_t length;
};

/* `places` follow a question about heights or depths, and are otherwise NULL. */
wc_result land_ask(wc_client *client, const char *world, struct land_question question, const double *places,
                   int32_t timeout_ms, struct land_reply *reply, wc_error *error);

/* LAND_HEIGHTS or LAND_DEPTHS, for any number of places. */
wc_result land_ask_places(wc_client *client, const char *world, enum land_topic topic, const double *places,
                          uint32_t count, double *answers, int32_t timeout_ms, wc_error *error);

#endif
