/* Batches of edits, from their making until the daemon has answered. The client's thread. */
#ifndef LIBCLIENT_EDIT_BATCH_H
#define LIBCLIENT_EDIT_BATCH_H

#include "client.h"
#include "private/edits.h"

/* Adds an edit whose body is `head` and then `tail`, which may be NULL. */
wc_result batch_append(wc_batch *batch, enum edit_type type, const void *head, size_t head_bytes, const void *tail,
                       size_t tail_bytes);
/* Makes the batch fail with that cause, unless it has failed or been sent. Takes NULL. Returns `result`. */
wc_result batch_spoil(wc_batch *batch, wc_result result, const char *cause);
/* The cause, where it has been spoiled and so lacks some of its edits. */
wc_result batch_check_sound(const wc_batch *batch, wc_error *error);
/* Its edits, aligned, as in MESSAGE_BATCH. */
const char *batch_edits(const wc_batch *batch, size_t *length);

#endif
