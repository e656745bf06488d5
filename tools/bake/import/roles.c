#include "bake/import/roles.h"

#include <ctype.h>
#include <jansson.h>
#include <strings.h>

#include "bake/import/convex.h"
#include "base/hash.h"

struct convention {
    const char *mark;
    bool is_prefix; /* Unreal's, which names the mesh that it stands for; else a suffix of Godot's */
    bool is_drawn, is_convex;
    enum convex_shape shape;
};

/* The hull of a box is that box, however the exporter turned its vertices. */
static const struct convention conventions[] = {
    {"UCX_", true, false, true, CONVEX_HULLS},
    {"UBX_", true, false, true, CONVEX_HULLS},
    {"USP_", true, false, true, CONVEX_SPHERE},
    {"UCP_", true, false, true, CONVEX_CAPSULE},
    {"colonly", false, false, false, 0},
    {"convcolonly", false, false, true, CONVEX_HULL},
    {"col", false, true, false, 0},
    {"convcol", false, true, true, CONVEX_HULL},
};

/* Not terminated. */
struct name_span {
    const char *start;
    size_t length;
};

/* Where a mesh's name is looked for, in this order. An OBJ's object is the parent of its groups. */
enum name_source {
    NAME_OF_NODE,
    NAME_OF_MESH,
    NAME_OF_PARENT, /* where that has no mesh of its own */
    NAME_SOURCES,
};

/* What is known of a node, by its index. */
struct node_facts {
    struct node_facts *parent;           /* NULL where it has none, or one with a mesh */
    const struct model_placement *first; /* NULL for a node without triangles */
    const struct convention *convention; /* or NULL */
    struct name_span marked_name;        /* the name that has the convention's mark */
    struct box box;
    bool is_soft;                /* `collision: false`, of its own or inherited */
    bool is_replaced;            /* one of Unreal's shapes stands for it, or for its children */
    const char *target_material; /* of the mesh that it stands for, or NULL */
};

/* ---- Names and extras ---- */

/* Of a node that has triangles. */
static struct name_span name_of(const struct node_facts *facts, enum name_source source)
{
    const struct model_part *part = facts->first->part;
    const struct model_node *node = facts->first->node;
    if (source == NAME_OF_MESH && part->is_numbered)
        return (struct name_span){part->name, (size_t)(strrchr(part->name, '-') - part->name)};
    const char *names[] = {node->name, part->name, facts->parent ? node->parent->name : ""};
    return (struct name_span){names[source], strlen(names[source])};
}

/* Without a last `separator` and digits, such as Blender's ".001". */
static struct name_span without_number(struct name_span name, char separator)
{
    size_t end = name.length;
    while (end && isdigit((unsigned char)name.start[end - 1]))
        end--;
    return end && end < name.length && name.start[end - 1] == separator ? (struct name_span){name.start, end - 1}
                                                                        : name;
}

/* As in Godot: after "-", "_" or "$", in any case, and ahead of whatever numbers a copy. */
static bool has_suffix(struct name_span name, const char *suffix)
{
    size_t end = name.length, length = strlen(suffix);
    while (end && strchr("0123456789._ ", name.start[end - 1]))
        end--;
    return end > length && strchr("-_$", name.start[end - length - 1]) &&
           strncasecmp(name.start + end - length, suffix, length) == 0;
}

static const struct convention *convention_of(struct name_span name)
{
    for (const struct convention *known = conventions; known < conventions + COUNT_OF(conventions); known++) {
        size_t length = strlen(known->mark);
        if (known->is_prefix ? name.length >= length && memcmp(name.start, known->mark, length) == 0
                             : has_suffix(name, known->mark))
            return known;
    }
    return NULL;
}

/* Exporters write a custom property that is switched off as false, as 0, or as the text of either. */
static bool says_soft(const char *extras, bool otherwise)
{
    json_t *object = extras ? json_loads(extras, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL) : NULL;
    const json_t *value = json_object_get(object, "collision");
    const char *text = json_string_value(value);
    bool is_soft = otherwise;
    if (json_is_boolean(value) || json_is_number(value))
        is_soft = !json_is_true(value) && json_number_value(value) == 0;
    else if (text)
        is_soft = strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0;
    json_decref(object);
    return is_soft;
}

