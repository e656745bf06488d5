#include "save/objects.h"

#include <stdio.h>

#include "land/maths.h"

#define OBJECT_COLUMNS "id, kind, x, y, z, yaw, owner, flags, data"
#define QUARTER_COLUMNS "key, count, hash, x0, y0, z0, x1, y1, z1"

struct box objects_box(const struct library *library, const struct quarter *quarter)
{
    struct box box = quarter->box;
    for (int k = 0; k < 3; k++) {
        box.min[k] -= k == 1 ? library->kind_height_m : library->kind_reach_m;
        box.max[k] += k == 1 ? library->kind_height_m : library->kind_reach_m;
    }
    return box;
}

uint64_t quarter_of_object(const wc_object *object)
{
    return quarter_of_chunk(floor_whole(object->position[0] / CHUNK_QUADS),
                            floor_whole(object->position[2] / CHUNK_QUADS));
}

uint64_t object_hash(const wc_object *object)
{
    double numbers[] = {object->position[0], object->position[1], object->position[2], object->yaw_rad};
    uint64_t hash = hash_number(hash_number(hash_number(0, object->id), object->owner), object->flags);
    hash = hash_bytes(hash_bytes(hash, numbers, sizeof numbers), object->kind, strlen(object->kind));
    return hash_bytes(hash, object->data, object->data_bytes);
}

/* ---- Quarters ---- */

static struct quarter quarter_of_row(struct database *database, sqlite3_stmt *row)
{
    struct quarter quarter = {.key = column_number(row, 0), column_number(row, 1), column_number(row, 2)};
    for (int k = 0; k < 3; k++) {
        quarter.box.min[k] = sqlite3_column_double(row, 3 + k);
        quarter.box.max[k] = sqlite3_column_double(row, 6 + k);
        if (!(quarter.box.min[k] >= -LAND_REACH_M && quarter.box.min[k] <= quarter.box.max[k] &&
              quarter.box.max[k] <= LAND_REACH_M))
            database_damaged(database, "a group of objects lies outside the world");
    }
    return quarter;
}

struct quarter quarter_read(struct database *database, uint64_t key)
{
    if (key == QUARTER_ROOT) {
        sqlite3_stmt *row = database_ask(database, "SELECT objects, objects_hash FROM world", "");
        bool found = database_row(database, row);
        return (struct quarter){key, found ? column_number(row, 0) : 0, found ? column_number(row, 1) : 0, box_empty()};
    }
    sqlite3_stmt *row = database_ask(database, "SELECT " QUARTER_COLUMNS " FROM quarters WHERE key = ?", "i", key);
    return database_row(database, row) ? quarter_of_row(database, row) : (struct quarter){key, 0, 0, box_empty()};
}

void quarter_write(struct database *database, const struct quarter *quarter)
{
    const struct box *box = &quarter->box;
    if (quarter->key == QUARTER_ROOT)
        DATABASE_DO(database, "UPDATE world SET objects = ?, objects_hash = ?", "ii", quarter->count, quarter->hash);
    else if (quarter->count == 0)
        DATABASE_DO(database, "DELETE FROM quarters WHERE key = ?", "i", quarter->key);
    else
        DATABASE_DO(database, "REPLACE INTO quarters (" QUARTER_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    "iiiffffff", quarter->key, quarter->count, quarter->hash, box->min[0], box->min[1], box->min[2],
                    box->max[0], box->max[1], box->max[2]);
}

static void check_sums(struct database *database, uint64_t key, uint64_t count, uint64_t hash)
{
    struct quarter quarter = quarter_read(database, key);
    if (quarter.count != count || quarter.hash != hash)
        database_damaged(database, "some objects do not match their checksum");
}

void quarters_under(struct database *database, uint64_t parent, quarter_list *list)
{
    uint64_t level = quarter_level(parent), place = parent - (level << QUARTER_LEVEL_SHIFT);
    uint64_t first = (level - 1) << QUARTER_LEVEL_SHIFT | place << QUARTER_FAN_BITS, count = 0, hash = 0;
    sqlite3_stmt *row =
        database_ask(database, "SELECT " QUARTER_COLUMNS " FROM quarters WHERE key >= ? AND key < ? ORDER BY key", "ii",
                     first, first + (1 << QUARTER_FAN_BITS));
    while (database_row(database, row)) {
        struct quarter quarter = quarter_of_row(database, row);
        count += quarter.count;
        hash += quarter.hash;
        VECTOR_PUSH(list, quarter);
    }
    check_sums(database, parent, count, hash);
}

static void descend(struct database *database, uint64_t parent, const struct box *box, quarter_list *chunks)
{
    quarter_list children = {0};
    quarters_under(database, parent, &children);
    VECTOR_EACH (child, &children) {
        if (!box_meets(&child->box, box))
            continue;
        if (quarter_level(child->key) == 0)
            VECTOR_PUSH(chunks, *child);
        else
            descend(database, child->key, box, chunks);
    }
    VECTOR_FREE(&children);
}

void chunks_meeting(struct database *database, const struct box *box, quarter_list *list)
{
    descend(database, QUARTER_ROOT, box, list);
}

/* ---- Objects ---- */

