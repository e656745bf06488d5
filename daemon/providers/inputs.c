#include "providers/inputs.h"

#include <stdatomic.h>

#include "drft/mesh.h"

struct input {
    struct fetch_read read;
    struct supply *supply;
    _Atomic(struct piece *) piece; /* set by whichever worker decodes it first */
    uint64_t counted_bytes;
    unsigned holds;
    VECTOR(struct intake *) waiters;
    struct list link; /* in `unheld` */
};

static uint64_t key_of(uint64_t offset, uint64_t length)
{
    return offset << 32 | length;
}

void inputs_init(struct inputs *inputs, uint64_t limit_bytes)
{
    *inputs = (struct inputs){.limit_bytes = limit_bytes};
    list_init(&inputs->unheld);
}

static void input_free(struct input *input)
{
    fetch_cancel(&input->read);
    input->supply->inputs->used_bytes -= input->counted_bytes;
    list_remove(&input->link);
    piece_free(input->piece);
    VECTOR_FREE(&input->waiters);
    free(input->read.buffer);
    free(input);
}

static void input_forget(struct input *input)
{
    map_remove(&input->supply->table, key_of(input->read.offset, input->read.length));
    input_free(input);
}

static void recount(struct input *input)
{
    struct inputs *inputs = input->supply->inputs;
    const struct piece *piece = input->piece;
    uint64_t bytes = sizeof *input + input->read.length +
                     (piece ? piece_bytes(piece->vertex_count, piece->index_count, piece->attributes) : 0);
    inputs->used_bytes -= input->counted_bytes;
    /* Inputs of all sizes come and go, which leaves holes in the heap of about a third as much again. */
    input->counted_bytes = bytes + bytes / 3;
    inputs->used_bytes += input->counted_bytes;
}

static void keep_to_limit(struct inputs *inputs)
{
    LIST_EACH (input, &inputs->unheld, struct input, link) {
        if (inputs->used_bytes <= inputs->limit_bytes)
            return;
        input_forget(input);
    }
}

void supply_open(struct supply *supply, struct inputs *inputs, struct version *version)
{
    *supply = (struct supply){.inputs = inputs, .version = version_hold(version)};
}

void supply_close(struct supply *supply)
{
    MAP_EACH (slot, &supply->table)
        input_free(slot->pointer);
    map_free(&supply->table);
    version_release(supply->version);
}

static void note_trouble(struct intake *intake, enum gathering trouble, const char *why)
{
    if (intake->trouble >= trouble)
        return;
    free(intake->why);
    intake->trouble = trouble;
    intake->why = text_copy(why);
}

