#include "server/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Locked, so that two daemons which start together cannot both find the path free. */
static int lock_folder(const char *path, struct error *error)
{
    char *folder = text_copy(path);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0755);
        *slash = '/';
    }
    strrchr(folder, '/')[1] = '\0';
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot create or open %s, the socket's folder", folder);
    /* Anyone may lock a shared folder such as /tmp, so it is not waited for long. */
    for (int attempt = 0; fd >= 0 && attempt < 100 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         attempt++)
        usleep(5000);
    free(folder);
    return fd;
}

static bool clear_path(const struct sockaddr_un *address, struct error *error)
{
    const char *path = address->sun_path;
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return FAIL(error, "%s is in the socket's place, and is not a socket: move it, or change `socket`", path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int cause = fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof *address) != 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    errno = cause;
    if (cause == 0 || cause == EAGAIN)
        return FAIL(error, "another daemon is already running on %s: stop it, or change `socket`", path);
    return (cause == ECONNREFUSED && unlink(path) == 0) || FAIL_ERRNO(error, "cannot replace the socket %s", path);
}

static bool bind_and_listen(int fd, const struct sockaddr_un *address, const struct config *config, struct error *error)
{
    const char *path = address->sun_path;
    if (fd < 0 || bind(fd, (const struct sockaddr *)address, sizeof *address) != 0)
        return FAIL_ERRNO(error, "cannot create the socket %s", path);
    /* Nobody can connect before listen(), so the mode is right by the time that it counts. */
    if ((config->socket_group == CONFIG_NO_GROUP || chown(path, (uid_t)-1, config->socket_group) == 0) &&
        chmod(path, config->socket_mode) == 0 && listen(fd, SOMAXCONN) == 0)
        return true;
    error_set_errno(error, "cannot give the socket %s its group and mode", path);
    unlink(path);
    return false;
}

int socket_listen(const struct config *config, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, config->socket_path, strnlen(config->socket_path, sizeof address.sun_path - 1));
    int folder_fd = lock_folder(config->socket_path, error);
    if (folder_fd < 0)
        return -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listens = clear_path(&address, error) && bind_and_listen(fd, &address, config, error);
    close(folder_fd);
    if (!listens && fd >= 0)
        close(fd);
    return listens ? fd : -1;
}
