/* Backing a save up, and putting a backup in its place. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "save/file.h"

int save_copy(const char *folder, struct error *error)
{
    char *path = text_format("%s/" SAVE_FILE_NAME, folder), *copy = text_format("%s/outgoing.sqlite", folder);
    struct database database;
    file_delete(copy);
    if (database_open(&database, path, SQLITE_OPEN_READONLY))
        DATABASE_DO(&database, "VACUUM INTO ?", "t", copy);
    int fd = -1;
    if (database_settle(&database, error) && (fd = open(copy, O_RDONLY | O_CLOEXEC)) < 0)
        error_set_errno(error, "cannot read the copy");
    if (fd < 0)
        error_prefix(error, "cannot copy %s", path);
    database_close(&database);
    file_delete(copy);
    free(path);
    free(copy);
    return fd;
}

static char *incoming_path(const struct save *save)
{
    return text_format("%s/incoming.sqlite", save->folder);
}

static uint64_t ticket_of(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_ino : 0;
}

int save_receive(struct save *save, uint64_t *ticket, struct error *error)
{
    if (!save_lock(save, error))
        return -1;
    char *path = incoming_path(save);
    file_delete(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        error_set_errno(error, "cannot create %s", path);
    /* No other file has this number while the sender has it open. */
    *ticket = ticket_of(path);
    free(path);
    return fd;
}

/* Neither revisions nor ids that clients have seen are given out again. */
static bool prepare(const struct save *save, const char *path, const struct save_terms *terms, uint64_t revision,
                    struct error *error)
{
    struct database database;
    struct edition *edition = NULL;
    basis lines = {0};
    bool ok = file_open(&database, path, error) && (file_check(&database, true) || database_settle(&database, error)) &&
              file_read(&database, terms, &edition, &lines, error);
    basis_free(&lines);
    if (ok) {
        lines = basis_of(terms->backdrop.land->settings, terms->backdrop.heightmap_id);
        revision = max_u64(revision, save->edition ? save->edition->tally.revision : 0);
        edition->tally.revision = max_u64(edition->tally.revision, revision) + 1;
        edition->tally.next_id = max_u64(edition->tally.next_id, save->edition ? save->edition->tally.next_id : 0);
        database_script(&database, "PRAGMA journal_mode = DELETE; BEGIN");
        file_write_basis(&database, &lines);
        file_write_tally(&database, edition);
        database_script(&database, "COMMIT; PRAGMA journal_mode = WAL");
        ok = database_settle(&database, error);
        basis_free(&lines);
    }
    edition_release(edition);
    database_close(&database);
    return ok || FAIL_AT(error, "the backup is refused");
}

/* A save with no log is given a second name, so that at no moment is the world without one. */
static bool swap_in(const struct save *save, const char *path, struct error *error)
{
    char *kept = text_format("%s/before-restore.sqlite", save->folder), *log = text_format("%s-wal", save->path);
    if (access(save->path, F_OK) == 0)
        file_delete(kept);
    bool is_linked = access(log, F_OK) != 0 && link(save->path, kept) == 0;
    bool ok = (is_linked || file_rename(save->path, kept, error)) && file_rename(path, save->path, error) &&
              (fsync(save->folder_fd) == 0 || FAIL_ERRNO(error, "cannot sync %s", save->folder));
    free(kept);
    free(log);
    return ok;
}

bool save_restore(struct save *save, uint64_t ticket, const struct save_terms *terms, uint64_t revision,
                  struct error *error)
{
    char *path = incoming_path(save);
    bool is_ours = ticket && ticket == ticket_of(path);
    bool ok = (is_ours || FAIL(error, "another restore has started meanwhile")) && save_lock(save, error) &&
              prepare(save, path, terms, revision, error);
    if (ok) {
        database_close(&save->database);
        edition_release(save->edition);
        save->edition = NULL;
        map_clear(&save->lonely);
        struct error later;
        ok = swap_in(save, path, error);
        ok &= save_open(save, terms, ok ? error : &later);
    }
    if (is_ours)
        file_delete(path);
    free(path);
    return ok;
}
