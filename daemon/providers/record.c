#include "providers/record.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <sys/stat.h>

#include "base/backoff.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/map.h"
#include "base/whole_file.h"

/* Files that open together share one write, and edits, which the save counts too, hardly cause any. */
#define FILES_DELAY_NS NS_PER_S
#define EDITS_DELAY_NS (10 * NS_PER_S)

struct record_entry {
    struct recorded_file file;
    bool is_used;
};

struct record {
    struct context *context;
    struct record_listener *listener; /* NULL once closed */
    char *path;
    struct recorded_revision revision;
    struct map files; /* of struct record_entry, by key */
    bool is_read;     /* until then it is not written, which would lose what it says */
    bool is_dirty;
    struct timer timer;
    struct backoff backoff;

    struct job job;
    char *text; /* that the job is writing, or NULL */
    bool is_written;
    struct error error;
};

static void act_within(struct record *record, uint64_t delay_ns)
{
    timer_start_within(record->context->loop, &record->timer, delay_ns);
}

static struct record_entry *put(struct record *record, const struct recorded_file *file)
{
    struct record_entry *entry = map_get(&record->files, file->key);
    if (!entry)
        map_put(&record->files, file->key, entry = NEW(struct record_entry));
    entry->file = *file;
    return entry;
}

static void take_json(struct record *record, json_t *root)
{
    json_int_t revision, offset, key, version;
    json_t *files, *item;
    size_t i;
    if (json_unpack(root, "{sI sI so}", "revision", &revision, "offset", &offset, "files", &files) || offset < 0 ||
        revision < offset)
        return;
    record->revision.revision = max_u64(record->revision.revision, (uint64_t)revision);
    record->revision.offset = max_u64(record->revision.offset, (uint64_t)offset);
    json_array_foreach (files, i, item) {
        struct box box;
        if (!json_unpack(item, "[II FFF FFF]", &key, &version, box.min, box.min + 1, box.min + 2, box.max, box.max + 1,
                         box.max + 2) &&
            !map_get(&record->files, (uint64_t)key))
            put(record, &(struct recorded_file){(uint64_t)key, (uint64_t)version, box});
    }
}

/* One that is absent or damaged says nothing, and counts as read. */
static bool read_file(struct record *record)
{
    FILE *file = fopen(record->path, "re");
    if (!file)
        return errno == ENOENT || errno == ENOTDIR || errno == EACCES;
    json_t *root = json_loadf(file, 0, NULL);
    bool is_read = !ferror(file);
    take_json(record, root);
    json_decref(root);
    fclose(file);
    return is_read;
}

static char *as_text(const struct record *record)
{
    json_t *files = json_array();
    MAP_EACH (slot, &record->files) {
        const struct record_entry *entry = slot->pointer;
        const double *low = entry->file.box.min, *high = entry->file.box.max;
        /* Jansson leaves out a box that is not finite. */
        if (entry->is_used)
            json_array_append_new(files, json_pack("[II fff fff]", (json_int_t)entry->file.key,
                                                   (json_int_t)entry->file.version, low[0], low[1], low[2], high[0],
                                                   high[1], high[2]));
    }
    json_t *root = json_pack("{sI sI so}", "revision", (json_int_t)record->revision.revision, "offset",
                             (json_int_t)record->revision.offset, "files", files);
    char *text = json_dumps(root, JSON_COMPACT);
    json_decref(root);
    return text;
}

static void write_file(struct job *job)
{
    struct record *record = CONTAINER_OF(job, struct record, job);
    record->is_written = whole_file_make_folders(record->path, &record->error) &&
                         whole_file_write(record->path, record->text, strlen(record->text), &record->error);
}

/* Takes the next step, if there is one: reading, writing, or freeing one that is closed. */
static void act(struct timer *timer)
{
    struct record *record = CONTAINER_OF(timer, struct record, timer);
    if (record->text)
        return;
    if (!record->is_read && record->listener) {
        record->is_read = read_file(record);
        act_within(record, record->is_read ? 0 : backoff_next_ns(&record->backoff));
        if (record->is_read)
            record->listener->read(record->listener);
    } else if (record->is_read && record->is_dirty) {
        record->is_dirty = false;
        record->text = as_text(record);
        pool_submit(record->context->background, &record->job);
    } else if (!record->listener) {
        MAP_EACH (slot, &record->files)
            free(slot->pointer);
        map_free(&record->files);
        free(record->path);
        free(record);
    }
}

static void written(struct job *job)
{
    struct record *record = CONTAINER_OF(job, struct record, job);
    free(record->text);
    record->text = NULL;
    if (!record->listener) {
        act(&record->timer);
    } else if (record->is_written) {
        record->backoff = (struct backoff){0};
        if (record->is_dirty)
            act_within(record, 0);
    } else {
        if (!record->backoff.retries)
            log_notice("%s; until it can, that world's revision may start lower after a restart", record->error.text);
        record->is_dirty = true;
        act_within(record, backoff_next_ns(&record->backoff));
    }
}

struct record *record_open(struct context *context, const char *world, struct record_listener *listener)
{
    struct record *record = NEW(struct record);
    *record = (struct record){
        .context = context,
        .listener = listener,
        .path = text_format("%s/.worlds/%016" PRIx64 ".json", context->state_dir, hash_bytes(0, world, strlen(world))),
        .revision = {.revision = 1},
        .timer.fire = act,
        .job = {.run = write_file, .done = written},
    };
    record->is_read = read_file(record);
    if (!record->is_read)
        act_within(record, backoff_next_ns(&record->backoff));
    return record;
}

void record_close(struct record *record)
{
    record->listener = NULL;
    timer_stop(&record->timer);
    act(&record->timer);
}

struct recorded_revision record_revision(const struct record *record)
{
    return record->revision;
}

void record_set_revision(struct record *record, struct recorded_revision revision)
{
    if (revision.revision < record->revision.revision || !memcmp(&revision, &record->revision, sizeof revision))
        return;
    act_within(record, revision.offset == record->revision.offset ? EDITS_DELAY_NS : 0);
    record->revision = revision;
    record->is_dirty = true;
}

const struct recorded_file *record_file(struct record *record, uint64_t key)
{
    struct record_entry *entry = map_get(&record->files, key);
    if (entry)
        entry->is_used = true;
    return entry ? &entry->file : NULL;
}

void record_set_file(struct record *record, const struct recorded_file *file)
{
    const struct recorded_file *known = record_file(record, file->key);
    if (known && known->version == file->version)
        return;
    put(record, file)->is_used = true;
    record->is_dirty = true;
    act_within(record, FILES_DELAY_NS);
}
