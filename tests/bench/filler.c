/* filler BYTES STEP_BYTES: prints the seconds that two threads need just to populate and fill that many fresh pages of
 * shared memory, a step at a time. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"
#include "base/clock.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static char *memory;
static uint64_t total_bytes, step_bytes;
static _Atomic uint64_t next_offset;

static void *fill(UNUSED void *context)
{
    for (uint64_t at = atomic_fetch_add(&next_offset, step_bytes); at < total_bytes;
         at = atomic_fetch_add(&next_offset, step_bytes)) {
        uint64_t length = min_u64(step_bytes, total_bytes - at);
        madvise(memory + at, length, MADV_POPULATE_WRITE);
        memset(memory + at, 1, length);
    }
    return NULL;
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    total_bytes = strtoull(words[1], NULL, 10);
    step_bytes = strtoull(words[2], NULL, 10);
    int fd = memfd_create("filler", 0);
    memory = fd >= 0 && ftruncate(fd, (off_t)total_bytes) == 0
                 ? mmap(NULL, total_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                 : MAP_FAILED;
    pthread_t other;
    uint64_t start_ns = clock_now_ns();
    if (memory == MAP_FAILED || pthread_create(&other, NULL, fill, NULL) != 0) {
        perror("filler");
        return 1;
    }
    fill(NULL);
    pthread_join(other, NULL);
    printf("%.6f\n", clock_seconds_since(start_ns));
    return 0;
}
