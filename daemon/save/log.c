#include "save/log.h"

#include <inttypes.h>

#include "save/file.h"

/* The table `log`, in the order of file.c. */
enum log_column {
    LOG_REVISION,
    LOG_HASH,
    LOG_PREVIOUS_REVISION,
    LOG_PREVIOUS_HASH,
    LOG_EDITS_HASH,
    LOG_END_BYTES, /* the size of all rows up to this one, deleted ones included */
    LOG_FLAGS,
    LOG_TOUCHES,
    LOG_ENTRY,
};

enum {
    ROW_OVERHEAD_BYTES = 64,
    MOST_LISTED_CHANGES = 4096,
};

#define LAST_END_BYTES "(SELECT end_bytes FROM log ORDER BY revision DESC LIMIT 1)"

/* ---- Touches: a byte for the type, and then an id or a box ---- */

static void touches_add(struct touches *touches, uint32_t type, const void *bytes, size_t length)
{
    if (touches->count == WC_MAX_TOUCHES) {
        touches->flags |= WC_ENTRY_INCOMPLETE;
        return;
    }
    touches->count++;
    VECTOR_PUSH(&touches->bytes, (char)type);
    bytes_append(&touches->bytes, bytes, length);
}

void touches_add_id(struct touches *touches, uint32_t type, wc_id id)
{
    touches_add(touches, type, &id, sizeof id);
}

void touches_add_box(struct touches *touches, uint32_t type, const struct box *box)
{
    touches_add(touches, type, box, sizeof *box);
}

static bool touches_next(struct byte_cursor *cursor, wc_touch *touch)
{
    const uint8_t *type = cursor_skip(cursor, 1);
    *touch = (wc_touch){.type = type ? *type : 0};
    return touch->type >= WC_TOUCH_GROUND ? cursor_copy(cursor, touch->box, sizeof touch->box)
                                          : cursor_copy(cursor, &touch->id, sizeof touch->id);
}

/* ---- Writing ---- */

/* It takes in the state as well as the entry, so a machine that decides an entry otherwise is found out at once. */
static uint64_t chain(uint64_t previous_hash, uint64_t revision, const void *entry, size_t length, uint64_t edits_hash)
{
    return hash_number(hash_bytes(hash_number(previous_hash, revision), entry, length), edits_hash);
}

void log_append(struct database *database, struct log_entry entry, const struct touches *touches,
                const struct save_totals *before, struct save_totals *after)
{
    assert(after->sequence > before->sequence && entry.length <= ENTRY_MAX_BYTES);
    uint64_t edits_hash = totals_edits_hash(after);
    after->log_hash = chain(before->log_hash, after->sequence, entry.head, entry.length, edits_hash);
    after->origin = before->origin ? before->origin : after->log_hash;
    DATABASE_DO(database, "INSERT INTO log VALUES (?, ?, ?, ?, ?, coalesce(" LAST_END_BYTES ", 0) + ?, ?, ?, ?)",
                "iiiiiiibb", after->sequence, after->log_hash, before->sequence, before->log_hash, edits_hash,
                (uint64_t)(ROW_OVERHEAD_BYTES + touches->bytes.count + entry.length), (uint64_t)touches->flags,
                (const void *)touches->bytes.items, touches->bytes.count, (const void *)entry.head, entry.length);
}

void log_trim(struct database *database, uint64_t kept_bytes)
{
    DATABASE_DO(database,
                "DELETE FROM log WHERE revision <"
                " (SELECT revision FROM log WHERE end_bytes > " LAST_END_BYTES " - ? ORDER BY revision LIMIT 1)",
                "i", kept_bytes);
}

void log_clear(struct database *database)
{
    DATABASE_DO(database, "DELETE FROM log", "");
}

/* ---- Reading ---- */

/* NULL for a file that has no log yet. */
static sqlite3_stmt *rows_after(struct database *database, uint64_t revision)
{
    return file_version(database) < SAVE_VERSION
               ? NULL
               : database_ask(database, "SELECT * FROM log WHERE revision > ? ORDER BY revision", "i",
                              min_u64(revision, INT64_MAX));
}

static struct log_point point_before(sqlite3_stmt *row)
{
    return (struct log_point){column_number(row, LOG_PREVIOUS_REVISION), column_number(row, LOG_PREVIOUS_HASH)};
}

static bool is_same_point(struct log_point a, struct log_point b)
{
    return a.revision == b.revision && a.log_hash == b.log_hash;
}

bool log_contradicts(struct database *database, const struct save_totals *totals, struct log_point point)
{
    if (point.revision >= totals->sequence)
        return point.revision == totals->sequence && point.log_hash != totals->log_hash;
    sqlite3_stmt *row = rows_after(database, point.revision);
    return database_row(database, row) && point_before(row).revision <= point.revision &&
           !is_same_point(point_before(row), point);
}

