#include "editing/census.h"

static void district_free(struct district *district)
{
    VECTOR_FREE(&district->children);
    free(district);
}

void census_clear(struct census *census)
{
    MAP_EACH (slot, &census->districts)
        district_free(slot->pointer);
    map_free(&census->districts);
}

static struct district *add(struct census *census, struct district *parent, const struct quarter *quarter)
{
    struct district *district = NEW(struct district);
    district->quarter = *quarter;
    map_put(&census->districts, quarter->key, district);
    if (!parent)
        return district;
    VECTOR_PUSH(&parent->children, district);
    struct district **children = parent->children.items;
    for (size_t at = parent->children.count - 1; at > 0 && children[at - 1]->quarter.key > quarter->key; at--) {
        children[at] = children[at - 1];
        children[at - 1] = district;
    }
    return district;
}

struct district *census_root(struct census *census)
{
    struct district *root = map_get(&census->districts, QUARTER_ROOT);
    return root ? root : add(census, NULL, &(struct quarter){.key = QUARTER_ROOT, .box = box_everywhere()});
}

void census_learn(struct census *census, uint64_t key, const quarter_list *children)
{
    struct district *parent = key == QUARTER_ROOT ? census_root(census) : map_get(&census->districts, key);
    if (!parent || parent->is_known)
        return;
    parent->is_known = true;
    VECTOR_EACH (child, children)
        add(census, parent, child);
}

static void forget(struct census *census, struct district *district)
{
    VECTOR_EACH (child, &district->children)
        forget(census, *child);
    map_remove(&census->districts, district->quarter.key);
    district_free(district);
}

void census_update(struct census *census, const quarter_list *quarters)
{
    VECTOR_EACH (quarter, quarters) {
        struct district *parent = map_get(&census->districts, quarter_parent(quarter->key));
        struct district *district = map_get(&census->districts, quarter->key);
        if (!parent || !parent->is_known)
            continue;
        if (district && quarter->count) {
            district->quarter = *quarter;
        } else if (quarter->count) {
            /* All that is under a new one is new too, and follows in the list. */
            add(census, parent, quarter)->is_known = true;
        } else if (district) {
            size_t at = 0;
            while (parent->children.items[at] != district)
                at++;
            VECTOR_REMOVE(&parent->children, at);
            forget(census, district);
        }
    }
}
