#include "drftz/paging.h"

#include "base/hash.h"
#include "drft/cursor.h"
#include "drft/hierarchy.h"
#include "drft/placed_collision.h"
#include "drftz/root.h"

enum {
    /* A file with so few hashes has them all in its root, which saves a round trip. */
    ROOT_HASHES = 256,
    /* A page has at least so many hashes, and twice that on average. Each page costs the root about 30 bytes. */
    PAGE_HASHES = 64,
    /* A page takes no more chunks once it is this long, and a longer chunk than the second goes in the root. */
    FULL_PAGE_BYTES = 128 << 10,
    LONGEST_CHUNK_BYTES = 64 << 10,
};

/* What a chunk adds to its page. */
struct page_load {
    uint64_t hashes, bytes;
};

struct pager {
    const struct drftz_cut *cut;
    struct drftz_paging *paging;
    struct page_load *loads; /* by place in the table */
    struct page_load page;   /* of the last page */
};

static uint32_t place_of(const struct pager *pager, const struct drft_chunk *chunk)
{
    return (uint32_t)(chunk - pager->cut->table.chunks);
}

static uint32_t *find_names(const struct drftz_cut *cut)
{
    const struct drft_materials *materials = &cut->catalog.materials;
    if (!materials->count || materials->stride % 4)
        return NULL;
    const struct drft_chunk *chunk = cut->table.materials;
    struct error ignored;
    struct cursor cursor = cursor_over(cut->file + chunk->offset, chunk->length, &ignored);
    uint32_t *starts = memory_new((size_t)materials->count + 1, sizeof *starts), count = 0;
    cursor.at = 2 * sizeof(uint32_t) + (uint64_t)materials->count * materials->stride;
    do
        starts[count] = (uint32_t)cursor.at;
    while (count++ < materials->count && cursor_text(&cursor, &(struct drft_text){0}, "names"));
    if (count > materials->count && starts[materials->count] == chunk->length && chunk->length % 4 == 0)
        return starts;
    free(starts);
    return NULL;
}

/* Bytes between chunks count with the chunk before them. Returns the number of hashes. */
static uint64_t measure(struct pager *pager)
{
    const struct drftz_cut *cut = pager->cut;
    const uint32_t *names = pager->paging->name_starts;
    const struct drftz_cut_piece *piece = cut->pieces.items, *end = piece + cut->pieces.count;
    uint64_t hashes = 0;
    for (uint32_t i = 0, count = cut->table.header.chunk_count; i < count; i++) {
        const struct drft_chunk *chunk = &cut->table.chunks[i];
        struct page_load *load = &pager->loads[i];
        load->bytes = sizeof(struct drftz_page_chunk) + sizeof(uint64_t) +
                      drftz_cut_references(cut, i).count * sizeof(struct drftz_page_reference);
        if (names && drftz_is_mesh(chunk->code))
            load->bytes += cut->catalog.materials.stride + names[chunk->ordinal + 1] - names[chunk->ordinal];
        for (; piece < end && (i + 1 == count || piece->offset < chunk[1].offset); piece++) {
            load->hashes += piece->stored_bytes != 0;
            load->bytes += sizeof(struct drftz_page_piece) + DRFTZ_HASH_BYTES +
                           (piece->lane == DRFTZ_RESIDENT ? piece->length : 0);
        }
        hashes += load->hashes;
    }
    return hashes;
}

static void start_page(struct pager *pager)
{
    pager->paging->page_count += pager->page.bytes != 0;
    pager->page = (struct page_load){0};
}

/* Returns its hashes. The first chunk's extent starts with the table, which is the root's. */
static uint64_t add_chunk(struct pager *pager, const struct drft_chunk *chunk)
{
    struct page_load load = pager->loads[place_of(pager, chunk)];
    if (load.bytes > LONGEST_CHUNK_BYTES || !place_of(pager, chunk))
        return 0;
    if (pager->page.bytes >= FULL_PAGE_BYTES)
        start_page(pager);
    pager->paging->pages[place_of(pager, chunk)] = pager->paging->page_count;
    pager->page.hashes += load.hashes;
    pager->page.bytes += load.bytes;
    return load.hashes;
}

