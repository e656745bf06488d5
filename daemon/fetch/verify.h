/* Compares a piece with its hash, on a worker. The job owns the bytes meanwhile, so that a read can be cancelled at any
 * time. Only the loop's thread may call it. */
#ifndef FETCH_VERIFY_H
#define FETCH_VERIFY_H

#include "base/pool.h"

struct verification;

/* It is given the bytes back. */
typedef void verification_done(void *context, uint8_t *bytes, bool matches);

/* Takes the bytes, which are from malloc(), and copies the hash. */
struct verification *verification_start(struct pool *workers, uint8_t *bytes, size_t length, const uint8_t *hash,
                                        bool is_urgent, verification_done *done, void *context);
/* Takes NULL. */
void verification_cancel(struct verification *verification);

#endif
