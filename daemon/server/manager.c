#include "server/manager.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "base/text.h"

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#else
/* What libsystemd answers where there is no manager. */
#define SD_LISTEN_FDS_START 3
#define sd_listen_fds(unset) 0
#define sd_is_socket_unix(...) 0
#define sd_watchdog_enabled(...) 0
static int sd_notify(UNUSED int unset, UNUSED const char *state)
{
    return 0;
}
#define sd_notifyf(unset, format, text) sd_notify(unset, text)
#endif

enum {
    STATUS_INTERVAL_US = 2000000
};

bool manager_take_socket(int *fd, struct error *error)
{
    *fd = -1;
    int count = sd_listen_fds(true);
    if (count == 0)
        return true;
    if (count != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, NULL, 0) <= 0)
        return FAIL(error, "the service manager must pass one listening Unix socket; give the socket unit one "
                           "ListenStream= with a path, and Accept=no");
    if (fcntl(SD_LISTEN_FDS_START, F_SETFL, O_NONBLOCK) != 0)
        return FAIL_ERRNO(error, "cannot use the service manager's socket");
    *fd = SD_LISTEN_FDS_START;
    return true;
}

static void report(struct timer *timer)
{
    struct manager *manager = CONTAINER_OF(timer, struct manager, timer);
    char described[MANAGER_STATUS_BYTES], status[MANAGER_STATUS_BYTES];
    manager->describe(manager->context, described);
    /* A line break would start another assignment. */
    text_printable(status, sizeof status, described);
    if (strcmp(status, manager->status) != 0 && sd_notifyf(false, "STATUS=%s", status) > 0)
        memcpy(manager->status, status, sizeof status);
    if (manager->watched)
        sd_notify(false, "WATCHDOG=1");
    timer_start(manager->loop, timer, manager->interval_ns);
}

void manager_ready(struct manager *manager, struct loop *loop)
{
    if (sd_notify(false, "READY=1") == 0)
        return;
    uint64_t watchdog_us = 0;
    manager->watched = sd_watchdog_enabled(false, &watchdog_us) > 0;
    manager->interval_ns = 1000 * min_u64(STATUS_INTERVAL_US, manager->watched ? watchdog_us / 3 : UINT64_MAX);
    manager->loop = loop;
    manager->timer.fire = report;
    report(&manager->timer);
}

void manager_stopping(struct manager *manager)
{
    timer_stop(&manager->timer);
    sd_notify(false, "STOPPING=1");
}
