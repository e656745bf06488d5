#include "stream/block.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "private/blocks.h"

#define NO_PAGES_PAUSE_NS (250 * NS_PER_MS)

enum {
    FORGET_AFTER_BLOCKS = 16384,
    /* Each of these takes under a millisecond. */
    FORGET_STEP_SLOTS = 2048,
    EVICT_STEP_BLOCKS = 1024,
};

void blocks_init(struct blocks *blocks, struct arena *arena)
{
    *blocks = (struct blocks){.arena = arena, .pass = 1};
    list_init(&blocks->tables);
    list_init(&blocks->wanted);
    list_init(&blocks->unwanted[false]);
    list_init(&blocks->unwanted[true]);
}

/* ---- Records ---- */

struct block_table *block_table_new(struct blocks *blocks, struct source *source)
{
    struct block_table *table = NEW(struct block_table);
    table->source = source;
    table->blocks = blocks;
    list_push_back(&blocks->tables, &table->link);
    source->table = table;
    return table;
}

static uint64_t hash_of(struct block_key key)
{
    return hash_number(key.what, key.which);
}

static bool has_key(const struct block *block, struct block_key key)
{
    return block->key.what == key.what && block->key.which == key.which;
}

static struct block *find_record(const struct block_table *table, struct block_key key)
{
    struct block *block = map_get(&table->records, hash_of(key));
    while (block && !has_key(block, key))
        block = block->same_hash;
    return block;
}

static void add_record(struct block_table *table, struct block_key key, struct block *block)
{
    block->table = table;
    block->key = key;
    block->same_hash = map_get(&table->records, hash_of(key));
    map_put(&table->records, hash_of(key), block);
}

static void remove_record(struct block *block)
{
    struct block *first = map_get(&block->table->records, hash_of(block->key)), **link = &first;
    while (*link != block)
        link = &(*link)->same_hash;
    *link = block->same_hash;
    if (first)
        map_put(&block->table->records, hash_of(block->key), first);
    else
        map_remove(&block->table->records, hash_of(block->key));
}

struct block *block_of(struct block_table *table, struct block_key key)
{
    struct block *block = find_record(table, key);
    if (!block) {
        block = NEW(struct block);
        list_init(&block->link);
        add_record(table, key, block);
        table->blocks->count++;
    }
    block->seen_pass = table->blocks->pass;
    return block;
}

struct block *block_of_likely(struct block_table *table, struct block_key key, struct block *likely)
{
    if (!likely || likely->table != table || !has_key(likely, key))
        return block_of(table, key);
    likely->seen_pass = table->blocks->pass;
    return likely;
}

static void drop_needs(struct block *block)
{
    VECTOR_EACH (need, &block->needs)
        need->block->parents--;
    block->needs.count = 0;
}

/* The needs are taken anew each time, since one that has come from an earlier source was planned by that. */
void block_take_plan(struct block *block, const struct plan *plan)
{
    block->bytes = arena_round(block->table->blocks->arena, plan->bytes);
    drop_needs(block);
    block->planned = true;
    VECTOR_EACH (need, &plan->needs) {
        struct block *needed = block_of(block->table, need->key);
        needed->parents++;
        VECTOR_PUSH(&block->needs, (struct needed){needed, need->shown});
    }
}

void block_set_error(struct block *block, enum block_error error, const char *why)
{
    free(block->why);
    block->why = why ? text_copy(why) : NULL;
    block->error = (uint8_t)error;
}

static void record_free(struct block *block)
{
    block->table->blocks->count--;
    VECTOR_FREE(&block->needs);
    free(block->why);
    free(block);
}

static bool is_evictable(const struct block *block)
{
    return !block->references && !block->is_on_worker;
}

/* A resident block with no bytes and no needs, such as an empty cell's, goes too: no budget would ever evict it. */
static bool is_forgettable(const struct block *block)
{
    bool is_empty = !block->run.bytes && !block->needs.count && is_evictable(block);
    return (!block_is_resident(block) || is_empty) && !block->work && !block->wants && !block->parents &&
           block->seen_pass < block->table->blocks->forgetting_pass;
}

/* True when that empties the slot, into which another may then have moved. */
static bool forget_slot(struct block_table *table, struct map_slot *slot)
{
    struct block *first = slot->pointer;
    for (struct block **link = &first, *block; (block = *link);) {
        if (!is_forgettable(block)) {
            link = &block->same_hash;
            continue;
        }
        *link = block->same_hash;
        list_remove(&block->link);
        contents_free(&block->contents);
        drop_needs(block);
        record_free(block);
    }
    if (first)
        slot->pointer = first;
    else
        map_remove(&table->records, slot->key);
    return !first;
}