static struct node_facts *learn_nodes(const struct imported_model *model)
{
    struct node_facts *nodes = memory_new(model->nodes.count, sizeof *nodes);
    VECTOR_EACH (each, &model->nodes) {
        const struct model_node *node = *each;
        nodes[node->index].box = box_empty();
        nodes[node->index].is_soft = says_soft(node->extras, node->parent && nodes[node->parent->index].is_soft);
    }
    VECTOR_EACH (placement, &model->placements) {
        struct node_facts *facts = &nodes[placement->node->index];
        facts->first = facts->first ? facts->first : placement;
        box_add(&facts->box, &placement->box);
    }
    for (struct node_facts *facts = nodes; facts < nodes + model->nodes.count; facts++) {
        const struct model_node *parent = facts->first ? facts->first->node->parent : NULL;
        facts->parent = parent && !nodes[parent->index].first ? &nodes[parent->index] : NULL;
        for (int source = 0; facts->first && source < NAME_SOURCES && !facts->convention; source++) {
            facts->marked_name = name_of(facts, source);
            facts->convention = convention_of(facts->marked_name);
        }
    }
    return nodes;
}

/* ---- Which mesh each of Unreal's shapes stands for ---- */

struct named_node {
    uint64_t key;
    double along; /* its middle, along `slant` */
    struct node_facts *facts;
};

typedef VECTOR(struct named_node) name_index;

/* A direction that streets do not follow, so that sorting along it spreads a row of houses out. */
static const dvec3 slant = {0.8, 0.36, 0.48};

enum {
    /* Each way. Only a heap of namesakes in one place comes near it, and there any of them will do. */
    MOST_NAMESAKES_TRIED = 1024
};

/* Of two spans joined. */
static uint64_t key_of(enum name_source source, struct name_span head, struct name_span tail)
{
    char *joined = text_format("%.*s%.*s", (int)head.length, head.start, (int)tail.length, tail.start);
    uint64_t key = hash_bytes(source, joined, strlen(joined));
    free(joined);
    return key;
}

static int compare_named(const void *left, const void *right)
{
    const struct named_node *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->along != b->along ? COMPARE(a->along, b->along) : COMPARE(a->facts, b->facts);
}

static name_index index_drawn_nodes(struct node_facts *nodes, size_t count)
{
    const struct name_span none = {"", 0};
    name_index index = {0};
    for (struct node_facts *facts = nodes; facts < nodes + count; facts++) {
        if (!facts->first || (facts->convention && !facts->convention->is_drawn))
            continue;
        for (int source = 0; source < NAME_SOURCES; source++)
            if (name_of(facts, source).length)
                VECTOR_PUSH(&index, (struct named_node){key_of(source, name_of(facts, source), none),
                                                        dvec3_dot(box_middle(&facts->box), slant), facts});
    }
    VECTOR_SORT(&index, compare_named);
    return index;
}

/* Copies of a building often keep their names. They are sorted along a line, so few need a look. */
static struct node_facts *nearest_named(const name_index *index, uint64_t key, dvec3 place)
{
    double along = dvec3_dot(place, slant);
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        const struct named_node *middle = &index->items[low + (high - low) / 2];
        if (middle->key < key || (middle->key == key && middle->along < along))
            low = (size_t)(middle - index->items) + 1;
        else
            high = (size_t)(middle - index->items);
    }
    struct node_facts *nearest = NULL;
    double least = INFINITY;
    for (int way = 1; way >= -1; way -= 2) {
        for (size_t i = low - (way < 0); i < index->count && index->items[i].key == key; i += (size_t)way) {
            if (fabs(index->items[i].along - along) >= least || (way > 0 ? i - low : low - i) > MOST_NAMESAKES_TRIED)
                break;
            double distance = dvec3_length(dvec3_sub(box_middle(&index->items[i].facts->box), place));
            nearest = distance < least ? index->items[i].facts : nearest;
            least = fmin(least, distance);
        }
    }
    return nearest;
}

