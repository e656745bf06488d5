#include "store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    RING_ENTRIES = 64,
    FILE_MODE = 0600,
    RESUBMIT_MS = 10,
    /* The kernel copies to and from its page cache while it takes an entry, so this much at most goes in one turn of
     * the loop. */
    TURN_BYTES = 256 << 10,
};

struct disk {
    struct loop *loop;
    struct pool *workers;
    bool uses_uring;
    struct io_uring ring;
    struct watch watch;
    struct timer resubmit;
    unsigned in_ring;
    uint64_t turn_bytes;
    struct list waiting; /* for room in the ring, or for the next turn */
};

static int open_flags(const struct disk_operation *operation)
{
    /* O_NONBLOCK would make io_uring refuse reads that have to wait for the disk. */
    return O_CLOEXEC | O_NOFOLLOW | (operation->writes ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY);
}

/* Takes the result of one step: opening, or moving bytes. Returns whether another follows. */
static bool advance(struct disk_operation *operation, ssize_t result)
{
    if (result == -EINTR)
        return true;
    if (result < 0) {
        operation->error = (int)-result;
    } else if (operation->fd < 0) {
        operation->fd = (int)result;
        return true;
    } else {
        operation->moved += (size_t)result;
        if (result > 0 && operation->moved < operation->length)
            return true;
    }
    if (operation->path && operation->fd >= 0 && close(operation->fd) != 0 && !operation->error)
        operation->error = errno;
    if (operation->writes && operation->moved < operation->length && !operation->error)
        operation->error = EIO;
    return false;
}

static void reset(struct disk_operation *operation)
{
    operation->moved = 0;
    operation->error = 0;
    if (operation->path)
        operation->fd = -1;
}

void disk_run_blocking(struct disk_operation *operation)
{
    reset(operation);
    ssize_t result;
    do {
        char *at = (char *)operation->buffer + operation->moved;
        size_t length = operation->length - operation->moved;
        off_t offset = (off_t)(operation->offset + operation->moved);
        if (operation->path && operation->fd < 0)
            result = open(operation->path, open_flags(operation), FILE_MODE);
        else if (operation->writes)
            result = pwrite(operation->fd, at, length, offset);
        else
            result = pread(operation->fd, at, length, offset);
    } while (advance(operation, result < 0 ? -errno : result));
}

static void run_on_worker(struct job *job)
{
    disk_run_blocking(CONTAINER_OF(job, struct disk_operation, job));
}

static void done_on_worker(struct job *job)
{
    struct disk_operation *operation = CONTAINER_OF(job, struct disk_operation, job);
    operation->done(operation);
}

/* Returns the bytes that it may move. */
static unsigned prepare_step(struct io_uring_sqe *entry, struct disk_operation *operation)
{
    char *at = (char *)operation->buffer + operation->moved;
    unsigned length = (unsigned)min_u64(operation->length - operation->moved, TURN_BYTES);
    uint64_t offset = operation->offset + operation->moved;
    if (operation->fd < 0)
        io_uring_prep_openat(entry, AT_FDCWD, operation->path, open_flags(operation), FILE_MODE);
    else if (operation->writes)
        io_uring_prep_write(entry, operation->fd, at, length, offset);
    else
        io_uring_prep_read(entry, operation->fd, at, length, offset);
    io_uring_sqe_set_data(entry, operation);
    return operation->fd < 0 ? 0 : length;
}

static void submit(struct disk *disk)
{
    struct disk_operation *operation;
    while (disk->in_ring < RING_ENTRIES && disk->turn_bytes < TURN_BYTES &&
           (operation = LIST_FIRST_OF(&disk->waiting, struct disk_operation, job.link))) {
        list_remove(&operation->job.link);
        disk->turn_bytes += prepare_step(io_uring_get_sqe(&disk->ring), operation);
        disk->in_ring++;
    }
    if (io_uring_sq_ready(&disk->ring))
        io_uring_submit(&disk->ring);
    /* A kernel that is short of memory takes only some. */
    if (io_uring_sq_ready(&disk->ring))
        timer_start(disk->loop, &disk->resubmit, RESUBMIT_MS * NS_PER_MS);
    else if (disk->turn_bytes >= TURN_BYTES && !timer_is_running(&disk->resubmit))
        timer_start(disk->loop, &disk->resubmit, 0);
}

