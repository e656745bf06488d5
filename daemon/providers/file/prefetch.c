#include "providers/file/prefetch.h"

#include "base/backoff.h"
#include "private/view_page.h"
#include "providers/file/draw.h"
#include "providers/file/hierarchy.h"
#include "providers/file/placed_shapes.h"
#include "stream/priority.h"
#include "stream/reach.h"

#define NOT_DRAWN (-1.0f)

enum {
    READS_AT_ONCE = 512,
    BYTES_AT_ONCE = 8 << 20,
    STEP_BYTES = 256 << 10, /* of a whole file */
};

struct prefetch_range {
    struct drft_range range;
    const struct drft_chunk *chunk; /* where its bytes name more chunks; else NULL */
    bool is_as_stored;              /* a range of the origin's file, and not of the plain one */
    const uint8_t *hash;            /* of one such that is a page */
    /* The index of a plain file has these bytes too. They are read from there, so that the file can be whole on disk
     * without fetching them. */
    bool is_in_index;
    uint64_t stored_bytes;
};

struct prefetch_read {
    struct plain_read plain;
    struct prefetch *prefetch;
    struct prefetch_range wanted;
    struct list link;
};

struct region_need {
    uint8_t first, end; /* the levels that are drawn. None where a group stands for it */
    bool is_solid;      /* its collision is needed */
    float distance_m;
};

struct prefetch {
    const struct drft_file *file;
    struct prefetch_options options;
    struct keep *keep;       /* NULL unless the options ask for it */
    struct plain_read pages; /* nothing is listed until the index has them all */
    bool has_listed;
    VECTOR(struct prefetch_range) ranges;
    size_t started;
    VECTOR(struct prefetch_range) stored;
    bool *is_listed; /* by place in the table */
    struct region_need *regions;
    struct list running;
    size_t running_count;
    uint64_t running_bytes, done_bytes, total_bytes;
    char *error;
    bool is_stalled;
    struct loop *loop;
    struct timer retry; /* after a transient error */
    struct backoff backoff;
};

/* ---- What is needed ---- */

static struct indexed_file *index_for(const struct prefetch *prefetch, const struct prefetch_range *wanted)
{
    return wanted->is_as_stored ? NULL : prefetch->file->reader.indexed;
}

static void list_wanted(struct prefetch *prefetch, struct prefetch_range wanted)
{
    struct byte_ranges stored = {0};
    wanted.stored_bytes =
        plain_stored_ranges(index_for(prefetch, &wanted), wanted.range.offset, wanted.range.length, &stored);
    if (wanted.range.length)
        VECTOR_PUSH(&prefetch->ranges, wanted);
    for (size_t i = 0; prefetch->keep && i < stored.count; i++)
        keep_add(prefetch->keep, stored.items[i].start, range_length(stored.items[i]));
    prefetch->total_bytes += wanted.stored_bytes;
    VECTOR_FREE(&stored);
}

static void list_range(struct prefetch *prefetch, struct drft_range range, const struct drft_chunk *chunk)
{
    list_wanted(prefetch, (struct prefetch_range){.range = range, .chunk = chunk});
}

static void list_as_stored(struct prefetch *prefetch, uint64_t offset, uint64_t length)
{
    list_wanted(prefetch, (struct prefetch_range){.range = {(uint32_t)offset, (uint32_t)length}, .is_as_stored = true});
}

static void list_index(struct prefetch *prefetch, const struct drftz_index *index)
{
    if (index->header.offset)
        list_as_stored(prefetch, 0, DRFTZ_SIGNATURE_BYTES);
    list_as_stored(prefetch, index->header.offset, index->header.length);
    for (uint32_t i = 1; i < index->page_count; i++) {
        const struct drftz_stored *page = &index->pages[i].stored;
        list_wanted(prefetch, (struct prefetch_range){.range = {(uint32_t)page->offset, page->length},
                                                      .is_as_stored = true,
                                                      .hash = page->hash});
    }
}

/* A region's own triangles are most of its chunk. They are read only for collision, and not even then where placed
 * shapes stand for them. */
