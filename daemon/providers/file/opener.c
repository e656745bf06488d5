#include "providers/file/opener.h"

#include <stdio.h>

#include "base/clock.h"
#include "providers/file/hierarchy.h"
#include "providers/file/model.h"
#include "providers/file/prefix.h"
#include "providers/file/root.h"
#include "providers/file/texture_index.h"
#include "stream/priority.h"

/* An origin that ignores ranges gives the last head only at the end of the file. */
#define PARTIAL_AFTER_NS (2500 * NS_PER_MS)
#define PARTIAL_EVERY_NS (500 * NS_PER_MS)

enum {
    REGIONS_AT_ONCE = 8192,
    SMALL_REGIONS_BYTES = 1 << 20,
};

enum opener_stage {
    STAGE_TABLE,
    STAGE_HEADS,
    STAGE_LIKELY_PROPS,
    STAGE_ALL_PROPS,
    STAGE_OVER,
};

struct region_read {
    uint32_t ordinal;
    uint32_t prefix_bytes;
};

struct drft_opener {
    struct loop *loop;
    struct drft_file *file;
    struct opener_listener *listener;
    char digest[DRFTZ_DIGEST_TEXT_BYTES];
    struct root_reader *root; /* until it is done */
    struct input_set inputs;
    struct timer step_timer, partial_timer;
    enum opener_stage stage;
    bool has_roles, is_stalled;
    VECTOR(struct region_read) unread;
};

/* Remembers the range, so that it can be kept on disk. */
static const void *read_range(struct drft_opener *opener, uint32_t offset, uint32_t length)
{
    bool is_new = !inputs_holds(&opener->inputs, offset, length);
    if (is_new && length)
        VECTOR_PUSH(&opener->file->openings, (struct drft_range){offset, length});
    return inputs_get(&opener->inputs, offset, length);
}

static const void *read_chunk(struct drft_opener *opener, const struct drft_chunk *chunk)
{
    return chunk ? read_range(opener, chunk->offset, chunk->length) : NULL;
}

static void list_all_regions(struct drft_opener *opener)
{
    for (uint32_t i = 0; i < opener->file->table.regions.count; i++)
        VECTOR_PUSH(&opener->unread, (struct region_read){i, 0});
}

static void add_leaf(struct drft_file *file, uint32_t ordinal)
{
    VECTOR_PUSH(&file->regions.leaves, (struct boxed){drft_region_box(file, ordinal), ordinal});
}

/* The index's table and catalog grow as its pages come, so the file shares them. */
static bool open_from_index(struct drft_opener *opener, const struct drftz_index *index, struct error *error)
{
    struct drft_file *file = opener->file;
    file->source.is_packed = index->header.kind == DRFTZ_PACKED;
    file->table = index->table;
    file->table.is_borrowed = true;
    if (!index->has_catalog) {
        list_all_regions(opener);
        opener->stage = STAGE_HEADS;
        return drft_catalog_start(&file->catalog, &file->table, error);
    }
    file->catalog = index->catalog;
    file->catalog.is_borrowed = true;
    for (uint32_t i = 0; i < file->table.regions.count; i++)
        add_leaf(file, i);
    texture_index_start(file);
    opener->has_roles = true;
    opener->stage = STAGE_ALL_PROPS;
    return true;
}

/* Without a digest, these are what every check of the version compares. */
static const void *read_start_of_file(struct drft_opener *opener, uint32_t length)
{
    const void *bytes = read_range(opener, 0, length);
    if (bytes && length)
        version_know_by(opener->file->reader.version, 0, bytes, length);
    return bytes;
}

static bool read_table(struct drft_opener *opener, struct error *error)
{
    struct drft_file *file = opener->file;
    if (file->reader.indexed)
        return open_from_index(opener, input_reader_index(&file->reader), error);
    uint64_t file_bytes = input_reader_bytes(&file->reader);
    uint32_t length = (uint32_t)min_u64(file_bytes, DRFT_HEADER_BYTES);
    const void *bytes = read_start_of_file(opener, length);
    struct drft_header header;
    if (!bytes || !drft_header_read(&header, bytes, length, file_bytes, error))
        return !bytes;
    bytes = read_start_of_file(opener, header.table_end);
    if (!bytes || !drft_table_read(&file->table, bytes, header.table_end, file_bytes, error))
        return !bytes;
    inputs_free(&opener->inputs);
    if (!drft_catalog_start(&file->catalog, &file->table, error))
        return false;
    list_all_regions(opener);
    opener->stage = STAGE_HEADS;
    return true;
}

