#include "save/objects.h"

#include <stdio.h>

#include "base/hash.h"
#include "land/land.h"
#include "land/maths.h"
#include "land/pose.h"

/* In their tables' order. Reads take every column, since a save of schema 1 has no pose or stretch until its next
 * commit. */
#define OBJECT_COLUMNS "id, chunk, kind, x, y, z, yaw, owner, flags, data, qx, qy, qz, qw, sx, sy, sz"
#define GROUP_COLUMNS "key, count, hash, x0, y0, z0, x1, y1, z1, stretch"

uint64_t group_of_object(const wc_object *object)
{
    return group_of_chunk(floor_whole(object->position[0] / CHUNK_QUADS),
                          floor_whole(object->position[2] / CHUNK_QUADS));
}

/* It is in saves, and never changes. */
uint64_t object_hash(const wc_object *object)
{
    double numbers[] = {object->position[0], object->position[1], object->position[2], object->yaw_rad};
    uint64_t hash = hash_number(hash_number(hash_number(0, object->id), object->owner), object->flags);
    hash = hash_bytes(hash_bytes(hash, numbers, sizeof numbers), object->kind, strlen(object->kind));
    hash = hash_bytes(hash, object->data, object->data_bytes);
    if (pose_stretch(object) == 0)
        return hash;
    return hash_bytes(hash_bytes(hash, object->rotation, sizeof object->rotation), object->scale, sizeof object->scale);
}

/* ---- Groups ---- */

static struct object_group group_of_row(struct database *database, sqlite3_stmt *row)
{
    struct object_group group = {.key = column_number(row, 0), column_number(row, 1), column_number(row, 2)};
    for (int k = 0; k < 3; k++) {
        group.box.min[k] = sqlite3_column_double(row, 3 + k);
        group.box.max[k] = sqlite3_column_double(row, 6 + k);
        if (!(group.box.min[k] >= -LAND_REACH_M && group.box.min[k] <= group.box.max[k] &&
              group.box.max[k] <= LAND_REACH_M))
            database_damaged(database, "a group of objects lies outside the world");
    }
    double stretch = sqlite3_data_count(row) > 9 ? sqlite3_column_double(row, 9) : 0;
    if (stretch >= 0 && stretch <= WC_MAX_OBJECT_SCALE)
        group.stretch = (float)stretch;
    else
        database_damaged(database, "a group of objects is out of range");
    return group;
}

struct object_group group_read(struct database *database, uint64_t key)
{
    if (key == GROUP_ROOT) {
        sqlite3_stmt *row = database_ask(database, "SELECT objects, objects_hash FROM world", "");
        bool found = database_row(database, row);
        return (struct object_group){key, found ? column_number(row, 0) : 0, found ? column_number(row, 1) : 0,
                                     box_empty(), 0};
    }
    sqlite3_stmt *row = database_ask(database, "SELECT * FROM quarters WHERE key = ?", "i", key);
    return database_row(database, row) ? group_of_row(database, row)
                                       : (struct object_group){.key = key, .box = box_empty()};
}

void group_write(struct database *database, const struct object_group *group)
{
    const struct box *box = &group->box;
    if (group->key == GROUP_ROOT)
        DATABASE_DO(database, "UPDATE world SET objects = ?, objects_hash = ?", "ii", group->count, group->hash);
    else if (group->count == 0)
        DATABASE_DO(database, "DELETE FROM quarters WHERE key = ?", "i", group->key);
    else
        DATABASE_DO(database, "REPLACE INTO quarters (" GROUP_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    "iiifffffff", group->key, group->count, group->hash, box->min[0], box->min[1], box->min[2],
                    box->max[0], box->max[1], box->max[2], (double)group->stretch);
}

static void check_sums(struct database *database, uint64_t key, uint64_t count, uint64_t hash)
{
    struct object_group group = group_read(database, key);
    if (group.count != count || group.hash != hash)
        database_damaged(database, "some objects do not match their checksum");
}

void groups_under(struct database *database, uint64_t parent, group_list *list)
{
    uint64_t level = group_level(parent), place = parent - (level << GROUP_LEVEL_SHIFT);
    uint64_t first = (level - 1) << GROUP_LEVEL_SHIFT | place << GROUP_FAN_BITS, count = 0, hash = 0;
    sqlite3_stmt *row = database_ask(database, "SELECT * FROM quarters WHERE key >= ? AND key < ? ORDER BY key", "ii",
                                     first, first + (1 << GROUP_FAN_BITS));
    while (database_row(database, row)) {
        struct object_group group = group_of_row(database, row);
        count += group.count;
        hash += group.hash;
        VECTOR_PUSH(list, group);
    }
    check_sums(database, parent, count, hash);
}

