#include "editing/writer.h"

static bool expire(struct save_write *write, struct save *save)
{
    struct batch batch;
    bool ok = save_find_expired(save, write->foci.items, write->foci.count, write->near_m, &batch, &write->error) &&
              (!batch.bytes || save_commit(save, (struct batch *[]){&batch}, 1, &write->change, &write->error));
    free((void *)batch.bytes);
    return ok;
}

static bool perform(struct save_write *write, struct save *save)
{
    switch (write->kind) {
    case WRITE_OPEN:
        return save_open(save, &write->rules, &write->change, &write->error);
    case WRITE_BATCHES:
        return save_commit(save, write->batches.items, write->batches.count, &write->change, &write->error);
    case WRITE_EXPIRY:
        return expire(write, save);
    case WRITE_RECEIVE:
        return (write->fd = save_receive(save, &write->ticket, &write->error)) >= 0;
    case WRITE_RESTORE:
        return save_restore(save, write->ticket, &write->rules, &write->change, &write->error);
    case WRITE_CHECKPOINT:
        save_checkpoint(save);
    }
    return true;
}

void write_run(struct save_write *write, struct save *save)
{
    write->change = save_change_empty();
    write->ok = perform(write, save);
    write->state = save->state ? save_state_hold(save->state) : NULL;
    write->needs_check = write->ok && write->change.is_whole && save->is_unchecked;
    write->needs_opening = save->is_stale && write->kind != WRITE_OPEN;
    write->needs_checkpoint = save_wants_checkpoint(save);
}

void write_clear(struct save_write *write)
{
    rules_release(&write->rules);
    VECTOR_FREE(&write->batches);
    VECTOR_FREE(&write->foci);
    save_state_release(write->state);
    save_change_clear(&write->change);
    *write = (struct save_write){0};
}
