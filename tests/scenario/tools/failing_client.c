/* Uses the library again and again, failing its first allocation or system call, then its second, and so on. The linker
 * sends those calls here. Each run must work or end in an error with a message, and must leave nothing behind.
 *
 *     failing_client WORLD [DAEMON CONFIG] */
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "worldcache.h"

enum {
    PATIENCE_MS = 30000
};

static long calls, failing_call, blocks, mappings;
static const char *failed_name;

static bool fails(const char *name)
{
    if (++calls != failing_call)
        return false;
    failed_name = name;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAP(type, name, failure, tally, parameters, ...) \
    type __real_##name parameters;                        \
    type __wrap_##name parameters;                        \
    type __wrap_##name parameters                         \
    {                                                     \
        if (fails(#name))                                 \
            return failure;                               \
        tally;                                            \
        return __real_##name(__VA_ARGS__);                \
    }

WRAP(void *, malloc, NULL, blocks++, (size_t a), a)
WRAP(void *, calloc, NULL, blocks++, (size_t a, size_t b), a, b)
WRAP(void *, realloc, NULL, blocks += !a, (void *a, size_t b), a, b)
WRAP(char *, strdup, NULL, blocks++, (const char *a), a)
WRAP(void *, mmap, MAP_FAILED, mappings++, (void *a, size_t b, int c, int d, int e, off_t f), a, b, c, d, e, f)
WRAP(int, madvise, -1, , (void *a, size_t b, int c), a, b, c)
WRAP(int, socket, -1, , (int a, int b, int c), a, b, c)
WRAP(int, socketpair, -1, , (int a, int b, int c, int d[2]), a, b, c, d)
WRAP(int, connect, -1, , (int a, const struct sockaddr *b, socklen_t c), a, b, c)
WRAP(ssize_t, send, -1, , (int a, const void *b, size_t c, int d), a, b, c, d)
WRAP(ssize_t, recvmsg, -1, , (int a, struct msghdr *b, int c), a, b, c)
WRAP(ssize_t, read, -1, , (int a, void *b, size_t c), a, b, c)
WRAP(int, epoll_create1, -1, , (int a), a)
WRAP(int, epoll_ctl, -1, , (int a, int b, int c, struct epoll_event *d), a, b, c, d)
WRAP(int, timerfd_create, -1, , (int a, int b), a, b)
WRAP(int, timerfd_settime, -1, , (int a, int b, const struct itimerspec *c, struct itimerspec *d), a, b, c, d)
WRAP(int, eventfd_write, -1, , (int a, eventfd_t b), a, b)
WRAP(int, poll, -1, , (struct pollfd * a, nfds_t b, int c), a, b, c)
WRAP(char *, getcwd, NULL, , (char *a, size_t b), a, b)
WRAP(int, posix_spawnp, ENOMEM, ,
     (pid_t * a, const char *b, const posix_spawn_file_actions_t *c, const posix_spawnattr_t *d, char **e, char **f), a,
     b, c, d, e, f)

void __real_free(void *block);
void __wrap_free(void *block);
void __wrap_free(void *block)
{
    blocks -= block != NULL;
    __real_free(block);
}

int __real_munmap(void *start, size_t length);
int __wrap_munmap(void *start, size_t length);
int __wrap_munmap(void *start, size_t length)
{
    mappings--;
    return __real_munmap(start, length);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

static int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    return folder && closedir(folder) == 0 ? count : -1;
}

#define TRY(call)                   \
    do {                            \
        wc_result result_ = (call); \
        if (result_ != WC_OK)       \
            return result_;         \
    } while (0)

static wc_result use(wc_client *client, const char *world, wc_error *error)
{
    const wc_catalog *catalog;
    TRY(wc_catalog_get(client, &catalog, PATIENCE_MS, error));
    wc_catalog_free(catalog);
    wc_view *view, *place, *asset;
    const wc_focus foci[2] = {{.position = {0, 2, 0}, .reach_m = 50}, {.position = {9, 2, 0}, .reach_m = 50}};
    TRY(wc_view_open(client, world, NULL, &view, error));
    snprintf(error->message, sizeof error->message, "wc_view_set_foci() has no message of its own");
    TRY(wc_view_set_foci(view, foci, 2));
    error->message[0] = '\0';
    /* A view whose page could not be mapped says so, and then heals by itself. */
    wc_result result;
    while ((result = wc_view_wait(view, WC_STATE_COMPLETE, PATIENCE_MS, error)) == WC_ERROR_SYSTEM)
        poll(&(struct pollfd){.fd = wc_client_fd(client), .events = POLLIN}, 1, PATIENCE_MS);
    TRY(result);
    const wc_frame *frame;
    TRY(wc_view_take(view, &frame));
    TRY(wc_view_prepare(view, foci[1].position, 10, &place, error));
    TRY(wc_view_open_asset(client, world, NULL, &asset, error));
    TRY(wc_view_wait(asset, WC_STATE_COMPLETE, PATIENCE_MS, error));
    if (wc_view_ground(view, (double[]){1, 50, 1}, 100, WC_KIND_ALL, NULL, PATIENCE_MS, error) != WC_HIT)
        return WC_ERROR_FAILED;
    wc_view_close(place);
    wc_view_close(view);
    wc_frame_release(frame);
    wc_pump(client);
    return WC_OK;
}

static wc_result run(int count, char **words, wc_error *error)
{
    wc_client_options options;
    wc_client_defaults(&options, sizeof options);
    options.timeout_ms = PATIENCE_MS;
    options.daemon_path = count > 3 ? words[2] : NULL;
    options.config_path = count > 3 ? words[3] : NULL;
    wc_client *client;
    TRY(wc_connect(&options, &client, error));
    /* What follows the first pump is the same with any daemon. */
    wc_result result = count > 3 ? WC_OK : use(client, words[1], error);
    wc_disconnect(client);
    return result;
}

int main(int count, char **words)
{
    int descriptors = open_descriptors();
    for (failing_call = 1;; failing_call++) {
        calls = 0;
        failed_name = NULL;
        wc_error error = {""};
        wc_result result = run(count, words, &error);
        printf("%s: %s: %s\n", failed_name ? failed_name : "nothing", wc_result_text(result),
               result == WC_OK ? "" : error.message);
        if (blocks || mappings || open_descriptors() != descriptors || waitpid(-1, NULL, WNOHANG) != -1) {
            fprintf(stderr, "failing call %ld left %ld blocks, %ld mappings, %d descriptors, or a child\n",
                    failing_call, blocks, mappings, open_descriptors() - descriptors);
            return 1;
        }
        if (!failed_name)
            return result != WC_OK;
    }
}
