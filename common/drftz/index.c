/* Finds the index, and reads its root. */
#include <inttypes.h>

#include "drft/cursor.h"
#include "drftz/root.h"

/* ---- Finding the index ---- */

struct drftz_header drftz_find(const void *bytes, size_t length)
{
    if (length >= 4 && memcmp(bytes, DRFTZ_MAGIC, 4) == 0)
        return (struct drftz_header){.kind = DRFTZ_PACKED};
    struct drft_header plain;
    struct drft_entry second;
    struct error ignored;
    if (length < DRFTZ_SIGNATURE_BYTES || !drft_header_read(&plain, bytes, length, UINT64_MAX, &ignored) ||
        plain.chunk_count < 2)
        return (struct drftz_header){.kind = DRFTZ_NO_INDEX};
    memcpy(&second, (const uint8_t *)bytes + DRFT_HEADER_BYTES + sizeof second, sizeof second);
    return second.code == DRFTZ_CHUNK ? (struct drftz_header){.kind = DRFTZ_HASHED, .offset = second.offset}
                                      : (struct drftz_header){.kind = DRFTZ_NO_INDEX};
}

static bool check_fits(uint64_t end, uint64_t file_bytes, struct error *error)
{
    return end <= file_bytes ||
           FAIL(error, "index: the file is truncated: it has %" PRIu64 " bytes, and needs at least %" PRIu64,
                file_bytes, end);
}

bool drftz_header_read(struct drftz_header *header, const void *bytes, size_t length, uint64_t file_bytes,
                       struct error *error)
{
    struct drftz_stored_header stored;
    if (length < sizeof stored)
        return check_fits((uint64_t)header->offset + sizeof stored, min_u64(file_bytes, header->offset + length),
                          error);
    memcpy(&stored, bytes, sizeof stored);
    if (memcmp(stored.magic, DRFTZ_MAGIC, sizeof stored.magic) != 0 || !stored.version)
        return FAIL(error, "index: it is damaged: it does not start with \"" DRFTZ_MAGIC "\" and a version");
    if (stored.version > DRFTZ_VERSION) {
        if (header->kind == DRFTZ_PACKED)
            return FAIL(error, "index: the file is packed in version %u, and this reader knows version %d",
                        stored.version, DRFTZ_VERSION);
        *header = (struct drftz_header){.kind = DRFTZ_NO_INDEX};
        return true;
    }
    if (stored.root_bytes < sizeof(struct drftz_root_counts) || stored.root_bytes > DRFTZ_MAX_ROOT_BYTES ||
        stored.stored_root_bytes > DRFTZ_MAX_ROOT_BYTES ||
        stored.root_bytes > (uint64_t)stored.stored_root_bytes * DRFTZ_MAX_RATIO)
        return FAIL(error, "index: its root claims %u bytes, stored in %u, which is outside the limits",
                    stored.root_bytes, stored.stored_root_bytes);
    header->length = (uint32_t)sizeof stored + stored.stored_root_bytes;
    memcpy(header->digest, stored.digest, sizeof header->digest);
    return check_fits((uint64_t)header->offset + header->length, file_bytes, error);
}

char *drftz_digest_text(char out[DRFTZ_DIGEST_TEXT_BYTES], const uint8_t digest[DRFTZ_DIGEST_BYTES])
{
    for (int i = 0; i < 2 * DRFTZ_DIGEST_BYTES; i++)
        out[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 0xF];
    out[2 * DRFTZ_DIGEST_BYTES] = '\0';
    return out;
}

bool drftz_root_matches(const struct drftz_header *header, const void *bytes)
{
    uint8_t digest[DRFTZ_DIGEST_BYTES];
    drftz_digest(digest, bytes, header->length);
    return memcmp(digest, header->digest, sizeof digest) == 0;
}

/* ---- Reading the root ---- */

struct root_view {
    struct drftz_index *index;
    struct drftz_root_counts counts;
    const struct drftz_root_page *pages;
    const uint8_t *page_hashes;
    const uint32_t *shape_pages, *head_columns;
    const struct drftz_root_extent *extents;
    const struct drftz_root_prop *props;
    const struct drft_image_use *image_uses;
    const uint8_t *first_page, *dictionary;
};

