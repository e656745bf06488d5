#include "land/kinds.h"

#include "land/import.h"
#include "land/maths.h"
#include "land/pose.h"
#include "land/props.h"
#include "land/sculpt.h"

/* An edge that lies along a square's side does not reach into it. */
#define GRAZE_M 1e-3f

/* ---- Settings ---- */

const char *const collider_names[] = {"box", "mesh", "none", NULL};

struct kind_settings *kind_settings_new(void)
{
    /* What these are is part of saved worlds, and never changes. */
    static const struct {
        const char *name;
        struct object_kind kind;
    } built_in[BUILT_IN_KINDS] = {
        {"crate", {.size_m = {1, 1, 1}, .colour = {0.36f, 0.2f, 0.07f}, .obstacle = WC_OBSTACLE_OBJECT}},
        {"hut", {.look = LOOK_HUT, .collider = COLLIDER_MESH, .obstacle = WC_OBSTACLE_BUILDING, .is_shelter = true}},
        {"item",
         {.size_m = {0.3f, 0.3f, 0.3f},
          .colour = {0.7f, 0.5f, 0.05f},
          .collider = COLLIDER_NONE,
          .is_transient = true}},
    };
    struct kind_settings *settings = NEW(struct kind_settings);
    settings->references = 1;
    for (size_t i = 0; i < BUILT_IN_KINDS; i++) {
        struct object_kind kind = built_in[i].kind;
        kind.name = text_copy(built_in[i].name);
        kind.file = NO_FILE;
        VECTOR_PUSH(&settings->list, kind);
    }
    return settings;
}

struct kind_settings *kind_settings_hold(struct kind_settings *settings)
{
    settings->references++;
    return settings;
}

void kind_settings_release(struct kind_settings *settings)
{
    if (!settings || --settings->references)
        return;
    VECTOR_EACH (kind, &settings->list) {
        free(kind->name);
        free(kind->mesh.material);
    }
    VECTOR_EACH (file, &settings->files)
        free(*file);
    VECTOR_FREE(&settings->list);
    VECTOR_FREE(&settings->files);
    free(settings);
}

uint64_t kind_settings_hash(const struct kind_settings *settings)
{
    uint64_t hash = WC_CELL_OBJECTS;
    VECTOR_EACH (kind, &settings->list)
        hash = HASH_NUMBERS(hash_optional_text(hash_optional_text(hash, kind->name), kind->mesh.material), kind->look,
                            kind->size_m[0], kind->size_m[1], kind->size_m[2], kind->colour[0], kind->colour[1],
                            kind->colour[2], kind->file, kind->mesh.ordinal, kind->collider, kind->obstacle,
                            kind->is_shelter, kind->is_transient);
    return hash;
}

const struct object_kind *kind_named(const struct kind_settings *settings, const char *name)
{
    VECTOR_EACH (kind, &settings->list)
        if (strcmp(kind->name, name) == 0)
            return kind;
    return NULL;
}

/* ---- Models ---- */

/* What a model that is absent may turn out to be. */
#define LARGEST_HEIGHT_M 1000
static const struct box largest_box = {{-KIND_MAX_REACH_M, 0, -KIND_MAX_REACH_M},
                                       {KIND_MAX_REACH_M, LARGEST_HEIGHT_M, KIND_MAX_REACH_M}};

static void add_box(struct sculpt *sculpt, const float low[3], const float high[3], const float colour[3])
{
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, across = (axis + 1 + face % 2) % 3, down = (axis + 2 - face % 2) % 3;
        uint32_t first = (uint32_t)sculpt->vertices.count;
        for (int corner = 0; corner < 4; corner++) {
            struct sculpt_vertex vertex = {.colour = {colour[0], colour[1], colour[2]}};
            vertex.position[axis] = (face % 2 ? low : high)[axis];
            vertex.position[across] = (corner == 1 || corner == 2 ? high : low)[across];
            vertex.position[down] = (corner >= 2 ? high : low)[down];
            VECTOR_PUSH(&sculpt->vertices, vertex);
        }
        for (int k = 0; k < 6; k++)
            VECTOR_PUSH(&sculpt->indices, first + (uint32_t[]){0, 1, 2, 0, 2, 3}[k]);
    }
}

