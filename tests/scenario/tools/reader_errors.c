/* The errors that tools/reader can be told to meet, which no real disk or name server makes on request. The linker
 * sends the fetcher's calls here. */
#include "reader_errors.h"

#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <zstd.h>

static atomic_long reads, writes, decompressors;

void errors_plan(const char *kind, long count)
{
    atomic_store(strcmp(kind, "read") == 0 ? &reads : strcmp(kind, "write") == 0 ? &writes : &decompressors, count);
}

static bool fails(atomic_long *left, int cause)
{
    bool is_due = atomic_fetch_sub(left, 1) > 0;
    errno = is_due ? cause : errno;
    return is_due;
}

ssize_t read_or_fail(int fd, void *bytes, size_t length, off_t offset) __asm__("__wrap_pread");
ssize_t read_or_fail_64(int fd, void *bytes, size_t length, off_t offset) __asm__("__wrap_pread64")
    __attribute__((alias("__wrap_pread")));
ssize_t write_or_fail(int fd, const void *bytes, size_t length, off_t offset) __asm__("__wrap_pwrite");
ssize_t write_or_fail_64(int fd, const void *bytes, size_t length, off_t offset) __asm__("__wrap_pwrite64")
    __attribute__((alias("__wrap_pwrite")));
ZSTD_DCtx *decompressor_or_null(void) __asm__("__wrap_ZSTD_createDCtx");
ZSTD_DCtx *real_decompressor(void) __asm__("__real_ZSTD_createDCtx");

ssize_t read_or_fail(int fd, void *bytes, size_t length, off_t offset)
{
    return fails(&reads, EIO) ? -1 : syscall(SYS_pread64, fd, bytes, length, offset);
}

ssize_t write_or_fail(int fd, const void *bytes, size_t length, off_t offset)
{
    return fails(&writes, ENOSPC) ? -1 : syscall(SYS_pwrite64, fd, bytes, length, offset);
}

ZSTD_DCtx *decompressor_or_null(void)
{
    return fails(&decompressors, ENOMEM) ? NULL : real_decompressor();
}

/* libcurl finds this one before the C library's. Whatever the name, it has two loopback addresses. */
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *hints, struct addrinfo **found)
{
    (void)name;
    __typeof__(getaddrinfo) *real;
    void *symbol = dlsym(RTLD_NEXT, "getaddrinfo");
    memcpy(&real, &symbol, sizeof real);
    int code = real("127.0.0.2", service, hints, found);
    return code ? code : real("127.0.0.1", service, hints, &(*found)->ai_next);
}
