/* Which transient objects are to go. */
#include "land/maths.h"
#include "land/shelter.h"
#include "save/change.h"

static bool is_near(const wc_object *item, const wc_focus *foci, size_t count, double near_m)
{
    struct box place = box_of_point(item->position);
    for (size_t i = 0; i < count; i++)
        if (box_distance_squared(&place, foci[i].position) <= near_m * near_m)
            return true;
    return false;
}

/* Whether it is within the bounds of a model that stands at `base`. */
static bool is_inside(const wc_object *item, const struct library *library, const struct model *model,
                      const double base[3], float yaw_rad)
{
    struct heading yaw = heading_of(yaw_rad / TURN_RAD);
    double x = item->position[0] - base[0], z = item->position[2] - base[2];
    double local[3] = {yaw.cos * x - yaw.sin * z, item->position[1] - base[1], yaw.sin * x + yaw.cos * z};
    struct box bounds = library_model_box(library, model);
    bounds.min[1] -= 0.5;
    return box_distance_squared(&bounds, local) == 0;
}

static bool is_in_generated_shelter(const struct save *save, const wc_object *item)
{
    const struct library *library = save->terms.backdrop.library;
    struct land land = edition_land(save->edition, save->terms.backdrop.land);
    struct rect around = rect_widened(
        (struct rect){{item->position[0], item->position[2]}, {item->position[0], item->position[2]}}, CHUNK_QUADS);
    struct box column = column_of(around);
    shelter_list list = {0};
    bool found = false;
    if (!land.settings->groundless && index_sum(save->edition->layers[RECORDS_OWNERS], 0, UINT64_MAX, &column).hash)
        shelters_in(&land, &around, &list);
    VECTOR_EACH (shelter, &list) {
        struct standing standing = shelter_standing(shelter);
        const struct prop_looks *looks = &library->props[standing.prop];
        const struct model *model = &looks->variants[standing.variant % looks->variant_count].lods[0];
        found |= shelter->owner && is_inside(item, library, model, shelter->position, shelter->yaw_rad);
    }
    VECTOR_FREE(&list);
    return found;
}

/* The placed shelters with owners that may reach into one chunk. */
struct neighbours {
    uint64_t chunk;
    object_list shelters;
};

static void find_neighbours(struct save *save, const wc_object *item, struct neighbours *neighbours)
{
    struct rect chunk = rect_of_cell(floor_whole(item->position[0] / CHUNK_QUADS),
                                     floor_whole(item->position[2] / CHUNK_QUADS), CHUNK_QUADS);
    struct box column = column_of(rect_widened(chunk, save->terms.backdrop.library->kind_reach_m));
    object_list *list = &neighbours->shelters;
    quarter_list chunks = {0};
    neighbours->chunk = quarter_of_object(item);
    list->count = 0;
    chunks_meeting(&save->database, &column, &chunks);
    VECTOR_EACH (near, &chunks)
        objects_of_chunk(&save->database, near->key, list);
    VECTOR_FREE(&chunks);
    size_t kept = 0;
    VECTOR_EACH (object, list)
        if (object->owner && !(object->flags & WC_OBJECT_TRANSIENT))
            list->items[kept++] = *object;
    list->count = kept;
}

static bool is_in_placed_shelter(struct save *save, const wc_object *item, struct neighbours *neighbours)
{
    const struct land_settings *settings = save->terms.backdrop.land->settings;
    const struct library *library = save->terms.backdrop.library;
    if (neighbours->chunk != quarter_of_object(item))
        find_neighbours(save, item, neighbours);
    VECTOR_EACH (object, &neighbours->shelters) {
        const struct object_kind *kind = land_settings_kind(settings, object->kind);
        if (kind && kind->is_shelter &&
            is_inside(item, library, &library->kinds[kind - settings->kinds.items], object->position, object->yaw_rad))
            return true;
    }
    return false;
}

static int by_chunk(const void *left, const void *right)
{
    uint64_t a = quarter_of_object(left), b = quarter_of_object(right);
    return (a > b) - (a < b);
}

object_list transients_forsaken(struct save *save, const wc_focus *foci, size_t count, double near_m)
{
    object_list items = {0};
    struct neighbours neighbours = {.chunk = UINT64_MAX};
    struct map lonely = {0};
    size_t kept = 0;
    objects_transient(&save->database, &items);
    VECTOR_SORT(&items, by_chunk);
    VECTOR_EACH (item, &items) {
        if (is_near(item, foci, count, near_m) || is_in_generated_shelter(save, item) ||
            is_in_placed_shelter(save, item, &neighbours))
            continue;
        map_put_number(&lonely, item->id, 1);
        if (map_get_number(&save->lonely, item->id))
            items.items[kept++] = *item;
    }
    items.count = kept;
    map_free(&save->lonely);
    save->lonely = lonely;
    VECTOR_FREE(&neighbours.shelters);
    return items;
}
