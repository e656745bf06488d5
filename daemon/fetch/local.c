/* Files on this machine. A version holds its file open, so it outlives being replaced by a rename; one that is written
 * over in place is noticed after every read, and serves no more. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "fetch/parts.h"

enum {
    MOST_READS = 16,
    READ_BYTES = 512 << 10,
    GAP_BYTES = 64,
    RETRIES_BETWEEN_LOOKS = 10, /* at a file that is not there */
};

struct look {
    struct job job;
    struct origin *origin;
    int fd;
    struct stat status;
    struct error error;
};

struct local_read {
    struct disk_operation operation;
    struct version *version;
    uint8_t bytes[];
};

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static void open_file(struct job *job)
{
    struct look *look = CONTAINER_OF(job, struct look, job);
    /* Without O_NONBLOCK a FIFO would hold the worker for good. With it, io_uring would not wait for the disk. */
    int fd = open(look->origin->location, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, &look->status) != 0 || fcntl(fd, F_SETFL, 0) != 0)
        error_set_errno(&look->error, "cannot open the file");
    else if (!S_ISREG(look->status.st_mode))
        error_set(&look->error, "it is %s, not a file",
                  S_ISDIR(look->status.st_mode) ? "a folder" : "a device or pipe");
    else
        look->fd = fd;
    if (fd >= 0 && look->fd < 0)
        close(fd);
}

static void take_file(struct origin *origin, int fd, const struct stat *status)
{
    uint64_t inode = hash_number(status->st_dev, status->st_ino);
    uint64_t identity = hash_number(hash_number(status->st_ino, (uint64_t)status->st_size),
                                    hash_number(nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)));
    struct version *version = version_of(origin, identity, &(struct stamp){.size = (uint64_t)status->st_size});
    if (version->fd >= 0) {
        close(fd);
    } else {
        version->fd = fd;
        version->inode = inode;
        version->modified_ns = nanoseconds(status->st_mtim);
    }
    /* This catches a writer that puts the old time back. */
    LIST_EACH (other, &origin->versions, struct version, origin_link)
        other->is_overwritten |= other != version && other->inode == inode;
    origin_set_version(origin, version);
}

static void file_opened(struct job *job)
{
    struct look *look = CONTAINER_OF(job, struct look, job);
    struct origin *origin = look->origin;
    if (list_is_empty(&origin->link)) {
        if (look->fd >= 0)
            close(look->fd);
    } else if (look->fd >= 0) {
        take_file(origin, look->fd, &look->status);
        origin_end_check(origin, false);
    } else {
        origin_set_error(origin, &look->error, true);
        origin_end_check(origin, true);
        timer_start(origin->fetcher->loop, &origin->check_timer,
                    RETRIES_BETWEEN_LOOKS * origin->fetcher->options.retry_ms * NS_PER_MS);
    }
    origin_release(origin);
    free(look);
}

void local_check(struct origin *origin)
{
    struct look *look = NEW(struct look);
    *look = (struct look){.job = {.run = open_file, .done = file_opened}, .origin = origin, .fd = -1};
    origin->holds++;
    origin_start_check(origin);
    pool_submit(origin->fetcher->workers, &look->job);
}

/* A writer changes the time before the bytes, so bytes that were read before this says yes are the version's. */
static bool is_unchanged(struct version *version)
{
    struct stat status;
    version->is_overwritten |=
        fstat(version->fd, &status) == 0 &&
        ((uint64_t)status.st_size != version->stamp.size || nanoseconds(status.st_mtim) != version->modified_ns);
    return !version->is_overwritten;
}

static void was_read(struct disk_operation *operation)
{
    struct local_read *read = CONTAINER_OF(operation, struct local_read, operation);
    struct version *version = read->version;
    struct range range = {operation->offset, operation->offset + operation->length};
    ranges_remove(&version->on_their_way, range);
    if (!is_unchanged(version)) {
        reads_review_range(version, range);
        reads_review_queue(version);
        if (version->origin && version->origin->version == version)
            origin_want_check(version->origin);
    } else if (operation->moved < operation->length) {
        struct error error;
        errno = operation->error ? operation->error : EIO;
        error_set_errno(&error, "%s: cannot read the file", version->name);
        reads_fail(version, range, FETCH_FAILED, &error);
    } else {
        reads_deliver(version, range.start, read->bytes, operation->length);
        if (version->origin)
            origin_count_bytes(version->origin, operation->length);
    }
    version->fetcher->local_reads--;
    fetcher_wake(version->fetcher);
    version_release(version);
    free(read);
}

bool local_may_read(const struct fetcher *fetcher)
{
    return fetcher->local_reads < MOST_READS;
}

void local_read(struct version *version)
{
    struct ranges ranges = {0};
    plan_request(version, &(struct plan_limits){.bytes = READ_BYTES, .ranges = 1, .free_gap_bytes = GAP_BYTES},
                 &ranges);
    struct range range = ranges.items[0];
    VECTOR_FREE(&ranges);

    /* Into a buffer of its own, since the kernel may still be writing to it after the read is cancelled. */
    struct local_read *read = memory_resize(NULL, sizeof *read + range_length(range), 1);
    read->version = version_hold(version);
    read->operation = (struct disk_operation){.fd = version->fd,
                                              .buffer = read->bytes,
                                              .length = range_length(range),
                                              .offset = range.start,
                                              .done = was_read};
    version->fetcher->local_reads++;
    disk_start(version->fetcher->disk, &read->operation);
}
