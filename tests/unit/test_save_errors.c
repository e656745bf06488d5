/* A save on a machine that lets it down: each allocation, read, write and sync is failed in turn, and the process is
 * killed at each step of a restore. */
#include "support/yard.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "save/file.h"
#include "save/sender.h"

enum call_kind {
    ALLOCATION = 1,
    READ = 2,
    WRITE = 4,
    SYNC = 8,
    RENAME = 16,
};

enum {
    KILLED = 77,
};

static struct {
    unsigned kinds;
    uint64_t calls_left; /* before the one that fails */
    int cause;           /* or 0 to end the process */
    bool lasts, has_struck;
} trap;

static bool fails(enum call_kind kind)
{
    if (!(trap.kinds & kind) || (trap.has_struck ? !trap.lasts : trap.calls_left-- > 0))
        return false;
    if (!trap.cause)
        _exit(KILLED);
    trap.has_struck = true;
    errno = trap.cause;
    return true;
}

/* ---- The calls. Nothing is really synced, which makes this quick. ---- */

int sync_or_fail(int fd) __asm__("fsync");
int sync_data_or_fail(int fd) __asm__("fdatasync");
int rename_or_fail(const char *from, const char *to) __asm__("rename");

int sync_or_fail(UNUSED int fd)
{
    return fails(SYNC) ? -1 : 0;
}

int sync_data_or_fail(int fd)
{
    return sync_or_fail(fd);
}

int rename_or_fail(const char *from, const char *to)
{
    return fails(RENAME) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static ssize_t read_or_fail(int fd, void *bytes, size_t length, off_t offset)
{
    return fails(READ) ? -1 : pread(fd, bytes, length, offset);
}

static ssize_t write_or_fail(int fd, const void *bytes, size_t length, off_t offset)
{
    return fails(WRITE) ? -1 : pwrite(fd, bytes, length, offset);
}

static sqlite3_mem_methods heap;

static void *allocate_or_fail(int bytes)
{
    return fails(ALLOCATION) ? NULL : heap.xMalloc(bytes);
}

static void *resize_or_fail(void *memory, int bytes)
{
    return fails(ALLOCATION) ? NULL : heap.xRealloc(memory, bytes);
}

static int take_over_calls(UNUSED void **state)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &heap);
    sqlite3_mem_methods failing = heap;
    failing.xMalloc = allocate_or_fail;
    failing.xRealloc = resize_or_fail;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    /* It has been built to use one of each pair. */
    vfs->xSetSystemCall(vfs, "pread", (sqlite3_syscall_ptr)read_or_fail);
    vfs->xSetSystemCall(vfs, "pread64", (sqlite3_syscall_ptr)read_or_fail);
    vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)write_or_fail);
    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)write_or_fail);
    return 0;
}

/* ---- Steps ---- */

static char backup[1 << 17];
static size_t backup_bytes;

static void *receive_backup(void *socket)
{
    backup_bytes = 0;
    struct backup_part part;
    while (recv(*(int *)socket, &part, sizeof part, MSG_WAITALL) == sizeof part && part.offset != BACKUP_END) {
        assert(part.offset + part.length <= sizeof backup);
        recv(*(int *)socket, backup + part.offset, part.length, MSG_WAITALL);
        backup_bytes = max_u64(backup_bytes, part.offset + part.length);
    }
    return NULL;
}

static bool back_up(struct yard *yard, struct error *error)
{
    int sockets[2];
    pthread_t receiver;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    assert_int_equal(pthread_create(&receiver, NULL, receive_backup, &sockets[1]), 0);
    bool ok = save_check(yard->save, error) && save_send(yard->save, sockets[0], error);
    sender_end(sockets[0], NULL);
    pthread_join(receiver, NULL);
    close(sockets[0]);
    close(sockets[1]);
    return ok;
}