static uint32_t needed_length(const struct prefetch *prefetch, const struct drft_chunk *chunk)
{
    const struct drft_file *file = prefetch->file;
    const struct drftz_index *index = input_reader_index(&file->reader);
    if (!index || chunk->code != DRFT_REGN ||
        (prefetch->regions[chunk->ordinal].is_solid && !placed_shapes_chunk(file, chunk->ordinal)))
        return chunk->length;
    uint32_t length = 0;
    for (const struct drftz_piece *piece;
         length < chunk->length && (piece = drftz_piece_at(index, chunk->offset + length))->lane < DRFTZ_NEAR;)
        length = (uint32_t)min_u64((uint64_t)piece->offset + piece->length - chunk->offset, chunk->length);
    return length;
}

static void list_chunk(struct prefetch *prefetch, const struct drft_chunk *chunk)
{
    if (!chunk || prefetch->is_listed[chunk - prefetch->file->table.chunks])
        return;
    prefetch->is_listed[chunk - prefetch->file->table.chunks] = true;
    list_range(prefetch, (struct drft_range){chunk->offset, needed_length(prefetch, chunk)},
               chunk->code == DRFT_MSHC || chunk->code == DRFT_REGN || chunk->code == DRFT_WCPC ? chunk : NULL);
}

/* Whether the need is a state of a renderer's view, which takes its images and its LODs by screen size. */
static bool is_by_screen(const struct prefetch *prefetch)
{
    return prefetch->options.need >= CONFIG_NEED_PLAYABLE;
}

/* The coarsest level that such a view settles on from that far. */
static unsigned settled_level(const float *errors, unsigned level_count, float metres_per_unit, float distance_m)
{
    wc_view_options options = view_default_options();
    unsigned level = level_count - 1;
    while (level > 0 && distance_m < errors[level] * metres_per_unit * metres_per_error(&options))
        level--;
    return level;
}

/* A view measures from each draw, which is no nearer than its cell. So these levels include those that it takes. */
static void list_images(struct prefetch *prefetch, uint32_t mesh, float distance_m)
{
    const struct drft_catalog *catalog = &prefetch->file->catalog;
    struct drft_material material = drft_material_of(&catalog->materials, mesh);
    const int32_t maps[] = {material.albedo, material.emissive_map, material.normal_map, material.orm_map};
    float uv_m = drft_mesh_uv_m(&catalog->images, mesh);
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        if (maps[i] < 0)
            continue;
        struct drft_image_levels levels =
            drft_image_levels(&catalog->images, &prefetch->file->table, (uint32_t)maps[i]);
        unsigned level = levels.count - 1;
        if (prefetch->options.need == CONFIG_NEED_SETTLED)
            level = uv_m > 0 ? settled_level(levels.errors_uv, levels.count, uv_m, distance_m) : 0;
        for (; level < levels.count; level++)
            list_chunk(prefetch, levels.chunks[level]);
    }
}

/* They are drawn from `distance_m`, or with NOT_DRAWN are only solid or the pieces of another. */
static void list_meshes(struct prefetch *prefetch, const uint32_t *ordinals, size_t count, float distance_m)
{
    for (size_t i = 0; i < count; i++) {
        list_chunk(prefetch, prefetch->file->table.meshes.items[ordinals[i]]);
        if (is_by_screen(prefetch) && distance_m != NOT_DRAWN)
            list_images(prefetch, ordinals[i], distance_m);
    }
}

static void list_groups(struct prefetch *prefetch, struct drft_groups groups, float distance_m)
{
    const struct drft_group *group = groups.first;
    for (uint32_t i = 0; i < groups.count; i++, group = drft_group_next(group))
        list_meshes(prefetch, &group->mesh, 1, distance_m);
}