static void arrived(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct input *input = CONTAINER_OF(read, struct input, read);
    VECTOR_EACH (waiter, &input->waiters) {
        struct intake *intake = *waiter;
        intake->waiting--;
        if (result != FETCH_DONE) {
            map_remove(&intake->held, key_of(read->offset, read->length));
            note_trouble(intake, result == FETCH_UNAVAILABLE ? GATHER_UNAVAILABLE : GATHER_FAILED, error->text);
        }
        if (!intake->waiting || intake->trouble)
            intake->wake(intake);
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
    if (priority != input->read.priority)
        fetch_set_priority(&input->read, priority);
}

void intake_set_priority(struct intake *intake, uint32_t priority)
{
    if (intake->priority == priority)
        return;
    intake->priority = priority;
    for (struct map_slot *slot = NULL; intake->waiting && (slot = map_next(&intake->held, slot));) {
        struct input *input = slot->pointer;
        if (input->waiters.count)
            take_waiters_priority(input);
    }
}

static struct input *input_start(struct intake *intake, uint32_t offset, uint32_t length)
{
    struct supply *supply = intake->supply;
    void *buffer = malloc(length);
    if (!buffer) {
        note_trouble(intake, GATHER_FAILED, "the daemon is out of memory for a chunk of the file");
        return NULL;
    }
    struct input *input = NEW(struct input);
    input->read = (struct fetch_read){
        .offset = offset, .length = length, .buffer = buffer, .priority = intake->priority, .done = arrived};
    input->supply = supply;
    list_init(&input->link);
    map_put(&supply->table, key_of(offset, length), input);
    recount(input);
    keep_to_limit(supply->inputs);
    fetch_start(supply->version, &input->read);
    return input;
}

static const max_align_t no_bytes;

const void *intake_get(struct intake *intake, uint32_t offset, uint32_t length)
{
    if (!length)
        return &no_bytes;
    struct input *input = map_get(&intake->held, key_of(offset, length));
    if (input)
        return input->read.pending ? NULL : input->read.buffer;
    if (intake->trouble)
        return NULL;
    input = map_get(&intake->supply->table, key_of(offset, length));
    if (!input && !(input = input_start(intake, offset, length)))
        return NULL;
    map_put(&intake->held, key_of(offset, length), input);
    input->holds++;
    list_remove(&input->link);
    if (!input->read.pending)
        return input->read.buffer;
    VECTOR_PUSH(&input->waiters, intake);
    intake->waiting++;
    if (intake->priority < input->read.priority)
        fetch_set_priority(&input->read, intake->priority);
    return NULL;
}

bool intake_holds(const struct intake *intake, uint32_t offset, uint32_t length)
{
    return map_get(&intake->held, key_of(offset, length)) != NULL;
}

enum gathering intake_verdict(struct intake *intake, struct error *error)
{
    enum gathering trouble = intake->trouble;
    if (!trouble)
        return intake->waiting ? GATHER_WAITING : GATHER_DONE;
    error_set(error, "%s", intake->why);
    free(intake->why);
    intake->why = NULL;
    intake->trouble = GATHER_DONE;
    return trouble;
}

const void *intake_held(const struct intake *intake, const struct drft_chunk *chunk)
{
    const struct input *input = map_get(&intake->held, key_of(chunk->offset, chunk->length));
    return input ? input->read.buffer : (const void *)&no_bytes;
}

const struct piece *intake_piece(const struct intake *intake, const struct drft_chunk *chunk, struct error *error)
{
    struct input *input = map_get(&intake->held, key_of(chunk->offset, chunk->length));
    if (!input) {
        error_set(error, "it is empty");
        drft_blame(chunk, error);
        return NULL;
    }
    struct piece *known = atomic_load(&input->piece);
    if (known)
        return known;
    struct piece *piece = drft_piece_read(chunk, input->read.buffer, error);
    if (!piece)
        drft_blame(chunk, error);
    if (!piece || atomic_compare_exchange_strong(&input->piece, &known, piece))
        return piece;
    piece_free(piece);
    return known;
}

static void let_go(struct intake *intake, struct input *input)
{
    for (size_t i = 0; i < input->waiters.count; i++) {
        if (input->waiters.items[i] == intake) {
            VECTOR_REMOVE(&input->waiters, i);
            intake->waiting--;
            break;
        }
    }
    if (--input->holds) {
        if (input->waiters.count)
            take_waiters_priority(input);
    } else if (input->read.pending) {
        input_forget(input);
    } else {
        recount(input);
        list_push_back(&input->supply->inputs->unheld, &input->link);
    }
}

void intake_drop(struct intake *intake, uint32_t offset, uint32_t length)
{
    struct input *input = map_get(&intake->held, key_of(offset, length));
    if (!input)
        return;
    map_remove(&intake->held, key_of(offset, length));
    let_go(intake, input);
}

void intake_free(struct intake *intake)
{
    if (!intake->supply)
        return;
    MAP_EACH (slot, &intake->held)
        let_go(intake, slot->pointer);
    map_free(&intake->held);
    free(intake->why);
    *intake = (struct intake){.supply = intake->supply, .wake = intake->wake};
    keep_to_limit(intake->supply->inputs);
}
