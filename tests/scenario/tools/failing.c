/* Linked into worldcached, this makes chosen calls fail, its libraries' calls included.
 *
 * $FAIL is "KIND FIRST STEP": of the calls of that kind, which is allocation, read, write or sync, number FIRST fails,
 * and every STEP after it. Reads and writes count only on plain files. The count starts when the worlds open, and ends
 * at SIGUSR1, when it is printed. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "world/worlds.h"

/* The sanitizers allocate before they are ready to run code that they check. */
#if defined(__clang__)
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined", "coverage")))
#else
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))
#endif

enum call_kind {
    NO_CALL,
    ALLOCATION,
    READ,
    WRITE,
    SYNC
};

static volatile enum call_kind failing_kind;
static unsigned long first, step;
static unsigned long count;

UNCHECKED static bool fails(enum call_kind kind, int cause)
{
    if (kind != failing_kind)
        return false;
    unsigned long number = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    if (number < first || (number - first) % step)
        return false;
    errno = cause;
    return true;
}

static bool fails_on(int fd, enum call_kind kind)
{
    struct stat status;
    bool counts = kind == failing_kind && fd != STDERR_FILENO && fstat(fd, &status) == 0 &&
                  (S_ISREG(status.st_mode) || kind == SYNC);
    return counts && fails(kind, kind == WRITE && first % 2 ? ENOSPC : EIO);
}

static void stop_failing(UNUSED int signal)
{
    char line[] = "calls: 00000000\n";
    failing_kind = NO_CALL;
    for (unsigned long rest = count, at = sizeof line - 3; rest; rest /= 10)
        line[at--] = (char)('0' + rest % 10);
    (void)!write(STDERR_FILENO, line, sizeof line - 1);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */
__typeof__(worlds_configure) __real_worlds_configure, __wrap_worlds_configure;

void __wrap_worlds_configure(struct worlds *worlds, const struct config *config)
{
    static const char *const kinds[] = {
        [ALLOCATION] = "allocation ", [READ] = "read ", [WRITE] = "write ", [SYNC] = "sync "};
    char *orders = step ? NULL : getenv("FAIL");
    for (enum call_kind kind = ALLOCATION; orders && kind <= SYNC; kind++) {
        if (strncmp(orders, kinds[kind], strlen(kinds[kind])) == 0) {
            first = strtoul(orders + strlen(kinds[kind]), &orders, 10);
            step = strtoul(orders, NULL, 10);
            signal(SIGUSR1, stop_failing);
            failing_kind = kind;
        }
    }
    __real_worlds_configure(worlds, config);
}

/* With no ring, the daemon reads and writes through the calls below. */
int __wrap_io_uring_queue_init(unsigned entries, void *ring, unsigned flags);

int __wrap_io_uring_queue_init(UNUSED unsigned entries, UNUSED void *ring, UNUSED unsigned flags)
{
    return -ENOSYS;
}

#define ALLOCATOR(name, real, parameters, ...)                                             \
    void *__libc_##real parameters;                                                        \
    __attribute__((weak)) void *__interceptor_##real parameters;                           \
    UNCHECKED void *name parameters                                                        \
    {                                                                                      \
        if (fails(ALLOCATION, ENOMEM))                                                     \
            return NULL;                                                                   \
        return (__interceptor_##real ? __interceptor_##real : __libc_##real)(__VA_ARGS__); \
    }

ALLOCATOR(malloc, malloc, (size_t bytes), bytes)
ALLOCATOR(calloc, calloc, (size_t items, size_t bytes), items, bytes)
ALLOCATOR(realloc, realloc, (void *memory, size_t bytes), memory, bytes)
ALLOCATOR(aligned_alloc, memalign, (size_t alignment, size_t bytes), alignment, bytes)
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */

/* By their symbols' names, as the headers rename some of these and define others inline. */
#define SYSTEM_CALL(name, number, kind, parameters, ...)               \
    long failing_##name parameters __asm__(#name);                     \
    long failing_##name parameters                                     \
    {                                                                  \
        return fails_on(fd, kind) ? -1 : syscall(number, __VA_ARGS__); \
    }

SYSTEM_CALL(read, SYS_read, READ, (int fd, void *bytes, size_t length), fd, bytes, length)
SYSTEM_CALL(pread, SYS_pread64, READ, (int fd, void *bytes, size_t length, off_t at), fd, bytes, length, at)
SYSTEM_CALL(pread64, SYS_pread64, READ, (int fd, void *bytes, size_t length, off_t at), fd, bytes, length, at)
SYSTEM_CALL(write, SYS_write, WRITE, (int fd, void *bytes, size_t length), fd, bytes, length)
SYSTEM_CALL(pwrite, SYS_pwrite64, WRITE, (int fd, void *bytes, size_t length, off_t at), fd, bytes, length, at)
SYSTEM_CALL(pwrite64, SYS_pwrite64, WRITE, (int fd, void *bytes, size_t length, off_t at), fd, bytes, length, at)
SYSTEM_CALL(fsync, SYS_fsync, SYNC, (int fd), fd)
SYSTEM_CALL(fdatasync, SYS_fdatasync, SYNC, (int fd), fd)
