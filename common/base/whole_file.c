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

struct draft {
    char *path, *final_path;
    int fd;
    sigset_t earlier_mask;
};

/* Signals that would end the program wait until the draft is renamed or removed. */
static bool draft_open(struct draft *draft, const char *path, struct error *error)
{
    sigset_t endings;
    sigemptyset(&endings);
    const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&endings, signals[i]);
    *draft = (struct draft){.final_path = realpath(path, NULL), .fd = -1};
    pthread_sigmask(SIG_BLOCK, &endings, &draft->earlier_mask);

    if (!draft->final_path)
        draft->final_path = text_copy(path);
    const char *slash = strrchr(draft->final_path, '/');
    draft->path = text_format("%.*s.baking-%d-%llx", slash ? (int)(slash + 1 - draft->final_path) : 0,
                              draft->final_path, getpid(), (unsigned long long)clock_now_ns());
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return FAIL(error, "cannot write %s: it is %s", path, S_ISDIR(old.st_mode) ? "a folder" : "not a plain file");
    draft->fd = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft->fd < 0)
        return FAIL_ERRNO(error, "cannot write %s", path);
    if (replaces)
        (void)fchmod(draft->fd, old.st_mode & 0777); /* some file systems have no permissions to keep */
    return true;
}

static void draft_close(struct draft *draft, bool renamed)
{
    if (draft->fd >= 0) {
        close(draft->fd);
        if (!renamed)
            unlink(draft->path);
    }
    free(draft->path);
    free(draft->final_path);
    pthread_sigmask(SIG_SETMASK, &draft->earlier_mask, NULL);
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
    struct draft draft;
    bool saved = draft_open(&draft, path, error);
    if (saved && !(write_all(draft.fd, bytes, length) && !fsync(draft.fd) && !rename(draft.path, draft.final_path)))
        saved = FAIL_ERRNO(error, "cannot write %s", path);
    draft_close(&draft, saved);
    return saved;
}

bool whole_file_is_writable(const char *path, struct error *error)
{
    struct draft draft;
    bool possible = draft_open(&draft, path, error);
    draft_close(&draft, false);
    return possible;
}
