/* Writes the index of a cut file: its pages, and then its root. */
#include "base/hash.h"
#include "drft/hierarchy.h"
#include "drft/placed_collision.h"
#include "drftz/paging.h"
#include "drftz/root.h"

/* Bytes, with the runs that tell the codec where their records are. */
struct typed_bytes {
    drftz_bytes bytes;
    drftz_runs runs;
};

struct cut_extent {
    struct drftz_root_extent counts;
    uint32_t first_chunk, first_mesh, mesh_count, first_piece, end_piece;
    struct cut_extent *next; /* of the same page */
};

struct index_writer {
    const struct drftz_cut *cut;
    struct drftz_paging paging;
    struct drftz_encoder *encoder;
    VECTOR(struct cut_extent) extents;
    struct cut_extent **first_extents; /* by page */
    struct drft_entry *entries;        /* as the reader has them from the root */
    uint32_t uv_scales_offset;         /* in the file; 0 where WCIX stays whole in the root */
    struct drft_chunks shapes;
};

/* With 0 columns they are plain bytes. */
static void add_array(struct typed_bytes *out, const void *bytes, size_t length, size_t columns)
{
    struct drftz_run run = {.word_bytes = columns ? 4 : 1, .columns = columns ? (uint8_t)columns : 1};
    run.rows = (uint32_t)(length / drftz_row_bytes(run));
    drftz_put(&out->bytes, bytes, length);
    VECTOR_PUSH(&out->runs, run);
}

/* Frees the array. */
static void move_array(struct typed_bytes *out, drftz_bytes *array, size_t columns)
{
    add_array(out, array->items, array->count, columns);
    VECTOR_FREE(array);
}

static void typed_free(struct typed_bytes *typed)
{
    VECTOR_FREE(&typed->bytes);
    VECTOR_FREE(&typed->runs);
}

static void move_typed(struct typed_bytes *out, struct typed_bytes *more)
{
    drftz_put(&out->bytes, more->bytes.items, more->bytes.count);
    VECTOR_EACH (run, &more->runs)
        VECTOR_PUSH(&out->runs, *run);
    typed_free(more);
}

static void pad(struct typed_bytes *out)
{
    add_array(out, "\0\0", -out->bytes.count & 3, 0);
}

/* Appends its stored form, and frees it. */
static bool store(struct index_writer *writer, struct typed_bytes *typed, drftz_bytes *out, struct error *error)
{
    size_t start = out->count, length = typed->bytes.count;
    struct drftz_source source = {typed->bytes.items, (uint32_t)length, typed->runs.items, typed->runs.count};
    bool done = length > DRFTZ_MAX_ROOT_BYTES - 16 * MIB
                    ? FAIL(error, "its table, instances and materials would make an index of more than 1 GiB")
                    : drftz_encode(writer->encoder, &source, out, error);
    if (length / DRFTZ_MAX_RATIO >= out->count - start)
        drftz_pad(out, length / DRFTZ_MAX_RATIO);
    typed_free(typed);
    return done;
}

/* ---- Extents ---- */

static void list_extents(struct index_writer *writer)
{
    const struct drftz_cut *cut = writer->cut;
    const uint32_t *pages = writer->paging.pages, *names = writer->paging.name_starts;
    struct cut_extent extent = {0};
    for (uint32_t i = 0, count = cut->table.header.chunk_count; i < count; i++) {
        extent.counts.chunk_count++;
        extent.mesh_count += drftz_is_mesh(cut->table.chunks[i].code);
        if (i + 1 < count && pages[i + 1] == pages[i])
            continue;
        uint32_t end = i + 1 < count ? cut->table.chunks[i + 1].offset : cut->length;
        for (const struct drftz_cut_piece *piece = cut->pieces.items + extent.first_piece;
             extent.end_piece < cut->pieces.count && piece->offset < end; piece++, extent.end_piece++) {
            extent.counts.length += piece->length;
            if (drftz_is_in_lane(cut, piece))
                extent.counts.stored_bytes[piece->lane - DRFTZ_FAR] += piece->stored_bytes;
        }
        uint32_t end_mesh = extent.first_mesh + extent.mesh_count;
        extent.counts.page = pages[i];
        extent.counts.name_bytes = names ? names[end_mesh] - names[extent.first_mesh] : 0;
        VECTOR_PUSH(&writer->extents, extent);
        extent = (struct cut_extent){.first_chunk = i + 1,
                                     .first_mesh = end_mesh,
                                     .first_piece = extent.end_piece,
                                     .end_piece = extent.end_piece};
    }
    writer->first_extents = memory_new(writer->paging.page_count, sizeof(struct cut_extent *));
    for (struct cut_extent *each = writer->extents.items + writer->extents.count; each-- > writer->extents.items;) {
        each->next = writer->first_extents[each->counts.page];
        writer->first_extents[each->counts.page] = each;
    }
}

