#include "fetch/verify.h"

#include <nettle/sha2.h>
#include <string.h>

#include "base/memory.h"
#include "fetch/fetch.h"

struct verification {
    struct job job;
    uint8_t *bytes;
    size_t length;
    uint8_t hash[FETCH_HASH_BYTES];
    bool matches;
    verification_done *done; /* NULL once cancelled */
    void *context;
};

static void compare(struct job *job)
{
    struct verification *verification = CONTAINER_OF(job, struct verification, job);
    struct sha256_ctx state;
    uint8_t hash[SHA256_DIGEST_SIZE];
    sha256_init(&state);
    sha256_update(&state, verification->length, verification->bytes);
    sha256_digest(&state, sizeof hash, hash);
    verification->matches = memcmp(hash, verification->hash, FETCH_HASH_BYTES) == 0;
}

static void compared(struct job *job)
{
    struct verification *verification = CONTAINER_OF(job, struct verification, job);
    if (verification->done)
        verification->done(verification->context, verification->bytes, verification->matches);
    else
        free(verification->bytes);
    free(verification);
}

struct verification *verification_start(struct pool *workers, uint8_t *bytes, size_t length, const uint8_t *hash,
                                        bool is_urgent, verification_done *done, void *context)
{
    struct verification *verification = NEW(struct verification);
    verification->job = (struct job){.run = compare, .done = compared, .urgent = is_urgent};
    verification->bytes = bytes;
    verification->length = length;
    memcpy(verification->hash, hash, FETCH_HASH_BYTES);
    verification->done = done;
    verification->context = context;
    pool_submit(workers, &verification->job);
    return verification;
}

void verification_cancel(struct verification *verification)
{
    if (verification)
        verification->done = NULL;
}
