/* Walks Assimp's nodes, and places their meshes and lights in the world. */
#include "bake/import/assimp/assimp.h"

#include <assimp/cimport.h>
#include <assimp/commonMetaData.h>

#include "bake/import/assimp/reading.h"
#include "bake/import/obj/obj.h"
#include "bake/import/ply/ply.h"
#include "base/hash.h"

/* From here on, one float is 1.6 cm from the next. */
static const double farthest_exact_m = 1 << 17;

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

/* For these formats, the root's transform is nothing but the file's unit and axes, which Assimp has put there. */
static bool has_space_in_root(const struct assimp_reading *reading)
{
    static const char *const formats[] = {"Collada", "3DS", "ASE", "DXF", "IFC", "Quake", "MD5", "Wolfenstein"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (reading_is(reading, formats[i]))
            return true;
    return false;
}

/* Tells the builder the file's own unit and axes, so that the user's options replace them rather than add to them.
 * Returns what is left of the root node's transform. */
static struct transform set_space(struct assimp_reading *reading)
{
    const struct aiMetadata *metadata = reading->scene->mMetaData;
    struct transform root = transform_of(reading->scene->mRootNode);
    double unit_m = dvec3_length(root.x);
    if (reading_is(reading, "FBX")) {
        /* An FBX root has no transform of its own, and what Assimp puts there changes with its version. */
        double centimetres = metadata_number(metadata, "UnitScaleFactor", 0);
        struct transform axes = fbx_axes(metadata);
        builder_set_space(reading->builder, &axes, centimetres > 0 ? centimetres / 100 : 1);
        return TRANSFORM_NONE;
    }
    if (!has_space_in_root(reading) || !(unit_m > 0 && isfinite(unit_m)) || dvec3_length(root.at) != 0)
        return root;
    struct transform axes = {.x = dvec3_scale(root.x, 1 / unit_m),
                             .y = dvec3_scale(root.y, 1 / unit_m),
                             .z = dvec3_scale(root.z, 1 / unit_m)};
    builder_set_space(reading->builder, &axes, unit_m);
    return TRANSFORM_NONE;
}

static uint64_t name_key(const struct aiString *name)
{
    return hash_bytes(0, name->data, strlen(name->data));
}

static void add_light(struct assimp_reading *reading, const struct aiLight *light, struct model_node *node)
{
    dvec3 color = {light->mColorDiffuse.r, light->mColorDiffuse.g, light->mColorDiffuse.b};
    double intensity = dvec3_largest(color);
    node->is_empty = false;
    if (light->mType == aiLightSource_AMBIENT)
        progress_warn(reading->builder->progress, "ambient lights are left out");
    if (light->mType == aiLightSource_AMBIENT || !(intensity > 0))
        return;
    wc_light placed = {.position = {light->mPosition.x, light->mPosition.y, light->mPosition.z},
                       .direction = {light->mDirection.x, light->mDirection.y, light->mDirection.z},
                       .kind = light->mType == aiLightSource_DIRECTIONAL ? WC_LIGHT_DIRECTIONAL : WC_LIGHT_POINT,
                       .intensity = (float)intensity};
    if (light->mType == aiLightSource_SPOT) {
        /* glTF measures from the axis, and the others right across the cone. */
        float share = reading->is_gltf ? 1 : 0.5f;
        placed.kind = WC_LIGHT_SPOT;
        placed.inner_cone_rad = share * light->mAngleInnerCone;
        placed.outer_cone_rad = share * light->mAngleOuterCone;
    }
    dvec3_store_floats(dvec3_scale(color, 1 / intensity), placed.color);
    builder_add_light(reading->builder, node, &placed);
}

struct node_visit {
    const struct aiNode *node;
    const struct aiNode *named; /* the same node, under the name that its author gave it */
    struct model_node *parent;
    struct transform before; /* of what lies between `parent` and it */
    bool is_hidden;          /* by what is above it */
    bool is_finest;          /* of an LOD group, which hides it only from afar */
};

/* Assimp ties lights, cameras and bones to nodes by name. */
struct node_walk {
    VECTOR(struct node_visit) visits;
    struct map lights, cameras_and_bones;
    bool has_markers; /* in the other formats, a node with nothing in it is Assimp's own making */
};

static void index_names(const struct aiScene *scene, struct node_walk *walk)
{
    for (unsigned i = 0; i < scene->mNumLights; i++)
        map_put(&walk->lights, name_key(&scene->mLights[i]->mName), scene->mLights[i]);
    for (unsigned i = 0; i < scene->mNumCameras; i++)
        map_put_number(&walk->cameras_and_bones, name_key(&scene->mCameras[i]->mName), 1);
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        for (unsigned j = 0; j < scene->mMeshes[i]->mNumBones; j++)
            map_put_number(&walk->cameras_and_bones, name_key(&scene->mMeshes[i]->mBones[j]->mName), 1);
}

static bool place_meshes(struct assimp_reading *reading, const struct aiNode *node, struct model_node *added,
                         struct error *error)
{
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        struct model_part *part = reading_part(reading, node->mMeshes[i], error);
        if (!part || !builder_place(reading->builder, added, part, NULL, error))
            return false;
        const struct aiMesh *mesh = reading->scene->mMeshes[node->mMeshes[i]];
        struct aiVector3D first = part->geometry ? mesh->mVertices[0] : (struct aiVector3D){0};
        if (dvec3_length(transform_point(&added->transform, (dvec3){first.x, first.y, first.z})) > farthest_exact_m)
            progress_warn(reading->builder->progress,
                          "this format is read as 32-bit floats, so positions this far from the origin are rounded by "
                          "centimetres or more; glTF, OBJ and PLY keep them");
    }
    return true;
}

