/* Blocks are keyed by ordinal, and one new mesh shifts most ordinals. So each block of the last version is given a hash
 * of all that it was built from, out of the file's index alone, and goes to the key that has that hash in the new one.
 * Levels, groups and batches only list other blocks. They cost nothing to build, and are left behind. */
#include "providers/file/succession.h"

#include "base/hash.h"
#include "drftz/drftz.h"
#include "providers/file/cell_ids.h"
#include "providers/file/draw.h"
#include "providers/file/ids.h"
#include "providers/file/placed_shapes.h"

/* ---- What a block is built from ---- */

static struct drftz_references references_of(const struct drft_file *file, const struct drft_chunk *chunk)
{
    return chunk ? drftz_references(input_reader_index(&file->reader), chunk) : (struct drftz_references){0};
}

/* A chunk, which may be NULL, with the bytes of those in `list` that it names: kit pieces, or shapes. */
static uint64_t with_parts(uint64_t hash, const struct drft_file *file, const struct drft_chunk *chunk,
                           struct drft_chunks list)
{
    struct drftz_references named = references_of(file, chunk);
    hash = hash_number(hash, drft_chunk_hash(file, chunk));
    for (uint32_t i = 0; i < named.count; i++)
        hash = hash_number(hash,
                           named.ordinals[i] < list.count ? drft_chunk_hash(file, list.items[named.ordinals[i]]) : 0);
    return hash;
}

static uint64_t mesh_hash(const struct drft_file *file, enum drft_block kind, uint64_t which)
{
    /* A data twin's id depends on its image's, so this serves for the blocks that name either. */
    struct drft_key key = {.kind = kind, .attributes = DRFT_DATA_TWIN, .which = which};
    return with_parts(drft_material_hash(file, key), file, drft_mesh_chunk(file, key), file->table.meshes);
}

static uint64_t with_meshes(uint64_t hash, const struct drft_file *file, const uint32_t *ordinals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = hash_number(hash, mesh_hash(file, DRFT_BLOCK_MESH, ordinals[i]));
    return hash;
}

/* A chunk, which may be NULL, with the meshes that it names. */
static uint64_t with_named(uint64_t hash, const struct drft_file *file, const struct drft_chunk *chunk)
{
    struct drftz_references named = references_of(file, chunk);
    hash = hash_number(hash, drft_chunk_hash(file, chunk));
    for (uint32_t i = 0; i < named.count; i++)
        hash = with_meshes(hash, file, &named.ordinals[i], named.ordinals[i] < file->table.meshes.count);
    return hash;
}

static uint64_t instances_hash(const struct drft_file *file)
{
    uint64_t hash = 0;
    const struct drft_group *group = file->catalog.instances.first;
    for (uint32_t i = 0; i < file->catalog.instances.count; i++, group = drft_group_next(group))
        hash = hash_bytes(with_meshes(hash, file, &group->mesh, 1), group->matrices,
                          sizeof(float[16]) * group->matrix_count);
    return hash;
}

static uint64_t model_hash(const struct drft_file *file)
{
    return with_meshes(instances_hash(file), file, file->loose_meshes.items, file->loose_meshes.count);
}

/* `chunk` is a REGN, or the COLL or NULL for the model. */
static uint64_t collision_hash(const struct drft_file *file, const struct drft_chunk *chunk)
{
    const struct drft_chunk *names = drft_table_material_names(&file->table, chunk);
    bool is_region = chunk && chunk->code == DRFT_REGN;
    uint64_t hash = hash_number(drft_chunk_hash(file, chunk), drft_chunk_hash(file, names));
    hash = with_parts(hash, file, is_region ? placed_shapes_chunk(file, chunk->ordinal) : NULL, file->shapes);
    if (!file->visible_collision)
        return hash;
    hash = with_named(hash, file, names);
    if (!is_region)
        return hash_number(hash, model_hash(file));
    const struct drft_region_head *head = &file->catalog.regions[chunk->ordinal];
    return with_meshes(with_named(hash, file, chunk), file, head->meshes, head->starts[1]);
}

