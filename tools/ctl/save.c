/* save info, save backup and save restore. The daemon hands over descriptors, so it needs no access to the files. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin.h"
#include "base/text.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"
#include "private/edits.h"

static void print_info(json_t *info)
{
    printf("fingerprint  %s\nedits        %s\nrevision     %" PRIu64 "\nday          %" PRIu64 "\nobjects      %" PRIu64
           "\n",
           field_text(info, "fingerprint"), field_text(info, "edits"), field_count(info, "revision"),
           field_count(info, "day"), field_count(info, "objects"));
}

static json_t *ask_info(struct ctl *ctl)
{
    wc_save save;
    wc_error error;
    if (!ctl_check(ctl,
                   wc_save_get(ctl->client, ctl_operand(ctl, 0), &save, sizeof save, ctl_time_left_ms(ctl), &error),
                   &error))
        return NULL;
    const double *bounds = save.bounds;
    return json_pack("{so so sI sI sI sb s[ffffff]}", "fingerprint", json_sprintf("%016" PRIx64, save.fingerprint),
                     "edits", json_sprintf("%016" PRIx64, save.edits_hash), "revision", (json_int_t)save.revision,
                     "day", (json_int_t)save.day, "objects", (json_int_t)save.object_count, "editable",
                     (int)save.editable, "bounds", bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]);
}

static bool run_info(struct ctl *ctl)
{
    return ctl_connect(ctl) && output_reply(ctl, ask_info(ctl), print_info);
}

/* Returns the reply, and the descriptor that came with it. */
static json_t *ask_for_file(struct ctl *ctl, const char *command, int *fd)
{
    json_t *request = json_pack("{ss ss}", "command", command, "world", ctl_operand(ctl, 0));
    char *question = json_dumps(request, JSON_COMPACT), *answer = NULL;
    wc_error error;
    *fd = -1;
    bool ok =
        (question || FAIL(&ctl->error, "there is no world '%s'", ctl_operand(ctl, 0))) &&
        ctl_check(ctl, client_command_file(ctl->client, question, ctl_time_left_ms(ctl), &answer, fd, &error), &error);
    json_t *reply = ok && *fd >= 0 ? json_loads(answer, 0, NULL) : NULL;
    if (ok && !reply)
        error_set(&ctl->error, "the daemon's answer came with no file");
    json_decref(request);
    free(question);
    free(answer);
    return reply;
}

/* False with errno set. Pipes and devices cannot be synced, and need not be. */
static bool pour(int from, int to, uint64_t *bytes)
{
    char buffer[1 << 16];
    for (ssize_t count; (count = read(from, buffer, sizeof buffer)) != 0; *bytes += (uint64_t)count) {
        if (count < 0)
            return false;
        for (ssize_t done = 0, step; done < count; done += step)
            if ((step = write(to, buffer + done, (size_t)(count - done))) < 0)
                return false;
    }
    return fsync(to) == 0 || errno == EINVAL;
}

static void sync_folder_of(const char *path)
{
    char *copy = text_copy(path);
    int folder = open(dirname(copy), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    free(copy);
}

static bool receive(struct ctl *ctl, int socket, void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, ctl_time_left_ms(ctl)) == 0)
            return FAIL(&ctl->error, "timed out waiting for the rest of the backup");
        ssize_t count = read(socket, (char *)bytes + done, length - done);
        if (count <= 0)
            return FAIL(&ctl->error, "the daemon stopped sending the backup before its end");
        done += (size_t)count;
        ctl_made_progress(ctl);
    }
    return true;
}

static bool write_at(int fd, const char *bytes, size_t length, uint64_t offset)
{
    for (ssize_t step; length; bytes += step, length -= (size_t)step, offset += (uint64_t)step)
        if ((step = pwrite(fd, bytes, length, (off_t)offset)) < 0)
            return false;
    return true;
}

static bool receive_parts(struct ctl *ctl, int socket, int to, const char *path, uint64_t *size)
{
    char bytes[(1 << 16) + 1];
    for (struct backup_part part; receive(ctl, socket, &part, sizeof part);) {
        if (part.length >= sizeof bytes)
            return FAIL(&ctl->error, "the daemon sends backups in another way; it is of another version");
        if (!receive(ctl, socket, bytes, part.length))
            return false;
        if (part.offset == BACKUP_END)
            return !part.length || FAIL(&ctl->error, "%.*s", (int)part.length, bytes);
        if (!write_at(to, bytes, part.length, part.offset))
            return FAIL_ERRNO(&ctl->error, "cannot write %s", path);
        *size = max_u64(*size, part.offset + part.length);
    }
    return false;
}

