/* Walks a glTF scene, and places its nodes' meshes and lights. */
#include "bake/import/gltf/accessor.h"
#include "bake/import/gltf/gltf.h"
#include "bake/import/gltf/mesh.h"
#include "base/hash.h"

struct gltf_node {
    struct transform local, in_file;
    size_t parent; /* or GLTF_ABSENT */
    bool has_in_file, is_joint, is_visited, is_hidden;
    struct model_node *added;
};

struct gltf_scene {
    struct gltf_document *document;
    struct gltf_node *nodes;
    size_t node_count;
    struct map skins; /* by index. The document owns them */
};

static struct transform from_columns(const double matrix[16])
{
    return (struct transform){dvec3_of(matrix), dvec3_of(matrix + 4), dvec3_of(matrix + 8), dvec3_of(matrix + 12)};
}

/* The quaternion may have any length, as a quantised one is only near to 1. */
static struct transform from_trs(const double translation[3], const double rotation[4], const double scale[3])
{
    double x = rotation[0], y = rotation[1], z = rotation[2], w = rotation[3];
    double square = x * x + y * y + z * z + w * w, s = square > 0 ? 2 / square : 0;
    return (struct transform){
        dvec3_scale((dvec3){1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)}, scale[0]),
        dvec3_scale((dvec3){s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)}, scale[1]),
        dvec3_scale((dvec3){s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)}, scale[2]),
        dvec3_of(translation)};
}

static struct transform read_transform(struct gltf_document *document, const json_t *item)
{
    double matrix[16], translation[3] = {0, 0, 0}, rotation[4] = {0, 0, 0, 1}, scale[3] = {1, 1, 1};
    if (gltf_numbers(document, item, "matrix", matrix, 16))
        return from_columns(matrix);
    gltf_numbers(document, item, "translation", translation, 3);
    gltf_numbers(document, item, "rotation", rotation, 4);
    gltf_numbers(document, item, "scale", scale, 3);
    return from_trs(translation, rotation, scale);
}

/* The node that an item of a list of indices names, or NULL on an error. */
static struct gltf_node *node_at(struct gltf_scene *scene, const json_t *list, const char *key, size_t place)
{
    size_t index = gltf_size_at(scene->document, list, key, place);
    return gltf_item(scene->document, "nodes", index) ? &scene->nodes[index] : NULL;
}

/* A node with two parents is refused, as the specification says: thirty such could draw a billion meshes. */
static bool link_nodes(struct gltf_scene *scene)
{
    struct gltf_document *document = scene->document;
    for (size_t i = 0; i < scene->node_count; i++)
        scene->nodes[i].parent = GLTF_ABSENT;
    for (size_t i = 0; i < scene->node_count; i++) {
        const json_t *item = gltf_item(document, "nodes", i), *children = gltf_array(document, item, "children");
        scene->nodes[i].local = read_transform(document, item);
        for (size_t k = 0; k < json_array_size(children); k++) {
            struct gltf_node *child = node_at(scene, children, "children", k);
            if (child && child->parent != GLTF_ABSENT)
                gltf_fail(
                    document,
                    "its child, node %td, has another parent; nodes must form trees, with nothing shared or recursive",
                    child - scene->nodes);
            if (child)
                child->parent = i;
        }
        if (!gltf_check(document, "node", i))
            return false;
    }
    return true;
}

/* Gives every node its transform to the file's space, which a skin needs of joints in any scene. */
static bool join_transforms(struct gltf_scene *scene)
{
    size_t *chain = memory_new(scene->node_count, sizeof *chain);
    for (size_t i = 0; i < scene->node_count && !scene->document->has_error; i++) {
        size_t length = 0, above = i;
        for (; above != GLTF_ABSENT && !scene->nodes[above].has_in_file && length < scene->node_count;
             above = scene->nodes[above].parent)
            chain[length++] = above;
        if (above != GLTF_ABSENT && !scene->nodes[above].has_in_file)
            gltf_fail(scene->document, "its nodes are recursive: node %zu is its own ancestor", above);
        while (length--) {
            struct gltf_node *node = &scene->nodes[chain[length]];
            node->in_file = node->parent == GLTF_ABSENT
                                ? node->local
                                : transform_join(&scene->nodes[node->parent].in_file, &node->local);
            node->has_in_file = true;
        }
    }
    free(chain);
    return !scene->document->has_error;
}