static void list_region(struct prefetch *prefetch, const struct drft_chunk *chunk, const void *bytes)
{
    const struct drft_file *file = prefetch->file;
    const struct drft_region_head *head = &file->catalog.regions[chunk->ordinal];
    struct region_need need = prefetch->regions[chunk->ordinal];
    struct drft_region region;
    struct error ignored;
    uint32_t length = needed_length(prefetch, chunk);
    enum drft_stage stage = length < chunk->length ? DRFT_STAGE_PROPS : DRFT_STAGE_COLLISION;
    if (drft_region_read(&region, stage, bytes, length, chunk->length, &ignored) != DRFT_DONE ||
        !drft_catalog_check_props(&file->catalog, chunk->ordinal, &region, &ignored))
        return;
    for (uint32_t level = head->level_count; level-- > 0;) {
        bool is_solid = level == 0 && need.is_solid && file->visible_collision && stage == DRFT_STAGE_COLLISION &&
                        !region.collision.index_count;
        bool is_drawn = prefetch->options.need == CONFIG_NEED_FINEST || (level >= need.first && level < need.end);
        if (!is_drawn && !is_solid)
            continue;
        float distance_m = is_drawn ? need.distance_m : NOT_DRAWN;
        list_meshes(prefetch, head->meshes + head->starts[level], head->starts[level + 1] - head->starts[level],
                    distance_m);
        if (level == 0)
            list_groups(prefetch, region.props, distance_m);
    }
}

static void list_shapes(struct prefetch *prefetch, const struct drft_chunk *chunk, const void *bytes)
{
    const struct drft_chunks *shapes = &prefetch->file->shapes;
    struct drft_placed_collision placed;
    struct error ignored;
    if (drft_placed_collision_read(&placed, bytes, chunk->length, shapes->count, &ignored))
        for (uint32_t i = 0; i < placed.placement_count; i++)
            list_chunk(prefetch, shapes->items[placed.placements[i].shape]);
}

/* A damaged chunk names nothing: whoever builds it will say why. */
static void list_named(struct prefetch *prefetch, const struct drft_chunk *chunk, const void *bytes)
{
    if (chunk->code != DRFT_MSHC) {
        (chunk->code == DRFT_REGN ? list_region : list_shapes)(prefetch, chunk, bytes);
        return;
    }
    struct assembly_input input = {.chunk = chunk};
    struct error ignored;
    if (assembly_input_read(&input, prefetch->file, bytes, &ignored))
        list_meshes(prefetch, input.ordinals.items, input.ordinals.count, NOT_DRAWN);
    assembly_input_free(&input);
}

static double distance_to(const struct prefetch *prefetch, struct box box)
{
    return sqrt(box_distance_squared(&box, prefetch->options.at));
}

static bool reaches(const struct prefetch *prefetch, struct box box)
{
    return distance_to(prefetch, box) <= prefetch->options.radius_m;
}

/* A renderer wants collision only nearby. */
static bool is_solid(const struct prefetch *prefetch, struct box box)
{
    double collision_m = reach_with_margin_m(view_default_options().collision_m) + HEAD_START_M;
    return reaches(prefetch, box) && (!is_by_screen(prefetch) || distance_to(prefetch, box) <= collision_m);
}

/* From this far, no view draws a group's children in its place. */
static float enough_from_m(const struct prefetch *prefetch, const struct cell *group, float playable_per_error)
{
    wc_view_options options = view_default_options();
    float per_error = GROUP_OVERLAP * playable_per_error;
    if (prefetch->options.need == CONFIG_NEED_SETTLED)
        per_error = fmaxf(per_error, metres_per_error(&options));
    return prefetch->options.need == CONFIG_NEED_FINEST ? INFINITY : per_error * group->errors_m[0];
}

/* A region, or a group with all that a view may draw in its place. Children replace it all at once, so those beyond the
 * radius count too. */
