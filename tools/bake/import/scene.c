/* Walks Assimp's nodes, and places their meshes and lights in the world. */
#include <assimp/cimport.h>
#include <float.h>

#include "bake/import/reading.h"
#include "base/hash.h"

/* From here on, one float is 1.6 cm from the next. */
static const double farthest_exact_m = 1 << 17;

static double metadata_number(const struct aiMetadata *metadata, const char *key, double fallback)
{
    for (unsigned i = 0; metadata && i < metadata->mNumProperties; i++) {
        const struct aiMetadataEntry *entry = &metadata->mValues[i];
        if (strcmp(metadata->mKeys[i].data, key) != 0)
            continue;
        if (entry->mType == AI_INT32)
            return *(const int32_t *)entry->mData;
        if (entry->mType == AI_FLOAT)
            return *(const float *)entry->mData;
        if (entry->mType == AI_DOUBLE)
            return *(const double *)entry->mData;
    }
    return fallback;
}

static struct transform transform_of(const struct aiNode *node)
{
    const struct aiMatrix4x4 *m = &node->mTransformation;
    return (struct transform){
        {m->a1, m->b1, m->c1}, {m->a2, m->b2, m->c2}, {m->a3, m->b3, m->c3}, {m->a4, m->b4, m->c4}};
}

/* FBX says which of its axes point right, up and to the front. */
static struct transform fbx_axes(const struct aiMetadata *metadata)
{
    static const char *const keys[3][2] = {
        {"CoordAxis", "CoordAxisSign"}, {"UpAxis", "UpAxisSign"}, {"FrontAxis", "FrontAxisSign"}};
    float columns[3][3] = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            if (metadata_number(metadata, keys[row][0], row) == column)
                columns[column][row] = metadata_number(metadata, keys[row][1], 1) < 0 ? -1 : 1;
    struct transform axes = {
        dvec3_of_floats(columns[0]), dvec3_of_floats(columns[1]), dvec3_of_floats(columns[2]), {0, 0, 0}};
    return transform_determinant(&axes) != 0 ? axes : TRANSFORM_NONE;
}

/* From the root node's space to metres with y up. Assimp has done that for the formats other than FBX which say how.
 * An FBX root has no transform of its own, and what Assimp puts there changes with its version. */
static struct transform root_transform(struct reading *reading, const struct import_options *options)
{
    const struct aiMetadata *metadata = reading->scene->mMetaData;
    double centimetres = metadata_number(metadata, "UnitScaleFactor", NAN);
    struct transform root = isnan(centimetres) ? transform_of(reading->scene->mRootNode) : TRANSFORM_NONE;
    struct transform axes = options->up == IMPORT_UP_OWN ? fbx_axes(metadata) : TRANSFORM_NONE;
    if (options->up == IMPORT_UP_Z)
        axes = (struct transform){.x = {1, 0, 0}, .y = {0, 0, -1}, .z = {0, 1, 0}};
    double unit_m = options->unit_m > 0 ? options->unit_m : centimetres > 0 ? centimetres / 100 : 1;
    drft_writer_set_unit_scale(reading->writer, (float)unit_m);
    struct transform to_metres = {
        .x = dvec3_scale(axes.x, unit_m), .y = dvec3_scale(axes.y, unit_m), .z = dvec3_scale(axes.z, unit_m)};
    return transform_join(&to_metres, &root);
}

static uint64_t name_key(const struct aiString *name)
{
    return hash_bytes(0, name->data, strlen(name->data));
}

static void add_light(struct reading *reading, const struct aiLight *light, const struct aiNode *node,
                      const struct transform *transform)
{
    dvec3 at = transform_point(transform, (dvec3){light->mPosition.x, light->mPosition.y, light->mPosition.z});
    dvec3 color = {light->mColorDiffuse.r, light->mColorDiffuse.g, light->mColorDiffuse.b};
    dvec3 direction = {light->mDirection.x, light->mDirection.y, light->mDirection.z};
    double intensity = fmax(color.x, fmax(color.y, color.z));
    if (light->mType == aiLightSource_AMBIENT || !(intensity > 0) ||
        !(dvec3_length(at) + dvec3_length(color) < FLT_MAX))
        return;
    wc_light placed = {.position = {at.x, at.y, at.z},
                       .kind = light->mType == aiLightSource_DIRECTIONAL ? WC_LIGHT_DIRECTIONAL : WC_LIGHT_POINT,
                       .intensity = (float)intensity,
                       .range_m = (float)metadata_number(node->mMetaData, "PBR_LightRange", 0)};
    if (light->mType == aiLightSource_SPOT) {
        /* glTF measures from the axis, and the others right across the cone. */
        float share = reading->is_gltf ? 1 : 0.5f;
        placed.kind = WC_LIGHT_SPOT;
        placed.inner_cone_rad = share * light->mAngleInnerCone;
        placed.outer_cone_rad = share * light->mAngleOuterCone;
    }
    dvec3_store_floats(dvec3_scale(color, 1 / intensity), placed.color);
    dvec3_store_floats(dvec3_unit_or(transform_direction(transform, direction), (dvec3){0, -1, 0}), placed.direction);
    drft_writer_add_light(reading->writer, node->mName.data, &placed);
}