static bool restore(struct yard *yard, struct error *error)
{
    uint64_t ticket;
    int fd = save_receive(yard->save, &ticket, error);
    if (fd < 0)
        return false;
    assert_int_equal(write(fd, backup, backup_bytes), backup_bytes);
    struct save_change change = save_change_empty();
    bool ok = save_restore(yard->save, ticket, &yard->rules, 0, &change, error);
    save_change_clear(&change);
    close(fd);
    return ok;
}

static bool open_anew(struct yard *yard, struct error *error)
{
    save_free(yard->save);
    yard->save = save_new(yard->folder, "w");
    return yard_try_open(yard, error);
}

/* As the editor does it. */
static bool commit(struct yard *yard, uint32_t type, const void *body, size_t length, struct error *error)
{
    if (yard->save->is_stale && !yard_try_open(yard, error))
        return false;
    struct batch batch = yard_commit(yard, type, body, length);
    assert_true(batch.result == WC_OK || batch.result == WC_ERROR_FAILED);
    *error = batch.error;
    return batch.result == WC_OK;
}

static bool add_crate(struct yard *yard, struct error *error)
{
    struct edit_add add = {.kind = "crate", .position = {1, 2, 3}};
    return commit(yard, EDIT_ADD, &add, sizeof add, error);
}

static bool fill_tiles(struct yard *yard, struct error *error)
{
    struct {
        struct edit_tiles edit;
        wc_tile tile;
    } fill = {{{0, 0, 0, 20, 4, 4}}, {.shape = WC_TILE_CUBE}};
    return commit(yard, EDIT_TILES, &fill, sizeof fill, error);
}

static bool read_crates(struct yard *yard, struct error *error)
{
    object_list objects = {0};
    bool ok = save_read_objects(yard->save, (uint64_t[]){group_of_chunk(0, 0)}, 1, &objects, error);
    if (ok)
        assert_int_equal(objects.count, yard->save->state->totals.object_count);
    VECTOR_EACH (object, &objects)
        assert_true(!ok || (strcmp(object->kind, "crate") == 0 && object->position[2] == 3));
    VECTOR_FREE(&objects);
    return ok;
}

static byte_list snapshot, changes;

static bool take_snapshot(struct yard *yard, struct error *error)
{
    return yard_take_snapshot(yard, &snapshot, error);
}

static bool load_snapshot(struct yard *yard, struct error *error)
{
    wc_result result = yard_load_snapshot(yard, snapshot.items, snapshot.count, error);
    assert_true(result == WC_OK || result == WC_ERROR_FAILED);
    return result == WC_OK;
}

static bool follow(struct yard *yard, struct error *error)
{
    struct batch batch = {changes.items, changes.count, BATCH_CHANGES};
    struct save_change change = save_change_empty();
    bool ok = (!yard->save->is_stale || yard_try_open(yard, error)) &&
              save_commit(yard->save, (struct batch *[]){&batch}, 1, 0, &change, error);
    save_change_clear(&change);
    assert_true(!ok || batch.result == WC_OK);
    return ok;
}

static bool checkpoint(struct yard *yard, UNUSED struct error *error)
{
    save_checkpoint(yard->save);
    return true;
}

/* ---- Tests ---- */

typedef bool step(struct yard *yard, struct error *error);

static uint64_t stride = 1;

/* Fails the first call of the step, then the second, and so on until the step gets through untouched. Each error must
 * pass by itself. Returns how often it got through. */
static uint64_t fail_each_call(struct yard *yard, step *run, unsigned kinds, int cause, bool lasts)
{
    uint64_t successes = 0;
    for (uint64_t n = 0; n == 0 || trap.has_struck; n += stride) {
        struct error error;
        trap = (__typeof__(trap)){kinds, n, cause, lasts, false};
        bool ok = run(yard, &error);
        trap.kinds = 0;
        if (!ok && (!trap.has_struck || !error.is_transient || strstr(error.text, "damaged")))
            fail_msg("call %llu: %s", (unsigned long long)n, error.text);
        if (!ok && cause == ENOSPC)
            assert_true(strstr(error.text, "the disk is full") || strstr(error.text, "No space left"));
        successes += ok;
    }
    return successes;
}

