/* Finding, making, opening and closing a save. */
#include "save/save.h"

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
/* A log up to this size is written over, since syncing a file that grows takes twice as long. */
#define KEPT_WAL_BYTES (8 * MIB)

enum {
    FOLDER_NAME_BYTES = 200,
    CHECKPOINT_PAGES = 1000,
};

/* Where a world's save lies, for the caller to free. Any name gives one folder under `state_dir`, and no two share one.
 */
static char *save_folder(const char *state_dir, const char *world)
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
    save->folder = save_folder(state_dir, world);
    save->path = text_format("%s/save.sqlite", save->folder);
    save->folder_fd = -1;
    save->kept_log_bytes = LOG_KEPT_BYTES;
    pthread_rwlock_init(&save->file_lock, NULL);
    return save;
}

static void unlock(struct save *save)
{
    if (save->folder_fd >= 0)
        close(save->folder_fd);
    save->folder_fd = -1;
}

void save_disconnect(struct save *save)
{
    pthread_rwlock_wrlock(&save->file_lock);
    bool was_in_use = atomic_exchange(&save->has_file, false);
    database_close(&save->reader);
    pthread_rwlock_unlock(&save->file_lock);
    if (atomic_exchange(&save->is_damaged, false) && was_in_use)
        database_fold_on_close(&save->database, false);
    database_close(&save->database);
    save->log_pages = 0;
}

void save_free(struct save *save)
{
    save_disconnect(save);
    unlock(save);
    save_state_release(save->state);
    map_free(&save->lonely);
    pthread_rwlock_destroy(&save->file_lock);
    free(save->folder);
    free(save->path);
    free(save);
}

bool save_settle(struct save *save, struct database *database, struct error *error)
{
    if (database_settle(database, error))
        return true;
    if (!error->is_transient) {
        atomic_store(&save->is_damaged, true);
        error_set(error, "%s, and has been left as it is; put a backup in its place with worldcachectl save restore",
                  database->error.text);
    }
    return FAIL_AT(error, "%s", save->path);
}