/* After a region, an image or a lone chunk, which had so many hashes. A page ends where its `key` says so, and not
 * after a count, so that an insertion leaves the other pages as they were. */
static void end_unit(struct pager *pager, uint64_t key, uint64_t hashes)
{
    if (pager->page.hashes >= PAGE_HASHES && hash_number(0, key) % PAGE_HASHES < hashes)
        start_page(pager);
}

static void add_alone(struct pager *pager, const struct drft_chunk *chunk)
{
    uint64_t hashes = add_chunk(pager, chunk);
    end_unit(pager, pager->cut->content_ids[place_of(pager, chunk)], hashes);
}

static void page_code(struct pager *pager, uint32_t code)
{
    const struct drft_table *table = &pager->cut->table;
    for (const struct drft_chunk *chunk = table->chunks; chunk < table->chunks + table->header.chunk_count; chunk++)
        if (chunk->code == code)
            add_alone(pager, chunk);
    start_page(pager);
}

static void page_images(struct pager *pager)
{
    const struct drftz_cut *cut = pager->cut;
    for (uint32_t i = 0; i < cut->table.textures.count; i++) {
        struct drft_image_levels levels = drft_image_levels(&cut->catalog.images, &cut->table, i);
        uint64_t hashes = 0;
        for (uint32_t level = 0; level < levels.count; level++)
            hashes += add_chunk(pager, levels.chunks[level]);
        end_unit(pager, cut->content_ids[place_of(pager, levels.chunks[0])], hashes);
    }
    start_page(pager);
}

/* A writer puts a region's meshes behind it, with the props and kit pieces that it is the first to use. */
static void page_regions(struct pager *pager)
{
    const struct drft_table *table = &pager->cut->table;
    struct drft_chunks placed = drft_table_list(table, DRFT_WCPC);
    const struct drft_region_head *head = NULL;
    uint64_t hashes = 0;
    for (const struct drft_chunk *chunk = table->chunks; chunk < table->chunks + table->header.chunk_count; chunk++) {
        if (chunk->code == DRFT_REGN) {
            end_unit(pager, head ? head->id : 0, head ? hashes : PAGE_HASHES);
            head = &pager->cut->catalog.regions[chunk->ordinal];
            hashes = add_chunk(pager, chunk);
            hashes += placed.count == table->regions.count ? add_chunk(pager, placed.items[chunk->ordinal]) : 0;
        } else if (drftz_is_mesh(chunk->code) || chunk->code == DRFT_WCRM) {
            if (head && hashes < 4 * PAGE_HASHES)
                hashes += add_chunk(pager, chunk);
            else
                add_alone(pager, chunk);
        }
    }
    start_page(pager);
    free(placed.items);
}

/* Pages are numbered by how many views want them, since the first request brings some that follow the root. */
void drftz_page_chunks(struct drftz_paging *paging, const struct drftz_cut *cut)
{
    uint32_t count = cut->table.header.chunk_count;
    *paging = (struct drftz_paging){.page_count = 1, .pages = memory_new(count, sizeof *paging->pages)};
    if (!cut->has_catalog)
        return;
    paging->name_starts = find_names(cut);
    struct pager pager = {cut, paging, memory_new(count, sizeof *pager.loads)};
    if (measure(&pager) > ROOT_HASHES) {
        page_code(&pager, DRFT_WCCS);
        page_code(&pager, DRFT_WCPX);
        page_images(&pager);
        page_regions(&pager);
    }
    free(pager.loads);
}

void drftz_paging_free(struct drftz_paging *paging)
{
    free(paging->pages);
    free(paging->name_starts);
}
