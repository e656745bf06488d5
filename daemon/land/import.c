#include "land/import.h"

#include <stdio.h>

#include "geometry/bounds.h"
#include "land/maths.h"
#include "land/model_file.h"

#define FOOT_SHARE 0.1f /* of a model's height */
#define LARGEST_MODEL_M 1000.0f

enum {
    MODEL_MAX_PARTS = 64,
    NAMES_BYTES = 200,
};

/* For a message: as many of the file's names as fit. */
static const char *list_names(char out[NAMES_BYTES], const struct model_file *file)
{
    size_t used = 0;
    for (uint32_t i = 0; i < file->mesh_count && used < NAMES_BYTES - 50; i++)
        if (file->meshes[i].name && *file->meshes[i].name)
            used +=
                (size_t)snprintf(out + used, NAMES_BYTES - used, "%s\"%.40s\"", used ? ", " : "", file->meshes[i].name);
    return used ? out : "no names";
}

/* Moves all of a figure so that the bottom centre of its LOD 0 is at the origin, and measures its foot there. Its parts
 * are the library's last. */
static bool anchor(struct library *library, const struct model_lods *figure, struct foot *foot, struct error *error)
{
    struct library_part *first = &library->parts.items[figure->lods[0].first_part];
    struct library_part *finest_end = first + figure->lods[0].part_count,
                        *end = library->parts.items + library->parts.count;
    float bounds[6], sole[6], radius_m = 0;
    bounds_clear(bounds);
    bounds_clear(sole);
    for (const struct library_part *part = first; part < finest_end; part++)
        for (size_t i = 0; i < part->mesh.vertex_count; i++)
            bounds_add_point(bounds, part->mesh.attributes[WC_POSITIONS] + 3 * i);
    if (bounds_are_empty(bounds))
        return FAIL(error, "it has no vertices");
    float shift[3] = {bounds[0] / 2 + bounds[3] / 2, bounds[1], bounds[2] / 2 + bounds[5] / 2};
    float height_m = bounds[4] - bounds[1];

    for (struct library_part *part = first; part < end; part++) {
        for (size_t i = 0; i < part->mesh.vertex_count; i++) {
            float *place = part->mesh.attributes[WC_POSITIONS] + 3 * i;
            for (int k = 0; k < 3; k++) {
                place[k] -= shift[k];
                if (!(fabsf(place[k]) <= LARGEST_MODEL_M))
                    return FAIL(error, "it reaches over %g m from its foot; models are in metres", LARGEST_MODEL_M);
            }
            if (part < finest_end && place[1] <= FOOT_SHARE * height_m) {
                bounds_add_point(sole, place);
                radius_m = max_f32(radius_m, sqrtf(place[0] * place[0] + place[2] * place[2]));
            }
        }
    }
    float width_m = max_f32(sole[3] - sole[0], sole[5] - sole[2]);
    *foot = (struct foot){radius_m, width_m >= height_m ? 1 : width_m / height_m};
    return true;
}

static bool add_to_model(struct model_file *file, uint32_t ordinal, struct library *library,
                         struct library_model *model, struct error *error)
{
    if (model->part_count == MODEL_MAX_PARTS)
        return FAIL(error, "it has more than %d meshes", MODEL_MAX_PARTS);
    if (model->part_count++ == 0)
        model->first_part = (uint32_t)library->parts.count;
    return model_file_part(file, ordinal, library, error);
}

/* The ways in which a mesh may be named for a row, in the order in which they are tried. */
enum row_naming {
    BY_MESH_WITH_LOD, /* ROW-LOD or ROW-LOD-PART */
    BY_MESH,          /* the same, or just ROW for LOD 0 */
    BY_MATERIAL,      /* any of these, as the name of its material in the model */
    ROW_NAMINGS
};

/* The LOD that the mesh is a part of, or -1. */
static long lod_in_name(const struct named_mesh *mesh, const char *row, enum row_naming naming)
{
    const char *name = naming == BY_MATERIAL ? mesh->material : mesh->name;
    size_t length = strlen(row);
    if (!name || strncmp(name, row, length) != 0)
        return -1;
    if (name[length] != '-')
        return !name[length] && naming != BY_MESH_WITH_LOD ? 0 : -1;
    const char *digits = name + length + 1;
    size_t count = strspn(digits, "0123456789");
    if (count == 0 || count > 4 || (digits[count] && digits[count] != '-'))
        return -1;
    /* The bark and the leaves of a mesh "oak" are "oak-0" and "oak-1" too. */
    return naming != BY_MATERIAL && mesh->is_numbered && !digits[count] ? 0 : strtol(digits, NULL, 10);
}

/* "oak-2-0" is LOD 0 of a row "oak-2" if there is one, rather than a part of LOD 2 of "oak". */
static long lod_of_row(const struct scatter_pack *pack, const struct row *row, const struct named_mesh *mesh,
                       enum row_naming naming)
{
    long lod = lod_in_name(mesh, row->name, naming);
    VECTOR_EACH (other, &pack->rows)
        if (lod >= 0 && strlen(other->name) > strlen(row->name) && lod_in_name(mesh, other->name, naming) >= 0)
            return -1;
    return lod;
}