/* ---- The folder ---- */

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
    save->folder_fd = make_folder(save->folder) ? open(save->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (save->folder_fd < 0) {
        save->lacks_room = errno == ENOSPC || errno == EDQUOT;
        return FAIL_ERRNO(error, "%s: cannot make its folder under state_dir", save->path);
    }
    if (flock(save->folder_fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    unlock(save);
    return FAIL_TRANSIENT(error, "%s: another worldcached has it open; stop that, or give this one its own state_dir",
                          save->path);
}

static bool sync_folder(const struct save *save, struct error *error)
{
    return fsync(save->folder_fd) == 0 || FAIL_ERRNO(error, "cannot sync %s", save->folder);
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

/* A database and its log cannot be renamed in one step. So a restore is decided by giving the backup this name, and
 * whoever next connects does the renames that are left. */
static bool finish_restore(struct save *save, struct error *error)
{
    char *restored = save_path_of(save, SAVE_RESTORED_NAME), *kept = save_path_of(save, SAVE_KEPT_NAME);
    bool ok = access(restored, F_OK) != 0 ? errno == ENOENT || FAIL_ERRNO(error, "cannot look for %s", restored)
                                          : sync_folder(save, error) && file_rename(save->path, kept, error) &&
                                                file_rename(restored, save->path, error) && sync_folder(save, error);
    free(restored);
    free(kept);
    return ok;
}

bool save_set_stray_log_aside(const struct save *save, struct error *error)
{
    char *stray = save_path_of(save, "stray.sqlite");
    bool ok = file_rename(save->path, stray, error);
    free(stray);
    return ok;
}

/* It gets its name only once it is whole, so a save that is empty or cut short is always a damaged one. */
static bool create(struct save *save, struct error *error)
{
    char *fresh = save_path_of(save, "new.sqlite");
    struct database database = {0};
    struct error ignored;
    bool ok = file_delete(fresh, error);
    if (ok) {
        database_open(&database, fresh, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);
        database_fold_on_close(&database, true);
        file_lay_out(&database);
        database_script(&database, "PRAGMA journal_mode = WAL");
        save->lacks_room = database_was_full(&database);
        ok = database_settle(&database, error) || FAIL_AT(error, "%s", save->path);
    }
    database_close(&database);
    ok = ok && save_set_stray_log_aside(save, error) && file_rename(fresh, save->path, error) &&
         sync_folder(save, error);
    file_delete(fresh, &ignored);
    free(fresh);
    return ok;
}

/* ---- The writer's connection ---- */

static int note_log_pages(void *save, UNUSED sqlite3 *connection, UNUSED const char *name, int pages)
{
    ((struct save *)save)->log_pages = pages;
    return SQLITE_OK;
}

bool save_connect(struct save *save, struct error *error)
{
    struct database *database = &save->database;
    if (database->connection)
        return true;
    save->lacks_room = false;
    if (!save_lock(save, error) || !finish_restore(save, error) || (is_missing(save->path) && !create(save, error)))
        return false;
    bool ok = file_open(database, save->path) || save_settle(save, database, error);
    ok = ok && (file_is_readable(database, error) || FAIL_AT(error, "%s", save->path));
    if (ok)
        sqlite3_wal_hook(database->connection, note_log_pages, save);
    else
        save_disconnect(save);
    return ok;
}

void save_put_to_use(struct save *save)
{
    database_fold_on_close(&save->database, true);
    atomic_store(&save->has_file, true);
}

bool save_wants_checkpoint(const struct save *save)
{
    return atomic_load(&save->has_file) && !atomic_load(&save->is_damaged) &&
           (save->log_pages >= CHECKPOINT_PAGES || file_log_bytes(save->path) > KEPT_WAL_BYTES);
}

void save_checkpoint(struct save *save)
{
    bool is_large = file_log_bytes(save->path) > KEPT_WAL_BYTES;
    if (database_checkpoint(&save->database, is_large))
        save->log_pages = 0;
    /* So large a batch has left the heap with room for its scratch memory. */
    if (is_large)
        memory_trim_heap();
}

/* ---- Opening ---- */

void save_write_rules(struct database *database, const struct edit_rules *rules)
{
    file_migrate(database);
    file_write_fingerprint(database, rules);
    log_clear(database);
}

/* Nothing is written unless something differs, and on a full disk that is left to the next commit. */
static void note_rules(struct save *save)
{
    struct database *database = &save->database;
    struct error ignored;
    save->fingerprint = fingerprint_hash_rules(&save->rules);
    if (!database->connection || !save->state->totals.sequence || save->fingerprint == save->saved_fingerprint)
        return;
    database_script(database, "BEGIN IMMEDIATE");
    save_write_rules(database, &save->rules);
    if (database_script(database, "COMMIT"))
        save->saved_fingerprint = save->fingerprint;
    database_settle(database, &ignored);
}

void save_take(struct save *save, struct save_state *state, const struct edit_rules *rules)
{
    save_state_release(save->state);
    save->state = state;
    save->rules = *rules;
    save->is_stale = false;
    if (save->database.connection)
        save_put_to_use(save);
    note_rules(save);
}

static bool check_if_small(struct save *save, struct error *error)
{
    struct database *database = &save->database;
    uint64_t bytes = database_number(database, "PRAGMA page_count") * database_number(database, "PRAGMA page_size");
    save->is_unchecked = bytes > CHECKED_AT_ONCE_BYTES;
    if (!save->is_unchecked)
        file_check(database, true);
    return save_settle(save, database, error);
}

static bool read_under(struct save *save, const struct edit_rules *rules, bool is_new, struct save_change *change,
                       struct error *error)
{
    struct database *database = &save->database;
    fingerprint_lines saved = file_read_fingerprint(database);
    bool keeps_stream = rules->is_replicated && saved.count && file_read_totals(database).place.stream;
    save->saved_fingerprint = fingerprint_hash(&saved);
    bool ok =
        save_settle(save, database, error) &&
        (((!keeps_stream || fingerprint_suits_stream(save->saved_fingerprint, fingerprint_hash_rules(rules), error)) &&
          fingerprint_allows_rules(&saved, rules, error)) ||
         FAIL_AT(error, "%s", save->path));
    fingerprint_free(&saved);
    if (!ok)
        return false;
    /* The boxes of its records depend on the terrain, and on nothing else of the rules. */
    bool is_same = !is_new && rules->terrain == save->rules.terrain;
    struct save_state *state = is_same ? save_state_hold(save->state) : file_read_state(database, rules, UINT64_MAX);
    if (is_new) {
        groups_under(database, GROUP_ROOT, &change->groups);
        database_script(database, "PRAGMA journal_mode = WAL");
    }
    if (!save_settle(save, database, error)) {
        save_state_release(state);
        save_change_clear(change);
        return false;
    }
    change->is_whole = is_new;
    save_take(save, state, rules);
    return true;
}

static bool has_nothing_saved(const struct save *save)
{
    char *restored = save_path_of(save, SAVE_RESTORED_NAME);
    bool has_nothing = !save->database.connection && (!save->state || !save->state->totals.sequence) &&
                       is_missing(restored) && is_missing(save->path);
    free(restored);
    return has_nothing;
}

bool save_open(struct save *save, const struct edit_rules *rules, struct save_change *change, struct error *error)
{
    bool is_new = !save->database.connection || save->is_stale;
    bool needs_file = rules->is_editable || !has_nothing_saved(save);
    if (needs_file && save_connect(save, error)) {
        if ((!is_new || check_if_small(save, error)) && read_under(save, rules, is_new, change, error))
            return true;
    } else if (!needs_file || (save->lacks_room && has_nothing_saved(save))) {
        change->is_whole = true;
        save_take(save, save_state_copy(NULL), rules);
        return true;
    }
    if (is_new)
        save_disconnect(save);
    /* Whoever moves a refused save away may take its folder too. */
    if (!save->state)
        unlock(save);
    return false;
}
