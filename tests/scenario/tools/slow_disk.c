/* Linked into worldcached, this gives it a disk that reads one thing at a time, at $DISK_BYTES_PER_S. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/base.h"

/* With no ring, the daemon reads through the calls below. */
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
int __wrap_io_uring_queue_init(unsigned entries, void *ring, unsigned flags);

int __wrap_io_uring_queue_init(UNUSED unsigned entries, UNUSED void *ring, UNUSED unsigned flags)
{
    return -ENOSYS;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

/* By their symbols' names, as the headers rename one to the other. */
long slow_pread(int fd, void *bytes, size_t length, off_t at) __asm__("pread");
long slow_pread64(int fd, void *bytes, size_t length, off_t at) __asm__("pread64");

long slow_pread(int fd, void *bytes, size_t length, off_t at)
{
    static pthread_mutex_t head = PTHREAD_MUTEX_INITIALIZER;
    const char *rate = getenv("DISK_BYTES_PER_S");
    pthread_mutex_lock(&head);
    usleep(rate ? (useconds_t)(1e6 * (double)length / strtod(rate, NULL)) : 0);
    pthread_mutex_unlock(&head);
    return syscall(SYS_pread64, fd, bytes, length, at);
}

long slow_pread64(int fd, void *bytes, size_t length, off_t at)
{
    return slow_pread(fd, bytes, length, at);
}
