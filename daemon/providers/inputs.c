#include "providers/inputs.h"

#include <stdatomic.h>

#include "drft/mesh.h"

struct input {
    struct plain_read plain;
    struct input_reader *reader;
    _Atomic(struct piece *) piece; /* set by whichever worker decodes it first */
    uint64_t counted_bytes;
    unsigned references;
    VECTOR(struct input_set *) waiters;
    struct list link; /* in `lru` */
};

/* An input that adds a page to the index has no bytes. It has this offset, and the page as its length. */
#define PAGE_OFFSET DRFT_UNKNOWN_OFFSET

static uint64_t key_of(uint64_t offset, uint64_t length)
{
    return offset << 32 | length;
}

void input_cache_init(struct input_cache *cache, uint64_t limit_bytes)
{
    *cache = (struct input_cache){.limit_bytes = limit_bytes};
    list_init(&cache->lru);
}

static void input_free(struct input *input)
{
    plain_read_cancel(&input->plain);
    input->reader->cache->used_bytes -= input->counted_bytes;
    list_remove(&input->link);
    piece_free(input->piece);
    VECTOR_FREE(&input->waiters);
    free(input->plain.read.buffer);
    free(input);
}

static void input_forget(struct input *input)
{
    map_remove(&input->reader->table, key_of(input->plain.read.offset, input->plain.read.length));
    input_free(input);
}

static void recount(struct input *input)
{
    struct input_cache *cache = input->reader->cache;
    const struct piece *piece = input->piece;
    uint64_t bytes = sizeof *input + (input->plain.read.offset == PAGE_OFFSET ? 0 : input->plain.read.length) +
                     (piece ? piece_bytes(piece->vertex_count, piece->index_count, piece->attributes) : 0);
    cache->used_bytes -= input->counted_bytes;
    /* Inputs of all sizes come and go, which leaves holes in the heap of about a third as much again. */
    input->counted_bytes = bytes + bytes / 3;
    cache->used_bytes += input->counted_bytes;
}

static void evict_to_limit(struct input_cache *cache)
{
    LIST_EACH (input, &cache->lru, struct input, link) {
        if (cache->used_bytes <= cache->limit_bytes)
            return;
        input_forget(input);
    }
}

void input_reader_open(struct input_reader *reader, struct input_cache *cache, struct version *version)
{
    *reader = (struct input_reader){.cache = cache, .version = version_hold(version)};
}

void input_reader_close(struct input_reader *reader)
{
    MAP_EACH (slot, &reader->table)
        input_free(slot->pointer);
    map_free(&reader->table);
    indexed_file_release(reader->indexed);
    version_release(reader->version);
}

/* The gravest one is kept. */
static void note_error(struct input_set *set, enum gathering outcome, const struct error *error)
{
    if (set->outcome >= outcome)
        return;
    free(set->error);
    set->outcome = outcome;
    set->error = memory_copy(error, sizeof *error);
}

static void arrived(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct input *input = CONTAINER_OF(read, struct input, plain.read);
    VECTOR_EACH (waiter, &input->waiters) {
        struct input_set *set = *waiter;
        set->waiting--;
        if (result != FETCH_DONE) {
            map_remove(&set->held, key_of(read->offset, read->length));
            note_error(set, result == FETCH_UNAVAILABLE ? GATHER_UNAVAILABLE : GATHER_FAILED, error);
        }
        if (!set->waiting || set->outcome)
            set->wake(set);
    }
    VECTOR_FREE(&input->waiters);
    if (result != FETCH_DONE)
        input_forget(input);
}

static void take_waiters_priority(struct input *input)
{
    uint32_t priority = UINT32_MAX;
    VECTOR_EACH (waiter, &input->waiters)
        priority = (*waiter)->priority < priority ? (*waiter)->priority : priority;
    if (priority != input->plain.read.priority)
        plain_read_set_priority(&input->plain, priority);
}

void inputs_set_priority(struct input_set *set, uint32_t priority)
{
    if (set->priority == priority)
        return;
    set->priority = priority;
    for (struct map_slot *slot = NULL; set->waiting && (slot = map_next(&set->held, slot));) {
        struct input *input = slot->pointer;
        if (input->waiters.count)
            take_waiters_priority(input);
    }
}

static struct input *input_start(struct input_set *set, uint32_t offset, uint32_t length)
{
    struct input_reader *reader = set->reader;
    void *buffer = malloc(offset == PAGE_OFFSET ? 1 : length);
    if (!buffer) {
        note_error(set, GATHER_FAILED, &(struct error){"the daemon is out of memory for a chunk of the file", true});
        return NULL;
    }
    struct input *input = NEW(struct input);
    input->plain.read = (struct fetch_read){
        .offset = offset, .length = length, .buffer = buffer, .priority = set->priority, .done = arrived};
    input->reader = reader;
    list_init(&input->link);
    map_put(&reader->table, key_of(offset, length), input);
    recount(input);
    evict_to_limit(reader->cache);
    if (offset == PAGE_OFFSET)
        plain_read_pages(reader->version, reader->indexed, &input->plain, &length, 1);
    else
        plain_read_start(reader->version, reader->indexed, &input->plain);
    return input;
}

