/* arena: the shared memory, and its allocator. It is one sparse, sealed memfd, several times the budget in size. The
 * budget counts touched pages, free ones included. Runs never move: when no touched free run fits, free pages are
 * punched out and fresh addresses taken, so fragmentation costs address space and not memory.
 *
 * Callers own their runs. Only the loop's thread may call it, except for arena_prepare(). */
#ifndef ARENA_ARENA_H
#define ARENA_ARENA_H

#include "arena/runs.h"
#include "base/error.h"

struct arena {
    unsigned char *bytes;
    uint64_t address_bytes, page_bytes;
    uint64_t budget_bytes; /* may be changed, up to arena_max_budget() */
    uint64_t used_bytes;
    uint64_t punching_bytes; /* in allotments that have not been settled */
    int fd, read_only_fd;
    struct runs touched, fresh; /* the free ones */
};

/* A run that has been found, and the page work that is left to do before it is written. */
struct allotment {
    struct arena_run run; /* never at offset 0 */
    bool is_fresh;
    VECTOR(struct arena_run) punches;
};

struct arena *arena_new(uint64_t budget_bytes, struct error *error);
/* Leaves the pages to clients that still map them. Takes NULL. */
void arena_free(struct arena *arena);

static inline uint64_t arena_round(const struct arena *arena, uint64_t bytes)
{
    return round_up(bytes, arena->page_bytes);
}

static inline uint64_t arena_resident_bytes(const struct arena *arena)
{
    return arena->used_bytes + arena->touched.bytes;
}

static inline uint64_t arena_max_budget(const struct arena *arena)
{
    return arena->address_bytes / 2;
}

/* Finds whole pages for `bytes`, which is not 0. False when the budget or the addresses have no room. Follow it with
 * arena_prepare(), which is slow and so may run on a worker, and then with arena_settle(). */
bool arena_allot(struct arena *arena, uint64_t bytes, struct allotment *allotment);
/* False when the system has no memory to give. The caller then releases the run and trims all, because writing to a
 * page that was refused would raise SIGBUS. */
bool arena_prepare(const struct arena *arena, const struct allotment *allotment);
void arena_settle(struct arena *arena, struct allotment *allotment);

/* Takes an empty run. */
void arena_release(struct arena *arena, struct arena_run run);

/* Gives up to `bytes` of free pages back to the system. */
void arena_trim(struct arena *arena, uint64_t bytes);

/* Asserts that the free runs are in order and add up, and that with `used`, which are all the runs that callers have,
 * they never overlap and lose no address. */
void arena_validate(const struct arena *arena, const struct arena_run *used, size_t used_count);

/* A memfd of a size that nobody can change, so that whoever maps it cannot be sent SIGBUS. -1 with errno set. */
int sealed_memory(const char *name, uint64_t bytes);

#endif