static bool read_roles(struct drft_opener *opener, struct error *error)
{
    struct drft_file *file = opener->file;
    const struct drft_chunk *chunks[] = {file->table.kit, file->table.instances, file->table.materials,
                                         file->table.image_index};
    read_chunk(opener, file->table.head);
    read_chunk(opener, file->table.hulls);
    read_chunk(opener, hierarchy_chunk(file));
    bool arrived = true;
    for (size_t i = 0; i < COUNT_OF(chunks) && !opener->has_roles; i++)
        arrived &= !chunks[i] || read_chunk(opener, chunks[i]);
    if (opener->has_roles || !arrived)
        return true;
    opener->has_roles = true;
    for (size_t i = 0; i < COUNT_OF(chunks); i++)
        if (chunks[i] && !drft_catalog_add(&file->catalog, chunks[i], read_chunk(opener, chunks[i]), error))
            return false;
    texture_index_start(file);
    return true;
}

static enum drft_result read_region(struct drft_opener *opener, struct region_read *read, struct error *error)
{
    struct drft_file *file = opener->file;
    const struct drft_chunk *chunk = file->table.regions.items[read->ordinal];
    enum drft_stage stage = opener->stage == STAGE_HEADS ? DRFT_STAGE_HEAD : DRFT_STAGE_PROPS;
    struct drft_region region;
    enum drft_result result = drft_prefix_read(&opener->inputs, chunk, stage, &read->prefix_bytes, &region, error);
    if (result != DRFT_DONE)
        return result;
    bool added = stage == DRFT_STAGE_HEAD ? drft_catalog_add_region(&file->catalog, read->ordinal, &region, error)
                                          : drft_catalog_add_props(&file->catalog, read->ordinal, &region, error);
    if (added && stage == DRFT_STAGE_HEAD)
        add_leaf(file, read->ordinal);
    VECTOR_PUSH(&file->openings, (struct drft_range){chunk->offset, read->prefix_bytes});
    inputs_drop(&opener->inputs, chunk->offset, read->prefix_bytes);
    return added ? DRFT_DONE : DRFT_ERROR;
}

static bool read_regions(struct drft_opener *opener, struct error *error)
{
    size_t kept = 0;
    VECTOR_EACH (read, &opener->unread) {
        enum drft_result result = kept < REGIONS_AT_ONCE ? read_region(opener, read, error) : DRFT_SHORT;
        if (result == DRFT_ERROR)
            return false;
        if (result == DRFT_SHORT)
            opener->unread.items[kept++] = *read;
    }
    opener->unread.count = kept;
    return true;
}

/* A mesh that no level names is either always drawn or a prop, and only a region's props can tell. The format's writer
 * puts a prop after the first region that uses it, so those are read first. All the others are read only where that
 * leaves a doubt, or costs little. */
static void list_prop_regions(struct drft_opener *opener)
{
    const struct drft_file *file = opener->file;
    const struct drft_table *table = &file->table;
    uint64_t region_bytes = 0;
    for (uint32_t i = 0; i < table->regions.count; i++)
        region_bytes += table->regions.items[i]->length;
    for (uint32_t i = 0; i < table->meshes.count; i++) {
        if (file->catalog.claims[i].role != DRFT_UNCLAIMED)
            continue;
        const struct drft_chunk *before = drft_table_region_before(table, table->meshes.items[i]);
        size_t listed = opener->unread.count;
        if (opener->stage == STAGE_ALL_PROPS && (before || region_bytes <= SMALL_REGIONS_BYTES)) {
            list_all_regions(opener);
            return;
        }
        if (before && !(listed && opener->unread.items[listed - 1].ordinal == before->ordinal))
            VECTOR_PUSH(&opener->unread, (struct region_read){before->ordinal, 0});
    }
}

static bool check_digest(const struct drft_opener *opener, struct error *error)
{
    const struct drftz_index *index = input_reader_index(&opener->file->reader);
    char digest[DRFTZ_DIGEST_TEXT_BYTES];
    if (!opener->digest[0])
        return true;
    if (!index)
        return FAIL(error, "the config gives a digest, and the file has none; pack it with worldcache-bake");
    return strcmp(drftz_digest_text(digest, index->header.digest), opener->digest) == 0 ||
           FAIL(error, "its digest is %s, and the config asks for %s", digest, opener->digest);
}