bool blocks_should_forget(const struct blocks *blocks)
{
    return !blocks->forgetting_pass && blocks->count > blocks->count_after_forgetting * 3 / 2 + FORGET_AFTER_BLOCKS;
}

void blocks_start_forgetting(struct blocks *blocks)
{
    blocks->forgetting_pass = blocks->pass;
    LIST_EACH (table, &blocks->tables, struct block_table, link)
        table->next_to_forget = 0;
}

static void shrink_table(struct block_table *table)
{
    if (table->records.capacity <= 16 * table->records.count + FORGET_STEP_SLOTS)
        return;
    struct map records = {0};
    MAP_EACH (slot, &table->records)
        map_put(&records, slot->key, slot->pointer);
    map_free(&table->records);
    table->records = records;
}

/* A table may change between steps. A record that is missed for that goes the next time. */
bool blocks_forget_some(struct blocks *blocks)
{
    unsigned looked_at = 0;
    LIST_EACH (table, &blocks->tables, struct block_table, link) {
        while (table->next_to_forget < table->records.capacity) {
            if (looked_at++ == FORGET_STEP_SLOTS)
                return true;
            struct map_slot *slot = &table->records.slots[table->next_to_forget];
            table->next_to_forget += !slot->pointer || !forget_slot(table, slot);
        }
    }
    LIST_EACH (table, &blocks->tables, struct block_table, link)
        shrink_table(table);
    blocks->count_after_forgetting = blocks->count;
    blocks->forgetting_pass = 0;
    return false;
}

/* ---- From one source to the next ---- */

static bool keeps_materials(const struct block *block, struct block_mover *mover)
{
    for (size_t i = 0; mover->keeps_material && i < block->contents.draws.count; i++) {
        const struct material_record *record =
            (const void *)(block->table->blocks->arena->bytes + block->contents.draws.items[i].material);
        if (!mover->keeps_material(mover, block->key, &record->material))
            return false;
    }
    return true;
}

static bool move(struct block *block, struct block_table *to, struct block_mover *mover, uint64_t stamp)
{
    if (block->stamp == stamp)
        return block->table == to;
    block->stamp = stamp;
    struct block_key key = block->key;
    if (block->presence != BLOCK_WHOLE || !mover->rename(mover, &key) || find_record(to, key) ||
        !keeps_materials(block, mover))
        return false;
    VECTOR_EACH (need, &block->needs)
        if (need->block->table != to && (need->block->table != block->table || !move(need->block, to, mover, stamp)))
            return false;
    remove_record(block);
    add_record(to, key, block);
    mover->moved(mover, key, &block->contents);
    block->generation++;
    return true;
}

void source_move_blocks(struct source *to, struct source *from, struct block_mover *mover)
{
    VECTOR(struct block *) records = {0};
    MAP_EACH (slot, &from->table->records)
        for (struct block *block = slot->pointer; block; block = block->same_hash)
            VECTOR_PUSH(&records, block);
    uint64_t stamp = ++to->table->blocks->last_stamp;
    VECTOR_EACH (block, &records)
        move(*block, to->table, mover, stamp);
    VECTOR_FREE(&records);
}

/* ---- Memory ---- */

static void set_class(struct block *block, bool is_detail)
{
    if (is_detail == block->is_detail)
        return;
    block->table->blocks->detail_bytes += is_detail ? block->run.bytes : -block->run.bytes;
    block->is_detail = is_detail;
}

/* For a block that has just become both wanted and resident. */
static void keep(struct block *block)
{
    struct blocks *blocks = block->table->blocks;
    blocks->wanted_bytes += block->run.bytes;
    block->idle_ticks = 0;
    list_remove(&block->link);
    list_push_back(&blocks->wanted, &block->link);
    VECTOR_EACH (need, &block->needs)
        block_want(need->block, block_is_wanted(need->block) ? need->block->is_detail : block->is_detail);
}

void block_want(struct block *block, bool is_detail)
{
    set_class(block, is_detail);
    if (block->wants++ || !block_is_resident(block))
        return;
    block->table->blocks->hits += block->run.bytes != 0;
    keep(block);
}

static void queue_for_eviction(struct block *block)
{
    struct blocks *blocks = block->table->blocks;
    block->ticket = ++blocks->last_ticket;
    list_remove(&block->link);
    list_push_back(&blocks->unwanted[block->is_detail], &block->link);
}