static const struct drft_entry *entries_of(const struct drftz_cut *cut)
{
    return (const void *)(cut->file + DRFT_HEADER_BYTES);
}

static void list_entries(struct index_writer *writer)
{
    uint32_t count = writer->cut->table.header.chunk_count;
    writer->entries = memory_new(count, sizeof *writer->entries);
    for (uint32_t i = 0; i < count; i++) {
        struct drft_entry real = entries_of(writer->cut)[i];
        writer->entries[i] = (struct drft_entry){.code = real.code,
                                                 .length = drftz_rough_length(real.code, real.length),
                                                 .index = drftz_may_be_paged(real.code) ? 0 : real.index};
    }
}

/* ---- A page ---- */

struct page_parts {
    struct typed_bytes resident;
    drftz_bytes chunks, pieces, references, hashes, region_hashes;
};

/* An ordinal is given from whichever is nearer, the file's first mesh or the extent's, as it is then least likely that
 * a new mesh comes between the two and changes the page. */
static void add_references(const struct index_writer *writer, const struct cut_extent *extent, uint32_t chunk,
                           struct page_parts *parts)
{
    struct drftz_references named = drftz_cut_references(writer->cut, chunk);
    for (uint32_t i = 0; i < named.count; i++) {
        struct drftz_page_reference given = {.ordinal = named.ordinals[i]};
        given.is_relative =
            writer->cut->table.chunks[chunk].code != DRFT_WCPC && given.ordinal > extent->first_mesh / 2;
        given.ordinal -= given.is_relative ? extent->first_mesh : 0;
        drftz_put(&parts->references, &given, sizeof given);
    }
}

static void add_chunks(const struct index_writer *writer, const struct cut_extent *extent, struct page_parts *parts)
{
    const struct drftz_cut *cut = writer->cut;
    uint32_t at = extent->first_chunk ? cut->table.chunks[extent->first_chunk].offset : cut->table.header.table_end;
    for (uint32_t i = extent->first_chunk; i < extent->first_chunk + extent->counts.chunk_count; i++) {
        struct drft_entry real = entries_of(cut)[i];
        struct drftz_page_chunk given = {real.offset - at, real.length, real.flags,
                                         (uint16_t)(real.index - writer->entries[i].index),
                                         drftz_cut_references(cut, i).count};
        drftz_put(&parts->chunks, &given, sizeof given);
        at = real.offset + (uint32_t)round_up(real.length, 4);
        add_references(writer, extent, i, parts);
        if (real.code == DRFT_REGN && cut->has_catalog)
            drftz_put(&parts->region_hashes, &cut->region_hashes[cut->table.chunks[i].ordinal], sizeof(uint64_t));
    }
}

