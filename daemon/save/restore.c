/* Putting a backup in the place of a save. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "save/file.h"
#include "save/save.h"

#define INCOMING_NAME "incoming.sqlite"

/* No other file has this number while the sender has it open. */
static uint64_t ticket_of(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_ino : 0;
}

int save_receive(struct save *save, uint64_t *ticket, struct error *error)
{
    char *path = save_path_of(save, INCOMING_NAME);
    int fd = -1;
    if (save_lock(save, error) && file_delete(path, error) &&
        (fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)) < 0)
        error_set_errno(error, "cannot create %s", path);
    *ticket = ticket_of(path);
    free(path);
    return fd;
}

/* Of a save that was refused too, as far as it can be read. */
static struct save_totals totals_so_far(const struct save *save)
{
    if (save->state)
        return save->state->totals;
    struct database database;
    file_open(&database, save->path);
    struct save_totals totals = file_read_totals(&database);
    bool is_read = !database.has_error;
    database_close(&database);
    return is_read ? totals : (struct save_totals){0};
}

static bool is_acceptable(struct database *database, const char *path, const struct edit_rules *rules,
                          struct error *error)
{
    if (!file_open(database, path))
        return database_settle(database, error);
    if (!file_is_readable(database, error))
        return false;
    file_check(database, true);
    fingerprint_lines saved = file_read_fingerprint(database);
    bool ok = database_settle(database, error) && fingerprint_allows_rules(&saved, rules, error);
    fingerprint_free(&saved);
    return ok;
}

/* Makes the backup the next step of this save, so that no sequence number or id that clients have seen comes again. */
static struct save_state *prepare(const struct save *save, const char *path, const struct edit_rules *rules,
                                  group_list *top, struct error *error)
{
    struct database database;
    struct save_state *state = NULL;
    if (is_acceptable(&database, path, rules, error)) {
        struct save_totals old = totals_so_far(save);
        state = file_read_state(&database, rules);
        state->totals.sequence = max_u64(state->totals.sequence, old.sequence) + 1;
        state->totals.next_id = max_u64(state->totals.next_id, old.next_id);
        groups_under(&database, GROUP_ROOT, top);
        /* All of it must be in the one file that is renamed. */
        database_script(&database, "PRAGMA journal_mode = DELETE; BEGIN");
        file_write_fingerprint(&database, rules);
        file_write_totals(&database, state);
        if (!database_script(&database, "COMMIT; PRAGMA journal_mode = WAL")) {
            database_settle(&database, error);
            save_state_release(state);
            state = NULL;
        }
    }
    database_close(&database);
    if (!state)
        error_prefix(error, error->is_transient ? "the backup cannot be taken in now" : "the backup is refused");
    return state;
}

/* Once this has succeeded the backup is the save, whatever happens: save_connect() does the rest. */
static bool decide_for(const struct save *save, const char *path, struct error *error)
{
    char *kept = save_path_of(save, SAVE_KEPT_NAME), *restored = save_path_of(save, SAVE_RESTORED_NAME);
    bool ok = access(restored, F_OK) == 0     ? true
              : access(save->path, F_OK) == 0 ? file_delete(kept, error)
              : errno == ENOENT               ? save_set_stray_log_aside(save, error)
                                              : FAIL_ERRNO(error, "cannot look for %s", save->path);
    ok = ok && (rename(path, restored) == 0 || FAIL_ERRNO(error, "cannot rename %s", path));
    free(kept);
    free(restored);
    return ok;
}

bool save_restore(struct save *save, uint64_t ticket, const struct edit_rules *rules, struct save_change *change,
                  struct error *error)
{
    char *path = save_path_of(save, INCOMING_NAME);
    struct save_state *state = NULL;
    struct error ignored;
    bool is_ours = ticket && ticket == ticket_of(path);
    bool ok = (is_ours || FAIL(error, "another restore has started meanwhile")) && save_lock(save, error) &&
              (state = prepare(save, path, rules, &change->groups, error)) && decide_for(save, path, error);
    if (is_ours)
        file_delete(path, &ignored);
    free(path);
    if (ok) {
        save_disconnect(save);
        map_clear(&save->lonely);
        save->is_stale = true;
        save->is_unchecked = false;
        ok = save_connect(save, error) || FAIL_AT(error, "the backup is accepted, and will be served once this passes");
    }
    if (!ok) {
        save_state_release(state);
        save_change_clear(change);
        return false;
    }
    change->is_whole = true;
    save->saved_fingerprint = fingerprint_hash_rules(rules);
    save_take(save, state, rules);
    return true;
}
