#include "save/snapshot.h"

#include <errno.h>

#include "private/changes.h"
#include "save/file.h"
#include "save/objects.h"
#include "save/packet.h"

enum {
    PACKET_PLAIN_BYTES = 256 << 10, /* once it has this much, it is sent */
    MOST_VALUE_BYTES = 64 << 10,
};

/* A row is its values in turn: i is 8 bytes of integer, f a double, and t and b are 4 bytes of length and then text or
 * bytes. A file that has not been migrated gives the defaults of the columns that it lacks. */
static const struct snapshot_table {
    const char *types, *insert, *select, *select_from_1;
    uint64_t most_rows;
} tables[] = {
    {"iitffffiibfffffff", "INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
     "SELECT * FROM objects ORDER BY id", "SELECT *, 0, 0, 0, 0, 1, 1, 1 FROM objects ORDER BY id", UINT64_MAX},
    {"iiifffffff", "INSERT INTO quarters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "SELECT * FROM quarters ORDER BY key",
     "SELECT *, 0 FROM quarters ORDER BY key", UINT64_MAX},
    {"iib", "INSERT INTO records VALUES (?, ?, ?)", "SELECT * FROM records ORDER BY layer, key", NULL,
     (uint64_t)RECORD_LAYERS *MOST_RECORDS},
    {"ibiii", "INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", "SELECT * FROM receipts ORDER BY revision", NULL,
     SAVE_KEPT_RECEIPTS},
};

/* The head of each packet. The last has no rows, and the number of tables as its table. */
struct rows_head {
    uint32_t number; /* from 0, so that none can be missing */
    uint32_t table;
};

struct first_envelope {
    struct envelope envelope;
    struct snapshot_head head;
};

/* ---- Writing ---- */

struct snapshot_writer {
    struct snapshot_sink *sink;
    struct error *error;
    struct rows_head head;
    byte_list rows, packet;
};

static bool flush(struct snapshot_writer *writer)
{
    byte_list *packet = &writer->packet;
    packet->count = 0;
    packet_write(packet, SNAPSHOT_FORMAT, &writer->head, sizeof writer->head, &writer->rows);
    writer->head.number++;
    writer->rows.count = 0;
    for (size_t at = 0; at < packet->count; at += SNAPSHOT_PART_BYTES)
        if (!writer->sink->write(writer->sink, packet->items + at, min_u64(packet->count - at, SNAPSHOT_PART_BYTES),
                                 writer->error))
            return false;
    return true;
}

