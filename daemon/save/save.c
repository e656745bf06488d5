/* Finding, making, opening and closing a save. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "save/file.h"

/* Checking this much takes some tens of milliseconds. */
#define CHECKED_AT_ONCE_BYTES (4 * MIB)

enum {
    FOLDER_NAME_BYTES = 200,
    /* A daemon that is on its way out may still have the lock. */
    LOCK_ATTEMPTS = 100,
    LOCK_PAUSE_US = 20000,
};

/* Any name stays one folder under state_dir, and no two share one. */
static char *folder_of(const char *state_dir, const char *world)
{
    char name[3 * WC_NAME_BYTES];
    size_t used = 0;
    for (const char *next = world; *next; next++) {
        unsigned char byte = (unsigned char)*next;
        bool is_plain = byte >= ' ' && !strchr("/%\\\x7F", byte) && (byte != '.' || next != world);
        used += (size_t)snprintf(name + used, sizeof name - used, is_plain ? "%c" : "%%%02X", byte);
    }
    if (used <= FOLDER_NAME_BYTES)
        return text_format("%s/%s", state_dir, name);
    return text_format("%s/%%-%016" PRIx64, state_dir, hash_bytes(0, world, strlen(world)));
}

struct save *save_new(const char *state_dir, const char *world)
{
    struct save *save = NEW(struct save);
    save->folder = folder_of(state_dir, world);
    save->path = text_format("%s/" SAVE_FILE_NAME, save->folder);
    save->folder_fd = -1;
    return save;
}

void save_free(struct save *save)
{
    database_close(&save->database);
    if (save->folder_fd >= 0)
        close(save->folder_fd);
    edition_release(save->edition);
    basis_free(&save->basis);
    map_free(&save->lonely);
    free(save->folder);
    free(save->path);
    free(save);
}

/* A new folder's name is synced too, or a power cut could take it and all that is saved in it. */
static bool make_folder(char *path)
{
    char *slash = strrchr(path, '/');
    if (access(path, F_OK) == 0 || !slash)
        return true;
    *slash = '\0';
    int parent = slash == path || make_folder(path) ? open(slash == path ? "/" : path, O_RDONLY | O_CLOEXEC) : -1;
    *slash = '/';
    bool made = parent >= 0 && (mkdir(path, 0777) == 0 || errno == EEXIST) && fsync(parent) == 0;
    int cause = errno;
    if (parent >= 0)
        close(parent);
    errno = cause;
    return made;
}