/* The first naming that gives the row a LOD 0. */
static bool choose_naming(const struct model_file *file, const struct scatter_pack *pack, const struct row *row,
                          enum row_naming *naming, struct error *error)
{
    for (*naming = 0; *naming < ROW_NAMINGS; ++*naming)
        for (uint32_t i = 0; i < file->mesh_count; i++)
            if (lod_of_row(pack, row, &file->meshes[i], *naming) == 0)
                return true;
    char names[NAMES_BYTES];
    return FAIL(error, "no material is named \"%s-0\", \"%s-0-PART\" or \"%s\"; the file has %s", row->name, row->name,
                row->name, list_names(names, file));
}

static bool import_row(struct library *library, struct model_file *file, const struct scatter_pack *pack, size_t index,
                       struct pack_looks *looks, struct error *error)
{
    const struct row *row = &pack->rows.items[index];
    struct model_lods *figure = &looks->rows[index];
    enum row_naming naming;
    if (!choose_naming(file, pack, row, &naming, error))
        return false;
    figure->lod_count = pack->lod_count;
    for (uint32_t lod = 0; lod < pack->lod_count; lod++) {
        for (uint32_t i = 0; i < file->mesh_count; i++)
            if (lod_of_row(pack, row, &file->meshes[i], naming) == lod &&
                !add_to_model(file, i, library, &figure->lods[lod], error))
                return false;
        assert(lod > 0 || figure->lods[0].part_count > 0);
        if (figure->lods[lod].part_count == 0)
            figure->lods[lod] = figure->lods[lod - 1];
    }
    return anchor(library, figure, &looks->feet[index], error);
}

bool import_pack(struct library *library, const struct scatter_pack *pack, const struct land_file *source,
                 struct pack_looks *looks, struct error *error)
{
    struct model_file file = {0};
    bool ok = model_file_open(&file, source, error);
    for (size_t i = 0; ok && i < pack->rows.count; i++)
        ok =
            import_row(library, &file, pack, i, looks, error) || FAIL_AT(error, "row \"%s\"", pack->rows.items[i].name);
    model_file_close(&file);
    return ok;
}

typedef VECTOR(uint32_t) ordinal_list;

/* A name stands for the meshes that have it or, where none does, for those named NAME-PART; and failing that,
 * for those whose material had it in the model. */
static bool find_meshes(const struct model_file *file, const struct replacement *wanted, ordinal_list *found,
                        struct error *error)
{
    found->count = 0;
    if (!wanted->material) {
        VECTOR_PUSH(found, wanted->ordinal);
        return wanted->ordinal < file->mesh_count ||
               FAIL(error, "there is no mesh %u; the file has %u", wanted->ordinal, file->mesh_count);
    }
    size_t length = strlen(wanted->material);
    for (int pass = 0; pass < 4 && found->count == 0; pass++) {
        for (uint32_t i = 0; i < file->mesh_count; i++) {
            const char *name = pass < 2 ? file->meshes[i].name : file->meshes[i].material;
            if (name && strncmp(name, wanted->material, length) == 0 && name[length] == (pass % 2 ? '-' : '\0'))
                VECTOR_PUSH(found, i);
        }
    }
    char names[NAMES_BYTES];
    return found->count > 0 ||
           FAIL(error, "no material is named \"%s\"; the file has %s", wanted->material, list_names(names, file));
}

static bool import_prop(struct library *library, struct model_file *file, const replacement_list *variants,
                        struct prop_looks *looks, ordinal_list *found, struct error *error)
{
    looks->replaced = variants->count > 0;
    looks->variant_count = (uint32_t)variants->count;
    for (size_t variant = 0; variant < variants->count; variant++) {
        struct model_lods *figure = &looks->variants[variant];
        struct foot foot;
        figure->lod_count = 1;
        if (!find_meshes(file, &variants->items[variant], found, error))
            return false;
        VECTOR_EACH (ordinal, found)
            if (!add_to_model(file, *ordinal, library, &figure->lods[0], error))
                return false;
        if (!anchor(library, figure, &foot, error))
            return false;
        looks->foot_radii_m[variant] = foot.radius_m;
    }
    return true;
}

bool import_models(struct library *library, const struct land_settings *settings, const struct land_file *source,
                   struct error *error)
{
    struct model_file file = {0};
    ordinal_list found = {0};
    bool ok = model_file_open(&file, source, error);
    for (int prop = 0; ok && prop < PROP_COUNT; prop++)
        ok = import_prop(library, &file, &settings->props[prop], &library->props[prop], &found, error) ||
             FAIL_AT(error, "%s", prop_names[prop]);
    for (int texture = 0; ok && texture < TEXTURE_COUNT; texture++)
        if (settings->ground_textures[texture].count)
            ok = (find_meshes(&file, settings->ground_textures[texture].items, &found, error) &&
                  model_file_material(&file, found.items[0], library, &library->ground_textures[texture], error)) ||
                 FAIL_AT(error, "%s", texture_names[texture]);
    VECTOR_FREE(&found);
    model_file_close(&file);
    return ok;
}

bool import_model(struct library *library, const struct replacement *wanted, const struct land_file *source,
                  struct library_model *model, struct error *error)
{
    struct model_file file = {0};
    struct replacement only = *wanted;
    struct prop_looks looks = {0};
    ordinal_list found = {0};
    bool ok = model_file_open(&file, source, error) &&
              import_prop(library, &file, &(replacement_list){&only, 1, 1}, &looks, &found, error);
    *model = looks.variants[0].lods[0];
    VECTOR_FREE(&found);
    model_file_close(&file);
    return ok;
}
