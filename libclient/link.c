/* Keeps each view open at whichever daemon there is, and lets go of old daemons' memory. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "view.h"

enum {
    ASK_AGAIN_MS = 1000
};

static void link_free(struct link *link)
{
    munmap(link->page, sizeof *link->page);
    mapping_release(link->mapping);
    free(link);
}

static wc_result link_open(wc_view *view, int page_fd, wc_error *error)
{
    if (page_fd < 0)
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot receive the view's page", EMFILE);
    struct link *link = calloc(1, sizeof *link);
    void *page = link ? mmap(NULL, sizeof *link->page, PROT_READ | PROT_WRITE, MAP_SHARED, page_fd, 0) : MAP_FAILED;
    if (page == MAP_FAILED) {
        free(link);
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot map the view's page", ENOMEM);
    }
    link->page = page;
    link->mapping = view->client->mapping;
    link->mapping->users++;
    for (int i = 0; i < FRAME_SLOTS; i++)
        link->leases[i].link = link;
    link->next = view->links;
    view->links = view->live = link;
    view_announce(view);
    return WC_OK;
}

void views_receive(wc_client *client, const struct message *message)
{
    uint32_t type = message->header.type;
    if (type != MESSAGE_OPENED && type != MESSAGE_REFUSED)
        return;
    for (wc_view *view = client->views; view; view = view->next) {
        if (!view->ticket || view->ticket != message->header.ticket || view->live)
            continue;
        wc_error error;
        view->open_result =
            type == MESSAGE_OPENED ? link_open(view, message->fds[0], &error) : message_error(message, &error);
        view->ask_again_ms = deadline_after(ASK_AGAIN_MS);
        if (view->open_result != WC_OK)
            copy_out(view->report.message, sizeof view->report.message, error.message, sizeof error.message);
    }
}

void views_note_edit(wc_client *client, const char *world, uint64_t revision)
{
    for (wc_view *view = client->views; view; view = view->next)
        if (revision > view->edited_revision && strcmp(view->request.world, world) == 0)
            view->edited_revision = revision;
}

void views_lose_daemon(wc_client *client)
{
    for (wc_view *view = client->views; view; view = view->next) {
        view->ticket = 0;
        view->live = NULL;
        view->edited_revision = 0;
        view->open_result = WC_OK;
        view->report = (struct report){0};
    }
}

/* With NULL: whether any frame is held at all. */
static bool holds_frame_of(wc_view *view, const struct link *link)
{
    for (int i = 0; i < WC_MAX_HELD_FRAMES; i++) {
        struct frame *frame = &view->frames[i];
        if (atomic_load(&frame->held) && (!link || (frame->lease && frame->lease->link == link)))
            return true;
    }
    return false;
}

/* True when an old link is left. */
static bool free_old_links(wc_view *view)
{
    bool left = false;
    for (struct link **at = &view->links; *at;) {
        struct link *link = *at;
        if (link == view->live || (view->newest && view->newest->link == link) || holds_frame_of(view, link)) {
            left |= link != view->live;
            at = &link->next;
        } else {
            *at = link->next;
            link_free(link);
        }
    }
    return left;
}

static void view_free(wc_view *view)
{
    for (struct link *link = view->links, *next; link; link = next) {
        next = link->next;
        link_free(link);
    }
    free(view->foci);
    free(view);
}

/* A daemon holds its first frame back only while the stale one serves the view, so it is told what that one covers. */
static bool send_open(wc_view *view, uint32_t ticket)
{
    struct channel *channel = &view->client->channel;
    const struct frame_record *stale = view->newest ? view->newest->record : NULL;
    if (!stale || (stale->flags & FRAME_HAS_NO_FOCUS && view->interest.focus_count))
        return channel_send(channel, MESSAGE_OPEN, ticket, &view->request, sizeof view->request);
    const struct list_record *coverage = &stale->lists[FRAME_COVERAGE];
    struct {
        struct open_view request;
        struct stale_frame frame;
    } head = {view->request, {stale->move_count, coverage->count}};
    head.request.flags |= OPEN_RESUMED;
    size_t coverage_bytes = coverage->count * sizeof(struct coverage);
    char *body = malloc(sizeof head + coverage_bytes);
    if (!body)
        return false;
    memcpy(body, &head, sizeof head);
    memcpy(body + sizeof head, view->newest->link->mapping->bytes + coverage->items, coverage_bytes);
    bool sent = channel_send(channel, MESSAGE_OPEN, ticket, body, sizeof head + coverage_bytes);
    free(body);
    return sent;
}

static bool try_to_open(wc_view *view)
{
    uint32_t ticket = client_new_ticket(view->client);
    bool sent = send_open(view, ticket);
    if (sent)
        view->ticket = ticket;
    return sent;
}

/* A reload may add the world, other views may close, and memory or descriptors may come free. The error stands until an
 * attempt succeeds. */
static bool asks_again(wc_view *view)
{
    wc_result result = view->open_result;
    if (view->closed || (result != WC_ERROR_NOT_FOUND && result != WC_ERROR_LIMIT && result != WC_ERROR_SYSTEM))
        return false;
    /* Where it was we who could not take the page, the daemon has the view open. */
    if (deadline_left_ms(view->ask_again_ms) == 0 &&
        channel_send(&view->client->channel, MESSAGE_CLOSE, view->ticket, NULL, 0) && try_to_open(view))
        view->ask_again_ms = UINT64_MAX;
    return true;
}

/* The daemon frees a closed view's frames, so it hears of the close only once none is held. */
static bool try_to_close(wc_view *view)
{
    return !holds_frame_of(view, NULL) &&
           (!view->ticket || channel_send(&view->client->channel, MESSAGE_CLOSE, view->ticket, NULL, 0));
}

bool views_tend(wc_client *client)
{
    bool waits = false;
    for (wc_view **at = &client->views; *at;) {
        wc_view *view = *at;
        if (view->closed && try_to_close(view)) {
            *at = view->next;
            view_free(view);
            continue;
        }
        waits |= view->closed || (client->mapping && !view->ticket && !try_to_open(view));
        waits |= asks_again(view);
        waits |= free_old_links(view);
        at = &view->next;
    }
    return waits;
}

void views_free(wc_client *client)
{
    while (client->views) {
        wc_view *view = client->views;
        client->views = view->next;
        view_free(view);
    }
}
