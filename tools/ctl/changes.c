/* changes read, apply, list, wait, info, snapshot and load: a save's log, for scripts that carry it between machines.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/whole_file.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

/* Far more than a log holds. */
#define MOST_FILE_BYTES (256 * MIB)

/* clang-format off */
#define AFTER_OPTION {"after", "REVISION", "a revision of the save, as save info prints it", 0}
#define OUTPUT_OPTION {"output", "FILE", "the file to write", 'o'}
/* clang-format on */

static bool option_after(struct ctl *ctl, uint64_t *after)
{
    const char *text;
    char *end;
    if (!option_required(ctl, "after", &text))
        return false;
    errno = 0;
    *after = strtoull(text, &end, 10);
    return (*text >= '0' && *text <= '9' && !*end && !errno) ||
           FAIL_USAGE(ctl, "--after needs a revision, which is a whole number, and not '%s'", text);
}

/* ---- Writing files ---- */

struct changes_output {
    struct ctl *ctl;
    uint64_t revision, count, bytes;
};

/* A pipe or a device is written as it is, and a file is replaced only by a whole one. */
static bool write_output(const char *path, bool (*print)(FILE *out, void *context, struct error *error),
                         struct changes_output *output)
{
    struct error *error = &output->ctl->error;
    struct stat old;
    if (stat(path, &old) != 0 || S_ISREG(old.st_mode))
        return whole_file_print(path, print, output, error);
    FILE *out = fopen(path, "wbe");
    if (!out)
        return FAIL_ERRNO(error, "cannot write %s", path);
    bool ok = print(out, output, error), is_written = !ferror(out);
    is_written &= fclose(out) == 0;
    return ok && (is_written || FAIL_ERRNO(error, "cannot write %s", path));
}

/* It stops at the revision that the save had when it began, however fast edits come. */
static bool print_changes(FILE *out, void *context, UNUSED struct error *cause)
{
    struct changes_output *output = context;
    struct ctl *ctl = output->ctl;
    uint64_t last = UINT64_MAX;
    do {
        const wc_changes *changes;
        wc_error error;
        if (!ctl_check(ctl,
                       wc_changes_read(ctl->client, ctl_operand(ctl, 0), output->revision, &changes,
                                       ctl_time_left_ms(ctl), &error),
                       &error))
            return false;
        output->bytes += fwrite(changes->bytes, 1, changes->byte_count, out);
        output->count += changes->count;
        output->revision = changes->revision;
        last = min_u64(last, changes->latest);
        wc_changes_free(changes);
    } while (output->revision < last && !ferror(out));
    return true;
}