static bool view_root(struct root_view *root, uint32_t root_bytes, struct error *error)
{
    struct cursor cursor = cursor_over(root->index->root, root_bytes, error);
    const struct drftz_root_counts *counts = &root->counts;
    bool is_sound =
        cursor_copy(&cursor, &root->counts, sizeof root->counts, "counts") &&
        (root->pages = cursor_take(&cursor, counts->pages, sizeof *root->pages, "pages")) &&
        (root->page_hashes = cursor_take(&cursor, counts->pages, DRFTZ_HASH_BYTES, "pages' hashes")) &&
        (root->shape_pages = cursor_take(&cursor, counts->shape_pages, sizeof(uint32_t), "shapes' pages")) &&
        (root->extents = cursor_take(&cursor, counts->extents, sizeof *root->extents, "extents")) &&
        (root->props = cursor_take(&cursor, counts->props, sizeof *root->props, "props")) &&
        (root->image_uses = cursor_take(&cursor, counts->images, sizeof *root->image_uses, "images' uses")) &&
        (root->head_columns = cursor_take(&cursor, counts->head_words, sizeof(uint32_t), "heads")) &&
        (root->first_page = cursor_take(&cursor, counts->first_page_bytes, 1, "first page")) &&
        (root->dictionary = cursor_take(&cursor, counts->dictionary_bytes, 1, "dictionary"));
    if (is_sound && counts->kind != root->index->header.kind)
        return FAIL(error, "it is that of another kind of file");
    return is_sound && ((cursor.at == root_bytes && counts->dictionary_bytes <= DRFTZ_MAX_DICTIONARY_BYTES &&
                         (counts->flags & DRFTZ_HAS_CATALOG || !(counts->flags | counts->pages))) ||
                        FAIL(error, "its root's counts do not fit its %u bytes", root_bytes));
}

static bool read_pages(const struct root_view *root, struct error *error)
{
    struct drftz_index *index = root->index;
    index->pages = calloc((size_t)root->counts.pages + 1, sizeof *index->pages);
    if (!index->pages)
        return FAIL_TRANSIENT(error, "out of memory for %u pages", root->counts.pages);
    index->absent_pages = index->page_count = root->counts.pages + 1;
    index->pages[0] =
        (struct drftz_page){.bytes = (uint8_t *)root->first_page, .length = root->counts.first_page_bytes};
    index->pages_end = (uint64_t)index->header.offset + index->header.length;
    for (uint32_t i = 0, listed = 0; i < root->counts.pages; i++) {
        struct drftz_root_page given = root->pages[i];
        if (given.stored_bytes > DRFTZ_MAX_PIECE_BYTES || !given.length || given.length > DRFTZ_MAX_PIECE_BYTES ||
            given.length > given.stored_bytes * DRFTZ_MAX_RATIO ||
            given.shape_page_count > root->counts.shape_pages - listed)
            return FAIL(error, "page %u claims %u bytes, stored in %u, which is outside the limits", i + 1,
                        given.length, given.stored_bytes);
        struct drftz_page *page = &index->pages[i + 1];
        *page = (struct drftz_page){.stored = {index->pages_end, given.stored_bytes},
                                    .shape_pages = root->shape_pages + listed,
                                    .shape_page_count = given.shape_page_count,
                                    .length = given.length};
        memcpy(page->stored.hash, root->page_hashes + (size_t)i * DRFTZ_HASH_BYTES, DRFTZ_HASH_BYTES);
        index->pages_end += given.stored_bytes;
        listed += given.shape_page_count;
    }
    for (uint32_t i = 0; i < root->counts.shape_pages; i++)
        if (root->shape_pages[i] >= index->page_count)
            return FAIL(error, "it names page %u of %u", root->shape_pages[i], index->page_count);
    return true;
}

/* The table is the first resident piece of page 0, with no offsets and only rough lengths. */
static bool read_table(const struct root_view *root, struct error *error)
{
    struct drftz_index *index = root->index;
    struct cursor cursor = cursor_over(root->first_page, root->counts.first_page_bytes, error);
    struct drftz_page_counts counts;
    uint8_t *table = cursor_copy(&cursor, &counts, sizeof counts, "first page")
                         ? (uint8_t *)cursor_take(&cursor, counts.resident_bytes, 1, "resident bytes")
                         : NULL;
    if (!table || !drft_table_read(&index->table, table, counts.resident_bytes, index->plain_bytes, error))
        return false;
    uint32_t count = index->table.header.chunk_count;
    index->entries = (void *)(table + DRFT_HEADER_BYTES);
    drftz_number_entries(index->entries, count);
    for (uint32_t i = 0; i < count; i++)
        index->table.chunks[i].offset = DRFT_UNKNOWN_OFFSET;
    index->references = calloc((size_t)count + 1, sizeof *index->references);
    index->region_hashes = calloc((size_t)index->table.regions.count + 1, sizeof *index->region_hashes);
    return (index->references && index->region_hashes) || FAIL_TRANSIENT(error, "out of memory for %u chunks", count);
}

static bool count_chunks(const struct drftz_index *index, struct drftz_extent *extent)
{
    for (uint32_t i = 0; i < extent->counts.chunk_count; i++) {
        uint32_t code = index->table.chunks[extent->first_chunk + i].code;
        extent->mesh_count += drftz_is_mesh(code);
        extent->region_count += code == DRFT_REGN && index->has_catalog;
        if (extent->counts.page && !drftz_may_be_paged(code))
            return false;
    }
    return true;
}

