/* The daemon's half of handing frames to one client. It keeps its own record of what it has handed over, so whatever
 * the client writes in the page can only cost that client its frames.
 *
 * The page is the view's. The loop's thread only. */
#ifndef STREAM_MAILBOX_H
#define STREAM_MAILBOX_H

#include "private/view_page.h"

struct mailbox {
    struct view_page *page;
    uint32_t busy;    /* a bit for each slot whose frame the client has or could take */
    uint64_t offered; /* what was put in the page, and has not been seen to go; or 0 */
};

/* The slots whose frames the client is done with, which are free from now on. */
uint32_t mailbox_collect(struct mailbox *mailbox);

/* Negative when all are busy. */
int mailbox_free_slot(const struct mailbox *mailbox);

/* Puts a frame in the place of the one on offer, and returns that one's slot, now free. Negative, with nothing
 * changed, when the client has taken it. */
int mailbox_replace(struct mailbox *mailbox, wc_ref frame, int slot);

/* Offers a frame, once mailbox_replace() has failed. */
void mailbox_post(struct mailbox *mailbox, wc_ref frame, int slot);

#endif