static void resubmit(struct timer *timer)
{
    struct disk *disk = CONTAINER_OF(timer, struct disk, resubmit);
    disk->turn_bytes = 0;
    submit(disk);
}

static void collect(struct watch *watch, UNUSED uint32_t epoll_events)
{
    struct disk *disk = CONTAINER_OF(watch, struct disk, watch);
    struct io_uring_cqe *completion;
    while (io_uring_peek_cqe(&disk->ring, &completion) == 0) {
        struct disk_operation *operation = io_uring_cqe_get_data(completion);
        int result = completion->res;
        io_uring_cqe_seen(&disk->ring, completion);
        disk->in_ring--;
        if (advance(operation, result))
            list_push_front(&disk->waiting, &operation->job.link);
        else
            operation->done(operation);
    }
    submit(disk);
}

/* A system call filter may allow a ring to be made, and not to be used. */
static bool ring_works(struct io_uring *ring)
{
    struct io_uring_probe *probe = io_uring_get_probe_ring(ring);
    bool works = probe && io_uring_opcode_supported(probe, IORING_OP_OPENAT) &&
                 io_uring_opcode_supported(probe, IORING_OP_READ) && io_uring_opcode_supported(probe, IORING_OP_WRITE);
    free(probe);
    if (!works)
        return false;
    struct io_uring_cqe *completion;
    io_uring_prep_nop(io_uring_get_sqe(ring));
    if (io_uring_submit(ring) != 1 || io_uring_wait_cqe(ring, &completion) != 0)
        return false;
    io_uring_cqe_seen(ring, completion);
    return true;
}

struct disk *disk_new(struct loop *loop, struct pool *workers, bool without_uring)
{
    struct disk *disk = NEW(struct disk);
    disk->loop = loop;
    disk->workers = workers;
    disk->resubmit.fire = resubmit;
    list_init(&disk->waiting);
    if (without_uring || io_uring_queue_init(RING_ENTRIES, &disk->ring, 0) != 0)
        return disk;
    disk->watch = (struct watch){disk->ring.ring_fd, collect};
    disk->uses_uring = ring_works(&disk->ring) && loop_watch(loop, &disk->watch, EPOLLIN);
    if (!disk->uses_uring)
        io_uring_queue_exit(&disk->ring);
    return disk;
}

void disk_free(struct disk *disk)
{
    if (disk && disk->uses_uring) {
        timer_stop(&disk->resubmit);
        loop_unwatch(disk->loop, &disk->watch);
        io_uring_queue_exit(&disk->ring);
    }
    free(disk);
}

bool disk_uses_uring(const struct disk *disk)
{
    return disk->uses_uring;
}

void disk_start(struct disk *disk, struct disk_operation *operation)
{
    operation->job = (struct job){.run = run_on_worker, .done = done_on_worker};
    if (!disk->uses_uring) {
        pool_submit(disk->workers, &operation->job);
        return;
    }
    reset(operation);
    list_push_back(&disk->waiting, &operation->job.link);
    submit(disk);
}

void disk_drain(struct disk *disk)
{
    for (pool_drain(disk->workers); disk->in_ring || !list_is_empty(&disk->waiting); pool_drain(disk->workers)) {
        resubmit(&disk->resubmit);
        poll(&(struct pollfd){.fd = disk->watch.fd, .events = POLLIN}, 1, RESUBMIT_MS);
        collect(&disk->watch, EPOLLIN);
    }
}
