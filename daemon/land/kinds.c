#include "land/kinds.h"

#include "land/import.h"
#include "land/maths.h"
#include "land/props.h"
#include "land/sculpt.h"

/* An edge that lies along a square's side does not reach into it. */
#define GRAZE_M 1e-3f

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

static struct model add_box_model(struct library *library, const struct object_kind *kind)
{
    const float *size = kind->size_m;
    struct sculpt sculpt = {0};
    add_box(&sculpt, (float[]){-size[0] / 2, 0, -size[2] / 2}, (float[]){size[0] / 2, size[1], size[2] / 2},
            kind->colour);
    return sculpt_finish(&sculpt, library, (struct finish){library_plain_material(), text_copy(kind->name)});
}

/* The built-in one, whatever stands in for the land's own. */
static struct model add_hut_model(struct library *library)
{
    struct prop_looks lands = library->props[PROP_HUT];
    props_add(library, PROP_HUT);
    struct model model = library->props[PROP_HUT].variants[0].lods[0];
    library->props[PROP_HUT] = lands;
    return model;
}

static bool measure(struct library *library, const struct object_kind *kind, const struct model *model,
                    struct error *error)
{
    uint64_t triangles = 0;
    float across = 0, down = 0;
    for (uint32_t n = 0; n < model->part_count; n++) {
        const struct mesh_arrays *mesh = &library->parts.items[model->first_part + n].mesh;
        triangles += mesh->index_count / 3;
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            const float *place = mesh->attributes[WC_POSITIONS] + 3 * i;
            across = greater(across, fabsf(place[0]));
            down = greater(down, fabsf(place[2]));
            library->kind_height_m = greater(library->kind_height_m, fabsf(place[1]));
        }
    }
    float reach_m = sqrtf(across * across + down * down) + GRAZE_M;
    library->kind_reach_m = greater(library->kind_reach_m, reach_m);
    if (reach_m >= KIND_MAX_REACH_M)
        return FAIL(error, "it reaches %.0f m from its foot, and the limit is %d; models are in metres", reach_m,
                    KIND_MAX_REACH_M);
    return kind->collider != COLLIDER_MESH || triangles <= KIND_MAX_SOLID_TRIANGLES ||
           FAIL(error, "it has %llu triangles, and collision: mesh takes at most %d; use collision: box",
                (unsigned long long)triangles, KIND_MAX_SOLID_TRIANGLES);
}

bool kinds_add(struct library *library, const struct land_settings *settings, const struct land_file *files,
               struct error *error)
{
    uint32_t first = (uint32_t)library->parts.count;
    library->kinds = memory_new(settings->kinds.count, sizeof *library->kinds);
    for (size_t i = 0; i < settings->kinds.count; i++) {
        const struct object_kind *kind = &settings->kinds.items[i];
        struct model *model = &library->kinds[i];
        if (kind->look != LOOK_FILE)
            *model = kind->look == LOOK_HUT ? add_hut_model(library) : add_box_model(library, kind);
        else if (!import_model(library, &kind->mesh, &files[kind->file], model, error))
            return FAIL_AT(error, "kinds.%s: %s", kind->name, files[kind->file].name);
        if (!measure(library, kind, model, error))
            return FAIL_AT(error, "kinds.%s", kind->name);
    }
    library->kind_parts = (struct model){first, (uint32_t)library->parts.count - first};
    return true;
}

wc_scattered object_instance(const wc_object *object, const struct rect *chunk)
{
    struct heading yaw = heading_of(object->yaw_rad / TURN_RAD);
    return (wc_scattered){
        .id = object->id,
        .matrix = {yaw.cos, 0, -yaw.sin, 0, 1, 0, yaw.sin, 0, yaw.cos, (float)(object->position[0] - chunk->min[0]),
                   (float)object->position[1], (float)(object->position[2] - chunk->min[1])},
        .tint = 1,
    };
}

void object_mark(const wc_object *object, const struct land_settings *settings, const struct library *library,
                 const struct rect *chunk, uint8_t codes[CHUNK_QUADS * CHUNK_QUADS])
{
    const struct object_kind *kind = land_settings_kind(settings, object->kind);
    if (!kind || kind->obstacle == WC_OBSTACLE_NONE)
        return;
    struct box box = library_model_box(library, &library->kinds[kind - settings->kinds.items]);
    wc_scattered instance = object_instance(object, chunk);
    float centre[3], cos = instance.matrix[0], sin = instance.matrix[6];
    float half[2] = {(float)(box.max[0] - box.min[0]) / 2, (float)(box.max[2] - box.min[2]) / 2};
    transform(centre, instance.matrix, (float[]){(float)box.min[0] + half[0], 0, (float)box.min[2] + half[1]});

    /* Two rectangles meet unless they are apart along an axis of one of them. */
    float wide = fabsf(cos) * half[0] + fabsf(sin) * half[1] - GRAZE_M;
    float deep = fabsf(sin) * half[0] + fabsf(cos) * half[1] - GRAZE_M, square = (fabsf(cos) + fabsf(sin)) / 2;
    for (int64_t row = clamp_whole(floor_whole(centre[2] - deep), 0, CHUNK_QUADS);
         row < clamp_whole(floor_whole(centre[2] + deep) + 1, 0, CHUNK_QUADS); row++) {
        for (int64_t column = clamp_whole(floor_whole(centre[0] - wide), 0, CHUNK_QUADS);
             column < clamp_whole(floor_whole(centre[0] + wide) + 1, 0, CHUNK_QUADS); column++) {
            float x = (float)column + 0.5f - centre[0], z = (float)row + 0.5f - centre[2];
            if (fabsf(cos * x - sin * z) < half[0] + square && fabsf(sin * x + cos * z) < half[1] + square)
                codes[row * CHUNK_QUADS + column] = (uint8_t)kind->obstacle;
        }
    }
}
