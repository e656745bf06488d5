/* A view's life, and reading what it wants from its page. */
#include "base/clock.h"
#include "stream/images.h"
#include "stream/selector.h"
#include "stream/state.h"

/* So that even the costliest view follows its player within a second. */
#define LONGEST_REST_NS (250 * NS_PER_MS)
#define EDITS_PAUSE_NS (5 * NS_PER_S)

enum {
    READ_ATTEMPTS = 3,
    /* A view whose selection takes more effort than this rests before its next, for several times as long as that took.
     */
    FREE_EFFORT = 1000000,
    REST_NS_PER_EFFORT = 20,
    /* A view may name this many cells, however many its owner's other views do. */
    SURE_ENTRIES = 256,
};

struct view *view_open(struct stream *stream, const struct open_view *request, struct owner *owner,
                       struct view_page *page)
{
    LIST_EACH (world, &stream->worlds, struct stream_world, link) {
        if (!world->listener || strcmp(world->name, request->world) != 0)
            continue;
        struct view *view = NEW(struct view);
        *view = (struct view){.world = world, .owner = owner, .request = *request, .page = page, .has_all = true};
        view->outbox =
            (struct outbox){.blocks = &stream->blocks, .deliveries = &stream->deliveries, .mailbox.page = page};
        view->selector = selector_new();
        selection_clear(&view->selection);
        list_init(&view->backlog_link);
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

void view_set_stale_frame(struct view *view, struct stale_frame frame, const void *coverage)
{
    free(view->coverage.items);
    view->coverage.items = memory_copy(coverage, frame.coverage_count * sizeof(struct coverage));
    view->coverage.count = view->coverage.capacity = frame.coverage_count;
    view->covered_move_count = frame.move_count;
}

static void drop_selection(struct view *view)
{
    struct stream *stream = view->world->stream;
    view->owner->entry_count -= view->selection.entries.count;
    if (selection_is_large(&view->selection))
        stream_tidy_later(stream);
    view->probes.count = 0;
    view->is_granted = view->awaits_serving = false;
}

void view_close(struct view *view)
{
    struct stream *stream = view->world->stream;
    size_t at = 0;
    while (stream->views.items[at] != view)
        at++;
    VECTOR_REMOVE(&stream->views, at);
    list_remove(&view->backlog_link);
    drop_selection(view);
    if (view->owner->selecting == view) {
        view->owner->selecting = NULL;
        stream_tidy_later(stream);
    }
    /* The owner's other views may have been cut for its sake. */
    VECTOR_EACH (other, &stream->views)
        if ((*other)->owner == view->owner && (*other)->selection.has_too_many_cells && view->selection.entries.count)
            (*other)->has_new_interest = true;
    view->world->view_count--;
    stream_world_tidy(view->world);
    outbox_free(&view->outbox);
    selector_free(view->selector);
    selection_free(&view->selection);
    selection_free(&view->next_selection);
    VECTOR_FREE(&view->foci);
    VECTOR_FREE(&view->next_foci);
    VECTOR_FREE(&view->probes);
    VECTOR_FREE(&view->coverage);
    free(view);
    stream_pass_within(stream, 0);
}

static const char *interest_error(const struct view *view)
{
    if (view->next_interest.focus_count > WC_MAX_FOCI)
        return "it has too many foci";
    VECTOR_EACH (focus, &view->next_foci)
        if (!focus_is_valid(focus))
            return "a focus is not finite, or out of range";
    return view_options_error(&view->next_interest.options);
}

/* Keeps only a whole copy. A client that is in the middle of a move wakes us when it is done. */
static void read_interest(struct view *view)
{
    struct view_page *page = view->page;
    atomic_store(&page->daemon_sleeps, 1);
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint32_t sequence = atomic_load(&page->interest_sequence);
        if (sequence == view->interest_sequence)
            return;
        struct interest interest;
        memcpy(&interest, &page->interest, sizeof interest);
        /* The compiler must not read the count from the page again once it has been checked. */
        atomic_signal_fence(memory_order_seq_cst);
        size_t count = interest.focus_count <= WC_MAX_FOCI ? interest.focus_count : 0;
        wc_focus *foci = memory_copy(page->foci, count * sizeof *foci);
        if (sequence_held(&page->interest_sequence, sequence)) {
            free(view->next_foci.items);
            view->next_foci = (focus_list){foci, count, count};
            view->next_interest = interest;
            view->interest_sequence = sequence;
            view->has_new_interest = true;
            return;
        }
        free(foci);
    }
}

static struct selection_input input_of(const struct view *view, const struct interest *interest, const focus_list *foci)
{
    const struct stream_world *world = view->world;
    const struct stream_options *options = &world->stream->options;
    size_t others_entries = view->owner->entry_count - view->selection.entries.count;
    return (struct selection_input){
        .options = &interest->options,
        .foci = foci->items,
        .focus_count = foci->count,
        .members = world->members.items,
        .member_count = world->members.count,
        .first_tier = view->owner->first_tier,
        .is_urgent = view->request.flags & OPEN_URGENT,
        .has_margin = !(view->request.flags & (OPEN_FRAMELESS | OPEN_URGENT)),
        .budget_bytes = options->budget_bytes,
        .detail_bytes = options->budget_bytes - options->reserve_bytes,
        .most_entries = max_u64(less_or_zero(MAX_ENTRIES, others_entries), SURE_ENTRIES),
    };
}

void view_select_images(struct view *view)
{
    if (!view->is_stale || !view->is_granted)
        return;
    struct selection_input input = input_of(view, &view->interest, &view->foci);
    view->probes.count = 0;
    view->owner->entry_count -= view->selection.entries.count;
    select_drawn_images(&view->selection, &view->selection, &input);
    view->owner->entry_count += view->selection.entries.count;
}

static bool changes_format(const struct view *view)
{
    const wc_view_options *last = &view->interest.options, *next = &view->next_interest.options;
    return last->geometry_format != next->geometry_format || last->image_format != next->image_format;
}

static void adopt_selection(struct view *view, wc_result result)
{
    const struct stream_world *world = view->world;
    struct selection_input input = input_of(view, &view->next_interest, &view->next_foci);
    select_drawn_images(&view->next_selection, &view->selection, &input);
    drop_selection(view);
    struct selection last = view->selection;
    view->selection = view->next_selection;
    view->next_selection = last;
    if (selection_is_large(&last) && !selection_is_large(&view->selection))
        selection_free(&view->next_selection);
    view->owner->entry_count += view->selection.entries.count;
    view->owner->selecting = NULL;

    /* The new format comes as a new version does, in one swap. An image keeps its id, so only a reset tells of it. */
    if (changes_format(view) && view->outbox.latest) {
        view->published_epoch = UINT64_MAX;
        view->outbox.resets = true;
        view->outrun_since_ns = view->moved_ns;
    }
    view->interest = view->next_interest;
    view->foci.count = 0;
    VECTOR_EACH (focus, &view->next_foci)
        VECTOR_PUSH(&view->foci, *focus);
    view->result = result;
    view->selected_ns = clock_now_ns();
    view->is_too_large &= view_is_current(view);
    view->selected_generation = world->generation;
    view->selected_epoch = world->epoch;
    view->has_moved = view->is_stale = true;
    uint64_t rest_ns = REST_NS_PER_EFFORT * less_or_zero(view->selection.effort, FREE_EFFORT);
    view->next_selection_ns = rest_ns ? clock_now_ns() + min_u64(rest_ns, LONGEST_REST_NS) : 0;
    VECTOR_EACH (index, &view->selection.approached)
        stream_world_want_member(view->world, *index);
}

/* One frame never mixes revisions or formats, so what the last frame showed of changed cells may not stand in for them.
 */
static void forget_old_stand_ins(struct view *view)
{
    bool is_renewed = view->selected_epoch != view->world->epoch || changes_format(view);
    if (is_renewed || view->started_revision != view->world->revision)
        VECTOR_EACH (entry, &view->selection.entries)
            if (is_renewed || box_meets(&entry->cell.box, &view->edited))
                entry->shown_block = NULL;
}

static void start_selector(struct view *view)
{
    struct selection_input input = input_of(view, &view->next_interest, &view->next_foci);
    uint64_t now_ns = clock_now_ns();
    input.counts_edits =
        view->next_interest.move_count == view->interest.move_count && now_ns < view->selected_ns + EDITS_PAUSE_NS;
    bool is_restart = view->owner->selecting == view;
    view->restarts += is_restart || (view->has_moved && !view_is_current(view));
    view->owner->selecting = view;
    selector_start(view->selector, &view->next_selection, &view->selection, &input, is_restart);
}

/* Leaves the selector running, or else has finished: an error and an asset take no steps. */
static void start_selection(struct view *view)
{
    const struct stream_world *world = view->world;
    const struct open_view *request = &view->request;
    forget_old_stand_ins(view);
    view->started_generation = world->generation;
    view->started_revision = world->revision;
    view->started_epoch = world->epoch;
    view->has_new_interest = false;
    const char *cause = interest_error(view);
    if (!cause && world->listener && !request->asset_kind) {
        start_selector(view);
        return;
    }
    selection_clear(&view->next_selection);
    wc_result result = cause ? WC_ERROR_INVALID : WC_ERROR_NOT_FOUND;
    if (cause)
        error_set(&view->error, "the view's page is not valid: %s", cause);
    else if (!world->listener)
        error_set(&view->error, "world %s is no longer in the daemon's config", world->name);
    else if (request->asset_source >= world->members.count)
        error_set(&view->error, "world %s has no source %u", world->name, request->asset_source);
    else if (select_asset(&view->next_selection, request, &view->next_interest.options,
                          &world->members.items[request->asset_source], &view->error))
        result = WC_OK;
    adopt_selection(view, result);
}

/* For a view that is not in the middle of one. */
static bool needs_selection(struct view *view)
{
    bool is_outdated = view->started_generation != view->world->generation;
    uint64_t rest_ns = view->next_selection_ns ? less_or_zero(view->next_selection_ns, clock_now_ns()) : 0;
    if (rest_ns && !is_outdated) {
        stream_pass_within(view->world->stream, rest_ns);
        return false;
    }
    read_interest(view);
    return view->interest_sequence && (view->has_new_interest || is_outdated);
}

void view_select_more(struct view *view)
{
    struct owner *owner = view->owner;
    if (!view->moved_ns && atomic_load(&view->page->interest_sequence) != view->interest_sequence)
        view->moved_ns = clock_now_ns();
    if (owner->selecting != view && !needs_selection(view))
        return;
    uint64_t *spent = view_turn_effort(view);
    if ((*spent >= TURN_EFFORT && !view_is_overdue(view)) || (owner->selecting && owner->selecting != view)) {
        backlog_add(view);
        return;
    }
    if (owner->selecting != view || view->started_generation != view->world->generation)
        start_selection(view);
    if (owner->selecting != view)
        return;
    uint64_t effort = view_is_overdue(view) ? UINT64_MAX / 2 : TURN_EFFORT;
    if (selector_run(view->selector, &effort))
        adopt_selection(view, WC_OK);
    else
        backlog_add(view);
    *spent += effort;
}

void view_select(struct view *view)
{
    if (list_is_empty(&view->backlog_link) || view_is_overdue(view))
        view_select_more(view);
    /* This pass may destroy the sources that the world has let go of. */
    if (view->selected_epoch != view->world->epoch) {
        drop_selection(view);
        selection_clear(&view->selection);
    }
    if (view->started_epoch != view->world->epoch)
        selection_clear(&view->next_selection);
}