static struct library_model add_box_model(struct library *library, const struct object_kind *kind)
{
    const float *size = kind->size_m;
    struct sculpt sculpt = {0};
    add_box(&sculpt, (float[]){-size[0] / 2, 0, -size[2] / 2}, (float[]){size[0] / 2, size[1], size[2] / 2},
            kind->colour);
    return sculpt_finish(&sculpt, library, (struct named_material){library_plain_material(), text_copy(kind->name)});
}

static struct library_model add_hut_model(struct library *library)
{
    props_add(library, PROP_HUT);
    return library->props[PROP_HUT].variants[0].lods[0];
}

static bool measure(struct kinds *kinds, const struct object_kind *kind, const struct library_model *model,
                    struct error *error)
{
    uint64_t triangles = 0;
    float across = 0, down = 0, height_m = 0;
    for (uint32_t n = 0; n < model->part_count; n++) {
        const struct mesh_arrays *mesh = &kinds->library->parts.items[model->first_part + n].mesh;
        triangles += mesh->index_count / 3;
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            const float *place = mesh->attributes[WC_POSITIONS] + 3 * i;
            across = max_f32(across, fabsf(place[0]));
            down = max_f32(down, fabsf(place[2]));
            height_m = max_f32(height_m, fabsf(place[1]));
        }
    }
    float reach_m = sqrtf(across * across + down * down) + GRAZE_M;
    if (reach_m >= KIND_MAX_REACH_M)
        return FAIL(error, "it reaches %.0f m from its foot, and the limit is %d; models are in metres", reach_m,
                    KIND_MAX_REACH_M);
    kinds->reach_m = max_f32(kinds->reach_m, reach_m);
    kinds->height_m = max_f32(kinds->height_m, height_m);
    kinds->radius_m = max_f32(kinds->radius_m, sqrtf(reach_m * reach_m + height_m * height_m) + GRAZE_M);
    return kind->collider != COLLIDER_MESH || triangles <= KIND_MAX_SOLID_TRIANGLES ||
           FAIL(error, "it has %llu triangles, and collision: mesh takes at most %d; use collision: box",
                (unsigned long long)triangles, KIND_MAX_SOLID_TRIANGLES);
}

static bool add_kind(struct kinds *kinds, size_t index, const struct land_file *files, struct error *error)
{
    const struct object_kind *kind = &kinds->settings->list.items[index];
    struct library_model *model = &kinds->models[index];
    if (kind->look == LOOK_FILE && files[kind->file].absence) {
        *error = *files[kind->file].absence;
        return false;
    }
    if (kind->look != LOOK_FILE)
        *model = kind->look == LOOK_HUT ? add_hut_model(kinds->library) : add_box_model(kinds->library, kind);
    else if (!import_model(kinds->library, &kind->mesh, &files[kind->file], model, error))
        return FAIL_AT(error, "kinds.%s: %s", kind->name, files[kind->file].name);
    return measure(kinds, kind, model, error) || FAIL_AT(error, "kinds.%s", kind->name);
}

struct kinds *kinds_new(struct kind_settings *settings, const struct land_file *files)
{
    struct kinds *kinds = NEW(struct kinds);
    *kinds = (struct kinds){.references = 1,
                            .settings = kind_settings_hold(settings),
                            .library = NEW(struct library),
                            .models = memory_new(settings->list.count, sizeof *kinds->models),
                            .boxes = memory_new(settings->list.count, sizeof *kinds->boxes),
                            .absences = memory_new(settings->list.count, sizeof(struct error *)),
                            .hash = kind_settings_hash(settings)};
    for (size_t i = 0; i < settings->list.count; i++) {
        struct error error;
        if (add_kind(kinds, i, files, &error))
            continue;
        kinds->absences[i] = library_add_absence(kinds->library, &error);
        kinds->hash = hash_optional_text(kinds->hash + i, error.text);
        kinds->reach_m = max_f32(kinds->reach_m, KIND_MAX_REACH_M - GRAZE_M);
        kinds->height_m = max_f32(kinds->height_m, LARGEST_HEIGHT_M);
        kinds->radius_m = max_f32(kinds->radius_m, KIND_MAX_REACH_M);
    }
    library_seal(kinds->library);
    for (size_t i = 0; i < settings->list.count; i++)
        kinds->boxes[i] = kinds->absences[i] ? largest_box : library_model_box(kinds->library, &kinds->models[i]);
    VECTOR_EACH (part, &kinds->library->parts) {
        const struct named_material *material = &part->material;
        kinds->hash = hash_bytes(hash_number(kinds->hash, part->id), &material->values, sizeof material->values);
        kinds->hash = hash_bytes(kinds->hash, material->name, strlen(material->name));
    }
    return kinds;
}

