/* Walks Assimp's nodes, and places their meshes and lights in the world. */
#include <assimp/cimport.h>

#include "bake/import/assimp/assimp.h"
#include "bake/import/assimp/reading.h"
#include "base/hash.h"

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

/* Returns the root node's transform. Assimp has brought the formats other than FBX which say how to metres with y up.
 * An FBX root has no transform of its own, and what Assimp puts there changes with its version. */
static struct transform set_space(struct assimp_reading *reading)
{
    const struct aiMetadata *metadata = reading->scene->mMetaData;
    double centimetres = metadata_number(metadata, "UnitScaleFactor", NAN);
    struct transform axes = fbx_axes(metadata);
    builder_set_space(reading->builder, &axes, centimetres > 0 ? centimetres / 100 : 1);
    return isnan(centimetres) ? transform_of(reading->scene->mRootNode) : TRANSFORM_NONE;
}

static uint64_t name_key(const struct aiString *name)
{
    return hash_bytes(0, name->data, strlen(name->data));
}

static void add_light(struct assimp_reading *reading, const struct aiLight *light, const struct aiNode *node,
                      struct model_node *added)
{
    dvec3 color = {light->mColorDiffuse.r, light->mColorDiffuse.g, light->mColorDiffuse.b};
    double intensity = fmax(color.x, fmax(color.y, color.z));
    added->is_empty = false;
    if (light->mType == aiLightSource_AMBIENT || !(intensity > 0))
        return;
    wc_light placed = {.position = {light->mPosition.x, light->mPosition.y, light->mPosition.z},
                       .direction = {light->mDirection.x, light->mDirection.y, light->mDirection.z},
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
    builder_add_light(reading->builder, added, &placed);
}

static bool place_meshes(struct assimp_reading *reading, const struct aiNode *node, struct model_node *added,
                         struct error *error)
{
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        struct model_part *part = reading_part(reading, node->mMeshes[i], error);
        if (!part || !builder_place(reading->builder, added, part, NULL, error))
            return false;
    }
    return true;
}

struct visit {
    const struct aiNode *node;
    struct model_node *parent;
};

static bool walk_nodes(struct assimp_reading *reading, struct error *error)
{
    const struct aiScene *scene = reading->scene;
    struct map lights = {0};
    for (unsigned i = 0; i < scene->mNumLights; i++)
        map_put(&lights, name_key(&scene->mLights[i]->mName), scene->mLights[i]);
    VECTOR(struct visit) visits = {0};
    VECTOR_PUSH(&visits, (struct visit){scene->mRootNode, NULL});
    bool is_sound = true;
    for (size_t next = 0; is_sound && next < visits.count; next++) {
        progress_show(reading->progress, "reading meshes and pictures", next, visits.count);
        const struct visit visit = visits.items[next];
        struct transform local = next ? transform_of(visit.node) : set_space(reading);
        struct model_node *added =
            builder_add_node(reading->builder, visit.parent, visit.node->mName.data, NULL, &local, error);
        is_sound = added && place_meshes(reading, visit.node, added, error);
        const struct aiLight *light = map_get(&lights, name_key(&visit.node->mName));
        if (is_sound && light)
            add_light(reading, light, visit.node, added);
        for (unsigned i = 0; i < visit.node->mNumChildren; i++)
            VECTOR_PUSH(&visits, (struct visit){visit.node->mChildren[i], added});
    }
    VECTOR_FREE(&visits);
    map_free(&lights);
    return is_sound;
}

bool assimp_read(struct model_builder *builder, struct error *error)
{
    struct assimp_reading reading = {.path = builder->path, .builder = builder, .progress = builder->progress};
    const struct aiScene *scene = reading.scene = reading_open(&reading, error);
    if (!scene)
        return false;
    reading.parts = memory_new(scene->mNumMeshes, sizeof(struct model_part *));
    reading.embedded = memory_new(scene->mNumTextures, sizeof(struct source_image *));
    bool is_sound = !scene->mRootNode || walk_nodes(&reading, error);
    if (is_sound && scene->mNumAnimations)
        progress_warn(reading.progress, "animations are left out");
    free(reading.parts);
    free(reading.embedded);
    aiReleaseImport(scene);
    return is_sound;
}
