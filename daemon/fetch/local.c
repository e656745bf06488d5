#include "fetch/local.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "fetch/plan.h"

enum {
    MOST_READS = 16,
    READ_BYTES = 512 << 10,
    GAP_BYTES = 64,
    BLOCK_BYTES = 4096,
    /* A read's errors are retried this often before its readers hear of them. */
    QUIET_RETRIES = 3,
    LONGEST_LOOK_AGAIN_MS = 1000,
    VERIFYING_POLL_MS = 10,
};

struct file_opening {
    struct job job;
    struct origin *origin;
    int fd;
    struct stat status;
    struct error error;
};

struct file_verification {
    struct job job;
    struct version *version;
    uint64_t *block_hashes; /* a copy */
    struct stat status;     /* from before the first block was read */
    bool differs;
    int error;
};

struct file_read {
    struct disk_operation operation; /* of whole blocks */
    struct version *version;
    struct byte_range wanted;
    struct timer retry_timer;
    struct backoff backoff;
    struct list link; /* in the fetcher's `local_retries` */
    uint8_t bytes[];
};

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static bool has_same_size_and_mtime(const struct version *version, const struct stat *status)
{
    return (uint64_t)status->st_size == version->stamp.size &&
           nanoseconds(status->st_mtim) == version->local.modified_ns;
}

static size_t block_count(const struct version *version)
{
    return round_up(version->stamp.size, BLOCK_BYTES) / BLOCK_BYTES;
}

/* Compares whole blocks with the hashes that there are, and fills in the others. */
static bool blocks_hold(uint64_t *hashes, uint64_t offset, const uint8_t *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += BLOCK_BYTES) {
        uint64_t hash = hash_bytes(0, bytes + at, min_u64(BLOCK_BYTES, length - at)) | 1;
        uint64_t *known = &hashes[(offset + at) / BLOCK_BYTES];
        if (*known && *known != hash)
            return false;
        *known = hash;
    }
    return true;
}

static void mark_overwritten(struct version *version)
{
    version->is_gone = true;
    reads_review_queue(version);
    if (version->origin && version->origin->version == version)
        origin_want_check(version->origin);
}

static void end_check_with_error(struct origin *origin, const struct error *error)
{
    origin_set_error(origin, error, true);
    origin_end_check(origin, true);
    timer_start(origin->fetcher->loop, &origin->check_timer,
                min_u64(backoff_next_ns(&origin->backoff), LONGEST_LOOK_AGAIN_MS * NS_PER_MS));
}

static void end_check(struct origin *origin, struct version *version)
{
    origin->backoff = (struct backoff){0};
    origin_set_version(origin, version);
    origin_end_check(origin, false);
}

/* ---- Verifying, after the ctime has changed ---- */

static void compare_blocks(struct job *job)
{
    struct file_verification *verification = CONTAINER_OF(job, struct file_verification, job);
    const struct version *version = verification->version;
    uint64_t *hashes = verification->block_hashes;
    if (fstat(version->local.fd, &verification->status) != 0) {
        verification->error = errno;
        return;
    }
    verification->differs = !has_same_size_and_mtime(version, &verification->status);
    struct disk_operation read = {.fd = version->local.fd, .buffer = memory_allocate(READ_BYTES)};
    for (size_t first = 0, end; hashes && first < block_count(version) && !verification->differs && !read.error;
         first = max_u64(end, first + 1)) {
        for (end = first; end < block_count(version) && hashes[end] && end - first < READ_BYTES / BLOCK_BYTES;)
            end++;
        if (end == first)
            continue;
        read.offset = first * BLOCK_BYTES;
        read.length = min_u64(end * BLOCK_BYTES, version->stamp.size) - read.offset;
        disk_run_blocking(&read);
        verification->differs =
            !read.error && (read.moved < read.length || !blocks_hold(hashes, read.offset, read.buffer, read.length));
    }
    verification->error = read.error;
    free(read.buffer);
}

