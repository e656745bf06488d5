#include "bake/import/hlod.h"

#include "bake/import/lod_chain.h"
#include "bake/import/parallel.h"
#include "base/hash.h"
#include "drft/writer_optional.h"

/* A node's tolerance is the power of two below this share of its size, so all nodes are about as large on the screen
 * when they are good enough, and have about as many triangles. */
static const double tolerance_share = 1.0 / 90;
/* Where that leaves more than this share of the children's triangles, it is doubled. */
static const double most_kept_share = 0.6;
/* Times any distance for each metre of error, it is still a float. */
static const float endless_error_m = 1e20f;

/* A run of branches that get one parent. */
struct hlod_group {
    size_t first, count;
    struct hlod_branch parent;
    struct proxy_meshes meshes;
};

struct hlod_build {
    struct hlod_branch *branches;
    size_t count, first_count, joined_count;
    VECTOR(struct hlod_group) groups;
    double wide_m;
    uint32_t round;

    struct drft_writer *writer;
    struct bake_progress *progress;
    VECTOR(struct drft_node) nodes;
    struct map ids;
    uint32_t proxy_count;
};

static int compare_branches(const void *left, const void *right)
{
    const struct hlod_branch *a = left, *b = right;
    for (int k = 1; k >= 0; k--)
        if (a->column[k] != b->column[k])
            return a->column[k] < b->column[k] ? -1 : 1;
    return COMPARE(a->sequence, b->sequence);
}

/* Groups the branches of each column, or fours of them where a column has too many. Returns whether one had. */
static bool find_groups(struct hlod_build *build)
{
    qsort(build->branches, build->count, sizeof *build->branches, compare_branches);
    build->groups.count = 0;
    bool is_crowded = false;
    for (size_t first = 0, end = 0; first < build->count; first = end) {
        const uint32_t *column = build->branches[first].column;
        while (end < build->count && memcmp(build->branches[end].column, column, sizeof(uint32_t[2])) == 0)
            end++;
        size_t step = end - first > DRFT_MAX_CHILDREN ? 4 : end - first;
        is_crowded |= step < end - first;
        for (size_t i = first; i < end; i += step)
            VECTOR_PUSH(&build->groups, (struct hlod_group){.first = i, .count = min_u64(step, end - i)});
    }
    return is_crowded;
}

static void *make_parent(void *context, size_t index)
{
    const struct hlod_build *build = context;
    struct hlod_group *group = &build->groups.items[index];
    struct hlod_branch *children = build->branches + group->first, *parent = &group->parent;
    *parent = children[0];
    if (group->count == 1)
        return group;
    struct proxy joined = {0};
    for (struct hlod_branch *child = children; child < children + group->count; child++) {
        painted_append(&joined.painted, &child->proxy.painted, NULL);
        painted_free(&child->proxy.painted);
        joined.tolerance_m = greater(joined.tolerance_m, child->proxy.tolerance_m);
        parent->error_m = fmaxf(parent->error_m, child->error_m);
        box_add(&parent->box, &child->box);
    }
    parent->proxy = joined;
    double tolerance_m = power_of_two_below(box_diagonal(&parent->box) * tolerance_share);
    /* Where a child's was doubled, this one would else be only a copy of its children. */
    if (tolerance_m == joined.tolerance_m && children->name & DRFT_CHILD_IS_NODE)
        tolerance_m *= 2;
    if (tolerance_m > joined.tolerance_m) {
        parent->proxy = proxy_reduce(&joined, tolerance_m, build->wide_m);
        if ((double)parent->proxy.painted.triangles.count > most_kept_share * (double)joined.painted.triangles.count) {
            painted_free(&parent->proxy.painted);
            parent->proxy = proxy_reduce(&joined, 2 * tolerance_m, build->wide_m);
        }
        painted_free(&joined.painted);
    }
    group->meshes = proxy_make_meshes(&parent->proxy);
    parent->error_m = fmaxf(parent->error_m, group->meshes.error_m);
    box_add(&parent->box, &group->meshes.box);
    return group;
}

