#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

struct temporary_file {
    char *path, *final_path;
    int fd, write_errno;
    sigset_t earlier_mask;
};

/* Signals that would end the program wait until the temporary file is renamed or removed. */
static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

static bool temporary_open(struct temporary_file *temporary, const char *path, struct error *error)
{
    sigset_t endings;
    sigemptyset(&endings);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&endings, ending_signals[i]);
    *temporary = (struct temporary_file){.final_path = realpath(path, NULL), .fd = -1};
    pthread_sigmask(SIG_BLOCK, &endings, &temporary->earlier_mask);

    if (!temporary->final_path)
        temporary->final_path = text_copy(path);
    const char *slash = strrchr(temporary->final_path, '/');
    temporary->path = text_format("%.*s.baking-%d-%llx", slash ? (int)(slash + 1 - temporary->final_path) : 0,
                                  temporary->final_path, getpid(), (unsigned long long)clock_now_ns());
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return FAIL(error, "cannot write %s: it is %s", path, S_ISDIR(old.st_mode) ? "a folder" : "not a plain file");
    temporary->fd = open(temporary->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (temporary->fd < 0)
        return FAIL_ERRNO(error, "cannot write %s", path);
    if (replaces)
        (void)fchmod(temporary->fd, old.st_mode & 0777); /* some file systems have no permissions to keep */
    return true;
}

static void temporary_close(struct temporary_file *temporary, bool renamed)
{
    if (temporary->fd >= 0) {
        close(temporary->fd);
        if (!renamed)
            unlink(temporary->path);
    }
    free(temporary->path);
    free(temporary->final_path);
    pthread_sigmask(SIG_SETMASK, &temporary->earlier_mask, NULL);
}

/* One that the program had blocked already is its own business. */
static bool is_ending(const struct temporary_file *temporary)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (sigismember(&pending, ending_signals[i]) && !sigismember(&temporary->earlier_mask, ending_signals[i]))
            return true;
    return false;
}

static ssize_t write_some(void *cookie, const char *bytes, size_t length)
{
    struct temporary_file *temporary = cookie;
    size_t done = 0;
    while (done < length && !temporary->write_errno) {
        ssize_t written = write(temporary->fd, bytes + done, min_u64(length - done, 64 * MIB));
        if (written < 0 && errno != EINTR)
            temporary->write_errno = errno;
        else if (is_ending(temporary))
            temporary->write_errno = EINTR;
        done += written > 0 ? (size_t)written : 0;
    }
    return temporary->write_errno ? 0 : (ssize_t)done;
}

static int seek(void *cookie, off64_t *offset, int whence)
{
    *offset = lseek(((struct temporary_file *)cookie)->fd, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

bool whole_file_print(const char *path, bool (*print)(FILE *out, void *context, struct error *error), void *context,
                      struct error *error)
{
    struct temporary_file temporary;
    bool saved = temporary_open(&temporary, path, error);
    FILE *out = saved ? fopencookie(&temporary, "w", (cookie_io_functions_t){.write = write_some, .seek = seek}) : NULL;
    if (saved && !out)
        saved = FAIL_ERRNO(error, "cannot write %s", path);
    if (out) {
        char *buffer = memory_allocate(MIB);
        setvbuf(out, buffer, _IOFBF, MIB);
        saved = print(out, context, error);
        fclose(out);
        free(buffer);
        errno = temporary.write_errno;
        if (errno || (saved && (fsync(temporary.fd) || rename(temporary.path, temporary.final_path))))
            saved = FAIL_ERRNO(error, "cannot write %s", path);
    }
    temporary_close(&temporary, saved);
    return saved;
}

static bool print_bytes(FILE *out, void *bytes, UNUSED struct error *error)
{
    const struct iovec *all = bytes;
    if (all->iov_len)
        fwrite(all->iov_base, 1, all->iov_len, out);
    return true;
}

bool whole_file_write(const char *path, const void *bytes, size_t length, struct error *error)
{
    return whole_file_print(path, print_bytes, &(struct iovec){(void *)bytes, length}, error);
}

bool whole_file_make_folders(const char *path, struct error *error)
{
    char *folder = text_copy(path);
    bool made = true;
    for (char *slash = strchr(folder + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = mkdir(folder, 0700) == 0 || errno == EEXIST || FAIL_ERRNO(error, "cannot make %s", folder);
        *slash = '/';
    }
    free(folder);
    return made;
}

bool whole_file_is_writable(const char *path, struct error *error)
{
    struct temporary_file temporary;
    bool possible = temporary_open(&temporary, path, error);
    temporary_close(&temporary, false);
    return possible;
}
