/* Questions about what a world's save holds. The client's thread. */
#ifndef LIBCLIENT_EDIT_SAVED_H
#define LIBCLIENT_EDIT_SAVED_H

#include "private/edits.h"

/* Where the items of an answer go: as many as the question's count, `size` bytes apart. */
struct saved_room {
    void *items;
    size_t size;
    uint32_t *count;
};

wc_result saved_ask(wc_client *client, const char *world, struct saved_question question, struct saved_room room,
                    int32_t timeout_ms, wc_error *error);

#endif