static bool print_snapshot(FILE *out, void *context, UNUSED struct error *cause)
{
    struct changes_output *output = context;
    struct ctl *ctl = output->ctl;
    wc_error error;
    FILE *whole = output_temporary(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", &ctl->error);
    if (!whole)
        return false;
    bool ok = ctl_check(ctl,
                        wc_snapshot_take(ctl->client, ctl_operand(ctl, 0), fileno(whole), &output->revision,
                                         ctl_time_left_ms(ctl), &error),
                        &error);
    char buffer[1 << 16];
    ok = ok && (fseek(whole, 0, SEEK_SET) == 0 || FAIL_ERRNO(&ctl->error, "cannot read the snapshot back"));
    for (size_t count; ok && !ferror(out) && (count = fread(buffer, 1, sizeof buffer, whole));)
        output->bytes += fwrite(buffer, 1, count, out);
    ok = ok && (!ferror(whole) || FAIL_ERRNO(&ctl->error, "cannot read the snapshot back"));
    (void)fclose(whole);
    return ok;
}

static void print_written(json_t *reply)
{
    char size[TEXT_SIZE_BYTES];
    output_line(stdout, "wrote %s, up to revision %" PRIu64, text_size(size, field_count(reply, "bytes")),
                field_count(reply, "revision"));
}

static bool run_read(struct ctl *ctl)
{
    struct changes_output output = {ctl};
    const char *path;
    return option_after(ctl, &output.revision) && option_required(ctl, "output", &path) && ctl_connect(ctl) &&
           write_output(path, print_changes, &output) &&
           output_reply(ctl,
                        json_pack("{sI sI sI}", "revision", (json_int_t)output.revision, "changes",
                                  (json_int_t)output.count, "bytes", (json_int_t)output.bytes),
                        print_written);
}

static bool run_snapshot(struct ctl *ctl)
{
    struct changes_output output = {ctl};
    const char *path;
    return option_required(ctl, "output", &path) && ctl_connect(ctl) && write_output(path, print_snapshot, &output) &&
           output_reply(
               ctl, json_pack("{sI sI}", "revision", (json_int_t)output.revision, "bytes", (json_int_t)output.bytes),
               print_written);
}

/* ---- Following ---- */

static void print_revision(json_t *reply)
{
    output_line(stdout, "at revision %" PRIu64, field_count(reply, "revision"));
}

static bool output_revision(struct ctl *ctl, uint64_t revision)
{
    return output_reply(ctl, json_pack("{sI}", "revision", (json_int_t)revision), print_revision);
}

static bool run_apply(struct ctl *ctl)
{
    const char *path = ctl_operand(ctl, 1);
    FILE *in = fopen(path, "rbe");
    if (!in)
        return FAIL_ERRNO(&ctl->error, "cannot read %s", path);
    VECTOR(char) bytes = {0};
    while (!feof(in) && !ferror(in) && bytes.count <= MOST_FILE_BYTES) {
        VECTOR_RESERVE(&bytes, bytes.count + MIB);
        bytes.count += fread(bytes.items + bytes.count, 1, MIB, in);
    }
    wc_applied applied;
    wc_error error;
    bool ok = (!ferror(in) || FAIL_ERRNO(&ctl->error, "cannot read %s", path)) &&
              (feof(in) || FAIL(&ctl->error, "%s is too large to be changes: the limit is 256 MiB", path)) &&
              ctl_connect(ctl) &&
              ctl_check(ctl,
                        wc_changes_apply(ctl->client, ctl_operand(ctl, 0), bytes.items, bytes.count, &applied,
                                         sizeof applied, ctl_time_left_ms(ctl), &error),
                        &error);
    (void)fclose(in);
    VECTOR_FREE(&bytes);
    return ok && output_reply(ctl,
                              json_pack("{sI sI}", "revision", (json_int_t)applied.revision, "changes",
                                        (json_int_t)applied.count),
                              print_revision);
}

static bool run_load(struct ctl *ctl)
{
    int fd = open(ctl_operand(ctl, 1), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL_ERRNO(&ctl->error, "cannot read %s", ctl_operand(ctl, 1));
    uint64_t revision;
    wc_error error;
    bool ok =
        ctl_connect(ctl) &&
        ctl_check(ctl, wc_snapshot_load(ctl->client, ctl_operand(ctl, 0), fd, &revision, ctl_time_left_ms(ctl), &error),
                  &error);
    close(fd);
    return ok && output_revision(ctl, revision);
}

/* ---- Looking ---- */

static bool ask_save(struct ctl *ctl, wc_save *save)
{
    wc_error error;
    return ctl_check(
        ctl, wc_save_get(ctl->client, ctl_operand(ctl, 0), save, sizeof *save, ctl_time_left_ms(ctl), &error), &error);
}

static bool run_wait(struct ctl *ctl)
{
    uint64_t after;
    wc_save save;
    wc_error error;
    return option_after(ctl, &after) && ctl_connect(ctl) &&
           ctl_check(ctl, wc_changes_wait(ctl->client, ctl_operand(ctl, 0), after, ctl_time_left_ms(ctl), &error),
                     &error) &&
           ask_save(ctl, &save) && output_revision(ctl, save.revision);
}

static void print_info(json_t *info)
{
    printf("revision  %" PRIu64 "\nlog       %s\nfollower  %s\n", field_count(info, "revision"),
           field_text(info, "log"), json_is_true(json_object_get(info, "follower")) ? "yes" : "no");
}

static bool run_info(struct ctl *ctl)
{
    wc_save save;
    return ctl_connect(ctl) && ask_save(ctl, &save) &&
           output_reply(ctl,
                        json_pack("{sI so sb}", "revision", (json_int_t)save.revision, "log",
                                  json_sprintf("%016" PRIx64, save.log_hash), "follower", (int)save.follower),
                        print_info);
}

/* In the order of WC_TOUCH_*. */
static const char *const touch_names[] = {"added", "changed", "removed", "ground", "tiles"};

/* As other commands print them: a generated thing's id is a string. */
static json_t *json_touch(const wc_touch *touch)
{
    const double *box = touch->box;
    if (touch->type >= WC_TOUCH_GROUND)
        return json_pack("[ffffff]", box[0], box[1], box[2], box[3], box[4], box[5]);
    return touch->id >> 56 ? json_sprintf("%016" PRIx64, touch->id) : json_integer((json_int_t)touch->id);
}

static json_t *json_change(const wc_log_entry *change, const wc_list *touches)
{
    char key[3 * WC_KEY_BYTES];
    text_to_utf8(key, sizeof key, change->key, strlen(change->key));
    json_t *line = json_pack("{sI ss? sb sb sb}", "revision", (json_int_t)change->revision, "key", *key ? key : NULL,
                             "expiry", change->flags & WC_ENTRY_EXPIRY, "days", change->flags & WC_ENTRY_DAYS,
                             "incomplete", change->flags & WC_ENTRY_INCOMPLETE);
    for (size_t i = 0; i < COUNT_OF(touch_names); i++)
        json_object_set_new(line, touch_names[i], json_array());
    for (uint32_t i = 0; i < change->touch_count; i++) {
        const wc_touch *touch = wc_list_at(touches, change->first_touch + i);
        if (touch && touch->type - 1 < COUNT_OF(touch_names))
            json_array_append_new(json_object_get(line, touch_names[touch->type - 1]), json_touch(touch));
    }
    return line;
}

static void print_change(json_t *line)
{
    printf("revision %" PRIu64, field_count(line, "revision"));
    for (size_t i = 0; i < COUNT_OF(touch_names); i++) {
        json_t *touches = json_object_get(line, touch_names[i]);
        char *text = json_array_size(touches) ? json_dumps(touches, JSON_COMPACT) : NULL;
        if (text)
            printf("  %s %s", touch_names[i], text);
        free(text);
    }
    putchar('\n');
}

static bool run_list(struct ctl *ctl)
{
    uint64_t after;
    wc_save save;
    bool ok = option_after(ctl, &after) && ctl_connect(ctl) && ask_save(ctl, &save);
    for (bool has_more = ok; has_more;) {
        const wc_change_list *list;
        wc_error error;
        if (!ctl_check(ctl,
                       wc_changes_list(ctl->client, ctl_operand(ctl, 0), after, &list, ctl_time_left_ms(ctl), &error),
                       &error))
            return false;
        for (uint32_t i = 0; ok && i < list->changes.count; i++) {
            const wc_log_entry *change = wc_list_at(&list->changes, i);
            ok = output_reply(ctl, json_change(change, &list->touches), print_change);
            after = change->revision;
        }
        has_more = ok && list->changes.count && after < save.revision;
        wc_change_list_free(list);
    }
    return ok;
}

const struct command changes_read_command = {
    .name = "changes read",
    .usage = "WORLD --after REVISION -o FILE",
    .summary = "Writes the changes after a revision of a world's save to a file, for a follower.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){AFTER_OPTION, OUTPUT_OPTION, {0}},
    .run = run_read,
};

const struct command changes_apply_command = {
    .name = "changes apply",
    .usage = "WORLD FILE",
    .summary = "Applies a file of changes to a follower, and skips those that it has.",
    .least_operands = 2,
    .most_operands = 2,
    .run = run_apply,
};

const struct command changes_list_command = {
    .name = "changes list",
    .usage = "WORLD --after REVISION",
    .summary = "Lists the changes after a revision, with the objects, ground and tiles that each touched.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){AFTER_OPTION, {0}},
    .run = run_list,
};

const struct command changes_wait_command = {
    .name = "changes wait",
    .usage = "WORLD --after REVISION",
    .summary = "Waits until a world's save has changes after a revision.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){AFTER_OPTION, {0}},
    .run = run_wait,
};

const struct command changes_info_command = {
    .name = "changes info",
    .usage = "WORLD",
    .summary = "Prints a save's revision, and a hash of its whole history.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_info,
};

const struct command changes_snapshot_command = {
    .name = "changes snapshot",
    .usage = "WORLD -o FILE",
    .summary = "Writes all of a world's save to a file, for a follower that joins late.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){OUTPUT_OPTION, {0}},
    .run = run_snapshot,
};

const struct command changes_load_command = {
    .name = "changes load",
    .usage = "WORLD FILE",
    .summary = "Checks a snapshot, and puts it in the place of a follower's save. Every view follows.",
    .least_operands = 2,
    .most_operands = 2,
    .run = run_load,
};