static bool advance(struct drft_opener *opener, struct error *error)
{
    struct drft_file *file = opener->file;
    if (opener->stage == STAGE_TABLE && !(check_digest(opener, error) && read_table(opener, error)))
        return false;
    while (opener->stage != STAGE_TABLE && opener->stage != STAGE_OVER) {
        inputs_set_priority(&opener->inputs, priority_of(TIER_URGENT, 0));
        if (!read_roles(opener, error) || !read_regions(opener, error))
            return false;
        if (opener->inputs.waiting || opener->inputs.outcome || opener->unread.count)
            return true;
        if (++opener->stage != STAGE_OVER)
            list_prop_regions(opener);
    }
    return opener->stage != STAGE_OVER ||
           (hierarchy_open(file, read_chunk(opener, hierarchy_chunk(file)), error) &&
            drft_model_find(file, read_chunk(opener, file->table.head), read_chunk(opener, file->table.hulls), error));
}

static void index_regions(struct drft_file *file)
{
    box_bvh_build(&file->regions);
    if (file->regions.nodes.count)
        box_add(&file->source.box, &file->regions.nodes.items[0]);
}

static void stall_or_fail(struct drft_opener *opener, enum gathering verdict, const struct error *error)
{
    opener->is_stalled = true;
    opener->listener->tell(opener->listener, verdict == GATHER_UNAVAILABLE ? OPENING_STALLED : OPENING_FAILED, error);
}

static void step(struct drft_opener *opener, bool offers_part)
{
    struct drft_file *file = opener->file;
    struct opener_listener *listener = opener->listener;
    struct error error;
    enum gathering verdict = opener->root ? root_reader_check(opener->root, &error) : GATHER_DONE;
    if (verdict != GATHER_DONE) {
        if (verdict != GATHER_WAITING)
            stall_or_fail(opener, verdict, &error);
        return;
    }
    root_reader_free(opener->root);
    opener->root = NULL;
    if (!advance(opener, &error)) {
        error_prefix(&error, "%s", file->name);
        listener->tell(listener, OPENING_FAILED, &error);
        return;
    }
    verdict = inputs_check(&opener->inputs, &error);
    /* A file that is being walked must not have leaves outside its tree. */
    bool has_part = (offers_part || file->source.table) && opener->has_roles && file->regions.leaves.count;
    if (has_part || opener->stage == STAGE_OVER)
        index_regions(file);
    if (opener->stage == STAGE_OVER) {
        file->source.is_partial = false;
        listener->tell(listener, OPENING_DONE, NULL);
    } else if (verdict != GATHER_WAITING) {
        stall_or_fail(opener, verdict, &error);
    } else if (has_part) {
        listener->tell(listener, OPENING_PARTLY, NULL);
    }
}

static void step_now(struct timer *timer)
{
    step(CONTAINER_OF(timer, struct drft_opener, step_timer), false);
}

static void offer_part(struct timer *timer)
{
    struct drft_opener *opener = CONTAINER_OF(timer, struct drft_opener, partial_timer);
    if (opener->is_stalled)
        return;
    timer_start(opener->loop, timer, PARTIAL_EVERY_NS);
    step(opener, true);
}

static void wake(struct input_set *inputs)
{
    struct drft_opener *opener = CONTAINER_OF(inputs, struct drft_opener, inputs);
    if (!opener->is_stalled)
        timer_start(opener->loop, &opener->step_timer, 0);
}

struct drft_opener *drft_opener_new(const struct context *context, struct drft_file *file, const struct drft_file *last,
                                    const char *digest, struct opener_listener *listener)
{
    struct drft_opener *opener = NEW(struct drft_opener);
    *opener = (struct drft_opener){
        .loop = context->loop,
        .root = root_reader_new(context, &file->reader, last ? last->reader.indexed : NULL, &opener->step_timer),
        .file = file,
        .listener = listener,
        .inputs = {.reader = &file->reader, .wake = wake},
        .step_timer.fire = step_now,
        .partial_timer.fire = offer_part,
        .is_stalled = true,
    };
    snprintf(opener->digest, sizeof opener->digest, "%s", digest);
    drft_opener_resume(opener);
    return opener;
}

void drft_opener_resume(struct drft_opener *opener)
{
    if (!opener->is_stalled)
        return;
    struct error old_error;
    inputs_check(&opener->inputs, &old_error);
    opener->is_stalled = false;
    timer_start(opener->loop, &opener->step_timer, 0);
    timer_start(opener->loop, &opener->partial_timer, PARTIAL_AFTER_NS);
}

void drft_opener_free(struct drft_opener *opener)
{
    if (!opener)
        return;
    timer_stop(&opener->step_timer);
    timer_stop(&opener->partial_timer);
    root_reader_free(opener->root);
    inputs_free(&opener->inputs);
    VECTOR_FREE(&opener->unread);
    free(opener);
}
