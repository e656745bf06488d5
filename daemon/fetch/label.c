#include "fetch/label.h"

enum {
    MOST_RECORDS = LABEL_MAX_BYTES / sizeof(struct label_record),
    /* A label may be one record that ends here. */
    SHORT_RECORD_BYTES = offsetof(struct label_record, stamp.place),
};

_Static_assert(sizeof(struct label_record) == 392 && SHORT_RECORD_BYTES == 336, "this is stored as it is");

/* Returns how many there are. */
static size_t read_records(const struct store *store, uint64_t file_key, struct label_record records[MOST_RECORDS])
{
    size_t length;
    const void *bytes = store_label(store, file_key, &length);
    if (!length || (length % sizeof *records && length != SHORT_RECORD_BYTES))
        return 0;
    records[0] = (struct label_record){0};
    memcpy(records, bytes, length);
    return max_u64(length / sizeof *records, 1);
}

static bool is_one_line(const char *text, size_t capacity)
{
    return memchr(text, '\0', capacity) && !strpbrk(text, "\r\n");
}

bool label_find(const struct store *store, uint64_t file_key, uint64_t entry, bool is_manual,
                struct label_record *record)
{
    struct label_record records[MOST_RECORDS];
    size_t count = read_records(store, file_key, records);
    if (!count || !store_file_bytes(store, file_key))
        return false;
    *record = records[0];
    for (size_t i = 0; is_manual && i < count; i++)
        if (records[i].entry == entry)
            *record = records[i];
    return record->stamp.size <= INT64_MAX && is_one_line(record->stamp.etag, sizeof record->stamp.etag) &&
           is_one_line(record->stamp.modified, sizeof record->stamp.modified);
}

void label_write(struct version *version, uint64_t entry, bool is_manual)
{
    struct label_record before[MOST_RECORDS];
    size_t before_count = read_records(version->fetcher->store, version->cache.version->file->label.file_key, before);
    struct label_record records[MOST_RECORDS] = {{version->identity, version->stamp, is_manual ? entry : 0}};
    size_t count = 1;
    for (size_t i = 0; i < before_count; i++) {
        /* Taking up its own version again does not make that the latest. */
        if (is_manual && before[i].entry == entry && before[i].identity == version->identity) {
            before[i] = records[0];
            store_set_label(&version->cache, before, before_count * sizeof *before);
            return;
        }
        if (before[i].entry && before[i].entry != entry && count < MOST_RECORDS)
            records[count++] = before[i];
    }
    store_set_label(&version->cache, records, count * sizeof *records);
}