/* What other pages fill in is left as zeroes. */
static void add_resident(const struct index_writer *writer, const struct drftz_cut_piece *piece,
                         struct typed_bytes *out)
{
    const struct drftz_cut *cut = writer->cut;
    if (!piece->offset) {
        add_array(out, cut->file, DRFT_HEADER_BYTES, 0);
        add_array(out, writer->entries, piece->length - DRFT_HEADER_BYTES, DRFT_ENTRY_BYTES / 4);
        struct drft_entry *entries = (void *)(out->bytes.items + DRFT_HEADER_BYTES);
        for (uint32_t i = 0; i < cut->table.header.chunk_count; i++)
            entries[i].index = drftz_may_be_paged(entries[i].code) ? 0 : entries[i].index;
        return;
    }
    drftz_put(&out->bytes, cut->file + piece->offset, piece->length);
    for (const struct drftz_run *run = cut->runs.items + piece->first_run, *end = run + piece->run_count; run < end;
         run++)
        VECTOR_PUSH(&out->runs, (struct drftz_run){run->rows, run->word_bytes, run->columns});
    uint8_t *bytes = out->bytes.items + out->bytes.count - piece->length;
    const struct drft_chunk *chunk = piece->chunk == UINT32_MAX ? NULL : &cut->table.chunks[piece->chunk];
    if (chunk && writer->paging.name_starts && chunk == cut->table.materials)
        memset(bytes + 2 * sizeof(uint32_t), 0, chunk->length - 2 * sizeof(uint32_t));
    if (chunk && writer->uv_scales_offset && chunk == cut->table.image_index)
        memset(bytes + (writer->uv_scales_offset - piece->offset), 0, cut->table.meshes.count);
}

static void add_pieces(const struct index_writer *writer, const struct cut_extent *extent, struct page_parts *parts)
{
    const struct drftz_cut *cut = writer->cut;
    for (uint32_t i = extent->first_piece; i < extent->end_piece; i++) {
        const struct drftz_cut_piece *piece = &cut->pieces.items[i];
        const struct drft_chunk *chunk = piece->chunk == UINT32_MAX ? NULL : &cut->table.chunks[piece->chunk];
        bool is_usual =
            piece->lane == DRFTZ_IN_HEADS ||
            (chunk && piece->length == drftz_usual_length(chunk->offset, chunk->length, piece->offset, cut->length));
        struct drftz_page_piece given = {chunk ? piece->chunk - extent->first_chunk + 1 : 0,
                                         is_usual ? 0 : piece->length, piece->stored ? piece->stored_bytes : 0,
                                         piece->lane + (drftz_has_copy(piece) ? DRFTZ_HAS_COPY : 0u)};
        drftz_put(&parts->pieces, &given, sizeof given);
        if (piece->lane == DRFTZ_RESIDENT)
            add_resident(writer, piece, &parts->resident);
        if (piece->stored_bytes)
            drftz_put(&parts->hashes, piece->hash, sizeof piece->hash);
    }
}

static void add_materials(const struct index_writer *writer, const struct cut_extent *first, struct typed_bytes *out)
{
    const struct drftz_cut *cut = writer->cut;
    const struct drft_materials *materials = &cut->catalog.materials;
    const uint32_t *names = writer->paging.name_starts;
    for (const struct cut_extent *extent = first; extent && names; extent = extent->next) {
        add_array(out, materials->entries + (size_t)extent->first_mesh * materials->stride,
                  (size_t)extent->mesh_count * materials->stride, 0);
        add_array(out, cut->file + cut->table.materials->offset + names[extent->first_mesh], extent->counts.name_bytes,
                  0);
    }
    for (const struct cut_extent *extent = first; extent && writer->uv_scales_offset; extent = extent->next)
        add_array(out, cut->file + writer->uv_scales_offset + extent->first_mesh, extent->mesh_count, 0);
}

static void write_page(const struct index_writer *writer, uint32_t page, struct typed_bytes *out)
{
    struct page_parts parts = {0};
    for (const struct cut_extent *extent = writer->first_extents[page]; extent; extent = extent->next) {
        add_chunks(writer, extent, &parts);
        add_pieces(writer, extent, &parts);
    }
    struct drftz_page_counts counts = {(uint32_t)parts.resident.bytes.count,
                                       (uint32_t)(parts.pieces.count / sizeof(struct drftz_page_piece)),
                                       (uint32_t)(parts.hashes.count / DRFTZ_HASH_BYTES),
                                       (uint32_t)(parts.references.count / sizeof(struct drftz_page_reference))};
    add_array(out, &counts, sizeof counts, 0);
    move_typed(out, &parts.resident);
    pad(out);
    move_array(out, &parts.chunks, sizeof(struct drftz_page_chunk) / 4);
    move_array(out, &parts.pieces, sizeof(struct drftz_page_piece) / 4);
    move_array(out, &parts.references, sizeof(struct drftz_page_reference) / 4);
    move_array(out, &parts.hashes, 0);
    move_array(out, &parts.region_hashes, 0);
    add_materials(writer, writer->first_extents[page], out);
    pad(out);
}