/* A wc_copy says its piece's ordinal, and the frames that hold a block must not see it change. */
static uint64_t copies_hash(const struct drft_file *file, uint64_t which)
{
    struct drftz_references pieces = references_of(file, file->table.meshes.items[which]);
    return hash_bytes(mesh_hash(file, DRFT_BLOCK_COPIES, which), pieces.ordinals, sizeof(uint32_t) * pieces.count);
}

static uint64_t image_hash(const struct drft_file *file, uint32_t index)
{
    return hash_number(drft_data_image_id(file, index),
                       drft_image_levels(&file->catalog.images, &file->table, index).count);
}

/* Of a kind's `which`, from 0. There are none of a kind that is not kept. */
static uint64_t block_count(const struct drft_file *file, enum drft_block kind)
{
    const struct drft_table *table = &file->table;
    const uint64_t counts[DRFT_BLOCK_KINDS] = {
        [DRFT_BLOCK_MESH] = table->meshes.count,
        [DRFT_BLOCK_COPIES] = table->meshes.count,
        [DRFT_BLOCK_OUTLINE] = table->outlines.count,
        [DRFT_BLOCK_PROXY] = (uint64_t)file->groups.count * DRFT_PROXY_KINDS,
        [DRFT_BLOCK_PROPS] = table->regions.count,
        [DRFT_BLOCK_OCCLUDERS] = table->regions.count,
        [DRFT_BLOCK_COLLISION] = table->regions.count,
        [DRFT_BLOCK_SHAPE] = file->shapes.count,
        [DRFT_BLOCK_IMAGE] = table->textures.count,
        [DRFT_BLOCK_INSTANCES] = table->instances != NULL,
        [DRFT_BLOCK_LIGHTS] = table->lights != NULL,
        [DRFT_BLOCK_MODEL_COLLISION] = 1,
    };
    return counts[kind];
}

/* 0 where the file would build no such block. */
static uint64_t block_hash(const struct drft_file *file, enum drft_block kind, uint64_t which)
{
    switch (kind) {
    case DRFT_BLOCK_COPIES:
        return file->table.meshes.items[which]->code == DRFT_MSHC ? copies_hash(file, which) : 0;
    case DRFT_BLOCK_PROPS:
        return with_named(0, file, file->table.regions.items[which]);
    case DRFT_BLOCK_OCCLUDERS:
        return drft_chunk_hash(file, file->table.regions.items[which]);
    case DRFT_BLOCK_COLLISION:
        return collision_hash(file, file->table.regions.items[which]);
    case DRFT_BLOCK_MODEL_COLLISION:
        return collision_hash(file, file->table.hulls);
    case DRFT_BLOCK_SHAPE:
        return drft_chunk_hash(file, file->shapes.items[which]);
    case DRFT_BLOCK_IMAGE:
        return image_hash(file, (uint32_t)which);
    case DRFT_BLOCK_INSTANCES:
        return instances_hash(file);
    case DRFT_BLOCK_LIGHTS:
        return drft_chunk_hash(file, file->table.lights);
    default:
        return drft_chunk_hash(file, drft_mesh_chunk(file, (struct drft_key){.kind = kind, .which = which}))
                   ? mesh_hash(file, kind, which)
                   : 0;
    }
}

/* ---- Moving blocks ---- */

struct succession {
    struct block_mover mover;
    struct drft_file *file;
    const struct drft_file *last;
    /* From a block's last `which` to its new one + 1. Each is made when it is first needed. */
    struct map places[DRFT_BLOCK_KINDS];
    bool is_listed[DRFT_BLOCK_KINDS];
    struct map changed_layers; /* the ids of the last images whose indices now name another, or none */
};