static void blocks_compared(struct job *job)
{
    struct file_verification *verification = CONTAINER_OF(job, struct file_verification, job);
    struct version *version = verification->version;
    struct origin *checking = version->local.check_waits ? version->origin : NULL;
    version->local.is_verifying = version->local.check_waits = false;
    if (verification->differs) {
        mark_overwritten(version);
    } else if (!verification->error) {
        version->local.changed_ns = nanoseconds(verification->status.st_ctim);
        version->local.link_count = verification->status.st_nlink;
    }
    if (checking && version->is_gone) {
        checking->is_checking = false;
        origin_want_check(checking);
    } else if (checking && verification->error) {
        struct error error;
        errno = verification->error;
        error_set_errno(&error, "cannot read the file");
        end_check_with_error(checking, &error);
    } else if (checking) {
        end_check(checking, version);
    }
    version_release(version);
    free(verification->block_hashes);
    free(verification);
}

static void verify(struct version *version)
{
    if (version->local.is_verifying)
        return;
    version->local.is_verifying = true;
    struct file_verification *verification = NEW(struct file_verification);
    verification->job = (struct job){.run = compare_blocks, .done = blocks_compared};
    verification->version = version_hold(version);
    if (version->local.block_hashes)
        verification->block_hashes = memory_copy(version->local.block_hashes, block_count(version) * sizeof(uint64_t));
    pool_submit(version->fetcher->workers, &verification->job);
}

/* ---- Checks ---- */

static void open_file(struct job *job)
{
    struct file_opening *opening = CONTAINER_OF(job, struct file_opening, job);
    /* Without O_NONBLOCK a FIFO would hold the worker for good. With it, io_uring would not wait for the disk. */
    int fd = open(opening->origin->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, &opening->status) != 0 || fcntl(fd, F_SETFL, 0) != 0)
        error_set_errno(&opening->error, "cannot open the file");
    else if (!S_ISREG(opening->status.st_mode))
        error_set(&opening->error, "it is %s, not a file",
                  S_ISDIR(opening->status.st_mode) ? "a folder" : "a device or pipe");
    else
        opening->fd = fd;
    if (fd >= 0 && opening->fd < 0)
        close(fd);
}

static void take_file(struct origin *origin, int fd, const struct stat *status)
{
    uint64_t inode = hash_number(status->st_dev, status->st_ino);
    uint64_t changed_ns = nanoseconds(status->st_ctim);
    uint64_t identity = hash_number(hash_number(status->st_ino, (uint64_t)status->st_size),
                                    hash_number(nanoseconds(status->st_mtim), changed_ns));
    struct version *same = NULL;
    LIST_EACH (known, &origin->versions, struct version, origin_link) {
        if (known->local.inode == inode && !known->is_gone && has_same_size_and_mtime(known, status)) {
            same = known;
        } else if (known->local.inode == inode) {
            known->is_gone = true;
            reads_review_queue(known);
        }
    }
    if (same) {
        close(fd);
        same->local.check_waits = same->local.changed_ns != changed_ns;
        if (same->local.check_waits)
            verify(same);
        else
            end_check(origin, same);
        return;
    }
    /* A write through mmap can change the bytes and neither time, and so leave the identity as it was. */
    struct version *version;
    while (
        (version = origin_version_of(origin, identity++, &(struct stamp){.size = (uint64_t)status->st_size}))->is_gone)
        version_release(version);
    version->local = (struct local_file){fd, inode, nanoseconds(status->st_mtim), changed_ns, status->st_nlink};
    end_check(origin, version);
    version_release(version);
}

static void file_opened(struct job *job)
{
    struct file_opening *opening = CONTAINER_OF(job, struct file_opening, job);
    struct origin *origin = opening->origin;
    if (origin->is_open && opening->fd >= 0)
        take_file(origin, opening->fd, &opening->status);
    else if (origin->is_open)
        end_check_with_error(origin, &opening->error);
    else if (opening->fd >= 0)
        close(opening->fd);
    origin_release(origin);
    free(opening);
}

void local_check(struct origin *origin)
{
    struct file_opening *opening = NEW(struct file_opening);
    *opening = (struct file_opening){.job = {.run = open_file, .done = file_opened}, .origin = origin, .fd = -1};
    origin->references++;
    origin_start_check(origin);
    pool_submit(origin->fetcher->workers, &opening->job);
}

struct origin *local_open(struct fetcher *fetcher, const struct origin_options *options)
{
    struct origin *origin = NEW(struct origin);
    origin_init(origin, fetcher, options);
    origin->is_local = true;
    origin->name = text_copy(options->location);
    origin_want_check(origin);
    return origin;
}

/* ---- Reads ---- */