static void run_failing(unsigned kinds, int cause, bool lasts)
{
    struct yard yard = yard_new("editable: true");
    fail_each_call(&yard, open_anew, kinds, cause, lasts);
    uint64_t crates = fail_each_call(&yard, add_crate, kinds, cause, lasts);
    step *const steps[] = {fill_tiles, checkpoint, open_anew, read_crates, back_up};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        fail_each_call(&yard, steps[i], kinds, cause, lasts);
    struct save_totals saved = yard.save->state->totals;
    assert_int_equal(saved.object_count, crates);
    assert_int_equal(yard.save->state->tiles.root->tile_count, 20 * 4 * 4);

    struct error error;
    assert_true(add_crate(&yard, &error));
    fail_each_call(&yard, restore, kinds, cause, lasts);
    yard_reopen(&yard);
    const struct save_totals *restored = &yard.save->state->totals;
    assert_true(restored->sequence > saved.sequence + 1 && restored->next_id == saved.next_id + 1);
    assert_true(restored->objects_hash == saved.objects_hash && restored->records_hash == saved.records_hash);
    yard_free(&yard);
}

TEST(no_failed_allocation_is_taken_for_damage_or_loses_anything)
{
    run_failing(ALLOCATION, ENOMEM, false);
}

TEST(no_failed_read_write_or_sync_is_taken_for_damage_or_loses_anything)
{
    for (int lasts = 0; lasts < 2; lasts++) {
        run_failing(READ | WRITE | SYNC | RENAME, EIO, lasts);
        run_failing(WRITE, ENOSPC, lasts);
    }
}

TEST(no_failed_call_keeps_a_follower_from_catching_up)
{
    struct error error;
    struct yard leader = yard_new("editable: true");
    assert_true(yard_try_open(&leader, &error) && add_crate(&leader, &error) && take_snapshot(&leader, &error) &&
                add_crate(&leader, &error) && fill_tiles(&leader, &error));
    changes = yard_changes(&leader, 1);
    for (int is_memory = 0; is_memory < 2; is_memory++) {
        unsigned kinds = is_memory ? ALLOCATION : READ | WRITE | SYNC | RENAME;
        int cause = is_memory ? ENOMEM : EIO;
        stride = is_memory ? 13 : 1; /* there are thousands, and most are those that the tests above fail */
        struct yard follower = yard_new("editable: true");
        yard_reopen(&follower);
        fail_each_call(&follower, load_snapshot, kinds, cause, false);
        fail_each_call(&follower, follow, kinds, cause, false);
        yard_reopen(&follower);
        assert_memory_equal(yard_totals(&follower), yard_totals(&leader), sizeof(struct save_totals));
        byte_list kept = snapshot;
        snapshot = (byte_list){0};
        fail_each_call(&follower, take_snapshot, kinds, cause, false);
        VECTOR_FREE(&snapshot);
        snapshot = kept;
        yard_free(&follower);
    }
    stride = 1;
    VECTOR_FREE(&snapshot);
    VECTOR_FREE(&changes);
    yard_free(&leader);
}

TEST(a_full_disk_serves_a_save_or_the_want_of_one_and_gives_a_backup)
{
    struct error error;
    struct yard yard = yard_new("editable: true");
    const __typeof__(trap) full = {WRITE, 0, ENOSPC, .lasts = true};
    for (uint64_t crates = 0; crates < 2; crates++) {
        trap = full;
        yard_reopen(&yard);
        assert_int_equal(yard.save->state->totals.object_count, crates);
        assert_true(!crates || (read_crates(&yard, &error) && back_up(&yard, &error)));
        assert_false(add_crate(&yard, &error));
        assert_contains(error.text, "the disk is full");
        trap.kinds = 0;
        assert_true(add_crate(&yard, &error));
    }
    assert_true(restore(&yard, &error) && read_crates(&yard, &error));
    assert_int_equal(yard.save->state->totals.object_count, 1);
    yard_free(&yard);
}

