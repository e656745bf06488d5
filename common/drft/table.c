/* The file's header and its table of chunks. */
#include "drft/drft.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "drft/cursor.h"

enum {
    READER_MAJOR = 1,
    ENTRY_REQUIRED = 1 << 0,
    CODE_TEXT_BYTES = 4 * 4 + 1,
};

struct stored_header {
    char magic[4];
    uint16_t version_major, version_minor, lowest_reader, flags;
    uint32_t chunk_count, total_bytes;
    uint8_t reserved[12];
};

_Static_assert(sizeof(struct stored_header) == DRFT_HEADER_BYTES, "as in the file");
_Static_assert(sizeof(struct drft_entry) == DRFT_ENTRY_BYTES, "as in the file");

/* Chunks that are only ever passed on raw. A file may hold any of the first list in place of meshes. */
static const char stand_alone_codes[] = "SPLT NNET NGRF ";
static const char other_raw_codes[] = "LODF NODE SKIN ANIM MORP SUBS MSHL DTEX SDFV NAVM ENTS LVOL ";

static bool is_listed(const char *list, uint32_t code)
{
    for (; *list; list += sizeof code + 1)
        if (memcmp(list, &code, sizeof code) == 0)
            return true;
    return false;
}

static char *code_text(char out[CODE_TEXT_BYTES], const void *code)
{
    const uint8_t *bytes = code;
    size_t used = 0;
    for (int i = 0; i < 4; i++) {
        bool plain = bytes[i] >= ' ' && bytes[i] <= '~';
        used += (size_t)snprintf(out + used, CODE_TEXT_BYTES - used, plain ? "%c" : "\\x%02x", bytes[i]);
    }
    return out;
}

bool drft_header_read(struct drft_header *header, const void *bytes, size_t length, uint64_t file_bytes,
                      struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    struct stored_header stored;
    char start[CODE_TEXT_BYTES];
    if (length >= sizeof stored.magic && memcmp(bytes, "DRFT", sizeof stored.magic) != 0)
        return FAIL(error, "header: not a .drft file: it starts with \"%s\", not the magic \"DRFT\"",
                    code_text(start, bytes));
    if (!cursor_copy(&cursor, &stored, sizeof stored, "header"))
        return FAIL(error, "header: the file is truncated: it has %zu bytes, and a header takes %zu", length,
                    sizeof stored);
    if (stored.lowest_reader > READER_MAJOR)
        return FAIL(error, "header: the file is version %u.%u and needs a reader of version %u; this one is version %d",
                    stored.version_major, stored.version_minor, stored.lowest_reader, READER_MAJOR);
    if (stored.total_bytes > file_bytes)
        return FAIL(error, "header: the file is truncated: it has %" PRIu64 " of its %u bytes", file_bytes,
                    stored.total_bytes);
    uint64_t table_end = DRFT_HEADER_BYTES + (uint64_t)stored.chunk_count * DRFT_ENTRY_BYTES;
    if (table_end > stored.total_bytes)
        return FAIL(error, "header: a table of %u chunks runs past the end of the file's %u bytes", stored.chunk_count,
                    stored.total_bytes);
    if (stored.chunk_count > DRFT_MAX_CHUNKS)
        return FAIL(error, "header: claims %u chunks, and the limit is %d", stored.chunk_count, DRFT_MAX_CHUNKS);
    *header = (struct drft_header){stored.version_major, stored.version_minor, stored.chunk_count, stored.total_bytes,
                                   (uint32_t)table_end};
    return true;
}

static struct drft_chunks *list_for(struct drft_table *table, uint32_t code)
{
    switch (code) {
    case DRFT_MESH:
    case DRFT_MSHQ:
    case DRFT_MSHC:
        return &table->meshes;
    case DRFT_TEXS:
        return &table->textures;
    case DRFT_WCIL:
        return &table->image_levels;
    case DRFT_LODM:
        return &table->outlines;
    case DRFT_REGN:
        return &table->regions;
    default:
        return NULL;
    }
}

static const struct drft_chunk **single_for(struct drft_table *table, uint32_t code)
{
    switch (code) {
    case DRFT_HEAD:
        return &table->head;
    case DRFT_KITS:
        return &table->kit;
    case DRFT_INST:
        return &table->instances;
    case DRFT_MATL:
        return &table->materials;
    case DRFT_COLL:
        return &table->hulls;
    case DRFT_LITE:
        return &table->lights;
    case DRFT_WCIX:
        return &table->image_index;
    case DRFT_WCMK:
        return &table->markers;
    case DRFT_WCFM:
        return &table->material_names;
    default:
        return NULL;
    }
}

/* Counts the chunk towards its list, or records it as the only one of its kind. */
static bool add_entry(struct drft_table *table, struct drft_chunk *chunk, const struct drft_entry *entry,
                      struct error *error)
{
    struct drft_chunks *list = list_for(table, entry->code);
    const struct drft_chunk **single = single_for(table, entry->code);
    *chunk = (struct drft_chunk){entry->code, entry->offset, entry->length, list ? list->count++ : 0};
    if (entry->offset % 4)
        return FAIL(error, "is not aligned: its offset %u is not a multiple of 4", entry->offset);
    if ((uint64_t)entry->offset + entry->length > table->header.total_bytes)
        return FAIL(error, "its %u bytes from offset %u run past the end of the file's %u", entry->length,
                    entry->offset, table->header.total_bytes);
    if (!single)
        return list || !(entry->flags & ENTRY_REQUIRED) || is_listed(stand_alone_codes, entry->code) ||
               is_listed(other_raw_codes, entry->code) || FAIL(error, "is required, but unknown to this reader");
    if (*single)
        return FAIL(error, "is the second of its kind, and a file may have only one");
    if (entry->length > DRFT_MAX_SINGLE_BYTES)
        return FAIL(error, "has %u bytes, and the limit is %d", entry->length, DRFT_MAX_SINGLE_BYTES);
    *single = chunk;
    return true;
}