/* ---- The root ---- */

struct root_parts {
    drftz_bytes pages, page_hashes, shape_pages, extents, props;
};

static uint32_t list_shape_pages(const struct index_writer *writer, uint32_t page, drftz_bytes *out)
{
    const struct drftz_cut *cut = writer->cut;
    struct map listed = {0};
    for (const struct cut_extent *extent = writer->first_extents[page]; extent; extent = extent->next) {
        for (uint32_t i = extent->first_chunk; i < extent->first_chunk + extent->counts.chunk_count; i++) {
            struct drftz_references named = drftz_cut_references(cut, i);
            for (uint32_t k = 0; cut->table.chunks[i].code == DRFT_WCPC && k < named.count; k++) {
                uint32_t shape = named.ordinals[k];
                uint32_t other = shape < writer->shapes.count
                                     ? writer->paging.pages[writer->shapes.items[shape] - cut->table.chunks]
                                     : 0;
                if (other && !map_get_number(&listed, other)) {
                    map_put_number(&listed, other, 1);
                    drftz_put(out, &other, sizeof other);
                }
            }
        }
    }
    uint32_t count = (uint32_t)listed.count;
    map_free(&listed);
    return count;
}

static bool store_pages(struct index_writer *writer, struct root_parts *parts, drftz_bytes *out, struct error *error)
{
    for (uint32_t page = 1; page < writer->paging.page_count; page++) {
        struct typed_bytes bytes = {0};
        write_page(writer, page, &bytes);
        size_t start = out->count;
        struct drftz_root_page listed = {0, (uint32_t)bytes.bytes.count,
                                         list_shape_pages(writer, page, &parts->shape_pages)};
        if (!store(writer, &bytes, out, error))
            return false;
        listed.stored_bytes = (uint32_t)(out->count - start);
        assert(max_u64(listed.length, listed.stored_bytes) <= DRFTZ_MAX_PIECE_BYTES);
        uint8_t hash[DRFTZ_HASH_BYTES];
        drftz_hash(hash, out->items + start, listed.stored_bytes);
        drftz_put(&parts->pages, &listed, sizeof listed);
        drftz_put(&parts->page_hashes, hash, sizeof hash);
    }
    return true;
}

static void write_heads(const struct drftz_cut *cut, struct typed_bytes *out)
{
    drftz_bytes heads = {0};
    drftz_words starts = {0};
    VECTOR_PUSH(&starts, 0);
    VECTOR_EACH (piece, &cut->pieces) {
        if (piece->lane == DRFTZ_IN_HEADS) {
            drftz_put(&heads, cut->file + piece->offset, piece->length);
            VECTOR_PUSH(&starts, (uint32_t)(heads.count / 4));
        }
    }
    drftz_put(&out->bytes, heads.items, heads.count);
    if (heads.count)
        drftz_heads_to_columns((void *)heads.items, (void *)out->bytes.items, starts.items, (uint32_t)starts.count - 1,
                               &out->runs);
    VECTOR_FREE(&heads);
    VECTOR_FREE(&starts);
}