/* The old save's second crate is only in its log, which a reader keeps from being folded into the file. */
static void restore_until_killed(struct yard *yard, uint64_t step_count)
{
    struct error error;
    struct database reader;
    bool ok = yard_try_open(yard, &error) && file_open(&reader, yard->save->path) && add_crate(yard, &error);
    trap = (__typeof__(trap)){WRITE | SYNC | RENAME, step_count, 0, false, false};
    _exit(ok && restore(yard, &error) ? 0 : 1);
}

static uint64_t objects_in(const struct save *save, const char *name)
{
    struct database database;
    char *path = save_path_of(save, name);
    file_open(&database, path);
    uint64_t count = database_number(&database, "SELECT count(*) FROM objects");
    database_close(&database);
    free(path);
    return count;
}

TEST(a_kill_at_any_step_of_a_restore_leaves_the_old_save_or_the_new)
{
    uint64_t outcomes[2] = {0};
    int status = 1;
    for (uint64_t n = 0; status; n++) {
        struct error error;
        struct yard yard = yard_new("editable: true");
        assert_true(yard_try_open(&yard, &error) && add_crate(&yard, &error) && back_up(&yard, &error));
        save_free(yard.save);
        yard.save = save_new(yard.folder, "w");
        pid_t child = fork();
        if (child == 0)
            restore_until_killed(&yard, n);
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(status == 0 || WEXITSTATUS(status) == KILLED);
        yard_reopen(&yard);
        const struct save_totals *totals = &yard.save->state->totals;
        bool is_new = totals->sequence == 3;
        assert_int_equal(totals->object_count, is_new ? 1 : 2);
        if (is_new)
            assert_int_equal(objects_in(yard.save, SAVE_KEPT_NAME), 2);
        outcomes[is_new]++;
        yard_free(&yard);
    }
    assert_true(outcomes[false] > 3 && outcomes[true] > 3);
}

TEST(a_kill_at_any_step_of_loading_a_snapshot_leaves_the_old_save_or_the_new)
{
    struct error error;
    struct yard leader = yard_new("editable: true");
    assert_true(yard_try_open(&leader, &error) && add_crate(&leader, &error) && add_crate(&leader, &error) &&
                take_snapshot(&leader, &error));
    uint64_t outcomes[2] = {0};
    int status = 1;
    for (uint64_t n = 0; status; n++) {
        struct yard yard = yard_new("editable: true");
        pid_t child = fork();
        if (child == 0) {
            bool ok = yard_try_open(&yard, &error) && add_crate(&yard, &error);
            trap = (__typeof__(trap)){WRITE | SYNC | RENAME, n, 0, false, false};
            _exit(ok && load_snapshot(&yard, &error) ? 0 : 1);
        }
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(status == 0 || WEXITSTATUS(status) == KILLED);
        yard_reopen(&yard);
        bool is_new = yard_totals(&yard)->log_hash == yard_totals(&leader)->log_hash;
        assert_true(yard_totals(&yard)->object_count == 1u + is_new && read_crates(&yard, &error));
        assert_true(load_snapshot(&yard, &error));
        outcomes[is_new]++;
        yard_free(&yard);
    }
    assert_true(outcomes[false] > 3 && outcomes[true] > 3);
    VECTOR_FREE(&snapshot);
    yard_free(&leader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_failed_allocation_is_taken_for_damage_or_loses_anything),
        cmocka_unit_test(no_failed_read_write_or_sync_is_taken_for_damage_or_loses_anything),
        cmocka_unit_test(no_failed_call_keeps_a_follower_from_catching_up),
        cmocka_unit_test(a_full_disk_serves_a_save_or_the_want_of_one_and_gives_a_backup),
        cmocka_unit_test(a_kill_at_any_step_of_a_restore_leaves_the_old_save_or_the_new),
        cmocka_unit_test(a_kill_at_any_step_of_loading_a_snapshot_leaves_the_old_save_or_the_new),
    };
    return cmocka_run_group_tests(tests, take_over_calls, NULL);
}