/* UCX_Wall_01.002 may stand for Wall_01.002, Wall.002, Wall_01 or Wall: the numbers may be the mesh's own, or count its
 * shapes, or be Blender's for a copy of either. Where several of those exist, it is the one that the shape lies in. */
static struct node_facts *find_target(const name_index *index, const struct node_facts *shape, enum name_source *source)
{
    size_t mark_length = strlen(shape->convention->mark);
    struct name_span whole = {shape->marked_name.start + mark_length, shape->marked_name.length - mark_length};
    struct name_span original = without_number(whole, '.'), base = without_number(original, '_');
    struct name_span copy_number = {whole.start + original.length, whole.length - original.length}, none = {"", 0};
    const struct name_span names[][2] = {{whole, none}, {base, copy_number}, {original, none}, {base, none}};
    double middle[3];
    dvec3_store(box_middle(&shape->box), middle);
    struct node_facts *target = NULL;
    for (*source = 0; *source < NAME_SOURCES; ++*source) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            struct node_facts *found =
                nearest_named(index, key_of(*source, names[i][0], names[i][1]), dvec3_of(middle));
            if (found &&
                (!target || box_distance_squared(&found->box, middle) < box_distance_squared(&target->box, middle)))
                target = found;
        }
        if (target)
            break;
    }
    return target;
}

static void match_shapes(struct node_facts *nodes, size_t count, struct bake_progress *progress)
{
    name_index index = {0};
    bool is_indexed = false;
    for (struct node_facts *shape = nodes; shape < nodes + count; shape++) {
        if (!shape->convention || !shape->convention->is_prefix)
            continue;
        if (!is_indexed)
            index = index_drawn_nodes(nodes, count);
        is_indexed = true;
        enum name_source source;
        struct node_facts *target = find_target(&index, shape, &source);
        if (target) {
            (source == NAME_OF_PARENT ? target->parent : target)->is_replaced = true;
            shape->target_material = target->first->part->material->name;
        } else {
            progress_warn(progress, "\"%.*s\" is solid and is not drawn, but no mesh has the name after its %s",
                          (int)shape->marked_name.length, shape->marked_name.start, shape->convention->mark);
        }
    }
    VECTOR_FREE(&index);
}

/* ---- The new list of placements ---- */

struct role_list {
    struct imported_model *model;
    VECTOR(struct model_placement) placements;
    VECTOR(struct placement_role) roles;
    struct map convex_parts; /* by a hash of the shape and the geometries inside it */
};

/* One convex shape to make: around all of a mesh's materials, in one place. */
struct convex_group {
    VECTOR(const struct model_placement *) members;
    struct placement_role role;
    enum convex_shape shape;
};

static void add_placement(struct role_list *list, struct model_placement placement, struct placement_role role)
{
    VECTOR_PUSH(&list->placements, placement);
    VECTOR_PUSH(&list->roles, role);
}

static struct model_part *copy_part(struct imported_model *model, const struct model_part *part)
{
    struct model_part *copy = memory_copy(part, sizeof *part);
    copy->name = text_copy(part->name);
    copy->index = model->parts.count;
    VECTOR_PUSH(&model->parts, copy);
    return copy;
}

static struct model_part *convex_part(struct role_list *list, const struct convex_group *group)
{
    uint64_t key = group->shape;
    VECTOR_EACH (member, &group->members)
        key = hash_number(key, (uintptr_t)(*member)->part->geometry);
    struct model_part *part = map_get(&list->convex_parts, key);
    if (part)
        return part;
    struct import_surface all = {0};
    VECTOR_EACH (member, &group->members)
        surface_append(&all, &(*member)->part->geometry->lods.finest.surface, NULL);
    part = copy_part(list->model, group->members.items[0]->part);
    part->geometry = NEW(struct model_geometry);
    part->geometry->lods.finest.surface = convex_make(&all, group->shape);
    VECTOR_PUSH(&list->model->geometries, part->geometry);
    surface_free(&all);
    map_put(&list->convex_parts, key, part);
    return part;
}

