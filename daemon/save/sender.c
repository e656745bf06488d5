/* SQLite's backup API writes each page of a new database once and reads none back, so a VFS whose one file is the
 * socket can stand in for the disk. */
#include "save/sender.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "private/edits.h"

#define VFS_NAME "worldcache-socket"

struct socket_file {
    sqlite3_file file;
    int socket;
    sqlite3_int64 size;
};

static bool send_all(int socket, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = send(socket, (const char *)bytes + done, length - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

bool sender_part(int socket, uint64_t offset, const void *bytes, size_t length)
{
    struct backup_part part = {offset, length};
    return send_all(socket, &part, sizeof part) && send_all(socket, bytes, length);
}

static int file_write(sqlite3_file *base, const void *bytes, int length, sqlite3_int64 offset)
{
    struct socket_file *file = CONTAINER_OF(base, struct socket_file, file);
    file->size = offset + length > file->size ? offset + length : file->size;
    if (sender_part(file->socket, (uint64_t)offset, bytes, (size_t)length))
        return SQLITE_OK;
    errno = errno == EAGAIN ? ETIMEDOUT : errno;
    return SQLITE_IOERR_WRITE;
}

static int file_read(sqlite3_file *base, void *bytes, int length, sqlite3_int64 offset)
{
    memset(bytes, 0, (size_t)length);
    return offset < CONTAINER_OF(base, struct socket_file, file)->size ? SQLITE_IOERR_READ : SQLITE_IOERR_SHORT_READ;
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size)
{
    *size = CONTAINER_OF(base, struct socket_file, file)->size;
    return SQLITE_OK;
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 size)
{
    return size < CONTAINER_OF(base, struct socket_file, file)->size ? SQLITE_IOERR_TRUNCATE : SQLITE_OK;
}

static int file_control(UNUSED sqlite3_file *file, UNUSED int operation, UNUSED void *argument)
{
    return SQLITE_NOTFOUND;
}

static int nothing(UNUSED sqlite3_file *file)
{
    return 0;
}

static int nothing_with(UNUSED sqlite3_file *file, UNUSED int flags)
{
    return SQLITE_OK;
}

static int vfs_open(UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags, int *given_flags)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = nothing,
        .xRead = file_read,
        .xWrite = file_write,
        .xTruncate = file_truncate,
        .xSync = nothing_with,
        .xFileSize = file_size,
        .xLock = nothing_with,
        .xUnlock = nothing_with,
        .xFileControl = file_control,
        .xSectorSize = nothing,
        .xDeviceCharacteristics = nothing,
    };
    base->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *CONTAINER_OF(base, struct socket_file, file) =
        (struct socket_file){{&methods}, (int)sqlite3_uri_int64(name, "socket", -1), 0};
    if (given_flags)
        *given_flags = flags;
    return SQLITE_OK;
}

static int vfs_access(UNUSED sqlite3_vfs *vfs, UNUSED const char *name, UNUSED int flags, int *is_there)
{
    *is_there = false;
    return SQLITE_OK;
}

static int vfs_full_name(UNUSED sqlite3_vfs *vfs, const char *name, int room, char *full_name)
{
    snprintf(full_name, (size_t)room, "%s", name);
    return SQLITE_OK;
}

static void register_vfs(void)
{
    static sqlite3_vfs vfs = {.iVersion = 1,
                              .szOsFile = sizeof(struct socket_file),
                              .mxPathname = 64,
                              .zName = VFS_NAME,
                              .xOpen = vfs_open,
                              .xAccess = vfs_access,
                              .xFullPathname = vfs_full_name};
    sqlite3_vfs_register(&vfs, false);
}

void sender_copy(struct database *database, int socket)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    char name[64];
    snprintf(name, sizeof name, "file:copy?socket=%d", socket);
    sqlite3 *copy;
    sqlite3_backup *backup = NULL;
    errno = 0;
    int code = sqlite3_open_v2(name, &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, VFS_NAME);
    if (code == SQLITE_OK)
        code = sqlite3_exec(copy, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
    if (code == SQLITE_OK) {
        backup = sqlite3_backup_init(copy, "main", database->connection, "main");
        code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
    }
    database_check(database, code);
    sqlite3_backup_finish(backup);
    sqlite3_close(copy);
}

void sender_end(int socket, const struct error *error)
{
    sender_part(socket, BACKUP_END, error ? error->text : "", error ? strlen(error->text) : 0);
}