/* Without `kinds`, it goes by positions alone. */
static void descend(struct database *database, const struct kinds *kinds, uint64_t parent, const struct box *box,
                    group_list *chunks)
{
    group_list children = {0};
    groups_under(database, parent, &children);
    VECTOR_EACH (child, &children) {
        struct box reach = kinds ? group_reach(child, kinds) : child->box;
        if (!box_meets(&reach, box))
            continue;
        if (group_level(child->key) == 0)
            VECTOR_PUSH(chunks, *child);
        else
            descend(database, kinds, child->key, box, chunks);
    }
    VECTOR_FREE(&children);
}

void chunks_meeting(struct database *database, const struct box *box, group_list *list)
{
    descend(database, NULL, GROUP_ROOT, box, list);
}

void chunks_reaching(struct database *database, const struct kinds *kinds, const struct box *box, group_list *list)
{
    descend(database, kinds, GROUP_ROOT, box, list);
}

/* ---- Objects ---- */

/* A rotation of all zeroes is the yaw's. False where it is out of range. */
static bool read_pose(sqlite3_stmt *row, wc_object *object)
{
    float numbers[7] = {0, 0, 0, 0, 1, 1, 1}, yaw_rad = (float)sqlite3_column_double(row, 6);
    bool is_by_yaw = true;
    for (int k = 0; k < 7 && sqlite3_data_count(row) > 10; k++) {
        numbers[k] = (float)sqlite3_column_double(row, 10 + k);
        is_by_yaw &= k >= 4 || numbers[k] == 0;
    }
    if (!(fabsf(yaw_rad) <= WC_MAX_YAW_RAD))
        return false;
    pose_set_yaw(object, yaw_rad);
    return (is_by_yaw || pose_set_rotation(object, numbers)) && pose_set_scale(object, numbers + 4);
}

bool objects_next(struct database *database, sqlite3_stmt *row, wc_object *object)
{
    if (!database_row(database, row))
        return false;
    *object = (wc_object){
        .id = column_number(row, 0),
        .position = {sqlite3_column_double(row, 3), sqlite3_column_double(row, 4), sqlite3_column_double(row, 5)},
        .owner = column_number(row, 7),
        .flags = (uint32_t)column_number(row, 8),
    };
    snprintf(object->kind, sizeof object->kind, "%s", column_text(database, row, 2));
    size_t data_bytes;
    const void *data = column_blob(database, row, 9, &data_bytes);
    object->data_bytes = (uint32_t)data_bytes;
    bool is_sound = object->data_bytes <= sizeof object->data && read_pose(row, object);
    for (int k = 0; k < 3; k++)
        is_sound &= fabs(object->position[k]) <= LAND_REACH_M;
    is_sound = is_sound && column_number(row, 1) == group_of_object(object);
    if (is_sound)
        memcpy(object->data, data, object->data_bytes);
    return is_sound || database_damaged(database, "an object is out of range");
}

static void add_rows(struct database *database, sqlite3_stmt *row, object_list *list)
{
    for (wc_object object; objects_next(database, row, &object);)
        VECTOR_PUSH(list, object);
}

bool object_read(struct database *database, wc_id id, wc_object *object)
{
    return objects_next(database, database_ask(database, "SELECT * FROM objects WHERE id = ?", "i", id), object);
}

void object_write(struct database *database, const wc_object *object)
{
    static const float none[4];
    const float *q = pose_is_by_yaw(object) ? none : object->rotation, *scale = object->scale;
    DATABASE_DO(database,
                "REPLACE INTO objects (" OBJECT_COLUMNS ")"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                "iitffffiibfffffff", object->id, group_of_object(object), object->kind, object->position[0],
                object->position[1], object->position[2], (double)object->yaw_rad, object->owner,
                (uint64_t)object->flags, (const void *)object->data, (size_t)object->data_bytes, (double)q[0],
                (double)q[1], (double)q[2], (double)q[3], (double)scale[0], (double)scale[1], (double)scale[2]);
}