static void list_drawn(struct prefetch *prefetch, const struct cell *cell, bool is_top)
{
    const struct drft_file *file = prefetch->file;
    float distance_m = (float)distance_to(prefetch, cell->box);
    float per_error = GROUP_PLAYABLE_PER_ERROR * source_playable_fineness(&file->source);
    if (cell->kind == WC_CELL_REGION) {
        uint8_t first =
            is_top ? cell->level_count - 1 : cell_playable_level(cell, distance_m / GROUP_OVERLAP, per_error);
        if (prefetch->options.need == CONFIG_NEED_SETTLED && reaches(prefetch, cell->box))
            first = (uint8_t)min_u64(first, settled_level(cell->errors_m, cell->level_count, 1, distance_m));
        struct region_need *need = &prefetch->regions[cell->slot];
        *need = (struct region_need){first, cell->level_count, need->is_solid, distance_m};
        list_chunk(prefetch, file->table.regions.items[cell->slot]);
        return;
    }
    for (uint64_t kind = 0; kind < DRFT_PROXY_KINDS; kind++)
        list_chunk(prefetch,
                   drft_mesh_chunk(file, (struct drft_key){.kind = DRFT_BLOCK_PROXY,
                                                           .which = (uint64_t)cell->slot * DRFT_PROXY_KINDS + kind}));
    if (!reaches(prefetch, cell->box) || distance_m >= enough_from_m(prefetch, cell, per_error))
        return;
    struct cell children[CELL_MAX_CHILDREN];
    for (size_t i = hierarchy_children(file, cell, children); i-- > 0;)
        list_drawn(prefetch, &children[i], false);
}

static void list_model(struct prefetch *prefetch)
{
    const struct drft_file *file = prefetch->file;
    enum config_need need = prefetch->options.need;
    list_chunk(prefetch, file->table.material_names);
    for (uint32_t i = 0; i < drft_outline_count(file) && need != CONFIG_NEED_COLLISION; i++)
        list_chunk(prefetch, file->table.outlines.items[i]);
    bool is_drawn = need == CONFIG_NEED_FINEST || need == CONFIG_NEED_SETTLED ||
                    (need != CONFIG_NEED_COLLISION && !drft_outline_count(file));
    if (!is_drawn && !(file->visible_collision && !file->table.hulls))
        return;
    float distance_m = is_drawn ? (float)distance_to(prefetch, file->model_box) : NOT_DRAWN;
    list_meshes(prefetch, file->loose_meshes.items, file->loose_meshes.count, distance_m);
    list_groups(prefetch, file->catalog.instances, distance_m);
    list_chunk(prefetch, file->table.lights);
}

static void list_place(struct prefetch *prefetch)
{
    const struct drft_file *file = prefetch->file;
    prefetch->is_listed = memory_new(file->table.header.chunk_count, sizeof *prefetch->is_listed);
    VECTOR_EACH (range, &file->openings)
        list_range(prefetch, *range, NULL);
    prefetch->regions = memory_new(file->table.regions.count, sizeof *prefetch->regions);
    VECTOR_EACH (leaf, &file->regions.leaves) {
        if (is_solid(prefetch, leaf->box)) {
            prefetch->regions[leaf->item].is_solid = true;
            list_chunk(prefetch, file->table.regions.items[leaf->item]);
            list_chunk(prefetch, drft_table_material_names(&file->table, file->table.regions.items[leaf->item]));
            list_chunk(prefetch, placed_shapes_chunk(file, leaf->item));
        }
    }
    VECTOR_EACH (top, &(file->groups.count ? &file->groups.tops : &file->regions)->leaves) {
        struct cell cell = hierarchy_cell(file, top->item);
        if (prefetch->options.need != CONFIG_NEED_COLLISION && reaches(prefetch, cell.box))
            list_drawn(prefetch, &cell, true);
    }
    if (reaches(prefetch, file->model_box))
        list_model(prefetch);
    /* Only an imported file is sure to use its images through its materials alone. */
    bool takes_all =
        prefetch->options.need == CONFIG_NEED_FINEST || (is_by_screen(prefetch) && !file->table.image_index);
    for (uint32_t i = 0; i < file->table.textures.count && takes_all; i++) {
        struct drft_image_levels levels = drft_image_levels(&file->catalog.images, &file->table, i);
        for (uint32_t level = 0; level < levels.count && reaches(prefetch, drft_image_box(file, i)); level++)
            list_chunk(prefetch, levels.chunks[level]);
    }
}