/* Artists hide their collision meshes, and mean them all the same. roles.c has the exact rules for those names. */
static bool may_only_collide(const char *name)
{
    return (strlen(name) > 4 && name[0] == 'U' && name[3] == '_') || strcasestr(name, "colonly");
}

static struct model_node *add_node(struct assimp_reading *reading, const struct node_walk *walk,
                                   const struct node_visit *visit, const struct transform *local, struct error *error)
{
    const struct aiNode *node = visit->node;
    /* Assimp makes up a name for a Collada node that has none. */
    const char *name = strncmp(visit->named->mName.data, "$Collada", strlen("$Collada")) != 0 ? visit->named->mName.data
                       : strncmp(node->mName.data, "$Collada", strlen("$Collada")) != 0       ? node->mName.data
                                                                                              : "";
    char *extras = reading_is(reading, "FBX") ? metadata_fbx_extras(node->mMetaData) : NULL;
    struct model_node *added = builder_add_node(reading->builder, visit->parent, name, extras, local, error);
    free(extras);
    if (!added)
        return NULL;
    const struct aiLight *light = map_get(&walk->lights, name_key(&node->mName));
    if (visit->is_hidden && (node->mNumMeshes || light) && !may_only_collide(name)) {
        progress_warn(reading->builder->progress, "hidden meshes and lights are left out");
        added->is_empty = false;
        return added;
    }
    if (!place_meshes(reading, node, added, error))
        return NULL;
    if (light)
        add_light(reading, light, added);
    if (!walk->has_markers || !visit->parent || map_get_number(&walk->cameras_and_bones, name_key(&node->mName)))
        added->is_empty = false;
    return added;
}

