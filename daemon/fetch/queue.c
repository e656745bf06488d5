#include "fetch/queue.h"

static struct queue_place *item_at(const struct queue *queue, size_t position)
{
    return queue->items[position - 1];
}

static void set(struct queue *queue, size_t position, struct queue_place *place)
{
    queue->items[position - 1] = place;
    place->position = position;
}

/* Fills the hole at `position` of the binary heap, moving the hole to where `place` belongs. */
static void settle(struct queue *queue, size_t position, struct queue_place *place)
{
    for (; position > 1 && item_at(queue, position / 2)->key > place->key; position /= 2)
        set(queue, position, item_at(queue, position / 2));
    for (size_t child; (child = 2 * position) <= queue->count; position = child) {
        child += child < queue->count && item_at(queue, child + 1)->key < item_at(queue, child)->key;
        if (item_at(queue, child)->key >= place->key)
            break;
        set(queue, position, item_at(queue, child));
    }
    set(queue, position, place);
}

void queue_put(struct queue *queue, struct queue_place *place, uint64_t key)
{
    if (!place->position) {
        VECTOR_PUSH(queue, place);
        place->position = queue->count;
    }
    place->key = key;
    settle(queue, place->position, place);
}

void queue_remove(struct queue *queue, struct queue_place *place)
{
    if (!place->position)
        return;
    struct queue_place *last = queue->items[--queue->count];
    if (last != place)
        settle(queue, place->position, last);
    place->position = 0;
}
