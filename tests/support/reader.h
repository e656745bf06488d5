/* The library's own view, joined by hand to a page and an arena in this process, with no socket between. */
#ifndef SUPPORT_READER_H
#define SUPPORT_READER_H

#include "view.h"

struct reader {
    struct view_page page;
    wc_client client;
    struct arena_mapping mapping;
    struct link link;
    wc_view view;
    wc_focus foci[WC_MAX_FOCI];
};

static inline void reader_init(struct reader *reader, const void *arena)
{
    reader->client = (wc_client){.wake_fd = -1};
    reader->mapping = (struct arena_mapping){.bytes = arena};
    reader->link = (struct link){.page = &reader->page, .mapping = &reader->mapping};
    for (int i = 0; i < FRAME_SLOTS; i++)
        reader->link.leases[i].link = &reader->link;
    reader->view = (wc_view){
        .client = &reader->client, .foci = reader->foci, .focus_capacity = WC_MAX_FOCI, .live = &reader->link};
    wc_view_defaults(&reader->view.interest.options, sizeof reader->view.interest.options);
}

#endif