/* Undoes keep(). */
static void let_go(struct block *block)
{
    block->table->blocks->wanted_bytes -= block->run.bytes;
    queue_for_eviction(block);
    VECTOR_EACH (need, &block->needs)
        block_unwant(need->block);
}

void block_unwant(struct block *block)
{
    if (!--block->wants && block_is_resident(block))
        let_go(block);
}

static void evict(struct block *block)
{
    struct blocks *blocks = block->table->blocks;
    assert(is_evictable(block));
    if (block->work)
        blocks->end_work(block->work);
    VECTOR_EACH (need, &block->needs)
        need->block->references--;
    blocks->all_bytes -= block->run.bytes;
    blocks->detail_bytes -= block->is_detail ? block->run.bytes : 0;
    blocks->evicted += block->run.bytes != 0;
    arena_release(blocks->arena, block->run);
    contents_free(&block->contents);
    list_remove(&block->link);
    block->run = (struct arena_run){0};
    block->presence = BLOCK_ABSENT;
}

/* How many bytes have to be free: in the arena, within the limit for all blocks, and within that for detail. */
struct room {
    uint64_t arena_bytes, block_bytes, detail_bytes;
    bool may_use_reserve;
};

static uint64_t limit_for(const struct blocks *blocks, struct room room)
{
    return room.may_use_reserve ? blocks->limits.all_bytes : blocks->common_bytes;
}

static bool lacks_any_kind(const struct blocks *blocks, struct room room)
{
    return blocks->arena->used_bytes + room.arena_bytes > blocks->arena->budget_bytes ||
           (room.block_bytes && blocks->all_bytes + room.block_bytes > limit_for(blocks, room));
}

static bool lacks(const struct blocks *blocks, struct room room)
{
    return lacks_any_kind(blocks, room) ||
           (room.detail_bytes && blocks->detail_bytes + room.detail_bytes > blocks->limits.detail_bytes);
}

static struct block *longest_unwanted(const struct blocks *blocks, bool detail_only)
{
    struct block *detail = LIST_FIRST_OF(&blocks->unwanted[true], struct block, link);
    struct block *essential = detail_only ? NULL : LIST_FIRST_OF(&blocks->unwanted[false], struct block, link);
    return essential && (!detail || essential->ticket < detail->ticket) ? essential : detail;
}

/* A block that is held goes to the back, so that the next search need not pass it again. It gets another turn after
 * any eviction, which may have let go of it. */
static bool make_room(struct blocks *blocks, struct room room)
{
    for (uint64_t last_untried = blocks->last_ticket; lacks(blocks, room);) {
        struct block *block = longest_unwanted(blocks, !lacks_any_kind(blocks, room));
        if (!block || block->ticket > last_untried)
            return false;
        if (is_evictable(block)) {
            evict(block);
            last_untried = blocks->last_ticket;
        } else {
            queue_for_eviction(block);
        }
    }
    return true;
}

static void evict_unwanted(struct blocks *blocks)
{
    make_room(blocks, (struct room){.arena_bytes = blocks->arena->budget_bytes});
}

static bool allot(struct blocks *blocks, struct room room, struct allotment *allotment)
{
    if (room.block_bytes > limit_for(blocks, room) || room.detail_bytes > blocks->limits.detail_bytes ||
        !make_room(blocks, room))
        return false;
    if (arena_allot(blocks->arena, room.arena_bytes, allotment))
        return true;
    /* Small blocks are strewn over all the addresses. */
    evict_unwanted(blocks);
    return arena_allot(blocks->arena, room.arena_bytes, allotment);
}

bool block_allot(struct block *block, struct allotment *allotment)
{
    struct blocks *blocks = block->table->blocks;
    if (block->bytes && clock_now_ns() < blocks->paused_until_ns)
        return false;
    VECTOR_EACH (need, &block->needs)
        need->block->references++;
    struct room room = {block->bytes, block->bytes, block->is_detail ? block->bytes : 0, block_may_use_reserve(block)};
    *allotment = (struct allotment){0};
    if (block->bytes && !allot(blocks, room, allotment)) {
        VECTOR_EACH (need, &block->needs)
            need->block->references--;
        return false;
    }
    block->run = allotment->run;
    blocks->all_bytes += room.block_bytes;
    blocks->detail_bytes += room.detail_bytes;
    keep(block);
    return true;
}

