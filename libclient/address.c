#include "address.h"

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "basics.h"
#include "private/protocol.h"

static bool address_from(struct sockaddr_un *address, const char *folder, const char *path)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path, sizeof address->sun_path, "%s%s%s", folder, *folder ? "/" : "", path);
    return length > 0 && (size_t)length < sizeof address->sun_path;
}

wc_result address_list(const char *path, struct sockaddr_un addresses[MAX_ADDRESSES], size_t *count, wc_error *error)
{
    if (!path || !*path)
        path = secure_getenv("WORLDCACHE_SOCKET");
    *count = 0;
    if (path && *path) {
        /* A relative path is made absolute where that fits, so that reconnecting survives a chdir(). */
        char folder[sizeof addresses->sun_path];
        bool absolute = path[0] != '/' && getcwd(folder, sizeof folder) && address_from(addresses, folder, path);
        if (!absolute && !address_from(addresses, "", path))
            return fail(error, WC_ERROR_INVALID, "the socket's path is longer than %zu bytes: %s",
                        sizeof addresses->sun_path - 1, path);
        *count = 1;
        return WC_OK;
    }
    const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
    if (runtime && *runtime)
        *count += address_from(&addresses[*count], runtime, USER_SOCKET_IN_RUNTIME_DIR);
    *count += address_from(&addresses[*count], "", SYSTEM_SOCKET);
    return WC_OK;
}

static wc_result explain_denial(const char *path, wc_error *error)
{
    struct stat status;
    struct group group;
    struct group *found = NULL;
    char buffer[4096];
    if (stat(path, &status) == 0 && (status.st_mode & S_IWGRP))
        getgrgid_r(status.st_gid, &group, buffer, sizeof buffer, &found);
    if (found)
        return fail(error, WC_ERROR_DENIED, "may not connect to %s: join the group %s, and log in again", path,
                    found->gr_name);
    return fail(error, WC_ERROR_DENIED,
                "may not connect to %s: see socket_group and socket_mode in the daemon's config", path);
}

wc_result address_connect(const struct sockaddr_un *address, int *fd, wc_error *error)
{
    *fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*fd < 0)
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot create a socket", errno);
    if (connect(*fd, (const struct sockaddr *)address, sizeof *address) == 0)
        return WC_OK;
    int cause = errno;
    close(*fd);
    *fd = -1;
    if (cause == EACCES || cause == EPERM)
        return explain_denial(address->sun_path, error);
    char buffer[128];
    return fail(error, WC_ERROR_NO_DAEMON, "cannot connect to %s: %s; is worldcached running?", address->sun_path,
                strerror_r(cause, buffer, sizeof buffer));
}
