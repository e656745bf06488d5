/* A view as the library keeps it. It outlives daemons: it has one link for each that has served it and whose frames
 * are still in use. Its client owns it, and it owns its links and frames. Only a frame's `held` and a lease's
 * `references` are touched by other threads than the client's. */
#ifndef LIBCLIENT_VIEW_H
#define LIBCLIENT_VIEW_H

#include "client.h"
#include "frame.h"
#include "private/view_page.h"

/* One of the daemon's frames, which goes back to it when the last hold ends. */
struct lease {
    atomic_uint references;
    struct link *link;
    const struct frame_record *record;
};

struct link {
    struct link *next;
    struct view_page *page;
    struct arena_mapping *mapping;
    struct lease leases[FRAME_SLOTS];
};

struct wc_view {
    wc_view *next;
    wc_client *client;
    struct open_view request;
    struct interest interest;
    wc_focus *foci;
    uint32_t focus_capacity;

    uint32_t ticket;   /* by which the present daemon knows it; 0 while it does not */
    struct link *live; /* to the present daemon, once that has answered; also in `links` */
    struct link *links;
    wc_result open_result; /* why the present daemon will not serve it, with the message in `report` */
    uint64_t ask_again_ms; /* when to, after an error */
    struct report report;  /* the last whole one */

    struct lease *newest;     /* the view holds it, so that it can be taken again */
    bool skipped;             /* the program has not seen the frame that the newest's changes count from */
    uint64_t files_hash;      /* the newest's */
    uint32_t new_files_takes; /* for how many more takes with all their collision a change of that is news */
    struct frame frames[WC_MAX_HELD_FRAMES];
    wc_view *probe;           /* serves the queries that wait */
    uint64_t edited_revision; /* the newest that the present daemon has given this client in a receipt */
    bool closed;
};

/* `options` have been checked. */
wc_result view_create(wc_client *client, const struct open_view *request, const wc_view_options *options,
                      wc_view **view, wc_error *error);
/* Writes the view's interest and foci to its live page, if it has one. */
void view_announce(wc_view *view);
/* Brings `report` up to date, for a view that is live. It never waits for the daemon. */
void view_read_report(wc_view *view);
void lease_drop(struct lease *lease);
/* Lets go of the frame that the last take gave, if there is a newer one. The next take is a reset. */
void view_skip_to_newest(wc_view *view);

/* Opens and closes views at the daemon, and frees what no frame needs. True while some of that has to wait. */
bool views_tend(wc_client *client);
/* Ignores a message that is for no view. */
void views_receive(wc_client *client, const struct message *message);
void views_note_edit(wc_client *client, const char *world, uint64_t revision);
void views_lose_daemon(wc_client *client);
void views_free(wc_client *client);

#endif
