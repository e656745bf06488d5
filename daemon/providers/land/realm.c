#include "providers/land/realm.h"

#include "land/maths.h"

#define ROOT_M (CHUNK_QUADS << CHUNK_TOP_LEVEL)
/* Past where any query can be. */
#define ENDLESS_M 4e9

static wc_id with_file(uint64_t hash, const struct land_file *files, int file)
{
    return (file == NO_FILE ? hash : hash_bytes(hash, files[file].bytes, files[file].length)) | 1;
}

static void identify(struct realm *realm, const struct land_file *files)
{
    const struct land_settings *settings = realm->settings;
    realm->ground_id = with_file(land_settings_hash_terrain(settings), files, settings->heightmap.file);
    realm->chunks_id = with_file(land_settings_hash_models(settings, realm->ground_id), files, settings->models);
    realm->solids_id = hash_number(realm->chunks_id, WC_ID_SHAPE) | 1;
    for (size_t i = 0; i < settings->packs.count; i++) {
        const struct pack *pack = &settings->packs.items[i];
        realm->pack_ids[i] = with_file(land_settings_hash_pack(settings, i, realm->ground_id), files, pack->asset);
        if (scatter_widest_solid_m(pack) > 0)
            realm->solids_id = hash_number(realm->solids_id, realm->pack_ids[i]) | 1;
    }
    realm->heightmap_id = with_file(0, files, settings->heightmap.file);
}

/* Obstacle maps have objects in them, so the solids depend on the kinds too. */
static void identify_objects(struct realm *realm)
{
    const struct library *library = realm->library;
    uint64_t hash = land_settings_hash_kinds(realm->settings, WC_CELL_OBJECTS);
    for (uint32_t n = 0; n < library->kind_parts.part_count; n++) {
        const struct part *part = &library->parts.items[library->kind_parts.first_part + n];
        hash = hash_bytes(hash_number(hash, part->id), &part->finish.material, sizeof part->finish.material);
        hash = hash_bytes(hash, part->finish.name, strlen(part->finish.name));
    }
    realm->objects_id = hash | 1;
    if (realm->settings->kinds.count)
        realm->solids_id = hash_number(realm->solids_id, hash) | 1;
}

static bool read_files(struct realm *realm, struct land_file *files, struct error *error)
{
    const struct land_settings *settings = realm->settings;
    identify(realm, files);
    realm->library = library_new(settings, files, error);
    if (!realm->library || settings->heightmap.file == NO_FILE)
        return realm->library != NULL;
    struct land_file *file = &files[settings->heightmap.file];
    realm->heightmap_bytes = (void *)file->bytes;
    file->bytes = NULL;
    return heightmap_read(&realm->heightmap, settings, realm->heightmap_bytes, file->length, error) ||
           FAIL_AT(error, "terrain.heightmap: %s", file->name);
}

struct realm *realm_new(struct land_settings *settings, struct land_file *files, struct error *error)
{
    struct realm *realm = NEW(struct realm);
    realm->settings = settings;
    realm->holds = 1;
    bool ok = read_files(realm, files, error);
    for (size_t i = 0; i < settings->files.count; i++) {
        free((void *)files[i].bytes);
        files[i].bytes = NULL;
    }
    if (!ok) {
        realm_release(realm);
        return NULL;
    }
    identify_objects(realm);
    realm->land = land_make(settings, realm->heightmap_bytes ? &realm->heightmap : NULL, cpu_simd());
    realm->overhang = obstacles_overhang(&realm->land, realm->library);
    realm->lowest_m = ground_lowest_m(&realm->land);
    realm->highest_m = ground_highest_m(&realm->land, NULL);
    return realm;
}

struct realm *realm_hold(struct realm *realm)
{
    realm->holds++;
    return realm;
}

void realm_release(struct realm *realm)
{
    if (!realm || --realm->holds > 0)
        return;
    library_free(realm->library);
    land_settings_free(realm->settings);
    free(realm->heightmap_bytes);
    free(realm);
}

static float highest_of_root(struct realm *realm, int32_t i, int32_t j)
{
    __typeof__(realm->roots[0]) *root = &realm->roots[obstacle_slot(i, j, REALM_REMEMBERED_ROOTS)];
    if (!root->known || root->i != i || root->j != j) {
        struct rect rect = rect_of_cell(i, j, ROOT_M);
        *root = (__typeof__(*root)){true, i, j, ground_highest_m(&realm->land, &rect)};
    }
    return root->highest_m;
}

struct box realm_column(struct realm *realm, const struct rect *square, struct overhang overhang)
{
    float highest_m = square->max[0] - square->min[0] > ROOT_M
                          ? realm->highest_m
                          : highest_of_root(realm, (int32_t)floor_whole(square->min[0] / ROOT_M),
                                            (int32_t)floor_whole(square->min[1] / ROOT_M));
    bool endless = overhang.upward_m == INFINITY;
    struct rect rect = rect_widened(*square, overhang.sideways_m);
    return (struct box){
        {rect.min[0], endless ? -ENDLESS_M : lesser(realm->lowest_m, 0) - CHUNK_QUADS, rect.min[1]},
        {rect.max[0], endless ? ENDLESS_M : greater(highest_m, 0) + overhang.upward_m, rect.max[1]},
    };
}
