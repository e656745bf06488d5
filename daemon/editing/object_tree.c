#include "editing/object_tree.h"

static void node_free(struct object_node *node)
{
    VECTOR_FREE(&node->children);
    free(node);
}

void object_tree_clear(struct object_tree *tree)
{
    MAP_EACH (slot, &tree->nodes)
        node_free(slot->pointer);
    map_free(&tree->nodes);
}

static struct object_node *add(struct object_tree *tree, struct object_node *parent, const struct object_group *group)
{
    struct object_node *node = NEW(struct object_node);
    node->group = *group;
    map_put(&tree->nodes, group->key, node);
    if (!parent)
        return node;
    VECTOR_PUSH(&parent->children, node);
    struct object_node **children = parent->children.items;
    for (size_t at = parent->children.count - 1; at > 0 && children[at - 1]->group.key > group->key; at--) {
        children[at] = children[at - 1];
        children[at - 1] = node;
    }
    return node;
}

struct object_node *object_tree_root(struct object_tree *tree)
{
    struct object_node *root = map_get(&tree->nodes, GROUP_ROOT);
    return root ? root : add(tree, NULL, &(struct object_group){.key = GROUP_ROOT, .box = box_everywhere()});
}

void object_tree_learn(struct object_tree *tree, uint64_t key, const group_list *children)
{
    struct object_node *parent = key == GROUP_ROOT ? object_tree_root(tree) : map_get(&tree->nodes, key);
    if (!parent || parent->is_known)
        return;
    parent->is_known = true;
    VECTOR_EACH (child, children)
        add(tree, parent, child);
}

static void forget(struct object_tree *tree, struct object_node *node)
{
    VECTOR_EACH (child, &node->children)
        forget(tree, *child);
    map_remove(&tree->nodes, node->group.key);
    node_free(node);
}

void object_tree_update(struct object_tree *tree, const group_list *groups)
{
    VECTOR_EACH (group, groups) {
        struct object_node *parent = map_get(&tree->nodes, group_parent(group->key));
        struct object_node *node = map_get(&tree->nodes, group->key);
        if (!parent || !parent->is_known)
            continue;
        if (node && group->count) {
            node->group = *group;
        } else if (group->count) {
            /* All that is under a new one is new too, and follows in the list. */
            add(tree, parent, group)->is_known = true;
        } else if (node) {
            size_t at = 0;
            while (parent->children.items[at] != node)
                at++;
            VECTOR_REMOVE(&parent->children, at);
            forget(tree, node);
        }
    }
}

struct children_job {
    struct save_job job;
    struct object_tree *tree;
    uint64_t key;
    group_list children;
};

static bool read_children(struct save_job *job, struct save *save, struct error *error)
{
    struct children_job *own = CONTAINER_OF(job, struct children_job, job);
    return save_read_groups(save, own->key, &own->children, error);
}

static bool add_up_to(const group_list *children, const struct object_group *parent)
{
    uint64_t count = 0, hash = 0;
    VECTOR_EACH (child, children) {
        count += child->count;
        hash += child->hash;
    }
    return count == parent->count && hash == parent->hash;
}

/* A read runs beside commits, so it may have seen an older or a newer state than the tree's. The sums tell. */
static void take_children(struct save_job *job, const struct error *error)
{
    struct children_job *own = CONTAINER_OF(job, struct children_job, job);
    struct object_node *node = error || job->queue->is_closed ? NULL : map_get(&own->tree->nodes, own->key);
    if (node && !node->is_known && !add_up_to(&own->children, &node->group)) {
        save_queue_push(job->queue, job);
        return;
    }
    if (node) {
        object_tree_learn(own->tree, own->key, &own->children);
        own->tree->learnt(own->tree);
    }
    VECTOR_FREE(&own->children);
    free(own);
}

void object_tree_read(struct object_tree *tree, struct object_node *node, struct save_queue *queue)
{
    if (node->is_asked)
        return;
    node->is_asked = true;
    struct children_job *own = NEW(struct children_job);
    *own = (struct children_job){
        .job = {read_children, take_children, RETRY_FOR_EVER, .is_urgent = true}, .tree = tree, .key = node->group.key};
    save_queue_push(queue, &own->job);
}

void object_tree_validate(struct object_tree *tree, const struct save_totals *totals)
{
    size_t child_count = 0;
    MAP_EACH (slot, &tree->nodes) {
        const struct object_node *node = slot->pointer;
        uint64_t count = 0, hash = 0;
        VECTOR_EACH (child, &node->children) {
            assert(group_parent((*child)->group.key) == node->group.key && (*child)->group.count);
            count += (*child)->group.count;
            hash += (*child)->group.hash;
        }
        child_count += node->children.count;
        if (node->group.key == GROUP_ROOT)
            assert(count == totals->object_count && hash == totals->objects_hash);
        else if (node->is_known && group_level(node->group.key) > 0)
            assert(count == node->group.count && hash == node->group.hash);
    }
    assert(child_count + 1 == tree->nodes.count);
}