/* What no read of a piece brings in a plain file: the bytes that its index has too, and the index's padding. */
static void list_around_pieces(struct prefetch *prefetch, const struct drftz_index *index)
{
    for (const struct drftz_piece *piece = drftz_piece_at(index, 0); piece; piece = drftz_piece_after(index, piece)) {
        if (piece->resident || piece->has_copy) {
            VECTOR_PUSH(&prefetch->ranges,
                        (struct prefetch_range){.range = {piece->offset, piece->length}, .is_in_index = true});
        } else if (piece->offset == index->header.offset) {
            list_as_stored(prefetch, index->pages_end, -index->pages_end & 3);
            list_as_stored(prefetch, index->used_end, less_or_zero(piece->offset + piece->length, index->used_end));
        }
    }
    list_as_stored(prefetch, index->plain_bytes,
                   less_or_zero(min_u64(version_size(prefetch->file->reader.version), UINT32_MAX), index->plain_bytes));
}

static void list_whole(struct prefetch *prefetch)
{
    const struct input_reader *reader = &prefetch->file->reader;
    uint64_t file_bytes = min_u64(input_reader_bytes(reader), UINT32_MAX);
    for (uint64_t offset = 0, end; offset < file_bytes; offset = end) {
        end = plain_round_up(reader->indexed, min_u64(offset + STEP_BYTES, file_bytes));
        list_range(prefetch, (struct drft_range){(uint32_t)offset, (uint32_t)(end - offset)}, NULL);
    }
    if (reader->indexed && reader->indexed->index.header.kind == DRFTZ_HASHED)
        list_around_pieces(prefetch, &reader->indexed->index);
}

/* ---- Fetching it ---- */

static void running_free(struct prefetch_read *running)
{
    running->prefetch->running_count--;
    running->prefetch->running_bytes -= running->wanted.stored_bytes;
    plain_read_cancel(&running->plain);
    list_remove(&running->link);
    free(running->plain.read.buffer);
    free(running);
}

static void start_reads(struct prefetch *prefetch);

static void note_error(struct prefetch *prefetch, enum fetch_result result, const struct error *error)
{
    prefetch->is_stalled = result == FETCH_UNAVAILABLE;
    free(prefetch->error);
    prefetch->error = text_copy(error->text);
    if (result == FETCH_FAILED && error->is_transient && !timer_is_running(&prefetch->retry))
        timer_start(prefetch->loop, &prefetch->retry, backoff_next_ns(&prefetch->backoff));
}

static void pages_arrived(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct prefetch *prefetch = CONTAINER_OF(read, struct prefetch, pages.read);
    if (result != FETCH_DONE)
        note_error(prefetch, result, error);
    else
        start_reads(prefetch);
}

static void list_all(struct prefetch *prefetch)
{
    const struct input_reader *reader = &prefetch->file->reader;
    if (reader->indexed && reader->indexed->index.absent_pages) {
        prefetch->pages.read =
            (struct fetch_read){.priority = priority_of(prefetch->options.tier, 0), .done = pages_arrived};
        plain_read_pages(reader->version, reader->indexed, &prefetch->pages, NULL, 0);
        return;
    }
    prefetch->has_listed = true;
    if (reader->indexed)
        list_index(prefetch, &reader->indexed->index);
    (prefetch->options.is_whole ? list_whole : list_place)(prefetch);
}

static void arrived(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct prefetch_read *running = CONTAINER_OF(read, struct prefetch_read, plain.read);
    struct prefetch *prefetch = running->prefetch;
    struct prefetch_range wanted = running->wanted;
    if (result != FETCH_DONE) {
        VECTOR_PUSH(&prefetch->ranges, wanted);
        note_error(prefetch, result, error);
    } else if (wanted.is_in_index) {
        version_supply(prefetch->file->reader.version, read->offset, read->buffer, read->length);
        list_as_stored(prefetch, read->offset, read->length);
    } else if (read->buffer) {
        /* Only a read without a buffer says whether the bytes were stored. */
        list_named(prefetch, wanted.chunk, read->buffer);
        wanted.chunk = NULL;
        VECTOR_PUSH(&prefetch->ranges, wanted);
    } else {
        prefetch->done_bytes += wanted.stored_bytes;
        prefetch->backoff = (struct backoff){0};
        VECTOR_PUSH(&prefetch->stored, wanted);
    }
    running_free(running);
    start_reads(prefetch);
}