/* From a hash of each block of a kind to its `which` + 1. Equal blocks are counted, so that they pair off in order. */
static struct map list_blocks(const struct drft_file *file, enum drft_block kind)
{
    struct map places = {0}, twins = {0};
    for (uint64_t which = 0, count = block_count(file, kind); which < count; which++) {
        uint64_t hash = block_hash(file, kind, which), earlier = map_get_number(&twins, hash);
        map_put_number(&twins, hash, earlier + 1);
        if (hash)
            map_put_number(&places, hash_number(hash, earlier), which + 1);
    }
    map_free(&twins);
    return places;
}

/* The new `which` + 1, or 0. */
static uint64_t find(struct succession *self, enum drft_block kind, uint64_t which)
{
    if (!self->is_listed[kind]) {
        struct map before = list_blocks(self->last, kind), now = list_blocks(self->file, kind);
        MAP_EACH (slot, &before)
            if (map_get_number(&now, slot->key))
                map_put_number(&self->places[kind], slot->number - 1, map_get_number(&now, slot->key));
        map_free(&before);
        map_free(&now);
        self->is_listed[kind] = true;
    }
    return map_get_number(&self->places[kind], which);
}

static bool rename_block(struct block_mover *mover, struct block_key *packed)
{
    struct succession *self = CONTAINER_OF(mover, struct succession, mover);
    struct drft_key key = drft_key_unpack(*packed);
    uint64_t place = find(self, key.kind, key.which);
    key.which = place - 1;
    *packed = drft_key_pack(key);
    return place;
}

/* A compact mesh's material has the id of its layer's image, or 0 where the layer was past the last. */
static bool keeps_material(struct block_mover *mover, struct block_key packed, const wc_material *material)
{
    const struct succession *self = CONTAINER_OF(mover, struct succession, mover);
    if (!(drft_key_unpack(packed).attributes & MESH_COMPACT))
        return true;
    return material->albedo_map ? !map_get_number(&self->changed_layers, material->albedo_map)
                                : self->last->least_stray_layer >= self->file->table.textures.count;
}

static void moved(struct block_mover *mover, struct block_key packed, struct contents *contents)
{
    struct succession *self = CONTAINER_OF(mover, struct succession, mover);
    VECTOR_EACH (image, &contents->images)
        image->index = (uint32_t)drft_key_unpack(packed).which;
    /* Layers are found out by building a mesh that has them. */
    if (self->last->has_layers && contents->draws.count)
        drft_note_attributes(self->file, 1 << WC_LAYERS);
}

static bool is_placed_alike(const struct drft_file *a, const struct drft_file *b)
{
    return a->origin[0] == b->origin[0] && a->origin[1] == b->origin[1] && a->origin[2] == b->origin[2];
}

/* An image whose page was never read is in no material, so its id does no harm. */
static void compare_layers(struct succession *self)
{
    uint32_t count = self->file->table.textures.count;
    for (uint32_t i = 0; self->last->has_layers && i < self->last->table.textures.count; i++) {
        wc_id id = drft_image_id(self->last, i);
        if (i >= count || drft_image_id(self->file, i) != id)
            map_put_number(&self->changed_layers, id, 1);
    }
    /* Otherwise no block with a stray layer moves. */
    if (self->last->least_stray_layer >= count)
        drft_note_stray_layer(self->file, self->last->least_stray_layer);
}

void drft_succeed(struct source *source, struct source *last)
{
    struct succession self = {{rename_block, moved, keeps_material},
                              CONTAINER_OF(source, struct drft_file, source),
                              CONTAINER_OF(last, struct drft_file, source)};
    drft_inherit_ids(self.file, self.last);
    drft_inherit_cell_ids(self.file, self.last);
    if (!input_reader_index(&self.file->reader) || !input_reader_index(&self.last->reader) ||
        !is_placed_alike(self.file, self.last))
        return;
    compare_layers(&self);
    source_move_blocks(source, last, &self.mover);
    map_free(&self.changed_layers);
    for (size_t kind = 0; kind < DRFT_BLOCK_KINDS; kind++)
        map_free(&self.places[kind]);
}
