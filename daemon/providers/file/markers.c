/* A file's markers: one by its name for the daemon, and all of them as a block for wc_markers_get(). */
#include "providers/file/markers.h"

#include "base/text.h"
#include "drft/markers.h"
#include "private/markers.h"
#include "providers/file/task.h"
#include "stream/priority.h"

static bool read_markers(const struct drft_chunk *chunk, const void *bytes, struct drft_markers *markers,
                         struct error *error)
{
    if (!drft_markers_read(markers, bytes, chunk->length, error))
        return drft_blame(chunk, error);
    if (markers->version <= DRFT_MARKERS_VERSION)
        return true;
    error_set(error, "its markers are of version %u, and this daemon reads version %d", markers->version,
              DRFT_MARKERS_VERSION);
    return drft_blame(chunk, error);
}

static void place_marker(const struct drft_file *file, const struct drft_marker *marker, double position[3])
{
    for (int k = 0; k < 3; k++)
        position[k] = file->origin[k] + marker->position[k];
}

/* ---- One by its name ---- */

static void lookup_arrived(struct input_set *inputs)
{
    struct marker_lookup *lookup = CONTAINER_OF(inputs, struct marker_lookup, inputs);
    if (lookup->arrived)
        lookup->arrived(lookup->context);
}

enum gathering drft_marker_find(struct drft_file *file, const char *name, double position[3], struct error *error)
{
    const struct drft_chunk *chunk = file->table.markers;
    struct input_set *inputs = &file->markers.inputs;
    if (!chunk)
        return GATHER_NOT_FOUND;
    if (!inputs->reader) {
        *inputs =
            (struct input_set){.reader = &file->reader, .wake = lookup_arrived, .priority = priority_of(TIER_SPAWN, 0)};
        /* A spawn point keeps these ranges on disk, and so can be found again offline. */
        VECTOR_PUSH(&file->openings, (struct drft_range){chunk->offset, chunk->length});
    }
    const void *bytes = inputs_chunk(inputs, chunk);
    if (!bytes)
        return inputs_check(inputs, error);
    struct drft_markers markers;
    if (!read_markers(chunk, bytes, &markers, error)) {
        error_prefix(error, "%s", file->name);
        return GATHER_FAILED;
    }
    size_t length = strlen(name);
    for (struct drft_marker marker; drft_markers_next(&markers, &marker);) {
        if (marker.name.length == length && memcmp(marker.name.bytes, name, length) == 0) {
            place_marker(file, &marker, position);
            return GATHER_DONE;
        }
    }
    return GATHER_NOT_FOUND;
}

/* ---- The block, as private/markers.h has it. A file without markers has an empty one. ---- */

struct markers_task {
    struct drft_task task;
    uint32_t count;
    struct marker_record *records;
    char *text;
    size_t text_bytes;
};

static struct estimate estimate(const struct drft_file *file, UNUSED struct drft_key key)
{
    uint64_t length = file->table.markers ? file->table.markers->length : 0;
    return (struct estimate){length, 2 * length};
}

static enum gathering gather(struct drft_task *task, UNUSED struct error *error)
{
    if (task->file->table.markers)
        inputs_chunk(&task->inputs, task->file->table.markers);
    return GATHER_DONE;
}

static uint32_t add_text(struct markers_task *self, struct drft_text text)
{
    size_t offset = self->text_bytes;
    self->text_bytes += text_to_utf8(self->text + offset, 3 * (size_t)text.length + 1, text.bytes, text.length) + 1;
    return (uint32_t)offset;
}

static uint64_t records_bytes(const struct markers_task *self)
{
    return (uint64_t)self->count * sizeof *self->records;
}

static bool plan(struct drft_task *task, struct plan *plan, struct error *error)
{
    struct markers_task *self = (struct markers_task *)task;
    const struct drft_chunk *chunk = task->file->table.markers;
    struct drft_markers markers = {0};
    if (chunk && !read_markers(chunk, inputs_held(&task->inputs, chunk), &markers, error))
        return false;
    self->records = calloc((size_t)markers.count + 1, sizeof *self->records);
    /* A byte becomes at most three, and each marker's numbers leave room for two terminators and a "{}". */
    self->text = malloc(chunk ? 3 * (size_t)chunk->length : 1);
    if (!self->records || !self->text)
        return FAIL_TRANSIENT(error, "out of memory for %u markers", markers.count);
    for (struct drft_marker marker; drft_markers_next(&markers, &marker);) {
        struct marker_record *record = &self->records[self->count++];
        place_marker(task->file, &marker, record->position);
        memcpy(record->axes, marker.axes, sizeof record->axes);
        record->name_offset = add_text(self, marker.name);
        record->extras_offset = add_text(self, marker.extras.length ? marker.extras : (struct drft_text){"{}", 2});
    }
    plan->bytes = sizeof(struct markers_record) + records_bytes(self) + self->text_bytes;
    return true;
}

static bool fill(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    const struct markers_task *self = (struct markers_task *)task;
    char *end = mempcpy(fill->bytes, &(struct markers_record){self->count, sizeof *self->records},
                        sizeof(struct markers_record));
    end = mempcpy(mempcpy(end, self->records, records_bytes(self)), self->text, self->text_bytes);
    VECTOR_PUSH(&fill->contents->chunks,
                (wc_chunk){.bytes = fill->ref, .byte_count = (uint64_t)(end - (char *)fill->bytes)});
    return true;
}

static void end(struct drft_task *task)
{
    struct markers_task *self = (struct markers_task *)task;
    free(self->records);
    free(self->text);
}

const struct drft_builder drft_markers_builder = {
    sizeof(struct markers_task), false, estimate, gather, plan, fill, end};