/* The entry of a row that must follow `point`, which then moves past it. NULL where the row is damaged. */
static const char *checked_entry(struct database *database, sqlite3_stmt *row, struct log_point *point, size_t *length)
{
    const char *entry = column_blob(database, row, LOG_ENTRY, length);
    struct log_point next = {column_number(row, LOG_REVISION), column_number(row, LOG_HASH)};
    if (!is_same_point(*point, point_before(row)) || *length < sizeof(struct entry_head) || *length > ENTRY_MAX_BYTES ||
        next.log_hash != chain(point->log_hash, next.revision, entry, *length, column_number(row, LOG_EDITS_HASH))) {
        database_damaged(database, "an entry of its log does not match its checksum");
        return NULL;
    }
    *point = next;
    return entry;
}

/* `row` stands at the first, or is NULL for none. */
static void write_changes(struct database *database, sqlite3_stmt *row, struct changes_head head, uint64_t latest,
                          byte_list *reply)
{
    struct changes_reply summary = {.latest = latest};
    byte_list plain = {0};
    for (bool has_row = row; has_row; has_row = database_row(database, row)) {
        struct log_point next = head.to;
        size_t length;
        const char *entry = checked_entry(database, row, &next, &length);
        if (!entry || plain.count + sizeof(struct logged_entry) + length + EDIT_ALIGNMENT > PACKET_MAX_PLAIN_BYTES)
            break;
        bytes_append(&plain, &(struct logged_entry){next.revision, length}, sizeof(struct logged_entry));
        bytes_append(&plain, entry, length);
        bytes_append(&plain, (char[EDIT_ALIGNMENT]){0}, round_up(length, EDIT_ALIGNMENT) - length);
        head.to = next;
        summary.count++;
    }
    summary.revision = head.to.revision;
    bytes_append(reply, &summary, sizeof summary);
    packet_write(reply, CHANGES_FORMAT, &head, sizeof head, &plain);
    VECTOR_FREE(&plain);
}

static void write_list(struct database *database, sqlite3_stmt *row, struct log_point point, byte_list *reply)
{
    VECTOR(wc_log_entry) changes = {0};
    VECTOR(wc_touch) touches = {0};
    for (bool has_row = row; has_row && changes.count < MOST_LISTED_CHANGES && touches.count < WC_MAX_OBJECTS_ASKED;
         has_row = database_row(database, row)) {
        struct byte_cursor packed;
        const char *entry = checked_entry(database, row, &point, &packed.left);
        if (!entry)
            break;
        wc_log_entry change = {point.revision, (uint32_t)column_number(row, LOG_FLAGS), (uint32_t)touches.count};
        memcpy(change.key, entry + offsetof(struct entry_head, key), sizeof change.key - 1);
        packed.at = column_blob(database, row, LOG_TOUCHES, &packed.left);
        for (wc_touch touch; change.touch_count < WC_MAX_TOUCHES && touches_next(&packed, &touch); change.touch_count++)
            VECTOR_PUSH(&touches, touch);
        VECTOR_PUSH(&changes, change);
    }
    struct change_list_head head = {{(uint32_t)changes.count, sizeof(wc_log_entry)},
                                    {(uint32_t)touches.count, sizeof(wc_touch)}};
    bytes_append(reply, &head, sizeof head);
    bytes_append(reply, changes.items, changes.count * sizeof(wc_log_entry));
    bytes_append(reply, touches.items, touches.count * sizeof(wc_touch));
    VECTOR_FREE(&changes);
    VECTOR_FREE(&touches);
}

bool log_answer(struct database *database, const struct changes_request *request, const struct edit_rules *rules,
                byte_list *reply, struct error *error)
{
    uint64_t after = request->number;
    struct save_totals totals = file_read_totals(database);
    uint64_t fingerprint = file_fingerprint(database, rules);
    sqlite3_stmt *row = rows_after(database, after);
    row = database_row(database, row) ? row : NULL;
    struct log_point from = row ? point_before(row) : (struct log_point){totals.sequence, totals.log_hash};
    if (after > totals.sequence)
        return FAIL(error,
                    "the save is only at revision %" PRIu64 ", so whoever has %" PRIu64
                    " has another history, and needs a snapshot",
                    totals.sequence, after);
    if (from.revision > after)
        return FAIL(error,
                    "the log starts after revision %" PRIu64 ", so there is a gap after %" PRIu64 ": take a snapshot",
                    from.revision, after);
    if (request->operation == CHANGES_LIST)
        write_list(database, row, from, reply);
    else
        write_changes(database, row, (struct changes_head){fingerprint, totals.origin, from, from}, totals.sequence,
                      reply);
    return true;
}