/* Returns its name. The id is made from `key`, which goes by place, so that it lasts when the model changes elsewhere.
 */
static uint32_t add_node(struct hlod_build *build, struct drft_node node, uint64_t key, const struct box *box,
                         const struct hlod_branch *children, size_t child_count)
{
    while (map_get_number(&build->ids, (uint32_t)key))
        key = hash_number(key, 1);
    map_put_number(&build->ids, node.id = (uint32_t)key, 1);
    for (int k = 0; k < 3; k++) {
        node.bounds[k] = nextafterf((float)box->min[k], -INFINITY);
        node.bounds[k + 3] = nextafterf((float)box->max[k], INFINITY);
    }
    for (; node.child_count < child_count; node.child_count++)
        node.children[node.child_count] = children[node.child_count].name;
    VECTOR_PUSH(&build->nodes, node);
    return DRFT_CHILD_IS_NODE | (uint32_t)(build->nodes.count - 1);
}

static void write_parent(void *context, UNUSED size_t index, void *result)
{
    struct hlod_build *build = context;
    struct hlod_group *group = result;
    struct hlod_branch *parent = &group->parent;
    if (group->count == 1)
        return;
    struct drft_node node = {.error_m = parent->error_m, .flags = group->meshes.flags};
    for (int kind = 0; kind < DRFT_PROXY_KINDS; kind++) {
        const struct mesh_arrays *mesh = &group->meshes.meshes[kind];
        node.proxies[kind] = mesh->index_count ? build->proxy_count++ : DRFT_NO_PROXY;
        if (mesh->index_count)
            drft_writer_add_proxy(build->writer, mesh);
    }
    proxy_meshes_free(&group->meshes);
    parent->name = add_node(build, node, hash_bytes(build->round, parent->column, sizeof parent->column), &parent->box,
                            build->branches + group->first, group->count);
    build->joined_count += group->count - 1;
    progress_show(build->progress, "making the hierarchy", build->joined_count, build->first_count - 1);
}

/* The daemon holds a region's first playable level to an error only under a node, and else starts from its coarsest. So
 * one that no proxy stands for gets a node that shows nothing, and is never good enough. */
static void add_empty_parent(struct hlod_build *build, const struct hlod_branch *region)
{
    if (region->has_levels)
        add_node(build, (struct drft_node){.error_m = endless_error_m, .proxies = {DRFT_NO_PROXY, DRFT_NO_PROXY}},
                 hash_bytes(UINT32_MAX, region->column, sizeof region->column), &region->box, region, 1);
}

void hlod_write(struct hlod_branch *branches, size_t count, double wide_m, struct drft_writer *writer,
                struct bake_progress *progress)
{
    struct hlod_build build = {.branches = branches, .wide_m = wide_m, .writer = writer, .progress = progress};
    for (size_t i = 0; i < count; i++) {
        if (branches[i].proxy.tolerance_m > 0)
            branches[build.count++] = branches[i];
        else
            add_empty_parent(&build, &branches[i]);
    }
    build.first_count = build.count;
    if (build.count == 1)
        add_empty_parent(&build, branches);
    for (bool is_crowded = false; build.count > 1; build.round++) {
        for (size_t i = 0; i < 2 * build.count && !is_crowded; i++)
            branches[i / 2].column[i % 2] /= 2;
        is_crowded = find_groups(&build);
        parallel_run(build.groups.count, make_parent, write_parent, &build);
        for (build.count = 0; build.count < build.groups.count; build.count++)
            branches[build.count] = build.groups.items[build.count].parent;
    }
    if (build.count)
        painted_free(&branches->proxy.painted);
    if (build.nodes.count)
        drft_writer_add_hierarchy(writer, build.nodes.items, build.nodes.count);
    VECTOR_FREE(&build.groups);
    VECTOR_FREE(&build.nodes);
    map_free(&build.ids);
}