static bool mark_joints(struct gltf_scene *scene)
{
    struct gltf_document *document = scene->document;
    for (size_t i = 0; i < json_array_size(gltf_array(document, document->root, "skins")); i++) {
        const json_t *joints = gltf_array(document, gltf_item(document, "skins", i), "joints");
        for (size_t k = 0; k < json_array_size(joints); k++) {
            struct gltf_node *joint = node_at(scene, joints, "joints", k);
            if (joint)
                joint->is_joint = true;
        }
        if (!gltf_check(document, "skin", i))
            return false;
    }
    return !document->has_error;
}

static const struct gltf_skin *read_skin(struct gltf_scene *scene, size_t index)
{
    struct gltf_document *document = scene->document;
    const json_t *item = gltf_item(document, "skins", index), *joints = gltf_array(document, item, "joints");
    struct gltf_skin *skin = map_get(&scene->skins, index);
    if (!item || skin)
        return skin;
    size_t count = json_array_size(joints);
    const struct gltf_accessor *binds =
        gltf_accessor(document, gltf_size(document, item, "inverseBindMatrices", GLTF_ABSENT), 16, 16);
    if (!count)
        gltf_fail(document, "it has no joints");
    if (binds && binds->count < count)
        gltf_fail(document, "it has %zu inverse bind matrices for %zu joints", binds->count, count);
    if (!gltf_check(document, "skin", index))
        return NULL;
    struct transform *poses = gltf_keep(document, memory_new(count, sizeof *poses));
    for (size_t i = 0; i < count; i++) {
        double matrix[16] = {[0] = 1, [5] = 1, [10] = 1};
        if (binds)
            gltf_accessor_get(binds, i, matrix);
        struct transform bind = from_columns(matrix);
        poses[i] = transform_join(&scene->nodes[gltf_size_at(document, joints, "joints", i)].in_file, &bind);
    }
    skin = gltf_keep(document, NEW(struct gltf_skin));
    *skin = (struct gltf_skin){count, poses, hash_bytes(1, poses, count * sizeof *poses)};
    map_put(&scene->skins, index, skin);
    return skin;
}

/* Where a node's mesh goes within the node. Without EXT_mesh_gpu_instancing there is one, and it has no accessors. */
struct gltf_instances {
    size_t count;
    const struct gltf_accessor *trs[3];
};

static struct gltf_instances read_instances(struct gltf_document *document, const json_t *item)
{
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    const json_t *attributes =
        gltf_object(document, gltf_extension(document, item, "EXT_mesh_gpu_instancing"), "attributes");
    struct gltf_instances instances = {.count = 1};
    size_t known = 0;
    for (size_t k = 0; k < 3; k++) {
        size_t width = k == 1 ? 4 : 3;
        const struct gltf_accessor *accessor = instances.trs[k] =
            gltf_accessor(document, gltf_size(document, attributes, names[k], GLTF_ABSENT), width, width);
        if (accessor && known++ && accessor->count != instances.count)
            gltf_fail(document, "its instances' attributes differ in length");
        instances.count = accessor ? accessor->count : instances.count;
    }
    if (json_object_size(attributes) > known && !document->has_error)
        progress_warn(document->builder->progress, "instances keep only their translation, rotation and scale");
    return instances;
}

static struct transform instance_transform(const struct gltf_instances *instances, size_t index, double scale)
{
    double trs[3][4] = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    for (size_t k = 0; k < 3; k++)
        if (instances->trs[k])
            gltf_accessor_get(instances->trs[k], index, trs[k]);
    dvec3_store(dvec3_scale(dvec3_of(trs[2]), scale), trs[2]);
    return from_trs(trs[0], trs[1], trs[2]);
}

