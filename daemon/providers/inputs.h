/* What tasks are built from: ranges of files and the pieces decoded from them, on the heap. Tasks share them, and
 * those that no task holds are kept, least recently used first out, up to `cache.inputs`. */
#ifndef PROVIDERS_INPUTS_H
#define PROVIDERS_INPUTS_H

#include "base/map.h"
#include "drft/drft.h"
#include "fetch/fetch.h"
#include "stream/source.h"

struct inputs {
    uint64_t limit_bytes, used_bytes;
    struct list unheld;
};

/* One version of a file, as a supply of inputs. */
struct supply {
    struct inputs *inputs;
    struct version *version;
    struct map table;
};

/* The inputs that one task holds. The owner fills in the first two fields, and zeroes the rest. */
struct intake {
    struct supply *supply;
    void (*wake)(struct intake *intake); /* all that it asked for has arrived, or something has failed */
    struct map held;
    uint32_t priority;
    uint32_t waiting;
    enum gathering trouble;
    char *why;
};

void inputs_init(struct inputs *inputs, uint64_t limit_bytes);

/* Holds the version. */
void supply_open(struct supply *supply, struct inputs *inputs, struct version *version);
/* Free its intakes first. */
void supply_close(struct supply *supply);

void intake_set_priority(struct intake *intake, uint32_t priority);

/* The bytes, aligned for any type and held from now on; or NULL, having asked for them. It may be repeated. */
const void *intake_get(struct intake *intake, uint32_t offset, uint32_t length);

static inline const void *intake_chunk(struct intake *intake, const struct drft_chunk *chunk)
{
    return intake_get(intake, chunk->offset, chunk->length);
}

/* Whether it has been asked for. */
bool intake_holds(const struct intake *intake, uint32_t offset, uint32_t length);

/* How all that was asked for stands. Trouble is told once: after that, asking again tries again. */
enum gathering intake_verdict(struct intake *intake, struct error *error);

/* For a worker, once the verdict is GATHER_DONE: a chunk that is held, and the same as a piece. */
const void *intake_held(const struct intake *intake, const struct drft_chunk *chunk);
const struct piece *intake_piece(const struct intake *intake, const struct drft_chunk *chunk, struct error *error);

void intake_drop(struct intake *intake, uint32_t offset, uint32_t length);
/* Drops everything. It may be used again. */
void intake_free(struct intake *intake);

#endif
