/* A view's life, and reading what it wants from its page. */
#include "base/clock.h"
#include "stream/state.h"

enum {
    READ_ATTEMPTS = 3,
    /* A view whose selection takes more effort than this rests before its next, for several times as long as that
     * took. Effort is counted and not timed, so that a busy machine does not slow views down further. */
    FREE_EFFORT = 500000,
    REST_NS_PER_EFFORT = 40,
};

struct view *view_open(struct stream *stream, const struct open_view *request, struct owner *owner,
                       struct view_page *page)
{
    LIST_EACH (world, &stream->worlds, struct stream_world, link) {
        if (!world->listener || strcmp(world->name, request->world) != 0)
            continue;
        struct view *view = NEW(struct view);
        *view = (struct view){.world = world, .owner = owner, .request = *request, .page = page};
        view->outbox = (struct outbox){.blocks = &stream->blocks, .mailbox.page = page};
        world->view_count++;
        VECTOR_PUSH(&stream->views, view);
        struct view **views = stream->views.items;
        size_t at = stream->views.count - 1;
        for (; at > 0 && views[at - 1]->owner->rank > owner->rank; at--)
            views[at] = views[at - 1];
        views[at] = view;
        atomic_store(&page->daemon_sleeps, 1);
        stream_pass_within(stream, 0);
        return view;
    }
    return NULL;
}

void view_close(struct view *view)
{
    struct stream *stream = view->world->stream;
    size_t at = 0;
    while (stream->views.items[at] != view)
        at++;
    VECTOR_REMOVE(&stream->views, at);
    view->world->view_count--;
    stream_world_tidy(view->world);
    outbox_free(&view->outbox);
    selection_free(&view->selection);
    selection_free(&view->spare);
    VECTOR_FREE(&view->foci);
    free(view);
    stream_pass_within(stream, 0);
}

static const char *interest_error(const struct view *view)
{
    if (view->interest.focus_count > WC_MAX_FOCI)
        return "it has too many foci";
    VECTOR_EACH (focus, &view->foci)
        if (!focus_is_valid(focus))
            return "a focus is not finite, or out of range";
    return view_options_error(&view->interest.options);
}

/* True when there is a new, whole copy. A client that is in the middle of a move wakes us when it is done. */
static bool read_interest(struct view *view)
{
    struct view_page *page = view->page;
    atomic_store(&page->daemon_sleeps, 1);
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint32_t sequence = atomic_load(&page->interest_sequence);
        if (sequence == view->interest_sequence)
            return false;
        struct interest interest;
        memcpy(&interest, &page->interest, sizeof interest);
        /* The compiler must not read the count from the page again once it has been checked. */
        atomic_signal_fence(memory_order_seq_cst);
        size_t count = interest.focus_count <= WC_MAX_FOCI ? interest.focus_count : 0;
        wc_focus *foci = memory_copy(page->foci, count * sizeof *foci);
        if (sequence_held(&page->interest_sequence, sequence)) {
            free(view->foci.items);
            view->foci.items = foci;
            view->foci.count = view->foci.capacity = count;
            view->interest = interest;
            view->interest_sequence = sequence;
            return true;
        }
        free(foci);
    }
    return false;
}

static void refuse(struct view *view, wc_result result)
{
    view->result = result;
    selection_clear(&view->spare);
}

static void select_into_spare(struct view *view)
{
    const struct stream_world *world = view->world;
    const struct open_view *request = &view->request;
    const char *cause = interest_error(view);
    view->result = WC_OK;
    if (cause) {
        error_set(&view->error, "the view's page is not valid: %s", cause);
        refuse(view, WC_ERROR_INVALID);
    } else if (!world->listener) {
        error_set(&view->error, "world %s is no longer in the daemon's config", world->name);
        refuse(view, WC_ERROR_NOT_FOUND);
    } else if (!request->asset_kind) {
        struct selection_input input = {
            .options = &view->interest.options,
            .foci = view->foci.items,
            .focus_count = view->foci.count,
            .members = world->members.items,
            .member_count = world->members.count,
            .first_tier = view->owner->first_tier,
            .is_urgent = request->flags & OPEN_URGENT,
            .has_margin = !(request->flags & (OPEN_FRAMELESS | OPEN_URGENT)),
            .image_bytes = (world->stream->options.budget_bytes - world->stream->options.reserve_bytes) / 2,
        };
        select_cells(&view->spare, &view->selection, &input);
    } else if (request->asset_source >= world->members.count) {
        error_set(&view->error, "world %s has no source %u", world->name, request->asset_source);
        refuse(view, WC_ERROR_NOT_FOUND);
    } else if (!select_asset(&view->spare, request, &world->members.items[request->asset_source], &view->error)) {
        refuse(view, WC_ERROR_NOT_FOUND);
    }
}

void view_select(struct view *view, bool forced)
{
    const struct stream_world *world = view->world;
    forced |= view->selected_edition != world->edition;
    uint64_t started_ns = clock_now_ns();
    if (!forced && started_ns < view->next_selection_ns) {
        stream_pass_within(world->stream, view->next_selection_ns - started_ns);
        return;
    }
    if ((!read_interest(view) && !forced) || !view->interest_sequence)
        return;
    /* One frame never mixes revisions. */
    bool is_renewed = view->selected_epoch != world->epoch;
    if (is_renewed || view->selected_revision != world->revision)
        VECTOR_EACH (entry, &view->selection.entries)
            if (is_renewed || box_meets(&entry->cell.box, &view->edited))
                entry->shown_block = NULL;
    select_into_spare(view);
    struct selection last = view->selection;
    view->selection = view->spare;
    view->spare = last;
    VECTOR_EACH (index, &view->selection.approached)
        stream_world_want_member(view->world, *index);
    if (view->selected_edition != world->edition)
        view->is_too_large = false;
    view->has_moved = true;
    view->is_granted = false;
    view->selected_edition = world->edition;
    view->selected_revision = world->revision;
    view->selected_epoch = world->epoch;
    view->is_stale = true;
    view->next_selection_ns = started_ns + REST_NS_PER_EFFORT * less_or_zero(view->selection.effort, FREE_EFFORT);
}
