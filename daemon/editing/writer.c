#include "editing/writer.h"

static bool find_expired(struct save_write *write, struct save *save)
{
    if (write->knows_foci)
        return save_find_expired(save, write->foci.items, write->foci.count, write->near_m, &write->expired,
                                 &write->error);
    save_forget_lonely(save);
    return true;
}

static bool restore(struct save_write *write, struct save *save)
{
    if (!write->is_snapshot)
        return save_restore(save, write->ticket, &write->rules, write->least_sequence, &write->change, &write->error);
    write->result = save_load_snapshot(save, write->ticket, &write->rules, &write->change, &write->error);
    return write->result == WC_OK;
}

static bool perform(struct save_write *write, struct save *save)
{
    switch (write->kind) {
    case WRITE_OPEN:
        return save_open(save, &write->rules, &write->change, &write->error);
    case WRITE_BATCHES:
        return save_commit(save, write->batches.items, write->batches.count, write->least_sequence, &write->change,
                           &write->error);
    case WRITE_EXPIRY:
        return find_expired(write, save);
    case WRITE_RECEIVE:
        return (write->fd = save_receive(save, &write->ticket, &write->error)) >= 0;
    case WRITE_RESTORE:
        return restore(write, save);
    case WRITE_CHECKPOINT:
        save_checkpoint(save);
    }
    return true;
}

void write_run(struct save_write *write, struct save *save)
{
    write->change = save_change_empty();
    write->result = WC_ERROR_FAILED;
    write->ok = perform(write, save);
    write->result = write->ok ? WC_OK : write->result;
    write->fingerprint = save->fingerprint;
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
    VECTOR_EACH (batch, &write->expired)
        free((void *)batch->bytes);
    VECTOR_FREE(&write->expired);
    save_state_release(write->state);
    save_change_clear(&write->change);
    *write = (struct save_write){0};
}