/* Breadth first, which is the order of an asset's meshes. `named_root` has the same tree as the scene's root. */
static bool walk_nodes(struct assimp_reading *reading, const struct aiNode *named_root, struct error *error)
{
    struct node_walk walk = {.has_markers = reading_is(reading, "FBX") || reading_is(reading, "Collada") ||
                                            reading_is(reading, "Blender") || reading->is_gltf};
    index_names(reading->scene, &walk);
    VECTOR_PUSH(&walk.visits, (struct node_visit){reading->scene->mRootNode, named_root, NULL, TRANSFORM_NONE});
    bool is_sound = true;
    for (size_t next = 0; is_sound && next < walk.visits.count; next++) {
        progress_show(reading->builder->progress, "reading meshes and pictures", next, walk.visits.count);
        struct node_visit visit = walk.visits.items[next];
        const struct aiNode *node = visit.node;
        uint32_t traits = fbx_node_traits(reading, node->mName.data);
        if (traits & FBX_COARSER || (traits & FBX_LOD_GROUP && node->mNumChildren > 1))
            progress_warn(reading->builder->progress,
                          "only the finest level of an LOD group is imported, and coarser ones are made from it");
        if (traits & FBX_COARSER)
            continue;
        visit.is_hidden |= traits & FBX_HIDDEN && !visit.is_finest;
        struct transform own = next ? transform_of(node) : set_space(reading);
        struct transform local = transform_join(&visit.before, &own);
        /* Assimp spells out an FBX node's pivots as a chain of nodes above it. */
        bool is_pivot = strstr(node->mName.data, "_$AssimpFbx$_") && !node->mNumMeshes;
        struct model_node *added = is_pivot ? visit.parent : add_node(reading, &walk, &visit, &local, error);
        is_sound = is_pivot || added;
        const struct aiNode *named = visit.named->mNumChildren == node->mNumChildren ? visit.named : node;
        bool has_finest = traits & FBX_LOD_GROUP || (is_pivot && visit.is_finest);
        for (unsigned i = 0; i < node->mNumChildren && !(i && traits & FBX_LOD_GROUP); i++)
            VECTOR_PUSH(&walk.visits,
                        (struct node_visit){node->mChildren[i], named->mChildren[i], added,
                                            is_pivot ? local : TRANSFORM_NONE, visit.is_hidden, has_finest});
    }
    VECTOR_FREE(&walk.visits);
    map_free(&walk.lights);
    map_free(&walk.cameras_and_bones);
    return is_sound;
}

/* Collada's ids are unique, so lights find their nodes by them, and assets' meshes are known by them. But markers and
 * collision go by what the author called a node, and Assimp gives only one or the other. So it reads the file twice. */
static bool read_scene(struct assimp_reading *reading, struct error *error)
{
    struct model_builder *builder = reading->builder;
    const struct aiScene *scene = reading->scene;
    const struct aiScene *named =
        reading_is(reading, "Collada") ? assimp_open(builder->path, true, builder->progress, error) : scene;
    if (!named || (reading_is(reading, "FBX") && !fbx_nodes_find(reading, error)))
        return false;
    reading->parts = memory_new(scene->mNumMeshes, sizeof(struct model_part *));
    reading->embedded = memory_new(scene->mNumTextures, sizeof(struct source_image *));
    bool is_sound = !scene->mRootNode || !named->mRootNode || walk_nodes(reading, named->mRootNode, error);
    if (is_sound && scene->mNumAnimations)
        progress_warn(builder->progress, "animations are left out");
    free(reading->parts);
    free(reading->embedded);
    map_free(&reading->embedded_by_name);
    map_free(&reading->fbx_traits);
    if (named != scene)
        aiReleaseImport(named);
    return is_sound;
}

bool assimp_read(struct model_builder *builder, struct error *error)
{
    const struct aiScene *scene = assimp_open(builder->path, false, builder->progress, error);
    if (!scene)
        return false;
    struct assimp_reading reading = {builder, scene, metadata_text(scene->mMetaData, AI_METADATA_SOURCE_FORMAT)};
    reading.is_gltf = reading_is(&reading, "glTF");
    /* Assimp also knows a format by its content, in a file with some other ending. */
    bool is_read = reading_is(&reading, "Wavefront")          ? obj_read(builder, error)
                   : reading_is(&reading, "Stanford Polygon") ? ply_read(builder, error)
                                                              : read_scene(&reading, error);
    aiReleaseImport(scene);
    return is_read;
}
