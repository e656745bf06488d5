#include "child.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "basics.h"

#define CHILD_FD 3
#define CHILD_FD_TEXT "3"

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 5000,
    EXIT_TIMEOUT_MS = 2000,
};

/* So that a restart survives a chdir(). */
static char *absolute(const char *path)
{
    if (path[0] == '/')
        return strdup(path);
    char folder[PATH_MAX];
    char *joined = getcwd(folder, sizeof folder) ? malloc(strlen(folder) + strlen(path) + 2) : NULL;
    if (joined)
        stpcpy(stpcpy(stpcpy(joined, folder), "/"), path);
    return joined;
}

wc_result child_prepare(struct child *child, const char *program, const char *config, wc_error *error)
{
    if (!program || !config)
        return fail(error, WC_ERROR_INVALID, "a private daemon needs both daemon_path and config_path");
    child->program = strchr(program, '/') ? absolute(program) : strdup(program);
    child->config = child->program ? absolute(config) : NULL;
    return child->config ? WC_OK : fail_errno(error, WC_ERROR_SYSTEM, "cannot keep the daemon's paths", errno);
}

/* The program may have reaped it, or ignore SIGCHLD: then waitpid() fails, and the id is no longer ours to use. */
static bool has_gone(struct child *child)
{
    if (child->pid && waitpid(child->pid, NULL, WNOHANG) != 0)
        child->pid = 0;
    return !child->pid;
}

bool child_may_start(struct child *child)
{
    return has_gone(child) && deadline_after(0) >= child->started_ms + (uint64_t)child->pause_ms;
}

/* Returns an errno value. In a session of its own, Ctrl-C at the game's terminal leaves it to the game to end it. */
static int spawn(struct child *child, int fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    if (!(cause = posix_spawnattr_init(&attributes))) {
        const char *arguments[] = {child->program, "--config", child->config, "--client-fd", CHILD_FD_TEXT, NULL};
        if (!(cause = posix_spawn_file_actions_adddup2(&actions, fd, CHILD_FD)) &&
            !(cause = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID)))
            cause = posix_spawnp(&child->pid, child->program, &actions, &attributes, (char **)arguments, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

wc_result child_start(struct child *child, int *fd, wc_error *error)
{
    uint64_t now_ms = deadline_after(0);
    bool died_young = child->started_ms && now_ms - child->started_ms < 2 * (uint64_t)LONGEST_PAUSE_MS;
    child->pause_ms = died_young ? 2 * child->pause_ms : FIRST_PAUSE_MS;
    child->pause_ms = child->pause_ms < LONGEST_PAUSE_MS ? child->pause_ms : LONGEST_PAUSE_MS;
    child->started_ms = now_ms;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot create a socket for the daemon", errno);
    int cause = spawn(child, ends[1]);
    close(ends[1]);
    *fd = ends[0];
    if (!cause)
        return WC_OK;
    child->pid = 0;
    close(ends[0]);
    char buffer[128];
    return fail(error, cause == ENOMEM || cause == EAGAIN ? WC_ERROR_SYSTEM : WC_ERROR_FAILED, "cannot start %s: %s",
                child->program, strerror_r(cause, buffer, sizeof buffer));
}

void child_free(struct child *child)
{
    uint64_t deadline_ms = deadline_after(EXIT_TIMEOUT_MS);
    while (!has_gone(child)) {
        if (deadline_left_ms(deadline_ms) == 0)
            kill(child->pid, SIGKILL);
        poll(NULL, 0, 2);
    }
    free(child->program);
    free(child->config);
}