static bool place_meshes(struct reading *reading, const struct aiNode *node, const struct transform *transform,
                         struct error *error)
{
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        struct part *part = reading_part(reading, node->mMeshes[i], error);
        if (!part)
            return false;
        if (!part->form)
            continue;
        /* Assimp calls a glTF mesh that has no name by its place in the file. */
        if (*node->mName.data && (!*part->name || !strncmp(part->name, "meshes[", strlen("meshes[")))) {
            free(part->name);
            part->name = text_copy(node->mName.data);
        }
        struct placement placement = {part, *transform, surface_box(&part->form->ladder.finest.surface, transform),
                                      STORED_AS_VERTICES};
        /* Squares of distances have to fit in a float. */
        if (!(dvec3_length(box_middle(&placement.box)) + dvec3_length(box_size(&placement.box)) < 1e18))
            return FAIL(error, "node \"%s\" puts mesh \"%s\" at a place that is too far or not finite",
                        node->mName.data, part->name);
        if (dvec3_length(box_middle(&placement.box)) > farthest_exact_m)
            progress_warn(reading->progress,
                          "it reaches so far from the origin that positions are rounded by centimetres or more; "
                          "move it nearer, and place it with `at` in the config");
        part->placement_count++;
        part->form->placement_count++;
        VECTOR_PUSH(&reading->model->placements, placement);
    }
    return true;
}

struct visit {
    const struct aiNode *node;
    struct transform transform;
};

static bool walk_nodes(struct reading *reading, struct transform root, struct error *error)
{
    const struct aiScene *scene = reading->scene;
    struct map lights = {0};
    for (unsigned i = 0; i < scene->mNumLights; i++)
        map_put(&lights, name_key(&scene->mLights[i]->mName), scene->mLights[i]);
    VECTOR(struct visit) visits = {0};
    VECTOR_PUSH(&visits, (struct visit){scene->mRootNode, root});
    bool is_sound = true;
    for (size_t next = 0; is_sound && next < visits.count; next++) {
        progress_show(reading->progress, "reading meshes and pictures", next, visits.count);
        const struct visit visit = visits.items[next];
        is_sound = place_meshes(reading, visit.node, &visit.transform, error);
        const struct aiLight *light = map_get(&lights, name_key(&visit.node->mName));
        if (light)
            add_light(reading, light, visit.node, &visit.transform);
        for (unsigned i = 0; i < visit.node->mNumChildren; i++) {
            struct transform own = transform_of(visit.node->mChildren[i]);
            VECTOR_PUSH(&visits, (struct visit){visit.node->mChildren[i], transform_join(&visit.transform, &own)});
        }
    }
    VECTOR_FREE(&visits);
    map_free(&lights);
    return is_sound;
}

bool model_read(struct model *model, const char *path, const struct import_options *options, struct drft_writer *writer,
                struct progress *progress, struct error *error)
{
    *model = (struct model){0};
    struct reading reading = {.path = path, .model = model, .writer = writer, .progress = progress};
    progress_show(progress, "reading the model", 0, 0);
    const struct aiScene *scene = reading.scene = reading_open(&reading, error);
    if (!scene)
        return false;
    model->materials = memory_new(model->material_count = scene->mNumMaterials, sizeof *model->materials);
    model->parts = memory_new(model->part_count = scene->mNumMeshes, sizeof *model->parts);
    bool is_sound = !scene->mRootNode || walk_nodes(&reading, root_transform(&reading, options), error);
    if (is_sound && !model->placements.count)
        is_sound = FAIL(error, "its scene has no triangles");
    if (is_sound && scene->mNumAnimations)
        progress_warn(progress, "animations are left out");
    map_free(&reading.forms);
    map_free(&reading.images);
    aiReleaseImport(scene);
    return is_sound;
}

void model_free(struct model *model)
{
    VECTOR_EACH (form, &model->forms) {
        ladder_free(&(*form)->ladder);
        free(*form);
    }
    for (size_t i = 0; i < model->material_count; i++)
        free(model->materials[i].name);
    for (size_t i = 0; i < model->part_count; i++)
        free(model->parts[i].name);
    free(model->materials);
    free(model->parts);
    VECTOR_FREE(&model->forms);
    VECTOR_FREE(&model->placements);
}