static const max_align_t no_bytes;

static const void *hold(struct input_set *set, uint32_t offset, uint32_t length)
{
    struct input *input = map_get(&set->held, key_of(offset, length));
    if (input)
        return plain_read_is_running(&input->plain) ? NULL : input->plain.read.buffer;
    if (set->outcome)
        return NULL;
    input = map_get(&set->reader->table, key_of(offset, length));
    if (!input && !(input = input_start(set, offset, length)))
        return NULL;
    map_put(&set->held, key_of(offset, length), input);
    input->references++;
    list_remove(&input->link);
    if (!plain_read_is_running(&input->plain))
        return input->plain.read.buffer;
    VECTOR_PUSH(&input->waiters, set);
    set->waiting++;
    if (set->priority < input->plain.read.priority)
        plain_read_set_priority(&input->plain, set->priority);
    return NULL;
}

const void *inputs_get(struct input_set *set, uint32_t offset, uint32_t length)
{
    assert(offset != PAGE_OFFSET || !length);
    return length ? hold(set, offset, length) : &no_bytes;
}

const void *inputs_chunk(struct input_set *set, const struct drft_chunk *chunk)
{
    return inputs_know(set, chunk) ? inputs_get(set, chunk->offset, chunk->length) : NULL;
}

bool inputs_page(struct input_set *set, uint32_t page)
{
    return set->reader->indexed->index.pages[page].is_added || hold(set, PAGE_OFFSET, page);
}

bool inputs_know(struct input_set *set, const struct drft_chunk *chunk)
{
    return drft_chunk_is_known(chunk) || inputs_page(set, drftz_page_of(&set->reader->indexed->index, chunk));
}

void inputs_awaited(const struct input_set *set, struct byte_ranges *ranges)
{
    MAP_EACH (slot, &set->held)
        plain_read_awaited(&((const struct input *)slot->pointer)->plain, ranges);
}

bool inputs_holds(const struct input_set *set, uint32_t offset, uint32_t length)
{
    return map_get(&set->held, key_of(offset, length)) != NULL;
}

enum gathering inputs_check(struct input_set *set, struct error *error)
{
    enum gathering outcome = set->outcome;
    if (!outcome)
        return set->waiting ? GATHER_WAITING : GATHER_DONE;
    *error = *set->error;
    free(set->error);
    set->error = NULL;
    set->outcome = GATHER_DONE;
    return outcome;
}

const void *inputs_held(const struct input_set *set, const struct drft_chunk *chunk)
{
    const struct input *input = map_get(&set->held, key_of(chunk->offset, chunk->length));
    return input ? input->plain.read.buffer : (const void *)&no_bytes;
}

const struct piece *inputs_piece(const struct input_set *set, const struct drft_chunk *chunk, struct error *error)
{
    struct input *input = map_get(&set->held, key_of(chunk->offset, chunk->length));
    if (!input) {
        error_set(error, "it is empty");
        drft_blame(chunk, error);
        return NULL;
    }
    struct piece *known = atomic_load(&input->piece);
    if (known)
        return known;
    struct piece *piece = drft_piece_read(chunk, input->plain.read.buffer, error);
    if (!piece)
        drft_blame(chunk, error);
    if (!piece || atomic_compare_exchange_strong(&input->piece, &known, piece))
        return piece;
    piece_free(piece);
    return known;
}

static void release_input(struct input_set *set, struct input *input)
{
    for (size_t i = 0; i < input->waiters.count; i++) {
        if (input->waiters.items[i] == set) {
            VECTOR_REMOVE(&input->waiters, i);
            set->waiting--;
            break;
        }
    }
    if (--input->references) {
        if (input->waiters.count)
            take_waiters_priority(input);
    } else if (plain_read_is_running(&input->plain)) {
        input_forget(input);
    } else {
        recount(input);
        list_push_back(&input->reader->cache->lru, &input->link);
    }
}

void inputs_drop(struct input_set *set, uint32_t offset, uint32_t length)
{
    struct input *input = map_get(&set->held, key_of(offset, length));
    if (!input)
        return;
    map_remove(&set->held, key_of(offset, length));
    release_input(set, input);
}

void inputs_free(struct input_set *set)
{
    if (!set->reader)
        return;
    MAP_EACH (slot, &set->held)
        release_input(set, slot->pointer);
    map_free(&set->held);
    free(set->error);
    *set = (struct input_set){.reader = set->reader, .wake = set->wake};
    evict_to_limit(set->reader->cache);
}
