#include "stream/mailbox.h"

uint32_t mailbox_collect(struct mailbox *mailbox)
{
    /* In this order: a frame that shows as released has been taken by the time that the mailbox is read. */
    uint32_t released = atomic_load(&mailbox->page->released) ? atomic_exchange(&mailbox->page->released, 0) : 0;
    if (mailbox->offered && atomic_load(&mailbox->page->mailbox) != mailbox->offered)
        mailbox->offered = 0;
    released &= mailbox->busy;
    if (mailbox->offered)
        released &= ~(1u << mailbox->offered % FRAME_SLOTS);
    mailbox->busy &= ~released;
    return released;
}

int mailbox_free_slot(const struct mailbox *mailbox)
{
    int slot = __builtin_ctz(~mailbox->busy);
    return slot < FRAME_SLOTS ? slot : -1;
}

int mailbox_replace(struct mailbox *mailbox, wc_ref frame, int slot)
{
    uint64_t old = mailbox->offered;
    mailbox->offered = 0;
    if (!old || !atomic_compare_exchange_strong(&mailbox->page->mailbox, &old, frame + (uint64_t)slot))
        return -1;
    mailbox->offered = frame + (uint64_t)slot;
    mailbox->busy = (mailbox->busy | 1u << slot) & ~(1u << old % FRAME_SLOTS);
    return (int)(old % FRAME_SLOTS);
}

void mailbox_post(struct mailbox *mailbox, wc_ref frame, int slot)
{
    mailbox->offered = frame + (uint64_t)slot;
    mailbox->busy |= 1u << slot;
    atomic_store(&mailbox->page->mailbox, mailbox->offered);
}
