/* Placed objects as a save has them. Over them lies a tree of quarters, each of which sums up a square of the world:
 * a chunk at level 0, and QUARTER_FAN times as wide at each level up. Only the quarters that a view comes near are
 * ever read, so objects elsewhere cost nothing. Faults are left in the database. */
#ifndef SAVE_OBJECTS_H
#define SAVE_OBJECTS_H

#include "save/database.h"
#include "save/edition.h"

enum {
    QUARTER_FAN_BITS = 8, /* of a key: 16 x 16 */
    QUARTER_LEVELS = 5,
    QUARTER_LEVEL_SHIFT = 48,
    CHUNK_KEY_BITS = 20,
};

/* The key of what is above the top level. */
#define QUARTER_ROOT ((uint64_t)QUARTER_LEVELS << QUARTER_LEVEL_SHIFT)

struct quarter {
    uint64_t key;
    uint64_t count; /* of objects; it is gone at 0 */
    uint64_t hash;  /* the sum of theirs */
    struct box box; /* of their positions, and of some that have left */
};

typedef VECTOR(struct quarter) quarter_list;
typedef VECTOR(wc_object) object_list;

static inline uint64_t quarter_of_chunk(int64_t i, int64_t j)
{
    return index_key(i, j, CHUNK_KEY_BITS);
}

static inline unsigned quarter_level(uint64_t key)
{
    return (unsigned)(key >> QUARTER_LEVEL_SHIFT);
}

static inline uint64_t quarter_parent(uint64_t key)
{
    uint64_t place = key & (((uint64_t)1 << QUARTER_LEVEL_SHIFT) - 1);
    return (uint64_t)(quarter_level(key) + 1) << QUARTER_LEVEL_SHIFT | place >> QUARTER_FAN_BITS;
}

/* Takes in a quarter's objects, whatever their kinds. */
struct box objects_box(const struct library *library, const struct quarter *quarter);

uint64_t quarter_of_object(const wc_object *object);
uint64_t object_hash(const wc_object *object);

/* Its count is 0 where there is none. */
struct quarter quarter_read(struct database *database, uint64_t key);
void quarter_write(struct database *database, const struct quarter *quarter);
/* Each adds to a list, in the order of keys or ids, and checks what it has read against the quarter above. */
void quarters_under(struct database *database, uint64_t parent, quarter_list *list);
void objects_of_chunk(struct database *database, uint64_t key, object_list *list);

/* Adds the chunks that may have an object in a box. */
void chunks_meeting(struct database *database, const struct box *box, quarter_list *list);

bool object_read(struct database *database, wc_id id, wc_object *object);
void object_write(struct database *database, const wc_object *object);
void object_erase(struct database *database, wc_id id);

/* Each adds to a list. */
void objects_after(struct database *database, wc_id id, size_t most, object_list *list);
void objects_transient(struct database *database, object_list *list);
/* Fills an empty list, nearest first. */
void objects_near(struct database *database, const double point[3], double radius_m, size_t most, object_list *list);

#endif