static void write_value(struct database *database, sqlite3_stmt *row, int column, char type, byte_list *rows)
{
    if (type == 'i') {
        bytes_append(rows, &(uint64_t){column_number(row, column)}, sizeof(uint64_t));
    } else if (type == 'f') {
        bytes_append(rows, &(double){sqlite3_column_double(row, column)}, sizeof(double));
    } else {
        size_t length;
        const void *bytes = column_blob(database, row, column, &length);
        if (length > MOST_VALUE_BYTES) {
            database_damaged(database, "a row is too long");
            return;
        }
        bytes_append(rows, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
        bytes_append(rows, bytes, length);
    }
}

static bool write_table(struct database *database, const struct snapshot_table *table, struct snapshot_writer *writer)
{
    bool is_old = table->select_from_1 && file_version(database) == 1;
    sqlite3_stmt *row = database_ask(database, is_old ? table->select_from_1 : table->select, "");
    while (database_row(database, row)) {
        if (writer->rows.count >= PACKET_PLAIN_BYTES && !flush(writer))
            return false;
        for (int column = 0; table->types[column]; column++)
            write_value(database, row, column, table->types[column], &writer->rows);
    }
    return database->has_error || !writer->rows.count || flush(writer);
}

bool snapshot_write(struct database *database, const struct edit_rules *rules, struct snapshot_sink *sink,
                    struct save_totals *totals, struct error *error)
{
    *totals = file_read_totals(database);
    struct snapshot_head head = {
        .fingerprint = file_fingerprint(database, rules),
        .origin = totals->origin,
        .at = {totals->sequence, totals->log_hash},
        .day = totals->day,
        .next_id = totals->next_id,
        .object_count = totals->object_count,
        .transient_count = totals->transient_count,
        .objects_hash = totals->objects_hash,
        .records_hash = totals->records_hash,
        .stream = totals->place.stream,
        .position = totals->place.position,
    };
    memcpy(head.notes, totals->place.notes, sizeof head.notes);
    struct first_envelope first = {.head = head};
    struct snapshot_writer writer = {sink, error};
    bool ok = database->has_error ||
              sink->write(sink, &first, envelope_close(SNAPSHOT_FORMAT, &first, sizeof first.head), error);
    for (; ok && writer.head.table < COUNT_OF(tables); writer.head.table++)
        ok = write_table(database, &tables[writer.head.table], &writer);
    ok = ok && (database->has_error || flush(&writer));
    VECTOR_FREE(&writer.rows);
    VECTOR_FREE(&writer.packet);
    return ok;
}

/* ---- Reading ---- */

static wc_result refuse(enum envelope_state state, struct error *error)
{
    error_set(error, "%s", envelope_cause(state));
    return state == ENVELOPE_OTHER_VERSION ? WC_ERROR_VERSION : WC_ERROR_INVALID;
}

/* Fills `bytes` afresh with as much of the next envelope as there is. */
static bool read_envelope(FILE *in, byte_list *bytes, struct error *error)
{
    struct envelope envelope;
    bytes->count = 0;
    bytes_append(bytes, &envelope, fread(&envelope, 1, sizeof envelope, in));
    if (bytes->count == sizeof envelope && envelope.body_bytes <= WC_MAX_CHANGES_BYTES) {
        VECTOR_RESERVE(bytes, sizeof envelope + envelope.body_bytes);
        bytes->count += fread(bytes->items + bytes->count, 1, envelope.body_bytes, in);
    }
    return !ferror(in) || FAIL_ERRNO(error, "cannot read it");
}

static wc_result read_head(struct database *database, uint64_t fingerprint, const byte_list *bytes, struct error *error)
{
    struct snapshot_head head;
    size_t length;
    enum envelope_state state = envelope_open(SNAPSHOT_FORMAT, bytes->items, bytes->count, &length);
    if (state != ENVELOPE_SOUND || length != sizeof head)
        return refuse(state, error);
    memcpy(&head, bytes->items + sizeof(struct envelope), sizeof head);
    if (head.at.revision > SAVE_MAX_SEQUENCE / 2 || head.next_id >> (GRID_SHIFT - 1)) /* they must have room to rise */
        return refuse(ENVELOPE_DAMAGED, error);
    if (!fingerprint_is_ours(head.fingerprint, fingerprint, error))
        return WC_ERROR_DIVERGED;
    struct save_totals totals = {
        .sequence = head.at.revision,
        .day = head.day,
        .next_id = head.next_id,
        .transient_count = head.transient_count,
        .records_hash = head.records_hash,
        .log_hash = head.at.log_hash,
        .origin = head.origin,
        .place = {head.stream, head.position},
    };
    memcpy(totals.place.notes, head.notes, sizeof head.notes);
    file_write_totals(database, &totals);
    group_write(database, &(struct object_group){GROUP_ROOT, head.object_count, head.objects_hash});
    return WC_OK;
}

/* Binding what stays where it is allocates nothing, and so cannot fail. */
static bool bind_value(sqlite3_stmt *insert, int number, char type, struct byte_cursor *rows)
{
    int64_t whole;
    double real;
    uint32_t length;
    if (type == 'i')
        return cursor_copy(rows, &whole, sizeof whole) && sqlite3_bind_int64(insert, number, whole) == SQLITE_OK;
    if (type == 'f')
        return cursor_copy(rows, &real, sizeof real) && sqlite3_bind_double(insert, number, real) == SQLITE_OK;
    const char *bytes =
        cursor_copy(rows, &length, sizeof length) && length <= MOST_VALUE_BYTES ? cursor_skip(rows, length) : NULL;
    return bytes && (type == 't' ? sqlite3_bind_text(insert, number, bytes, (int)length, SQLITE_STATIC)
                                 : sqlite3_bind_blob(insert, number, bytes, (int)length, SQLITE_STATIC)) == SQLITE_OK;
}

static bool insert_rows(struct database *database, const struct snapshot_table *table, struct byte_cursor rows,
                        uint64_t *count)
{
    for (sqlite3_stmt *insert; rows.left && (insert = database_ask(database, table->insert, ""));) {
        for (int column = 0; table->types[column]; column++)
            if (!bind_value(insert, column + 1, table->types[column], &rows))
                return false;
        if (++*count > table->most_rows)
            return false;
        database_finish(database, insert);
    }
    return true;
}

wc_result snapshot_read(struct database *database, uint64_t fingerprint, FILE *in, struct error *error)
{
    byte_list bytes = {0}, rows = {0};
    uint64_t counts[COUNT_OF(tables)] = {0};
    struct rows_head head = {0};
    wc_result result =
        read_envelope(in, &bytes, error) ? read_head(database, fingerprint, &bytes, error) : WC_ERROR_FAILED;
    for (uint32_t number = 0; result == WC_OK && head.table < COUNT_OF(tables) && !database->has_error; number++) {
        result = read_envelope(in, &bytes, error)
                     ? packet_read(bytes.items, bytes.count, SNAPSHOT_FORMAT, &head, sizeof head, &rows, error)
                     : WC_ERROR_FAILED;
        if (result != WC_OK)
            break;
        bool is_sound = head.number == number &&
                        (head.table < COUNT_OF(tables)
                             ? insert_rows(database, &tables[head.table], (struct byte_cursor){rows.items, rows.count},
                                           &counts[head.table])
                             : head.table == COUNT_OF(tables) && !rows.count && getc(in) == EOF);
        result = is_sound ? WC_OK : refuse(ENVELOPE_DAMAGED, error);
    }
    VECTOR_FREE(&bytes);
    VECTOR_FREE(&rows);
    return result;
}
