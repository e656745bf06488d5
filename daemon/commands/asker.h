/* Requests that are answered later, by when their client may have gone. The caller owns each promise, and keeps it
 * once. Only the loop's thread may call these. */
#ifndef COMMANDS_ASKER_H
#define COMMANDS_ASKER_H

#include "server/server.h"

enum asking_about {
    ASKER_OF_LAND,
    ASKER_OF_SAVES,
    ASKER_DELAYED,
    ASKER_SUBJECTS,
};

struct promise {
    struct asker *asker;
    enum asking_about subject;
    uint32_t ticket;
    int fd; /* goes with the reply, unless it is -1; it stays the caller's */
};

/* How many promises to a client are still to be kept. */
unsigned promises_owed(struct peer *peer, enum asking_about subject);
struct promise promise_make(struct request request, enum asking_about subject);
/* Tells the client why it waits. The promise is still to be kept, but no longer counts against other requests. */
void promise_delay(struct promise *promise, const struct error *cause);
/* Replies with the bytes for WC_OK, and otherwise refuses with the error. */
void promise_keep(struct promise promise, wc_result result, const void *bytes, size_t length,
                  const struct error *error);

#endif