/* After the system has refused pages, and their run has been released. */
void blocks_back_off(struct blocks *blocks)
{
    log_warning("the system is out of memory, so loading has to wait: free some, or lower cache.memory");
    evict_unwanted(blocks);
    arena_trim(blocks->arena, UINT64_MAX);
    blocks->paused_until_ns = clock_now_ns() + NO_PAGES_PAUSE_NS;
}

void block_discard(struct block *block)
{
    if (block_is_wanted(block))
        let_go(block);
    evict(block);
}

void block_pages_refused(struct block *block)
{
    block_discard(block);
    blocks_back_off(block->table->blocks);
}

bool blocks_have_room(struct blocks *blocks, uint64_t bytes)
{
    return make_room(blocks, (struct room){.arena_bytes = bytes});
}

struct arena_run blocks_allot_unprepared(struct blocks *blocks, uint64_t bytes, struct allotment *allotment)
{
    if (!allot(blocks, (struct room){.arena_bytes = arena_round(blocks->arena, bytes)}, allotment))
        *allotment = (struct allotment){0};
    return allotment->run;
}

struct arena_run blocks_allot_for_frame(struct blocks *blocks, uint64_t bytes)
{
    struct allotment allotment;
    if (!blocks_allot_unprepared(blocks, bytes, &allotment).bytes)
        return (struct arena_run){0};
    bool prepared = arena_prepare(blocks->arena, &allotment);
    arena_settle(blocks->arena, &allotment);
    if (prepared)
        return allotment.run;
    arena_release(blocks->arena, allotment.run);
    blocks_back_off(blocks);
    return (struct arena_run){0};
}

void blocks_shrink(struct blocks *blocks)
{
    make_room(blocks, (struct room){0});
}

/* Evicts the unwanted blocks that have been idle for `ticks`, or with 0 those whose table has no world. True when it
 * stopped early. */
static bool evict_some(struct blocks *blocks, unsigned ticks)
{
    unsigned evicted = 0;
    /* Evicting a block lets go of its needs, which may have been passed already. */
    for (unsigned before = UINT32_MAX; evicted != before;) {
        before = evicted;
        for (size_t i = 0; i < COUNT_OF(blocks->unwanted); i++) {
            LIST_EACH (block, &blocks->unwanted[i], struct block, link) {
                if (!(ticks ? block->idle_ticks == ticks : !block->table->world) || !is_evictable(block))
                    continue;
                evict(block);
                if (++evicted == EVICT_STEP_BLOCKS)
                    return true;
            }
        }
    }
    return false;
}

bool blocks_age(struct blocks *blocks, unsigned ticks)
{
    for (size_t i = 0; i < COUNT_OF(blocks->unwanted); i++)
        LIST_EACH (block, &blocks->unwanted[i], struct block, link)
            block->idle_ticks += block->idle_ticks < ticks;
    return longest_unwanted(blocks, false);
}

bool blocks_evict_idle(struct blocks *blocks, unsigned ticks)
{
    return evict_some(blocks, ticks);
}

/* An earlier table may still need blocks that have moved to this one. It comes first in the list, and goes first. */
static bool is_in_use(const struct block_table *table)
{
    size_t parents_elsewhere = 0;
    MAP_EACH (slot, &table->records) {
        for (const struct block *block = slot->pointer; block; block = block->same_hash) {
            if (block_is_resident(block) || block->work || block->wants)
                return true;
            parents_elsewhere += block->parents;
            VECTOR_EACH (need, &block->needs)
                parents_elsewhere -= need->block->table == table;
        }
    }
    return parents_elsewhere;
}

static void destroy_if_unused(struct block_table *table)
{
    if (is_in_use(table))
        return;
    MAP_EACH (slot, &table->records)
        for (struct block *block = slot->pointer; block; block = block->same_hash)
            drop_needs(block);
    MAP_EACH (slot, &table->records) {
        for (struct block *block = slot->pointer, *next; block; block = next) {
            next = block->same_hash;
            record_free(block);
        }
    }
    map_free(&table->records);
    list_remove(&table->link);
    table->source->ops->destroy(table->source);
    free(table);
}

bool blocks_have_old_tables(const struct blocks *blocks)
{
    LIST_EACH (table, &blocks->tables, struct block_table, link)
        if (!table->world)
            return true;
    return false;
}

bool blocks_drain_old_tables(struct blocks *blocks)
{
    if (!blocks_have_old_tables(blocks))
        return false;
    if (evict_some(blocks, 0))
        return true;
    LIST_EACH (table, &blocks->tables, struct block_table, link)
        if (!table->world)
            destroy_if_unused(table);
    return false;
}