void object_erase(struct database *database, wc_id id)
{
    DATABASE_DO(database, "DELETE FROM objects WHERE id = ?", "i", id);
}

void objects_of_chunk(struct database *database, uint64_t key, object_list *list)
{
    size_t first = list->count;
    add_rows(database, database_ask(database, "SELECT * FROM objects WHERE chunk = ? ORDER BY id", "i", key), list);
    uint64_t hash = 0;
    for (size_t i = first; i < list->count; i++)
        hash += object_hash(&list->items[i]);
    check_sums(database, key, list->count - first, hash);
}

void objects_within(struct database *database, uint64_t chunk, const struct box *box, object_list *list)
{
    add_rows(database,
             database_ask(database,
                          "SELECT * FROM objects"
                          " WHERE chunk = ? AND x BETWEEN ? AND ? AND z BETWEEN ? AND ? ORDER BY id",
                          "iffff", chunk, box->min[0], box->max[0], box->min[2], box->max[2]),
             list);
}

void objects_after(struct database *database, wc_id id, size_t most, object_list *list)
{
    add_rows(database,
             database_ask(database, "SELECT * FROM objects WHERE id > ? ORDER BY id LIMIT ?", "ii",
                          min_u64(id, INT64_MAX), (uint64_t)most),
             list);
}

struct object_page {
    struct database *database;
    const struct kinds *kinds;
    const struct box *box;
    uint64_t first;
    size_t most;
    object_list *list;
};

/* False once it is full. */
static bool fill_page(const struct object_page *page, uint64_t parent)
{
    group_list children = {0};
    groups_under(page->database, parent, &children);
    bool has_room = true;
    for (size_t i = 0; has_room && i < children.count; i++) {
        const struct object_group *child = &children.items[i];
        unsigned level = group_level(child->key);
        struct box reach = group_reach(child, page->kinds);
        if (child->key % ((uint64_t)1 << GROUP_LEVEL_SHIFT) < page->first >> level * GROUP_FAN_BITS ||
            !box_meets(&reach, page->box))
            continue;
        has_room = level ? fill_page(page, child->key) : page->list->count + child->count <= page->most;
        if (has_room && !level)
            objects_of_chunk(page->database, child->key, page->list);
    }
    VECTOR_FREE(&children);
    return has_room;
}

void objects_reaching(struct database *database, const struct kinds *kinds, const struct box *box, uint64_t first,
                      size_t most, object_list *list)
{
    fill_page(&(struct object_page){database, kinds, box, first, most, list}, GROUP_ROOT);
}

sqlite3_stmt *objects_transient(struct database *database)
{
    return database_ask(database, "SELECT * FROM objects WHERE flags & 1 ORDER BY id", "");
}

/* ---- The nearest ---- */

struct nearest_search {
    struct database *database;
    const double *point;
    double radius_m; /* it shrinks once there are enough */
    size_t most;
    object_list *found;
};

static int nearest_first(const void *left, const void *right)
{
    const wc_object *a = left, *b = right;
    return a->distance_m != b->distance_m ? COMPARE(a->distance_m, b->distance_m) : COMPARE(a->id, b->id);
}

static void keep_nearest(struct nearest_search *search)
{
    VECTOR_SORT(search->found, nearest_first);
    if (search->found->count < search->most)
        return;
    search->found->count = search->most;
    search->radius_m = search->found->items[search->most - 1].distance_m;
}

static void search_chunk(struct nearest_search *search, uint64_t key)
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

static void search_under(struct nearest_search *search, uint64_t parent)
{
    group_list children = {0};
    groups_under(search->database, parent, &children);
    while (children.count) {
        struct object_group *nearest = children.items;
        VECTOR_EACH (child, &children)
            if (box_distance_squared(&child->box, search->point) < box_distance_squared(&nearest->box, search->point))
                nearest = child;
        if (sqrt(box_distance_squared(&nearest->box, search->point)) > search->radius_m)
            break;
        if (group_level(nearest->key) == 0)
            search_chunk(search, nearest->key);
        else
            search_under(search, nearest->key);
        *nearest = children.items[--children.count];
    }
    VECTOR_FREE(&children);
}

void objects_near(struct database *database, const double point[3], double radius_m, size_t most, object_list *list)
{
    struct nearest_search search = {database, point, radius_m, most, list};
    if (most == 0)
        return;
    search_under(&search, GROUP_ROOT);
    keep_nearest(&search);
}