static bool add_entries(struct drft_table *table, const struct drft_entry *entries, struct error *error)
{
    uint64_t chunk_bytes = 0;
    bool stands_alone = false;
    for (uint32_t i = 0; i < table->header.chunk_count; i++) {
        if (!add_entry(table, &table->chunks[i], &entries[i], error))
            return drft_blame(&table->chunks[i], error);
        chunk_bytes += entries[i].length;
        stands_alone = stands_alone || is_listed(stand_alone_codes, entries[i].code);
    }
    /* Otherwise a small file could have the same bytes read millions of times. */
    if (chunk_bytes > (uint64_t)table->header.total_bytes + DRFT_MAX_SHARED_BYTES)
        return FAIL(error, "table: its chunks overlap: they claim %" PRIu64 " bytes of a file of %u", chunk_bytes,
                    table->header.total_bytes);
    if (!table->head)
        return FAIL(error, "table: the file has no HEAD chunk");
    if (!table->meshes.count && !stands_alone)
        return FAIL(error, "table: the file has no mesh, and no SPLT, NNET or NGRF chunk");
    return true;
}

static int compare_outlines(const void *left, const void *right)
{
    const struct drft_chunk *a = *(const struct drft_chunk *const *)left;
    const struct drft_chunk *b = *(const struct drft_chunk *const *)right;
    return a->ordinal != b->ordinal ? COMPARE(a->ordinal, b->ordinal) : COMPARE(a, b);
}

/* The lists share the room that follows the chunks. */
static void fill_lists(struct drft_table *table, const struct drft_entry *entries)
{
    struct drft_chunks *lists[] = {&table->meshes, &table->textures, &table->image_levels, &table->outlines,
                                   &table->regions};
    const struct drft_chunk **room = (void *)(table->chunks + table->header.chunk_count);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        lists[i]->items = room;
        room += lists[i]->count;
    }
    for (uint32_t i = 0; i < table->header.chunk_count; i++) {
        struct drft_chunk *chunk = &table->chunks[i];
        struct drft_chunks *list = list_for(table, chunk->code);
        if (list)
            list->items[chunk->ordinal] = chunk;
        if (chunk->code == DRFT_LODM)
            chunk->ordinal = entries[i].index;
    }
    qsort(table->outlines.items, table->outlines.count, sizeof(struct drft_chunk *), compare_outlines);
    for (uint32_t i = 0; i < table->outlines.count; i++)
        table->chunks[table->outlines.items[i] - table->chunks].ordinal = i;
}

bool drft_table_read(struct drft_table *table, const void *bytes, size_t length, uint64_t file_bytes,
                     struct error *error)
{
    *table = (struct drft_table){0};
    if (!drft_header_read(&table->header, bytes, length, file_bytes, error))
        return false;
    uint32_t count = table->header.chunk_count;
    struct cursor cursor = cursor_over(bytes, length, error);
    cursor.at = DRFT_HEADER_BYTES;
    const struct drft_entry *entries = cursor_take(&cursor, count, sizeof *entries, "chunks");
    if (!entries)
        return FAIL_AT(error, "table");
    table->chunks = calloc((size_t)count + 1, sizeof(struct drft_chunk) + sizeof(struct drft_chunk *));
    if (!table->chunks)
        return FAIL_TRANSIENT(error, "table: out of memory for %u chunks", count);
    if (!add_entries(table, entries, error)) {
        drft_table_free(table);
        return false;
    }
    fill_lists(table, entries);
    return true;
}

void drft_table_free(struct drft_table *table)
{
    if (!table->is_borrowed)
        free(table->chunks);
    *table = (struct drft_table){0};
}

const struct drft_chunk *drft_table_find(const struct drft_table *table, const char *code, uint32_t n)
{
    for (uint32_t i = 0; i < table->header.chunk_count; i++)
        if (memcmp(&table->chunks[i].code, code, sizeof(uint32_t)) == 0 && n-- == 0)
            return &table->chunks[i];
    return NULL;
}

const struct drft_chunk *drft_table_region_before(const struct drft_table *table, const struct drft_chunk *chunk)
{
    uint32_t low = 0, high = table->regions.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (table->regions.items[middle] < chunk)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? table->regions.items[low - 1] : NULL;
}

const struct drft_chunk *drft_table_material_names(const struct drft_table *table, const struct drft_chunk *chunk)
{
    if (!chunk || chunk->code != DRFT_REGN)
        return table->material_names;
    const struct drft_chunk *next = chunk + 1;
    return next < table->chunks + table->header.chunk_count && next->code == DRFT_WCRM ? next : NULL;
}

char *drft_chunk_name(char out[DRFT_CHUNK_NAME_BYTES], const struct drft_chunk *chunk)
{
    bool mesh = chunk->code == DRFT_MESH || chunk->code == DRFT_MSHQ || chunk->code == DRFT_MSHC;
    const char *counted = mesh ? "mesh" : chunk->code == DRFT_TEXS ? "image" : NULL;
    char code[CODE_TEXT_BYTES];
    snprintf(out, DRFT_CHUNK_NAME_BYTES, "%s %s %u", code_text(code, &chunk->code), counted ? counted : "at byte",
             counted ? chunk->ordinal : chunk->offset);
    return out;
}

bool drft_blame(const struct drft_chunk *chunk, struct error *error)
{
    char name[DRFT_CHUNK_NAME_BYTES];
    return FAIL_AT(error, "%s", drft_chunk_name(name, chunk));
}