static bool next_object(struct database *database, sqlite3_stmt *row, wc_object *object)
{
    if (!database_row(database, row))
        return false;
    *object = (wc_object){
        .id = column_number(row, 0),
        .position = {sqlite3_column_double(row, 2), sqlite3_column_double(row, 3), sqlite3_column_double(row, 4)},
        .yaw_rad = (float)sqlite3_column_double(row, 5),
        .owner = column_number(row, 6),
        .flags = (uint32_t)column_number(row, 7),
    };
    snprintf(object->kind, sizeof object->kind, "%s", column_text(row, 1));
    const void *data = sqlite3_column_blob(row, 8);
    object->data_bytes = (uint32_t)sqlite3_column_bytes(row, 8);
    bool is_sound = object->data_bytes <= sizeof object->data && fabsf(object->yaw_rad) <= WC_MAX_YAW_RAD;
    for (int k = 0; k < 3; k++)
        is_sound &= fabs(object->position[k]) <= LAND_REACH_M;
    if (is_sound && data)
        memcpy(object->data, data, object->data_bytes);
    return is_sound || database_damaged(database, "an object is out of range");
}

static void add_rows(struct database *database, sqlite3_stmt *row, object_list *list)
{
    for (wc_object object; next_object(database, row, &object);)
        VECTOR_PUSH(list, object);
}

bool object_read(struct database *database, wc_id id, wc_object *object)
{
    return next_object(database, database_ask(database, "SELECT " OBJECT_COLUMNS " FROM objects WHERE id = ?", "i", id),
                       object);
}

void object_write(struct database *database, const wc_object *object)
{
    DATABASE_DO(database, "REPLACE INTO objects (" OBJECT_COLUMNS ", chunk) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                "itffffiibi", object->id, object->kind, object->position[0], object->position[1], object->position[2],
                (double)object->yaw_rad, object->owner, (uint64_t)object->flags, (const void *)object->data,
                (size_t)object->data_bytes, quarter_of_object(object));
}

void object_erase(struct database *database, wc_id id)
{
    DATABASE_DO(database, "DELETE FROM objects WHERE id = ?", "i", id);
}

void objects_of_chunk(struct database *database, uint64_t key, object_list *list)
{
    size_t first = list->count;
    add_rows(database,
             database_ask(database, "SELECT " OBJECT_COLUMNS " FROM objects WHERE chunk = ? ORDER BY id", "i", key),
             list);
    uint64_t hash = 0;
    for (size_t i = first; i < list->count; i++)
        hash += object_hash(&list->items[i]);
    check_sums(database, key, list->count - first, hash);
}

void objects_after(struct database *database, wc_id id, size_t most, object_list *list)
{
    add_rows(database,
             database_ask(database, "SELECT " OBJECT_COLUMNS " FROM objects WHERE id > ? ORDER BY id LIMIT ?", "ii",
                          min_u64(id, INT64_MAX), (uint64_t)most),
             list);
}

void objects_transient(struct database *database, object_list *list)
{
    add_rows(database, database_ask(database, "SELECT " OBJECT_COLUMNS " FROM objects WHERE flags & 1 ORDER BY id", ""),
             list);
}

/* ---- The nearest ---- */

struct search {
    struct database *database;
    const double *point;
    double radius_m; /* it shrinks once there are enough */
    size_t most;
    object_list *found;
};

static int nearest_first(const void *left, const void *right)
{
    const wc_object *a = left, *b = right;
    if (a->distance_m != b->distance_m)
        return a->distance_m < b->distance_m ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void keep_nearest(struct search *search)
{
    VECTOR_SORT(search->found, nearest_first);
    if (search->found->count < search->most)
        return;
    search->found->count = search->most;
    search->radius_m = search->found->items[search->most - 1].distance_m;
}

static void search_chunk(struct search *search, uint64_t key)
{
    object_list objects = {0};
    objects_of_chunk(search->database, key, &objects);
    VECTOR_EACH (object, &objects) {
        struct box place = box_of_point(object->position);
        object->distance_m = sqrt(box_distance_squared(&place, search->point));
        if (object->distance_m <= search->radius_m)
            VECTOR_PUSH(search->found, *object);
    }
    VECTOR_FREE(&objects);
    if (search->found->count >= 2 * search->most)
        keep_nearest(search);
}

static void search_under(struct search *search, uint64_t parent)
{
    quarter_list children = {0};
    quarters_under(search->database, parent, &children);
    while (children.count) {
        struct quarter *nearest = children.items;
        VECTOR_EACH (child, &children)
            if (box_distance_squared(&child->box, search->point) < box_distance_squared(&nearest->box, search->point))
                nearest = child;
        if (sqrt(box_distance_squared(&nearest->box, search->point)) > search->radius_m)
            break;
        if (quarter_level(nearest->key) == 0)
            search_chunk(search, nearest->key);
        else
            search_under(search, nearest->key);
        *nearest = children.items[--children.count];
    }
    VECTOR_FREE(&children);
}

void objects_near(struct database *database, const double point[3], double radius_m, size_t most, object_list *list)
{
    struct search search = {database, point, radius_m, most, list};
    if (most == 0)
        return;
    search_under(&search, QUARTER_ROOT);
    keep_nearest(&search);
}
