#include "arena/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/sort.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    ADDRESSES_PER_BUDGET = 4,
    /* Populating holds the address space's lock, for which the loop waits whenever its heap grows. */
    POPULATE_STEP_BYTES = 256 << 10,
};

int sealed_memory(const char *name, uint64_t bytes)
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (ftruncate(fd, (off_t)bytes) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static bool map_memory(struct arena *arena, struct error *error)
{
    arena->fd = sealed_memory("worldcache-arena", arena->address_bytes);
    if (arena->fd < 0)
        return FAIL_ERRNO(error, "cannot create the shared memory");
    /* Without the mode, another user could open the read-only descriptor again for writing. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", arena->fd);
    arena->read_only_fd = fchmod(arena->fd, S_IRUSR) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (arena->read_only_fd < 0)
        return FAIL_ERRNO(error, "cannot open the shared memory read-only, which needs /proc");
    void *bytes = mmap(NULL, arena->address_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, arena->fd, 0);
    if (bytes == MAP_FAILED)
        return FAIL_ERRNO(error, "cannot map %d times cache.memory of address space", ADDRESSES_PER_BUDGET);
    madvise(bytes, arena->address_bytes, MADV_DONTDUMP);
    arena->bytes = bytes;
    return true;
}

struct arena *arena_new(uint64_t budget_bytes, struct error *error)
{
    struct arena *arena = NEW(struct arena);
    arena->page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    arena->budget_bytes = budget_bytes;
    arena->address_bytes = arena_round(arena, ADDRESSES_PER_BUDGET * budget_bytes + 64 * MIB);
    arena->read_only_fd = -1;
    if (!map_memory(arena, error)) {
        arena_free(arena);
        return NULL;
    }
    runs_add(&arena->fresh, (struct arena_run){arena->page_bytes, arena->address_bytes - arena->page_bytes});
    return arena;
}

void arena_free(struct arena *arena)
{
    if (!arena)
        return;
    if (arena->bytes)
        munmap(arena->bytes, arena->address_bytes);
    if (arena->read_only_fd >= 0)
        close(arena->read_only_fd);
    if (arena->fd >= 0)
        close(arena->fd);
    VECTOR_FREE(&arena->touched.list);
    VECTOR_FREE(&arena->fresh.list);
    free(arena);
}

static void punch(const struct arena *arena, struct arena_run run)
{
    fallocate(arena->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)run.offset, (off_t)run.bytes);
}

bool arena_allot(struct arena *arena, uint64_t bytes, struct allotment *allotment)
{
    bytes = arena_round(arena, bytes);
    if (bytes > less_or_zero(arena->budget_bytes, arena->used_bytes))
        return false;
    *allotment = (struct allotment){.run = runs_take(&arena->touched, bytes)};
    if (!allotment->run.bytes) {
        allotment->is_fresh = true;
        allotment->run = runs_take(&arena->fresh, bytes);
    }
    if (!allotment->run.bytes) {
        /* Touched and fresh runs may make one that is long enough between them. */
        arena_trim(arena, UINT64_MAX);
        allotment->run = runs_take(&arena->fresh, bytes);
    }
    arena->used_bytes += allotment->run.bytes;
    while (arena->touched.bytes && arena_resident_bytes(arena) > arena->budget_bytes) {
        uint64_t excess_bytes = arena_round(arena, arena_resident_bytes(arena) - arena->budget_bytes);
        struct arena_run scrap = runs_take_scrap(&arena->touched, excess_bytes);
        arena->punching_bytes += scrap.bytes;
        VECTOR_PUSH(&allotment->punches, scrap);
    }
    return allotment->run.bytes != 0;
}

bool arena_prepare(const struct arena *arena, const struct allotment *allotment)
{
    VECTOR_EACH (run, &allotment->punches)
        punch(arena, *run);
    const struct arena_run run = allotment->run;
    for (uint64_t done = 0; allotment->is_fresh && done < run.bytes; done += POPULATE_STEP_BYTES) {
        if (done)
            cpu_offer_core();
        /* Before Linux 5.14 this fails, and the pages come one fault at a time. */
        if (madvise(arena->bytes + run.offset + done, min_u64(run.bytes - done, POPULATE_STEP_BYTES),
                    MADV_POPULATE_WRITE) != 0)
            return errno != ENOMEM && errno != EFAULT;
    }
    return true;
}

void arena_settle(struct arena *arena, struct allotment *allotment)
{
    VECTOR_EACH (run, &allotment->punches) {
        arena->punching_bytes -= run->bytes;
        runs_add(&arena->fresh, *run);
    }
    VECTOR_FREE(&allotment->punches);
    allotment->is_fresh = false;
}

void arena_release(struct arena *arena, struct arena_run run)
{
    if (!run.bytes)
        return;
    assert(run.bytes <= arena->used_bytes);
    arena->used_bytes -= run.bytes;
    runs_add(&arena->touched, run);
}

void arena_trim(struct arena *arena, uint64_t bytes)
{
    while (arena->touched.bytes && bytes >= arena->page_bytes) {
        struct arena_run run = runs_take_scrap(&arena->touched, bytes & ~(arena->page_bytes - 1));
        punch(arena, run);
        runs_add(&arena->fresh, run);
        bytes -= run.bytes;
    }
}

void arena_validate(const struct arena *arena, const struct arena_run *used, size_t used_count)
{
    runs_validate(&arena->touched);
    runs_validate(&arena->fresh);
    uint64_t page_bytes = arena->page_bytes;
    assert(page_bytes + arena_resident_bytes(arena) + arena->fresh.bytes + arena->punching_bytes ==
           arena->address_bytes);
    VECTOR(struct arena_run) all = {0};
    uint64_t used_bytes = 0;
    for (size_t i = 0; i < used_count; i++) {
        used_bytes += used[i].bytes;
        VECTOR_PUSH(&all, used[i]);
    }
    assert(used_bytes == arena->used_bytes);
    VECTOR_EACH (run, &arena->touched.list)
        VECTOR_PUSH(&all, *run);
    VECTOR_EACH (run, &arena->fresh.list)
        VECTOR_PUSH(&all, *run);
    uint64_t *order = memory_new(all.count, sizeof *order);
    for (size_t i = 0; i < all.count; i++)
        order[i] = all.items[i].offset / page_bytes << 32 | i;
    sort_by_high_half(order, all.count);
    uint64_t end = page_bytes;
    for (size_t i = 0; i < all.count; i++) {
        struct arena_run run = all.items[(uint32_t)order[i]];
        assert(run.offset >= end && run.bytes && (run.offset | run.bytes) % page_bytes == 0);
        end = run.offset + run.bytes;
    }
    assert(end <= arena->address_bytes);
    free(order);
    VECTOR_FREE(&all);
}
