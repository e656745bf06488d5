/* A block's key says which chunk it starts from. What that chunk names in turn shows only once its task asks for it. */
#include "providers/file/reads_left.h"

#include "providers/file/placed_shapes.h"
#include "providers/file/task.h"

struct read_list {
    struct drft_file *file;
    VECTOR(struct byte_range) ranges; /* of the origin's file, in any order */
    struct byte_ranges found;         /* on their way there: a set is slow to add to once it is large */
    struct map guessed;               /* chunks whose place is not known yet */
    uint64_t guessed_bytes;
};

static void take_found(struct read_list *list)
{
    VECTOR_EACH (range, &list->found)
        VECTOR_PUSH(&list->ranges, *range);
    list->found.count = 0;
}

/* One of `parts` equal parts of it. Takes NULL. */
static void add_part(struct read_list *list, const struct drft_chunk *chunk, unsigned part, unsigned parts)
{
    const struct indexed_file *indexed = list->file->reader.indexed;
    if (chunk && drft_chunk_is_known(chunk)) {
        uint64_t start = (uint64_t)chunk->length * part / parts, end = (uint64_t)chunk->length * (part + 1) / parts;
        plain_stored_ranges(indexed, chunk->offset + start, end - start, &list->found);
        take_found(list);
    } else if (chunk && !map_get_number(&list->guessed, (uintptr_t)chunk)) {
        map_put_number(&list->guessed, (uintptr_t)chunk, 1);
        list->guessed_bytes += plain_guess_stored_bytes(indexed, chunk);
    }
}

/* NULL for a block that only lists others, or that reads next to nothing. */
static const struct drft_chunk *chunk_of(const struct drft_file *file, struct drft_key key)
{
    switch (key.kind) {
    case DRFT_BLOCK_MESH:
    case DRFT_BLOCK_OUTLINE:
    case DRFT_BLOCK_COPIES:
    case DRFT_BLOCK_PROXY:
        return drft_mesh_chunk(file, key);
    case DRFT_BLOCK_COLLISION:
        return key.delivery == WC_DELIVERY_PLACEMENTS ? placed_shapes_chunk(file, (uint32_t)key.which)
                                                      : file->table.regions.items[key.which];
    case DRFT_BLOCK_MODEL_COLLISION:
        return file->table.hulls;
    case DRFT_BLOCK_SHAPE:
        return file->shapes.items[key.which];
    case DRFT_BLOCK_IMAGE: {
        struct drft_image_levels levels = drft_image_levels(&file->catalog.images, &file->table, (uint32_t)key.which);
        return levels.chunks[levels.count > 1 ? key.level : 0];
    }
    case DRFT_BLOCK_CHUNK:
        return &file->table.chunks[key.which];
    default:
        return NULL;
    }
}

static void add_block(struct read_list *list, struct drft_key key, bool is_planned)
{
    const struct drft_chunk *chunk = chunk_of(list->file, key);
    bool is_compact =
        chunk && key.attributes & MESH_COMPACT && chunk->code != DRFT_MSHC && key.kind != DRFT_BLOCK_IMAGE;
    unsigned parts = is_compact ? drft_compact_parts(list->file, key) : 1;
    if (parts > 1 && key.level)
        add_part(list, chunk, key.level - 1u, parts);
    else if (parts == 1 || !is_planned)
        add_part(list, chunk, 0, 1);
    if (is_planned || (key.kind != DRFT_BLOCK_LEVEL && key.kind != DRFT_BLOCK_GROUP && key.kind != DRFT_BLOCK_MODEL))
        return;
    struct plan plan = {0};
    drft_level_builder.plan(&(struct drft_task){.file = list->file, .key = key}, &plan, NULL);
    VECTOR_EACH (need, &plan.needs)
        add_block(list, drft_key_unpack(need->key), false);
    VECTOR_FREE(&plan.needs);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct byte_range *)a)->start, ((const struct byte_range *)b)->start);
}

struct reads drft_reads_left(struct source *source, const struct unbuilt *blocks, size_t count)
{
    struct read_list list = {.file = CONTAINER_OF(source, struct drft_file, source)};
    for (const struct unbuilt *block = blocks; block < blocks + count; block++) {
        add_block(&list, drft_key_unpack(block->key), block->is_planned);
        if (block->task)
            inputs_awaited(&CONTAINER_OF(block->task, const struct drft_task, task)->inputs, &list.found);
        take_found(&list);
    }
    if (list.ranges.count)
        qsort(list.ranges.items, list.ranges.count, sizeof *list.ranges.items, by_start);
    struct reads reads = {.link_bytes = list.guessed_bytes};
    uint64_t counted_end = 0;
    VECTOR_EACH (range, &list.ranges) {
        uint64_t start = max_u64(range->start, counted_end), length = less_or_zero(range->end, start);
        uint64_t stored_bytes = length ? version_stored_bytes(list.file->reader.version, start, length) : 0;
        reads.disk_bytes += stored_bytes;
        reads.link_bytes += length - stored_bytes;
        counted_end = start + length;
    }
    VECTOR_FREE(&list.ranges);
    VECTOR_FREE(&list.found);
    map_free(&list.guessed);
    return reads;
}