static void place_mesh(struct gltf_scene *scene, const json_t *item, size_t mesh_index, struct model_node *added)
{
    struct gltf_document *document = scene->document;
    struct model_builder *builder = document->builder;
    const struct gltf_skin *skin = read_skin(scene, gltf_size(document, item, "skin", GLTF_ABSENT));
    struct gltf_instances instances = read_instances(document, item);
    /* A skin means nothing to a mesh that has no joints, and exporters do leave one on such a node. */
    const json_t *first = json_array_get(json_object_get(gltf_item(document, "meshes", mesh_index), "primitives"), 0);
    skin = json_object_get(json_object_get(first, "attributes"), "JOINTS_0") ? skin : NULL;
    const struct gltf_mesh *mesh = gltf_mesh(document, mesh_index, gltf_array(document, item, "weights"), skin);
    if (!mesh || !mesh->part_count)
        return;
    if (instances.count > (MOST_PLACEMENTS - builder->model->placements.count) / mesh->part_count)
        gltf_fail(document, "it places meshes more than %zu times, which is the limit", (size_t)MOST_PLACEMENTS);
    /* A placement takes as much memory as a few vertices. */
    if (!document->has_error)
        gltf_spend(document, 4 * instances.count * mesh->part_count);
    for (size_t i = 0; i < instances.count; i++) {
        for (const struct gltf_part *part = mesh->parts; part < mesh->parts + mesh->part_count; part++) {
            if (document->has_error)
                return;
            struct transform local = instance_transform(&instances, i, part->scale);
            document->has_error =
                !(skin ? builder_place_in_file : builder_place)(builder, added, part->part, &local, document->error);
        }
    }
}

static float read_amount(struct gltf_document *document, const json_t *object, const char *key, double fallback)
{
    return (float)clamped(gltf_number(document, object, key, fallback), 0, 1e30);
}

static void place_light(struct gltf_document *document, size_t index, struct model_node *added)
{
    const json_t *lights =
        gltf_array(document, gltf_extension(document, document->root, "KHR_lights_punctual"), "lights");
    const json_t *item = json_array_get(lights, index), *spot = gltf_object(document, item, "spot");
    const char *type = gltf_text(document, item, "type", "");
    double color[3] = {1, 1, 1};
    gltf_numbers(document, item, "color", color, 3);
    wc_light light = {.direction = {0, 0, -1},
                      .intensity = read_amount(document, item, "intensity", 1),
                      .range_m = read_amount(document, item, "range", 0)};
    for (int k = 0; k < 3; k++)
        light.color[k] = (float)clamped(color[k], 0, 1e9);
    light.kind = !strcmp(type, "spot")          ? WC_LIGHT_SPOT
                 : !strcmp(type, "directional") ? WC_LIGHT_DIRECTIONAL
                                                : WC_LIGHT_POINT;
    if (light.kind == WC_LIGHT_SPOT) {
        light.inner_cone_rad = read_amount(document, spot, "innerConeAngle", 0);
        light.outer_cone_rad = read_amount(document, spot, "outerConeAngle", M_PI / 4);
    }
    if (!item)
        gltf_fail(document, "it names light %zu of %zu", index, json_array_size(lights));
    else if (light.kind == WC_LIGHT_POINT && strcmp(type, "point") != 0)
        progress_warn(document->builder->progress, "lights of type \"%s\" are left out", type);
    else
        builder_add_light(document->builder, added, &light);
}

static void add_node(struct gltf_scene *scene, struct gltf_node *node, const json_t *item,
                     const struct gltf_node *parent, const struct transform *local)
{
    struct gltf_document *document = scene->document;
    size_t mesh = gltf_size(document, item, "mesh", GLTF_ABSENT);
    size_t light = gltf_size(document, gltf_extension(document, item, "KHR_lights_punctual"), "light", GLTF_ABSENT);
    const char *name = gltf_text(document, item, "name", "");
    /* Blender writes an object's properties to its node, and those of its data to its mesh. */
    char *extras = gltf_extras(item, gltf_item(document, "meshes", mesh));
    if (gltf_spend(document, extras ? strlen(extras) / 4 : 0))
        document->has_error = !(node->added = builder_add_node(document->builder, parent ? parent->added : NULL, name,
                                                               extras, local, document->error));
    free(extras);
    if (document->has_error)
        return;
    node->added->is_empty =
        mesh == GLTF_ABSENT && light == GLTF_ABSENT && !node->is_joint && !json_object_get(item, "camera");
    node->is_hidden = (parent && parent->is_hidden) ||
                      !gltf_flag(document, gltf_extension(document, item, "KHR_node_visibility"), "visible", true);
    if (node->is_hidden && (mesh != GLTF_ABSENT || light != GLTF_ABSENT))
        progress_warn(document->builder->progress, "meshes and lights that KHR_node_visibility hides are left out");
    if (!node->is_hidden && mesh != GLTF_ABSENT)
        place_mesh(scene, item, mesh, node->added);
    if (!node->is_hidden && light != GLTF_ABSENT)
        place_light(document, light, node->added);
}