static void write_root(const struct index_writer *writer, struct root_parts *parts, const drftz_bytes *dictionary,
                       struct typed_bytes *out)
{
    const struct drftz_cut *cut = writer->cut;
    struct typed_bytes heads = {0}, first_page = {0};
    write_heads(cut, &heads);
    write_page(writer, 0, &first_page);
    VECTOR_EACH (extent, &writer->extents)
        drftz_put(&parts->extents, &extent->counts, sizeof extent->counts);
    for (uint32_t i = 0; cut->has_catalog && i < cut->table.meshes.count; i++)
        if (cut->catalog.claims[i].role == DRFT_PROP)
            drftz_put(&parts->props, &(struct drftz_root_prop){i, cut->catalog.claims[i].region},
                      sizeof(struct drftz_root_prop));
    struct drftz_root_counts counts = {
        .kind = cut->kind,
        .flags = (cut->has_catalog ? DRFTZ_HAS_CATALOG : 0u) |
                 (writer->paging.name_starts ? DRFTZ_PAGES_MATERIALS : 0u) |
                 (writer->uv_scales_offset ? DRFTZ_PAGES_UV_SCALES : 0u),
        .plain_bytes = cut->length,
        .pages = writer->paging.page_count - 1,
        .extents = (uint32_t)writer->extents.count,
        .shape_pages = (uint32_t)(parts->shape_pages.count / sizeof(uint32_t)),
        .props = (uint32_t)(parts->props.count / sizeof(struct drftz_root_prop)),
        .images = cut->has_catalog ? cut->table.textures.count : 0,
        .head_words = (uint32_t)(heads.bytes.count / 4),
        .first_page_bytes = (uint32_t)first_page.bytes.count,
        .dictionary_bytes = (uint32_t)dictionary->count,
    };
    memcpy(counts.model_hash, &cut->model_hash, sizeof counts.model_hash);
    add_array(out, &counts, sizeof counts, 0);
    move_array(out, &parts->pages, sizeof(struct drftz_root_page) / 4);
    move_array(out, &parts->page_hashes, 0);
    move_array(out, &parts->shape_pages, 1);
    move_array(out, &parts->extents, sizeof(struct drftz_root_extent) / 4);
    move_array(out, &parts->props, sizeof(struct drftz_root_prop) / 4);
    add_array(out, cut->catalog.image_uses, counts.images * sizeof(struct drft_image_use),
              sizeof(struct drft_image_use) / 4);
    move_typed(out, &heads);
    move_typed(out, &first_page);
    add_array(out, dictionary->items, dictionary->count, 0);
}

static uint32_t find_uv_scales(const struct drftz_cut *cut)
{
    const struct drft_chunk *chunk = cut->table.image_index;
    uint64_t start = 3 * sizeof(uint32_t) + cut->table.image_levels.count * sizeof(struct drft_stored_image_level);
    return cut->has_catalog && cut->catalog.images.uv_scales && start + cut->table.meshes.count == chunk->length
               ? chunk->offset + (uint32_t)start
               : 0;
}

bool drftz_write_index(const struct drftz_cut *cut, const drftz_bytes *dictionary, drftz_bytes *index,
                       struct error *error)
{
    struct index_writer writer = {
        .cut = cut, .encoder = drftz_encoder_new(NULL, 0), .uv_scales_offset = find_uv_scales(cut)};
    if (!writer.encoder)
        return FAIL_TRANSIENT(error, "out of memory to compress");
    writer.shapes = drft_table_list(&cut->table, DRFT_WCCS);
    drftz_page_chunks(&writer.paging, cut);
    list_extents(&writer);
    list_entries(&writer);
    drftz_number_entries(writer.entries, cut->table.header.chunk_count);

    struct root_parts parts = {0};
    struct typed_bytes root = {0};
    drftz_bytes pages = {0};
    bool done = store_pages(&writer, &parts, &pages, error);
    write_root(&writer, &parts, dictionary, &root);
    struct drftz_stored_header header = {.version = DRFTZ_VERSION, .root_bytes = (uint32_t)root.bytes.count};
    index->count = 0;
    drftz_put(index, &header, sizeof header);
    done = store(&writer, &root, index, error) && done;
    memcpy(header.magic, DRFTZ_MAGIC, sizeof header.magic);
    header.stored_root_bytes = (uint32_t)(index->count - sizeof header);
    memcpy(index->items, &header, sizeof header);
    drftz_digest(index->items + offsetof(struct drftz_stored_header, digest), index->items, index->count);
    drftz_put(index, pages.items, pages.count);

    VECTOR_FREE(&pages);
    VECTOR_FREE(&writer.extents);
    free(writer.first_extents);
    free(writer.entries);
    free(writer.shapes.items);
    drftz_paging_free(&writer.paging);
    drftz_encoder_free(writer.encoder);
    return done;
}