static bool read_extents(const struct root_view *root, struct error *error)
{
    struct drftz_index *index = root->index;
    index->extents = calloc((size_t)root->counts.extents + 1, sizeof *index->extents);
    if (!index->extents)
        return FAIL_TRANSIENT(error, "out of memory for %u extents", root->counts.extents);
    index->extent_count = root->counts.extents;
    struct drftz_extent next = {0};
    for (uint32_t i = 0; i < index->extent_count; i++) {
        struct drftz_extent *extent = &index->extents[i];
        *extent = next;
        extent->counts = root->extents[i];
        if (extent->counts.page >= (i ? index->page_count : 1) || extent->offset % 4 || !extent->counts.chunk_count ||
            extent->counts.chunk_count > index->table.header.chunk_count - extent->first_chunk ||
            extent->counts.length > index->plain_bytes - extent->offset || !count_chunks(index, extent))
            return FAIL(error, "extent %u, at byte %u, is out of range", i, extent->offset);
        next.offset += extent->counts.length;
        next.first_chunk += extent->counts.chunk_count;
        next.first_mesh += extent->mesh_count;
    }
    for (uint32_t i = index->extent_count; i-- > 0;) {
        struct drftz_page *page = &index->pages[index->extents[i].counts.page];
        index->extents[i].next = page->extents;
        page->extents = &index->extents[i];
    }
    return (next.offset == index->plain_bytes && next.first_chunk == index->table.header.chunk_count) ||
           FAIL(error, "its extents do not add up to the file");
}

/* Returns the least that the file must have. */
static uint64_t place_lanes(struct drftz_index *index)
{
    uint64_t end = round_up(index->pages_end, index->header.kind == DRFTZ_HASHED ? 4 : 1);
    for (unsigned lane = DRFTZ_FAR; lane < DRFTZ_LANES; lane++) {
        index->used_end = end;
        for (struct drftz_extent *extent = index->extents; extent < index->extents + index->extent_count; extent++) {
            extent->stored_offsets[lane - DRFTZ_FAR] = end;
            end += extent->counts.stored_bytes[lane - DRFTZ_FAR];
        }
    }
    return index->header.kind == DRFTZ_PACKED ? end : max_u64(end, index->plain_bytes);
}

/* ---- The catalog ---- */

static bool read_heads(const struct root_view *root, struct error *error)
{
    struct drftz_index *index = root->index;
    uint32_t count = index->has_catalog ? index->table.regions.count : 0;
    index->heads = malloc(((size_t)root->counts.head_words + 1) * sizeof *index->heads);
    index->head_starts = malloc(((size_t)count + 1) * sizeof *index->head_starts);
    if (!index->heads || !index->head_starts)
        return FAIL_TRANSIENT(error, "out of memory for %u regions", count);
    if (!drftz_heads_measure(root->head_columns, root->counts.head_words, count, index->head_starts))
        return FAIL(error, "its regions' heads do not add up");
    drftz_heads_from_columns(index->heads, root->head_columns, index->head_starts, count);
    return true;
}

static bool add_regions(const struct root_view *root, struct error *error)
{
    struct drftz_index *index = root->index;
    struct drft_region region;
    for (uint32_t i = 0; i < index->table.regions.count; i++) {
        uint32_t length = (index->head_starts[i + 1] - index->head_starts[i]) * (uint32_t)sizeof(uint32_t);
        if (drft_region_read(&region, DRFT_STAGE_HEAD, index->heads + index->head_starts[i], length, length, error) !=
                DRFT_DONE ||
            !drft_catalog_add_region(&index->catalog, i, &region, error))
            return false;
    }
    for (const struct drftz_root_prop *prop = root->props; prop < root->props + root->counts.props; prop++) {
        region = (struct drft_region){.props = {&(struct drft_group){.mesh = prop->mesh}, 1}};
        if (prop->region >= index->table.regions.count)
            return FAIL(error, "it gives a prop to region %u of %u", prop->region, index->table.regions.count);
        if (!drft_catalog_add_props(&index->catalog, prop->region, &region, error))
            return false;
    }
    return true;
}

/* Its entries and names are zeroes until their pages come. */
static bool start_materials(struct drftz_index *index, uint8_t *bytes, struct error *error)
{
    struct drft_materials *materials = &index->catalog.materials;
    uint32_t length = index->table.materials->length;
    if (!drft_materials_start(materials, bytes, length, index->table.meshes.count, error))
        return false;
    index->materials = bytes;
    uint64_t at = (uint64_t)(materials->entries - bytes) + (uint64_t)materials->count * materials->stride;
    for (struct drftz_extent *extent = index->extents; extent < index->extents + index->extent_count; extent++) {
        extent->name_offset = (uint32_t)at;
        at += extent->counts.name_bytes;
    }
    return (materials->count && materials->stride % 4 == 0 && at == length) || FAIL(error, "its pages do not add up");
}

