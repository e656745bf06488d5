#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

struct temporary_file {
    char *path, *final_path;
    int fd;
    sigset_t earlier_mask;
};

/* Signals that would end the program wait until the temporary is renamed or removed. */
static bool temporary_open(struct temporary_file *temporary, const char *path, struct error *error)
{
    sigset_t endings;
    sigemptyset(&endings);
    const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&endings, signals[i]);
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

static bool write_all(int fd, const uint8_t *bytes, size_t length)
{
    while (length) {
        ssize_t written = write(fd, bytes, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        bytes += written;
        length -= (size_t)written;
    }
    return true;
}

bool whole_file_write(const char *path, const void *bytes, size_t length, struct error *error)
{
    struct temporary_file temporary;
    bool saved = temporary_open(&temporary, path, error);
    if (saved && !(write_all(temporary.fd, bytes, length) && !fsync(temporary.fd) &&
                   !rename(temporary.path, temporary.final_path)))
        saved = FAIL_ERRNO(error, "cannot write %s", path);
    temporary_close(&temporary, saved);
    return saved;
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
