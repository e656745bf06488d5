#include "save/index.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

uint64_t record_hash(unsigned layer, uint64_t key, const void *bytes, size_t length)
{
    return hash_bytes(hash_number(layer, key), bytes, length);
}

struct index *index_record_new(unsigned layer, uint64_t key, const void *bytes, size_t length)
{
    struct index *record = memory_new(1, sizeof *record + length);
    atomic_init(&record->references, 1);
    record->first = record->last = key;
    record->hash = record_hash(layer, key, bytes, length);
    record->count = 1;
    record->box = box_empty();
    record->length = length;
    if (length)
        memcpy(record->bytes, bytes, length);
    return record;
}

struct index *index_hold(struct index *index)
{
    if (index)
        atomic_fetch_add(&index->references, 1);
    return index;
}

void index_release(struct index *index)
{
    if (!index || atomic_fetch_sub(&index->references, 1) > 1)
        return;
    index_release(index->halves[0]);
    index_release(index->halves[1]);
    free(index);
}

/* The highest bit in which a fork's keys differ. */
static unsigned split_of(const struct index *fork)
{
    return 63 - (unsigned)__builtin_clzll(fork->first ^ fork->last);
}

static bool belongs_under(const struct index *node, uint64_t key)
{
    return node->halves[0] && (key ^ node->first) >> split_of(node) <= 1;
}

static struct index *join(struct index *low, struct index *high)
{
    if (!low || !high)
        return low ? low : high;
    struct index *fork = NEW(struct index);
    atomic_init(&fork->references, 1);
    fork->first = low->first;
    fork->last = high->last;
    fork->hash = low->hash + high->hash;
    fork->count = low->count + high->count;
    fork->length = low->length + high->length;
    fork->box = low->box;
    box_add(&fork->box, &high->box);
    fork->halves[0] = low;
    fork->halves[1] = high;
    return fork;
}

/* Puts `record`, which may be NULL, in the place of `key`. */
static struct index *replace(struct index *node, uint64_t key, struct index *record)
{
    if (!node)
        return record;
    if (belongs_under(node, key)) {
        struct index *halves[2] = {index_hold(node->halves[0]), index_hold(node->halves[1])};
        unsigned side = key >> split_of(node) & 1;
        index_release(node);
        halves[side] = replace(halves[side], key, record);
        return join(halves[0], halves[1]);
    }
    if (key != node->first)
        return key < node->first ? join(record, node) : join(node, record);
    index_release(node);
    return record;
}

struct index *index_put(struct index *index, struct index *record)
{
    return replace(index, record->first, record);
}

struct index *index_remove(struct index *index, uint64_t key)
{
    return replace(index, key, NULL);
}

uint64_t index_bytes(const struct index *index)
{
    enum {
        NODE_BYTES = 128
    };
    _Static_assert(sizeof *index + sizeof(size_t) <= NODE_BYTES, "a node fits, with the allocator's word");
    return index ? index->length + index->count * 2 * NODE_BYTES : 0;
}

const struct index *index_from(const struct index *index, uint64_t key)
{
    if (!index || key > index->last)
        return NULL;
    while (index->halves[0])
        index = index->halves[key > index->halves[0]->last];
    return index;
}

const struct index *index_get(const struct index *index, uint64_t key)
{
    while (index && index->halves[0] && key >= index->first && key <= index->last)
        index = index->halves[key > index->halves[0]->last];
    return index && index->first == key ? index : NULL;
}

static void add_up(const struct index *node, uint64_t first, uint64_t last, const struct box *box,
                   struct index_sum *sum)
{
    if (!node || node->last < first || node->first > last || !box_meets(&node->box, box))
        return;
    bool is_within = node->first >= first && node->last <= last;
    for (int k = 0; k < 3; k++)
        is_within &= node->box.min[k] >= box->min[k] && node->box.max[k] <= box->max[k];
    if (is_within || !node->halves[0]) {
        sum->hash += node->hash;
        box_add(&sum->box, &node->box);
        return;
    }
    add_up(node->halves[0], first, last, box, sum);
    add_up(node->halves[1], first, last, box, sum);
}

struct index_sum index_sum(const struct index *index, uint64_t first, uint64_t last, const struct box *box)
{
    struct index_sum sum = {0, box_empty()};
    add_up(index, first, last, box, &sum);
    return sum;
}

static uint64_t spread(uint64_t bits)
{
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFF;
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF;
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F;
    bits = (bits | bits << 2) & 0x3333333333333333;
    return (bits | bits << 1) & 0x5555555555555555;
}

uint64_t index_key(int64_t i, int64_t j, unsigned bits)
{
    uint64_t half = (uint64_t)1 << (bits - 1), mask = 2 * half - 1;
    return spread(((uint64_t)i + half) & mask) | spread(((uint64_t)j + half) & mask) << 1;
}

void index_place(uint64_t key, unsigned bits, int32_t place[2])
{
    for (unsigned k = 0; k < 2; k++) {
        int64_t value = 0;
        for (unsigned bit = 0; bit < bits; bit++)
            value |= (int64_t)(key >> (2 * bit + k) & 1) << bit;
        place[k] = (int32_t)(value - ((int64_t)1 << bits) / 2);
    }
}