static void add_convex(struct role_list *list, const struct convex_group *group)
{
    struct model_placement placement = *group->members.items[0];
    placement.part = convex_part(list, group);
    placement.box = surface_box(&placement.part->geometry->lods.finest.surface, &placement.transform);
    add_placement(list, placement, group->role);
}

/* A prop or an assembly is solid or not as a whole, so a part that is placed both ways becomes two. This also counts
 * again how often things are drawn, which decides how they are stored. */
static void separate_soft_parts(struct role_list *list)
{
    struct imported_model *model = list->model;
    struct map is_solid = {0}, soft_copies = {0};
    for (size_t i = 0; i < list->placements.count; i++) {
        struct model_part *part = list->placements.items[i].part;
        part->placement_count = part->geometry->placement_count = 0;
        if (list->roles.items[i].is_drawn && list->roles.items[i].is_solid)
            map_put_number(&is_solid, part->index, 1);
    }
    for (size_t i = 0; i < list->placements.count; i++) {
        struct model_part **part = &list->placements.items[i].part;
        if (!list->roles.items[i].is_drawn)
            continue;
        if (!list->roles.items[i].is_solid && map_get_number(&is_solid, (*part)->index)) {
            if (!map_get(&soft_copies, (*part)->index)) {
                struct model_part *copy = copy_part(model, *part);
                copy->placement_count = 0;
                map_put(&soft_copies, (*part)->index, copy);
            }
            *part = map_get(&soft_copies, (*part)->index);
        }
        (*part)->placement_count++;
        (*part)->geometry->placement_count++;
    }
    map_free(&is_solid);
    map_free(&soft_copies);
}

struct placement_role *roles_assign(struct imported_model *model, const struct import_options *options,
                                    struct bake_progress *progress)
{
    struct node_facts *nodes = learn_nodes(model);
    if (options->collides)
        match_shapes(nodes, model->nodes.count, progress);
    bool *soft_materials = memory_new(model->materials.count, sizeof *soft_materials);
    VECTOR_EACH (material, &model->materials)
        soft_materials[(*material)->index] = says_soft((*material)->extras, false);

    struct role_list list = {.model = model};
    VECTOR(struct convex_group) groups = {0};
    struct map group_numbers = {0}; /* from a node and a transform to the group's index plus 1 */
    VECTOR_EACH (placement, &model->placements) {
        const struct node_facts *node = &nodes[placement->node->index];
        const struct convention *convention = node->convention;
        const struct model_material *material = placement->part->material;
        struct placement_role role = {.is_drawn = !convention || convention->is_drawn,
                                      .is_exact = convention != NULL,
                                      .material = *material->name || !node->target_material ? material->name
                                                                                            : node->target_material};
        bool is_replaced = node->is_replaced || (node->parent && node->parent->is_replaced);
        /* A mesh that is there only to collide does so whatever its material or its parents say. */
        role.is_solid =
            role.is_drawn ? !node->is_soft && !is_replaced && !soft_materials[material->index] : options->collides;
        if (role.is_solid && options->collides && convention && convention->is_convex) {
            uint64_t key = hash_bytes(placement->node->index, &placement->transform, sizeof placement->transform);
            if (!map_get_number(&group_numbers, key)) {
                struct placement_role hull = {.is_solid = true, .is_convex = true, .material = role.material};
                VECTOR_PUSH(&groups, (struct convex_group){.role = hull, .shape = convention->shape});
                map_put_number(&group_numbers, key, groups.count);
            }
            struct convex_group *group = &groups.items[map_get_number(&group_numbers, key) - 1];
            VECTOR_PUSH(&group->members, placement);
            role.is_solid = false;
        }
        if (role.is_drawn || role.is_solid)
            add_placement(&list, *placement, role);
    }
    VECTOR_EACH (group, &groups) {
        add_convex(&list, group);
        VECTOR_FREE(&group->members);
    }
    separate_soft_parts(&list);

    free(model->placements.items);
    model->placements.items = list.placements.items;
    model->placements.count = list.placements.count;
    model->placements.capacity = list.placements.capacity;
    VECTOR_FREE(&groups);
    map_free(&group_numbers);
    map_free(&list.convex_parts);
    free(soft_materials);
    free(nodes);
    return list.roles.items;
}