bool save_lock(struct save *save, struct error *error)
{
    if (save->folder_fd >= 0)
        return true;
    int fd = make_folder(save->folder) ? open(save->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return FAIL_ERRNO(error, "cannot make its folder under state_dir");
    for (int attempt = 1; flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; attempt++) {
        if (attempt == LOCK_ATTEMPTS) {
            close(fd);
            return FAIL(error, "another worldcached has it open; stop that, or give this one its own state_dir");
        }
        usleep(LOCK_PAUSE_US);
    }
    save->folder_fd = fd;
    return true;
}

/* It gets its name only once it is whole, so a save that is empty or cut short is always a damaged one. */
static bool create(struct save *save, struct error *error)
{
    char *fresh = text_format("%s/new.sqlite", save->folder), *stray = text_format("%s/stray.sqlite", save->folder);
    struct database database;
    file_delete(fresh);
    if (database_open(&database, fresh, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE) && file_lay_out(&database))
        database_script(&database, "PRAGMA journal_mode = WAL");
    bool ok = database_settle(&database, error);
    database_close(&database);
    /* A log that was left behind by a save that was moved away belongs to that save. */
    ok = ok && file_rename(save->path, stray, error) && file_rename(fresh, save->path, error) &&
         (fsync(save->folder_fd) == 0 || FAIL_ERRNO(error, "cannot sync its folder"));
    free(fresh);
    free(stray);
    return ok;
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static bool has_file(const struct database *database)
{
    const char *name = sqlite3_db_filename(database->connection, "main");
    return name && *name;
}

static bool connect_to_file(struct save *save, bool is_editable, struct error *error)
{
    struct database *database = &save->database;
    if (!is_editable && is_missing(save->path)) {
        if (database_open(database, ":memory:", SQLITE_OPEN_READWRITE))
            file_lay_out(database);
        return database_settle(database, error);
    }
    if (!save_lock(save, error) || (is_missing(save->path) && !create(save, error)) ||
        !file_open(database, save->path, error))
        return false;
    uint64_t bytes = database_number(database, "PRAGMA page_count") * database_number(database, "PRAGMA page_size");
    save->is_unchecked = bytes > CHECKED_AT_ONCE_BYTES;
    if (!save->is_unchecked)
        file_check(database, true);
    return database_settle(database, error);
}

/* The save is known to be ours and sound. Nothing is written unless something differs, so a full disk can be read. */
static bool take_terms(struct save *save, const struct save_terms *terms, const basis *saved, bool has_edits,
                       struct error *error)
{
    struct database *database = &save->database;
    basis wanted = basis_of(terms->backdrop.land->settings, terms->backdrop.heightmap_id);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    database_script(database, "PRAGMA journal_mode = WAL");
    if (has_edits && basis_fingerprint(&wanted) != basis_fingerprint(saved) && database_script(database, "BEGIN") &&
        file_write_basis(database, &wanted))
        database_script(database, "COMMIT");
    if (!database_settle(database, error)) {
        basis_free(&wanted);
        return false;
    }
    basis_free(&save->basis);
    save->basis = wanted;
    save->terms = *terms;
    return true;
}

static bool name_file(const struct save *save, struct error *error)
{
    if (save->database.is_damaged) {
        struct error cause = *error;
        error_set(error, "%s, and has been left as it is; put a backup in its place with worldcachectl save restore",
                  cause.text);
    }
    return FAIL_AT(error, "%s", save->path);
}

bool save_settle(struct save *save, struct error *error)
{
    return database_settle(&save->database, error) || name_file(save, error);
}

bool save_is_damaged(const struct save *save, struct error *error)
{
    if (!save->database.is_damaged)
        return false;
    *error = save->database.fault;
    name_file(save, error);
    return true;
}

bool save_open(struct save *save, const struct save_terms *terms, struct error *error)
{
    bool stays_connected = save->edition && (has_file(&save->database) || !terms->is_editable);
    struct database before = save->database;
    if (!stays_connected)
        save->database = (struct database){0};
    struct edition *edition = NULL;
    basis saved = {0};
    bool ok = (stays_connected || connect_to_file(save, terms->is_editable, error)) &&
              file_read(&save->database, terms, &edition, &saved, error) &&
              take_terms(save, terms, &saved, edition->tally.revision != 0, error);
    basis_free(&saved);
    if (ok) {
        edition_release(save->edition);
        save->edition = edition;
    } else {
        edition_release(edition);
        name_file(save, error);
    }
    if (!stays_connected) {
        /* Whether closing may write was settled when it opened. */
        save->database.is_damaged = false;
        database_close(ok ? &before : &save->database);
        save->database = ok ? save->database : before;
    }
    /* Whoever moves a refused save away may take its folder too. */
    if (!save->edition && save->folder_fd >= 0) {
        close(save->folder_fd);
        save->folder_fd = -1;
    }
    return ok;
}

bool save_check_file(const char *folder, struct error *error)
{
    char *path = text_format("%s/" SAVE_FILE_NAME, folder);
    struct database database;
    if (database_open(&database, path, SQLITE_OPEN_READONLY) && database_script(&database, "BEGIN"))
        file_check(&database, false);
    free(path);
    bool is_sound = database_settle(&database, error) || !database.is_damaged;
    database_close(&database);
    return is_sound;
}
