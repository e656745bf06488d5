/* Putting a backup or a snapshot in the place of a save. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "save/file.h"
#include "save/save.h"

#define INCOMING_NAME "incoming.sqlite"
#define LOADED_NAME "loaded.sqlite"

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

static void step_past(struct save_totals *totals, const struct save_totals *old)
{
    totals->sequence = max_u64(totals->sequence, old->sequence) + 1;
    totals->next_id = max_u64(totals->next_id, old->next_id);
    totals->log_hash = hash_number(hash_number(totals->log_hash, totals->sequence), totals_edits_hash(totals));
    totals->origin = totals->origin ? totals->origin : totals->log_hash;
    totals->place = (struct stream_place){0};
}

/* Makes the backup the next step of this save, so that no sequence number or id that clients have seen comes again. No
 * entry leads to that step, so the log starts afresh, and followers need a snapshot. */
static struct save_state *prepare(const struct save *save, const char *path, const struct edit_rules *rules,
                                  uint64_t least_sequence, struct save_change *change, struct error *error)
{
    struct database database;
    struct save_state *state = NULL;
    if (is_acceptable(&database, path, rules, error)) {
        struct save_totals old = totals_so_far(save);
        state = file_read_state(&database, rules, UINT64_MAX);
        change->skipped = less_or_zero(least_sequence, old.sequence + 1);
        old.sequence += change->skipped;
        step_past(&state->totals, &old);
        groups_under(&database, GROUP_ROOT, &change->groups);
        /* All of it must be in the one file that is renamed. */
        database_script(&database, "PRAGMA journal_mode = DELETE; BEGIN");
        save_write_rules(&database, rules);
        file_write_totals(&database, &state->totals);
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

/* Makes a save of a snapshot. The cache is for the index by chunk, which is written all over. */
static wc_result build(const char *path, FILE *in, const struct edit_rules *rules, struct save_state **state,
                       group_list *top, struct error *error)
{
    struct database database;
    database_open(&database, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);
    database_fold_on_close(&database, true);
    file_lay_out(&database);
    database_script(&database, "PRAGMA cache_size = -24000; BEGIN");
    wc_result result = snapshot_read(&database, fingerprint_hash_rules(rules), in, error);
    if (result == WC_OK) {
        file_write_fingerprint(&database, rules);
        file_check_objects(&database);
        /* A few bytes of snapshot can stand for any amount of ground. An old save may be somewhat past the limit. */
        *state = file_read_state(&database, rules, 2 * MOST_RESIDENT_BYTES);
        groups_under(&database, GROUP_ROOT, top);
        const struct save_totals *totals = &(*state)->totals;
        if (!totals->sequence && totals_edits_hash(totals) != totals_edits_hash(&(struct save_totals){.next_id = 1}))
            database_damaged(&database, "it has edits and no revision");
        database_script(&database, "COMMIT; PRAGMA journal_mode = WAL");
    }
    if (!database_settle(&database, error))
        result = error->is_transient ? WC_ERROR_FAILED : WC_ERROR_INVALID;
    database_close(&database);
    memory_trim_heap();
    if (result != WC_OK)
        error_prefix(error, error->is_transient ? "the snapshot cannot be taken in now" : "the snapshot is refused");
    return result;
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

/* Deletes the file at `path` unless it has become the save, and takes over the state. */
static bool swap_in(struct save *save, bool is_ready, const char *path, struct save_state *state,
                    const struct edit_rules *rules, struct save_change *change, struct error *error)
{
    struct error ignored;
    bool ok = is_ready && decide_for(save, path, error);
    file_delete(path, &ignored);
    if (ok) {
        save_disconnect(save);
        save_forget_lonely(save);
        save->is_stale = true;
        save->is_unchecked = false;
        ok = save_connect(save, error) || FAIL_AT(error, "it is accepted, and will be served once this passes");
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

/* The path of what has been received, for the caller to free; or NULL. */
static char *claim(struct save *save, uint64_t ticket, struct error *error)
{
    char *path = save_path_of(save, INCOMING_NAME);
    if (((ticket && ticket == ticket_of(path)) || FAIL(error, "another restore or snapshot has come meanwhile")) &&
        save_lock(save, error))
        return path;
    free(path);
    return NULL;
}

bool save_restore(struct save *save, uint64_t ticket, const struct edit_rules *rules, uint64_t least_sequence,
                  struct save_change *change, struct error *error)
{
    char *path = claim(save, ticket, error);
    if (!path)
        return false;
    struct save_state *state = prepare(save, path, rules, least_sequence, change, error);
    bool ok = swap_in(save, state, path, state, rules, change, error);
    free(path);
    return ok;
}

wc_result save_load_snapshot(struct save *save, uint64_t ticket, const struct edit_rules *rules,
                             struct save_change *change, struct error *error)
{
    char *path = claim(save, ticket, error);
    if (!path)
        return WC_ERROR_FAILED;
    char *loaded = save_path_of(save, LOADED_NAME);
    struct save_state *state = NULL;
    wc_result result = WC_ERROR_FAILED;
    FILE *in = fopen(path, "rbe");
    if ((in || FAIL_ERRNO(error, "cannot read %s", path)) && file_delete(loaded, error))
        result = build(loaded, in, rules, &state, &change->groups, error);
    if (in)
        (void)fclose(in);
    unlink(path);
    if (result == WC_OK && rules->is_follower && save->state)
        change->skipped = less_or_zero(state->totals.sequence, save->state->totals.sequence + 1);
    if (!swap_in(save, result == WC_OK, loaded, state, rules, change, error) && result == WC_OK)
        result = WC_ERROR_FAILED;
    free(loaded);
    free(path);
    return result;
}
