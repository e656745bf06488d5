/* save info, save backup and save restore. The daemon hands over descriptors, so it needs no access to the files. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin.h"
#include "base/text.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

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

/* An earlier backup of that name is replaced only by a whole one. */
static bool write_backup(struct ctl *ctl, int from, const char *path, uint64_t *bytes)
{
    struct stat old;
    bool is_special = stat(path, &old) == 0 && !S_ISREG(old.st_mode);
    char *partial = text_format("%s.%d.part", path, (int)getpid());
    int to =
        is_special ? open(path, O_WRONLY | O_CLOEXEC) : open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = (to >= 0 && pour(from, to, bytes) && (is_special || rename(partial, path) == 0)) ||
              FAIL_ERRNO(&ctl->error, "cannot write %s", path);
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
    json_t *reply = ctl_connect(ctl) ? ask_for_file(ctl, "save_backup", &fd) : NULL;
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