static void start_reads(struct prefetch *prefetch)
{
    if (!prefetch->has_listed && !plain_read_is_running(&prefetch->pages))
        list_all(prefetch);
    /* While the disk is full, say, a retry fetches one range in vain and not hundreds. */
    size_t most_reads = prefetch->backoff.retries ? 1 : READS_AT_ONCE;
    while (!prefetch->error && prefetch->started < prefetch->ranges.count && prefetch->running_count < most_reads &&
           prefetch->running_bytes < BYTES_AT_ONCE) {
        struct prefetch_read *running = NEW(struct prefetch_read);
        struct prefetch_range wanted = prefetch->ranges.items[prefetch->started++];
        *running = (struct prefetch_read){
            .plain.read = {.offset = wanted.range.offset,
                           .length = wanted.range.length,
                           .buffer = wanted.chunk || wanted.is_in_index ? memory_allocate(wanted.range.length) : NULL,
                           .hash = wanted.hash,
                           .priority = priority_of(prefetch->options.tier, 0),
                           .done = arrived},
            .prefetch = prefetch,
            .wanted = wanted,
        };
        list_push_back(&prefetch->running, &running->link);
        prefetch->running_count++;
        prefetch->running_bytes += wanted.stored_bytes;
        plain_read_start(prefetch->file->reader.version, index_for(prefetch, &wanted), &running->plain);
    }
}

static void retry(struct timer *timer)
{
    prefetch_resume(CONTAINER_OF(timer, struct prefetch, retry));
}

struct prefetch *prefetch_new(struct loop *loop, const struct drft_file *file, const struct prefetch_options *options)
{
    struct prefetch *prefetch = NEW(struct prefetch);
    prefetch->loop = loop;
    prefetch->retry.fire = retry;
    prefetch->file = file;
    prefetch->options = *options;
    prefetch->keep = options->keeps ? keep_new(file->reader.version) : NULL;
    list_init(&prefetch->running);
    start_reads(prefetch);
    return prefetch;
}

struct prefetch_status prefetch_status(const struct prefetch *prefetch)
{
    return (struct prefetch_status){
        .is_done = prefetch->has_listed && prefetch->started == prefetch->ranges.count && !prefetch->running_count,
        .done_bytes = prefetch->done_bytes,
        .total_bytes = prefetch->total_bytes,
        .error = prefetch->error,
        .is_stalled = prefetch->is_stalled,
    };
}

static bool is_on_disk(const struct prefetch *prefetch, const struct prefetch_range *wanted)
{
    struct byte_ranges stored = {0};
    plain_stored_ranges(index_for(prefetch, wanted), wanted->range.offset, wanted->range.length, &stored);
    bool is_all = true;
    VECTOR_EACH (run, &stored)
        is_all &=
            version_stored_bytes(prefetch->file->reader.version, run->start, range_length(*run)) == range_length(*run);
    VECTOR_FREE(&stored);
    return is_all;
}

/* Damage that one read finds takes the bytes stored beside it too. */
static void list_lost(struct prefetch *prefetch)
{
    size_t left = 0;
    VECTOR_EACH (wanted, &prefetch->stored) {
        if (is_on_disk(prefetch, wanted)) {
            prefetch->stored.items[left++] = *wanted;
        } else {
            prefetch->done_bytes -= wanted->stored_bytes;
            VECTOR_PUSH(&prefetch->ranges, *wanted);
        }
    }
    prefetch->stored.count = left;
}

void prefetch_resume(struct prefetch *prefetch)
{
    if (!prefetch)
        return;
    list_lost(prefetch);
    free(prefetch->error);
    prefetch->error = NULL;
    prefetch->is_stalled = false;
    start_reads(prefetch);
}

void prefetch_free(struct prefetch *prefetch)
{
    if (!prefetch)
        return;
    LIST_EACH (running, &prefetch->running, struct prefetch_read, link)
        running_free(running);
    plain_read_cancel(&prefetch->pages);
    timer_stop(&prefetch->retry);
    keep_free(prefetch->keep);
    VECTOR_FREE(&prefetch->ranges);
    VECTOR_FREE(&prefetch->stored);
    free(prefetch->is_listed);
    free(prefetch->regions);
    free(prefetch->error);
    free(prefetch);
}
