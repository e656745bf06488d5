#include "providers/land/edits.h"

#include "base/hash.h"

enum {
    ROOT_M = CHUNK_QUADS << CHUNK_TOP_LEVEL,
    MOST_CHUNKS = 9, /* whose objects reach into one */
};

/* What one block is built from. */
struct sources {
    uint64_t land_hash, objects_hash;
    bool is_unknown;
    uint64_t chunks[MOST_CHUNKS];
    size_t chunk_count;
};

/* ---- Land ---- */

/* A finest chunk on a root's border has a skirt that meets the next root, whose vertices are two chunks apart. */
static uint64_t far_vertices_hash(const struct edition *edition, const struct rect *rect)
{
    uint64_t hash = 0;
    for (int side = 0; side < CHUNK_SIDES; side++) {
        int along = side % 2;
        double place[2];
        place[1 - along] = (side < 2 ? rect->min : rect->max)[1 - along];
        place[along] = (int64_t)rect->min[along] % (2 * (int64_t)CHUNK_QUADS) ? rect->min[along] - CHUNK_QUADS
                                                                              : rect->max[along] + CHUNK_QUADS;
        if ((int64_t)place[1 - along] % ROOT_M == 0)
            hash += edition_ground_hash(edition, (struct rect){{place[0], place[1]}, {place[0], place[1]}});
    }
    return hash;
}

/* How far from an instance's point the ground has a say in it. */
static double pack_margin_m(const struct realm *realm, size_t index)
{
    const struct pack *pack = &realm->settings->packs.items[index];
    double foot_m = 0;
    for (size_t row = 0; row < pack->rows.count; row++)
        foot_m = fmax(foot_m, realm->library->packs[index].feet[row].radius_m);
    return 1.1 * foot_m * (pack->size[0] + pack->size[1]) + 1;
}

static uint64_t pack_hash(const struct land_source *source, size_t index, struct rect rect)
{
    const struct edition *edition = source->editor->edition;
    unsigned grid = GRID_FIRST_PACK + (unsigned)index;
    return edition_ground_hash(edition, rect_widened(rect, pack_margin_m(source->realm, index))) +
           edition_things_hash(edition, grid, grid, rect);
}

static uint64_t land_hash(const struct land_source *source, struct land_key key, struct rect rect)
{
    const struct edition *edition = source->editor->edition;
    if (source->role == ROLE_PACK)
        return pack_hash(source, source->pack, rect);
    /* A vertex's normal comes from the next metre on. */
    uint64_t hash = edition_ground_hash(edition, rect_widened(rect, 1));
    hash += edition_things_hash(edition, GRID_SHELTERS, GRID_SHELTERS, rect);
    if (source->role == ROLE_CHUNKS) {
        hash += edition_things_hash(edition, GRID_TREES, GRID_TUFTS, rect);
        return key.level == 0 ? hash + far_vertices_hash(edition, &rect) : hash;
    }
    hash += edition_things_hash(edition, GRID_TREES, GRID_FRUIT_TREES, rect);
    for (size_t i = 0; i < source->realm->settings->packs.count; i++) {
        float widest_m = scatter_widest_solid_m(&source->realm->settings->packs.items[i]);
        hash += widest_m > 0 ? pack_hash(source, i, rect_widened(rect, widest_m)) : 0;
    }
    return hash;
}

/* ---- Objects ---- */

static void add_chunk(struct sources *sources, const struct district *district)
{
    sources->objects_hash += district->quarter.hash;
    if (sources->chunk_count < MOST_CHUNKS)
        sources->chunks[sources->chunk_count++] = district->quarter.key;
}

static void find_chunks(struct editor *editor, struct district *district, const struct box *box,
                        struct sources *sources)
{
    if (quarter_level(district->quarter.key) == 0) {
        add_chunk(sources, district);
        return;
    }
    sources->is_unknown |= !editor_knows(editor, district);
    VECTOR_EACH (child, &district->children)
        if (box_meets(&(*child)->quarter.box, box))
            find_chunks(editor, *child, box, sources);
}

