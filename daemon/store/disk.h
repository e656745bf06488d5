/* Reading and writing files without waiting: through io_uring, or on workers where the kernel refuses that. Only the
 * loop's thread may call it. The caller owns each operation, and keeps it and its buffer until `done` has run. */
#ifndef STORE_DISK_H
#define STORE_DISK_H

#include "base/pool.h"

struct disk;

struct disk_operation {
    const char *path; /* opened for this operation alone, and created anew for a write; NULL to use `fd` */
    int fd;
    bool writes;
    void *buffer;
    size_t length;
    uint64_t offset;
    void (*done)(struct disk_operation *operation);

    size_t moved; /* less than `length` at the end of the file, or after an error */
    int error;    /* an errno, or 0 */

    struct job job;
};

struct disk *disk_new(struct loop *loop, struct pool *workers, bool without_uring);
/* Nothing may be running. */
void disk_free(struct disk *disk);
bool disk_uses_uring(const struct disk *disk);

void disk_start(struct disk *disk, struct disk_operation *operation);
/* Returns once every operation, and every job of the workers, is done. */
void disk_drain(struct disk *disk);

/* The same work on the calling thread, which may be any. `done` is not called. */
void disk_run_blocking(struct disk_operation *operation);

#endif