/* The default scene's; or every tree's, in a file that has no scene. Returns how many there are. */
static size_t find_roots(struct gltf_scene *scene, size_t *roots)
{
    struct gltf_document *document = scene->document;
    size_t scene_count = json_array_size(gltf_array(document, document->root, "scenes")), count = 0;
    size_t chosen = gltf_size(document, document->root, "scene", GLTF_ABSENT);
    if (chosen == GLTF_ABSENT && scene_count > 1)
        progress_warn(document->builder->progress,
                      "it names no default scene, so all but the first of its %zu are left out", scene_count);
    const json_t *item = gltf_item(document, "scenes", chosen == GLTF_ABSENT && scene_count ? 0 : chosen);
    const json_t *listed = gltf_array(document, item, "nodes");
    for (size_t i = 0; i < (item ? json_array_size(listed) : scene->node_count); i++) {
        struct gltf_node *node = item ? node_at(scene, listed, "nodes", i) : &scene->nodes[i];
        if (node && !node->is_visited && (item || node->parent == GLTF_ABSENT)) {
            node->is_visited = true;
            roots[count++] = (size_t)(node - scene->nodes);
        }
    }
    return count;
}

/* Breadth first, so that depth takes no stack. A child that the scene also lists as a root is placed once, where its
 * parents put it. */
static bool walk_nodes(struct gltf_scene *scene)
{
    struct gltf_document *document = scene->document;
    size_t *queue = memory_new(scene->node_count, sizeof *queue), root_count = find_roots(scene, queue),
           count = root_count;
    for (size_t next = 0; next < count && !document->has_error; next++) {
        progress_show(document->builder->progress, "reading meshes and pictures", next, count);
        struct gltf_node *node = &scene->nodes[queue[next]];
        const json_t *item = gltf_item(document, "nodes", queue[next]), *children = json_object_get(item, "children");
        add_node(scene, node, item, next < root_count ? NULL : &scene->nodes[node->parent],
                 next < root_count ? &node->in_file : &node->local);
        for (size_t k = 0; k < json_array_size(children); k++) {
            struct gltf_node *child = node_at(scene, children, "children", k);
            if (child && !child->is_visited) {
                child->is_visited = true;
                queue[count++] = (size_t)(child - scene->nodes);
            }
        }
        gltf_check(document, "node", queue[next]);
    }
    free(queue);
    return !document->has_error;
}

static bool read_scene(struct gltf_document *document)
{
    struct gltf_scene scene = {.document = document,
                               .node_count = json_array_size(gltf_array(document, document->root, "nodes"))};
    if (scene.node_count > MOST_NODES)
        return gltf_fail(document, "it has %zu nodes, and the limit is %zu", scene.node_count, (size_t)MOST_NODES);
    scene.nodes = memory_new(scene.node_count, sizeof *scene.nodes);
    bool is_read = !document->has_error && link_nodes(&scene) && join_transforms(&scene) && mark_joints(&scene) &&
                   walk_nodes(&scene);
    if (is_read && json_array_size(json_object_get(document->root, "animations")))
        progress_warn(document->builder->progress, "animations are left out");
    map_free(&scene.skins);
    free(scene.nodes);
    return is_read;
}

enum gltf_result gltf_read(struct model_builder *builder, struct error *error)
{
    struct gltf_document document;
    enum gltf_result result = GLTF_ERROR;
    if (gltf_open(&document, builder, error))
        result = !document.root ? GLTF_OTHER_FORMAT : read_scene(&document) ? GLTF_READ : GLTF_ERROR;
    gltf_close(&document);
    return result;
}