/* Parts come in any order, so a pipe or a device is written from a temporary file. */
static bool write_special(struct ctl *ctl, int socket, const char *path, uint64_t *bytes)
{
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    char *name = text_format("%s/worldcache-XXXXXX", folder);
    int whole = mkostemp(name, O_CLOEXEC), to = -1;
    uint64_t size = 0;
    bool ok = (whole >= 0 && unlink(name) == 0) || FAIL_ERRNO(&ctl->error, "cannot make a file in %s", folder);
    ok = ok && receive_parts(ctl, socket, whole, name, &size) &&
         (((to = open(path, O_WRONLY | O_CLOEXEC)) >= 0 && pour(whole, to, bytes)) ||
          FAIL_ERRNO(&ctl->error, "cannot write %s", path));
    if (whole >= 0)
        close(whole);
    if (to >= 0)
        close(to);
    free(name);
    return ok;
}

/* An earlier backup of that name is replaced only by a whole one. */
static bool write_backup(struct ctl *ctl, int socket, const char *path, uint64_t *bytes)
{
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return write_special(ctl, socket, path, bytes);
    char *partial = text_format("%s.%d.part", path, (int)getpid());
    int to = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = (to >= 0 || FAIL_ERRNO(&ctl->error, "cannot write %s", path)) &&
              receive_parts(ctl, socket, to, path, bytes) &&
              ((fsync(to) == 0 && rename(partial, path) == 0) || FAIL_ERRNO(&ctl->error, "cannot write %s", path));
    if (to >= 0)
        close(to);
    if (to >= 0 && !ok)
        unlink(partial);
    if (ok)
        sync_folder_of(path);
    free(partial);
    return ok;
}

static void print_backup(json_t *backup)
{
    char size[TEXT_SIZE_BYTES];
    output_line(stdout, "backed up %s", text_size(size, field_count(backup, "bytes")));
}

static bool run_backup(struct ctl *ctl)
{
    const char *path = option_text(ctl, "output") ? option_text(ctl, "output") : ctl_operand(ctl, 1);
    if (!path || (option_text(ctl, "output") && ctl_operand(ctl, 1)))
        return FAIL_USAGE(ctl, "save backup needs one file to write");
    int fd = -1;
    uint64_t bytes = 0;
    json_t *reply = ctl_connect(ctl) ? ask_for_file(ctl, "save_send", &fd) : NULL;
    bool ok = reply && write_backup(ctl, fd, path, &bytes);
    json_decref(reply);
    if (fd >= 0)
        close(fd);
    return ok && output_reply(ctl, json_pack("{sI}", "bytes", (json_int_t)bytes), print_backup);
}

static bool run_restore(struct ctl *ctl)
{
    const char *path = ctl_operand(ctl, 1);
    int from = open(path, O_RDONLY | O_CLOEXEC), to = -1;
    if (from < 0)
        return FAIL_ERRNO(&ctl->error, "cannot read %s", path);
    uint64_t bytes = 0;
    json_t *ready = ctl_connect(ctl) ? ask_for_file(ctl, "save_receive", &to) : NULL, *done = NULL;
    if (ready && (pour(from, to, &bytes) || FAIL_ERRNO(&ctl->error, "cannot copy %s to the daemon's state_dir", path)))
        done = ctl_request(ctl, ctl_operand(ctl, 0),
                           json_pack("{ss ss}", "command", "save_restore", "ticket", field_text(ready, "ticket")));
    close(from);
    if (to >= 0)
        close(to);
    bool ok = done && output_reply(ctl, ask_info(ctl), print_info);
    json_decref(ready);
    json_decref(done);
    return ok;
}

const struct command save_info_command = {
    .name = "save info",
    .usage = "WORLD",
    .summary = "Prints a world's fingerprint, a hash of its edits, its revision and its day.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_info,
};

const struct command save_backup_command = {
    .name = "save backup",
    .usage = "WORLD FILE",
    .summary = "Copies a world's save to one file, while edits go on.",
    .least_operands = 1,
    .most_operands = 2,
    .options = (const struct command_option[]){{"output", "FILE", "another way to name the file", 'o'}, {0}},
    .run = run_backup,
};

const struct command save_restore_command = {
    .name = "save restore",
    .usage = "WORLD FILE",
    .summary = "Checks a backup, and puts it in the place of a world's save. Every view follows.",
    .least_operands = 2,
    .most_operands = 2,
    .run = run_restore,
};
