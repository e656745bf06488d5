/* Placed objects as a save has them. Over them lies a tree of groups, each of which sums up a square of the world: a
 * chunk at level 0, and 16 times as wide at each level up. Only the groups that a view comes near are ever read, so
 * objects elsewhere cost nothing. Errors are left in the database, and lists belong to the caller. Only the thread that
 * has the database may call it. */
#ifndef SAVE_OBJECTS_H
#define SAVE_OBJECTS_H

#include "base/vector.h"
#include "land/kinds.h"
#include "save/database.h"
#include "save/index.h"
#include "worldcache.h"

enum {
    GROUP_FAN_BITS = 8, /* of a key: 16 x 16 */
    GROUP_LEVELS = 5,
    GROUP_LEVEL_SHIFT = 48,
    CHUNK_KEY_BITS = 20,
    SAVE_MAX_CHUNK_OBJECTS = 4096,
};

/* The key of what is above the top level. */
#define GROUP_ROOT ((uint64_t)GROUP_LEVELS << GROUP_LEVEL_SHIFT)

struct object_group {
    uint64_t key;
    uint64_t count; /* of objects; it is gone at 0 */
    uint64_t hash;  /* the sum of theirs */
    struct box box; /* of their positions, and of some that have left */
    float stretch;  /* the greatest pose_stretch() of those */
};

typedef VECTOR(struct object_group) group_list;
typedef VECTOR(wc_object) object_list;

static inline uint64_t group_of_chunk(int64_t i, int64_t j)
{
    return index_key(i, j, CHUNK_KEY_BITS);
}

static inline unsigned group_level(uint64_t key)
{
    return (unsigned)(key >> GROUP_LEVEL_SHIFT);
}

static inline uint64_t group_parent(uint64_t key)
{
    uint64_t place = key & (((uint64_t)1 << GROUP_LEVEL_SHIFT) - 1);
    return (uint64_t)(group_level(key) + 1) << GROUP_LEVEL_SHIFT | place >> GROUP_FAN_BITS;
}

/* Takes in its objects themselves. */
static inline struct box group_reach(const struct object_group *group, const struct kinds *kinds)
{
    return kinds_widen(kinds, group->box, group->stretch);
}

uint64_t group_of_object(const wc_object *object);
uint64_t object_hash(const wc_object *object);

/* Its count is 0 where there is none. */
struct object_group group_read(struct database *database, uint64_t key);
void group_write(struct database *database, const struct object_group *group);
/* Each adds to a list, in the order of keys or ids, and checks what it has read against the group above. */
void groups_under(struct database *database, uint64_t parent, group_list *list);
void objects_of_chunk(struct database *database, uint64_t key, object_list *list);

/* Adds the chunks that may have an object in a box. */
void chunks_meeting(struct database *database, const struct box *box, group_list *list);
/* The same, for objects that reach into it from anywhere. */
void chunks_reaching(struct database *database, const struct kinds *kinds, const struct box *box, group_list *list);

/* Adds those of a chunk's objects that lie in a box, whatever their heights. It is much quicker than reading all of a
 * crowded chunk, and so has no sums to check them against. */
void objects_within(struct database *database, uint64_t chunk, const struct box *box, object_list *list);

bool object_read(struct database *database, wc_id id, wc_object *object);
void object_write(struct database *database, const wc_object *object);
void object_erase(struct database *database, wc_id id);

/* Adds to a list. */
void objects_after(struct database *database, wc_id id, size_t most, object_list *list);
/* Adds all those of the next chunks that may reach into a box, from the key `first`, for as long as they are at most
 * `most`. */
void objects_reaching(struct database *database, const struct kinds *kinds, const struct box *box, uint64_t first,
                      size_t most, object_list *list);
/* Gives them one by one, by id, for as long as nothing else is asked of the database. */
sqlite3_stmt *objects_transient(struct database *database);
/* Reads and checks the next row of any SELECT * FROM objects. */
bool objects_next(struct database *database, sqlite3_stmt *row, wc_object *object);
/* Fills an empty list, nearest first. */
void objects_near(struct database *database, const double point[3], double radius_m, size_t most, object_list *list);

#endif