static void end_read(struct file_read *read)
{
    struct version *version = read->version;
    ranges_remove(&version->in_flight, read->wanted);
    reads_review_range(version, read->wanted);
    version_release(version);
    free(read);
}

static void start_read(struct file_read *read)
{
    read->version->fetcher->local_reads++;
    disk_start(read->version->fetcher->disk, &read->operation);
}

void local_cancel_retries(struct fetcher *fetcher)
{
    LIST_EACH (read, &fetcher->local_retries, struct file_read, link) {
        timer_stop(&read->retry_timer);
        list_remove(&read->link);
        end_read(read);
    }
}

static void read_again(struct timer *timer)
{
    struct file_read *read = CONTAINER_OF(timer, struct file_read, retry_timer);
    if (read->version->local.is_verifying) {
        timer_start(read->version->fetcher->loop, timer, VERIFYING_POLL_MS * NS_PER_MS);
        return;
    }
    list_remove(&read->link);
    start_read(read);
}

/* While it waits it takes none of the MOST_READS, so a bad disk does not hold up files on another. */
static void take_read_error(struct file_read *read, int number)
{
    if (read->backoff.retries < QUIET_RETRIES) {
        list_push_back(&read->version->fetcher->local_retries, &read->link);
        timer_start(read->version->fetcher->loop, &read->retry_timer, backoff_next_ns(&read->backoff));
        return;
    }
    struct error error;
    errno = number;
    error_set_errno(&error, "%s: cannot read the file", read->version->name);
    reads_fail(read->version, read->wanted, &error);
    end_read(read);
}

/* A writer changes the times before the bytes, so bytes that were read before fstat() shows no change are sound. */
static void was_read(struct disk_operation *operation)
{
    struct file_read *read = CONTAINER_OF(operation, struct file_read, operation);
    struct version *version = read->version;
    version->fetcher->local_reads--;
    fetcher_wake(version->fetcher);
    struct stat status;
    if (fstat(version->local.fd, &status) != 0) {
        take_read_error(read, errno);
        return;
    }
    if (version->is_gone || !has_same_size_and_mtime(version, &status)) {
        mark_overwritten(version);
        end_read(read);
        return;
    }
    bool is_touched = nanoseconds(status.st_ctim) != version->local.changed_ns;
    if (is_touched)
        verify(version);
    /* Bytes wait for the proof, unless a link explains the ctime, as when a rename has replaced the file. */
    if (is_touched && status.st_nlink == version->local.link_count) {
        take_read_error(read, EBUSY);
        return;
    }
    if (operation->moved < operation->length) {
        take_read_error(read, operation->error ? operation->error : EIO);
        return;
    }
    if (!version->local.block_hashes)
        version->local.block_hashes = memory_new(block_count(version), sizeof(uint64_t));
    if (blocks_hold(version->local.block_hashes, operation->offset, read->bytes, operation->length)) {
        reads_deliver(version, read->wanted.start, read->bytes + (read->wanted.start - operation->offset),
                      range_length(read->wanted));
        if (version->origin)
            origin_count_bytes(version->origin, range_length(read->wanted));
    } else {
        mark_overwritten(version);
    }
    end_read(read);
}

bool local_may_read(const struct fetcher *fetcher)
{
    return fetcher->local_reads < MOST_READS;
}

void local_read(struct version *version)
{
    struct byte_ranges ranges = {0};
    plan_request(version, &(struct plan_limits){.bytes = READ_BYTES, .ranges = 1, .free_gap_bytes = GAP_BYTES},
                 &ranges);
    struct byte_range wanted = ranges.items[0];
    VECTOR_FREE(&ranges);
    struct byte_range blocks = {wanted.start / BLOCK_BYTES * BLOCK_BYTES,
                                min_u64(round_up(wanted.end, BLOCK_BYTES), version->stamp.size)};

    /* Into a buffer of its own, since the kernel may still be writing to it after the read is cancelled. */
    struct file_read *read = memory_allocate(sizeof *read + range_length(blocks));
    *read = (struct file_read){.version = version_hold(version), .wanted = wanted, .retry_timer.fire = read_again};
    read->operation = (struct disk_operation){.fd = version->local.fd,
                                              .buffer = read->bytes,
                                              .length = range_length(blocks),
                                              .offset = blocks.start,
                                              .done = was_read};
    start_read(read);
}