static bool add_single(const struct root_view *root, const struct drft_chunk *chunk, struct error *error)
{
    struct drftz_index *index = root->index;
    uint8_t *bytes = (uint8_t *)drftz_resident(index, chunk->offset, chunk->length);
    if (!bytes) {
        error_set(error, "the root should hold it, and does not");
        return drft_blame(chunk, error);
    }
    if (chunk->code == DRFT_MATL && root->counts.flags & DRFTZ_PAGES_MATERIALS)
        return start_materials(index, bytes, error) || drft_blame(chunk, error);
    if (!drft_catalog_add(&index->catalog, chunk, bytes, error))
        return false;
    if (chunk->code == DRFT_WCIX && root->counts.flags & DRFTZ_PAGES_UV_SCALES && index->catalog.images.uv_scales)
        index->uv_scales = bytes + chunk->length - index->table.meshes.count;
    return true;
}

static bool read_catalog(void *context, struct error *error)
{
    const struct root_view *root = context;
    struct drftz_index *index = root->index;
    const struct drft_table *table = &index->table;
    if (!index->has_catalog)
        return true;
    if (!drft_catalog_start(&index->catalog, table, error))
        return false;
    const struct drft_chunk *singles[] = {table->kit, table->instances, table->materials, table->image_index};
    for (size_t i = 0; i < COUNT_OF(singles); i++)
        if (singles[i] && !add_single(root, singles[i], error))
            return false;
    if (root->counts.images != table->textures.count)
        return FAIL(error, "it has the uses of %u images, and the file has %u", root->counts.images,
                    table->textures.count);
    index->catalog.image_uses = memory_copy(root->image_uses, root->counts.images * sizeof *root->image_uses);
    return add_regions(root, error);
}

/* ---- All of it ---- */

/* `end` is set to the least that the file must have. */
static bool read_root(struct drftz_index *index, uint32_t root_bytes, uint64_t *end, struct error *error)
{
    struct root_view root = {index};
    if (!view_root(&root, root_bytes, error))
        return false;
    index->plain_bytes = root.counts.plain_bytes;
    index->has_catalog = root.counts.flags & DRFTZ_HAS_CATALOG;
    memcpy(&index->model_hash, root.counts.model_hash, sizeof index->model_hash);
    /* zstd does not say which of the two it was. */
    if (root.counts.dictionary_bytes &&
        !(index->dictionary = ZSTD_createDDict(root.dictionary, root.counts.dictionary_bytes)))
        return FAIL_TRANSIENT(error, "its dictionary is not valid, or memory is short");
    if (!read_pages(&root, error) || !read_table(&root, error) || !read_extents(&root, error) ||
        !read_heads(&root, error))
        return false;
    *end = place_lanes(index);
    if (!drftz_page_read(index, 0, read_catalog, &root, error))
        return false;
    /* A rough length is the least that it can be. Twice that is never out by more than 2 times. */
    for (uint32_t i = 0; i < index->table.header.chunk_count; i++)
        index->table.chunks[i].length <<= !drft_chunk_is_known(&index->table.chunks[i]);
    return drftz_resident(index, 0, index->table.header.table_end) == (uint8_t *)index->entries - DRFT_HEADER_BYTES ||
           FAIL(error, "the table is not resident");
}

bool drftz_index_read(struct drftz_index *index, const struct drftz_header *header, const void *bytes,
                      uint64_t file_bytes, struct error *error)
{
    struct drftz_stored_header stored;
    memcpy(&stored, bytes, sizeof stored);
    *index = (struct drftz_index){.header = *header, .root = malloc(stored.root_bytes)};
    uint64_t end = 0;
    bool is_read = (index->root || FAIL_TRANSIENT(error, "out of memory for its %u bytes", stored.root_bytes)) &&
                   drftz_expand(&(struct drftz_context){0}, (const uint8_t *)bytes + sizeof stored,
                                header->length - sizeof stored, index->root, stored.root_bytes, error) &&
                   read_root(index, stored.root_bytes, &end, error);
    if (is_read ? check_fits(end, file_bytes, error) : FAIL_AT(error, "index"))
        return true;
    drftz_index_free(index);
    return false;
}

void drftz_index_free(struct drftz_index *index)
{
    for (uint32_t i = 0; i < index->page_count; i++) {
        free(index->pages[i].pieces);
        free(i ? index->pages[i].bytes : NULL);
    }
    drft_catalog_free(&index->catalog);
    drft_table_free(&index->table);
    ZSTD_freeDDict(index->dictionary);
    void *arrays[] = {index->pages,   index->references, index->region_hashes, index->root,
                      index->extents, index->heads,      index->head_starts};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    *index = (struct drftz_index){0};
}