static struct sources sources_of(const struct land_source *source, struct land_key key)
{
    struct editor *editor = source->editor;
    struct sources sources = {0};
    struct rect rect = rect_of_cell(key.i, key.j, source->divides ? CHUNK_QUADS << key.level : source->side_m);
    if (source->role == ROLE_OBJECTS) {
        const struct district *district = map_get(&editor->census.districts, quarter_of_chunk(key.i, key.j));
        sources.is_unknown = !district || key.level == LEVEL_UNKNOWN_OBJECTS;
        if (district)
            add_chunk(&sources, district);
        return sources;
    }
    sources.land_hash = land_hash(source, key, rect);
    if (source->role == ROLE_SOLIDS) {
        struct box around = column_of(rect_widened(rect, source->realm->library->kind_reach_m));
        find_chunks(editor, census_root(&editor->census), &around, &sources);
    }
    return sources;
}

static uint32_t stamp_of(const struct sources *sources)
{
    if (sources->is_unknown)
        return STAMP_UNKNOWN;
    if (!sources->land_hash && !sources->objects_hash)
        return 0;
    return 1 + (uint32_t)(hash_number(sources->land_hash, sources->objects_hash) % (STAMP_UNKNOWN - 1));
}

struct block_key land_key_stamped(struct land_source *source, struct land_key key)
{
    if (source->editor) {
        struct sources sources = sources_of(source, key);
        key.stamp = stamp_of(&sources);
    }
    return land_key_write(key);
}

/* ---- Tasks ---- */

struct object_read {
    struct errand errand;
    struct land_task *task; /* NULL once that has ended */
    struct sources sources; /* once it has run, with the hash of what it found */
    object_list objects;
    bool is_over, ok;
    struct error error;
};

static void run_read(struct errand *errand, struct save *save)
{
    struct object_read *read = CONTAINER_OF(errand, struct object_read, errand);
    for (size_t i = 0; i < read->sources.chunk_count; i++)
        objects_of_chunk(&save->database, read->sources.chunks[i], &read->objects);
    read->sources.objects_hash = 0;
    VECTOR_EACH (object, &read->objects)
        read->sources.objects_hash += object_hash(object);
    read->ok = save_settle(save, &read->error);
}

static void read_free(struct object_read *read)
{
    VECTOR_FREE(&read->objects);
    free(read);
}

static void read_done(struct errand *errand, const struct error *refusal)
{
    struct object_read *read = CONTAINER_OF(errand, struct object_read, errand);
    struct land_task *task = read->task;
    read->is_over = true;
    if (refusal)
        read->error = *refusal;
    if (!task) {
        read_free(read);
        return;
    }
    if (!refusal && !read->ok)
        editor_note_trouble(task->source->editor, &read->error);
    if (!refusal)
        task_wake(&task->task);
}

static enum gathering gather_objects(struct land_task *task, const struct sources *sources, struct error *error)
{
    struct object_read *read = task->read;
    if (read && !read->is_over)
        return GATHER_WAITING;
    if (read && !read->ok) {
        *error = read->error;
        return GATHER_FAILED;
    }
    if (read && read->sources.objects_hash == sources->objects_hash) {
        task->objects = read->objects;
        return GATHER_DONE;
    }
    if (read)
        read_free(read);
    task->read = NEW(struct object_read);
    *task->read =
        (struct object_read){.errand = {.run = run_read, .done = read_done}, .task = task, .sources = *sources};
    editor_run(task->source->editor, &task->read->errand);
    return GATHER_WAITING;
}

enum gathering land_task_gather(struct task *gathering, UNUSED uint32_t priority, struct error *error)
{
    struct land_task *task = land_task_of(gathering);
    struct editor *editor = task->source->editor;
    if (!editor || task->key.is_models || task->edition)
        return GATHER_DONE;
    if (!editor->world)
        return GATHER_WAITING;
    struct sources sources = sources_of(task->source, task->key);
    if (sources.is_unknown || stamp_of(&sources) != task->key.stamp)
        return editor_await(editor, &task->awaited, error);
    list_remove(&task->awaited.link);
    enum gathering outcome = sources.chunk_count ? gather_objects(task, &sources, error) : GATHER_DONE;
    if (outcome != GATHER_DONE)
        return outcome;
    task->edition = edition_hold(editor->edition);
    task->land = edition_land(task->edition, &task->source->realm->land);
    if (sources.land_hash)
        task->id = hash_number(task->id, sources.land_hash) | 1;
    return GATHER_DONE;
}

void land_task_drop_edits(struct land_task *task)
{
    list_remove(&task->awaited.link);
    edition_release(task->edition);
    if (task->read && task->read->is_over)
        read_free(task->read);
    else if (task->read)
        task->read->task = NULL;
}