struct kinds *kinds_hold(struct kinds *kinds)
{
    if (kinds)
        kinds->references++;
    return kinds;
}

void kinds_release(struct kinds *kinds)
{
    if (!kinds || --kinds->references)
        return;
    kind_settings_release(kinds->settings);
    library_free(kinds->library);
    free(kinds->models);
    free(kinds->boxes);
    free(kinds->absences);
    free(kinds);
}

/* ---- Objects ---- */

struct box kinds_widen(const struct kinds *kinds, struct box positions, float stretch)
{
    for (int k = 0; k < 3; k++) {
        float by_m = max_f32(k == 1 ? kinds->height_m : kinds->reach_m, stretch * kinds->radius_m);
        positions.min[k] -= by_m;
        positions.max[k] += by_m;
    }
    return positions;
}

wc_scattered object_instance(const wc_object *object, const struct rect *chunk)
{
    const double *at = object->position;
    wc_scattered instance = {
        .id = object->id,
        .matrix = {[9] = (float)(at[0] - chunk->min[0]), (float)at[1], (float)(at[2] - chunk->min[1])},
        .tint = 1,
    };
    pose_basis(object, instance.matrix);
    return instance;
}

/* How far a box reaches from its centre along a level direction, in lengths of that direction. */
static float extent_along(const float matrix[12], const float half[3], float x, float z)
{
    float extent = 0;
    for (size_t k = 0; k < 3; k++)
        extent += half[k] * fabsf(x * matrix[3 * k] + z * matrix[3 * k + 2]);
    return extent;
}

/* From above, a tilted box is a hexagon with a pair of sides along each of its axes. A square that is within its
 * bounds, `across` and `down` from its centre, meets it unless one of those sides lies between them. */
static bool is_apart(const float matrix[12], const float half[3], float across, float down)
{
    for (size_t k = 0; k < 3; k++) {
        float x = matrix[3 * k + 2], z = -matrix[3 * k];
        float gap = fabsf(x * across + z * down) - (fabsf(x) + fabsf(z)) / 2;
        if (gap > 0 && gap > extent_along(matrix, half, x, z))
            return true;
    }
    return false;
}

void object_mark(const struct kinds *kinds, size_t kind, const wc_scattered *instance,
                 uint8_t codes[CHUNK_QUADS * CHUNK_QUADS])
{
    uint8_t code = (uint8_t)kinds->settings->list.items[kind].obstacle;
    if (code == WC_OBSTACLE_NONE || kinds->absences[kind])
        return;
    const struct box *box = &kinds->boxes[kind];
    const float *matrix = instance->matrix;
    float half[3], middle[3], centre[3];
    for (int k = 0; k < 3; k++) {
        half[k] = (float)(box->max[k] - box->min[k]) / 2;
        middle[k] = (float)box->min[k] + half[k];
    }
    transform(centre, matrix, middle);
    float wide = extent_along(matrix, half, 1, 0) - GRAZE_M, deep = extent_along(matrix, half, 0, 1) - GRAZE_M;
    int64_t left = clamp_whole(floor_whole(centre[0] - wide), 0, CHUNK_QUADS);
    int64_t right = clamp_whole(floor_whole(centre[0] + wide) + 1, 0, CHUNK_QUADS);
    int64_t top = clamp_whole(floor_whole(centre[2] - deep), 0, CHUNK_QUADS);
    int64_t bottom = clamp_whole(floor_whole(centre[2] + deep) + 1, 0, CHUNK_QUADS);
    for (int64_t row = top; row < bottom; row++) {
        for (int64_t column = left; column < right; column++) {
            uint8_t *own = &codes[row * CHUNK_QUADS + column];
            if (*own != code &&
                !is_apart(matrix, half, (float)column + 0.5f - centre[0], (float)row + 0.5f - centre[2]))
                *own = code;
        }
    }
}
