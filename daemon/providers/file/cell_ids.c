#include "providers/file/cell_ids.h"

#include "base/hash.h"
#include "providers/file/hierarchy.h"
#include "providers/file/ids.h"

struct cell_note {
    wc_id id;
    struct map shown; /* from a level and its form to a hash of what it showed */
};

static uint64_t key_of(const struct cell *cell)
{
    return hash_bytes(hash_number(cell->kind, cell->number), &cell->box, sizeof cell->box);
}

/* 0 where the index does not say, or not yet. */
static uint64_t hash_in_index(const struct drft_file *file, const struct cell *cell)
{
    const struct drftz_index *index = input_reader_index(&file->reader);
    if (cell->kind != WC_CELL_GROUP)
        return cell->kind == WC_CELL_REGION ? index->region_hashes[cell->slot] : index->model_hash;
    uint64_t hash = file->groups.nodes[cell->slot].flags;
    for (uint64_t kind = 0; kind < DRFT_PROXY_KINDS; kind++) {
        const struct drft_chunk *proxy = drft_mesh_chunk(
            file, (struct drft_key){.kind = DRFT_BLOCK_PROXY, .which = (uint64_t)cell->slot * DRFT_PROXY_KINDS + kind});
        if (proxy && !drft_chunk_is_known(proxy))
            return 0;
        hash = hash_number(hash, drft_chunk_hash(file, proxy));
    }
    return hash | 1;
}

static bool has_hashes(const struct drft_file *file)
{
    return file->reader.indexed && file->reader.indexed->index.has_catalog;
}

static struct cell_note *note_of(struct drft_file *file, const struct cell *cell)
{
    struct cell_note *note = map_get(&file->ids.cell_notes, key_of(cell));
    if (!note)
        map_put(&file->ids.cell_notes, key_of(cell), note = NEW(struct cell_note));
    uint64_t hash = note->id ? 0 : has_hashes(file) ? hash_in_index(file, cell) : file->source.identity;
    if (hash)
        note->id = hash_bytes(hash_number(hash, key_of(cell)), file->origin, sizeof file->origin) | 1;
    return note;
}

static struct cell model_cell(const struct drft_file *file)
{
    return (struct cell){.kind = WC_CELL_MODEL, .box = file->model_box};
}

wc_id drft_cell_id(struct source *source, const struct cell *cell)
{
    struct drft_file *file = CONTAINER_OF(source, struct drft_file, source);
    wc_id id = note_of(file, cell)->id;
    return id ? id : source->identity;
}

static uint64_t hash_contents(uint64_t hash, const struct contents *contents)
{
    VECTOR_EACH (draw, &contents->draws)
        hash = hash_number(hash, draw->id);
    VECTOR_EACH (light, &contents->lights) {
        wc_light unnamed = *light;
        unnamed.name = 0;
        hash = hash_bytes(hash, &unnamed, sizeof unnamed);
    }
    return hash_bytes(hash, contents->occluders.items, contents->occluders.count * sizeof(wc_occluder));
}

bool drft_note_shown(struct drft_task *task, struct fill *fill, UNUSED struct error *error)
{
    struct drft_file *file = task->file;
    if (has_hashes(file))
        return true;
    uint32_t number = (uint32_t)task->key.which | (task->key.kind == DRFT_BLOCK_GROUP ? DRFT_CHILD_IS_NODE : 0);
    struct cell cell = task->key.kind == DRFT_BLOCK_MODEL ? model_cell(file) : hierarchy_cell(file, number);
    struct cell_note *note = note_of(file, &cell);
    uint64_t level = drft_key_pack(task->key).what, before = map_get_number(&note->shown, level), hash = 0;
    for (size_t i = 0; i < fill->need_count; i++)
        hash = hash_contents(hash, fill->needs[i].contents);
    if (before && before != (hash | 1)) {
        note->id = file->source.identity;
        map_clear(&note->shown);
    }
    map_put_number(&note->shown, level, hash | 1);
    return true;
}

static void inherit(struct drft_file *file, const struct drft_file *last, struct cell cell)
{
    const struct cell_note *before = map_get(&last->ids.cell_notes, key_of(&cell));
    if (!before || !before->shown.count)
        return;
    struct cell_note *note = note_of(file, &cell);
    note->id = before->id;
    MAP_EACH (slot, &before->shown)
        map_put_number(&note->shown, slot->key, slot->number);
}

void drft_inherit_cell_ids(struct drft_file *file, const struct drft_file *last)
{
    if (has_hashes(file) || file->source.is_partial)
        return;
    inherit(file, last, model_cell(file));
    for (uint32_t i = 0; i < file->table.regions.count; i++)
        inherit(file, last, hierarchy_cell(file, i));
    for (uint32_t i = 0; i < file->groups.count; i++)
        inherit(file, last, hierarchy_cell(file, DRFT_CHILD_IS_NODE | i));
}

void drft_cell_ids_free(struct map *notes)
{
    MAP_EACH (slot, notes) {
        map_free(&((struct cell_note *)slot->pointer)->shown);
        free(slot->pointer);
    }
    map_free(notes);
}
