/* Work on views outside a pass, which keeps one view from waiting for the others.
 *
 * A move that takes no memory from anyone is answered early, before the pass. And a view that would make a pass long
 * is put in the backlog, where it gets one step for each turn of the loop: its frame, and a part of its selection. */
#include "base/clock.h"
#include "stream/state.h"

/* After a step, other clients get the loop and its core for as long again, up to this: an edit or a new cell takes
 * several turns and a worker, and should not meet such a step in each. */
#define LONGEST_STEP_REST_NS (30 * NS_PER_MS)
#define SHORT_STEP_NS (NS_PER_MS / 2)
#define LONGEST_SERVE_REST_NS (500 * NS_PER_MS)

enum {
    SERVE_EFFORT_PER_ENTRY = 40,
    /* While its blocks arrive, a view in the backlog rests this many times as long as its last frame took. */
    RESTS_PER_SERVE = 20,
    RESTS_PER_WITHHELD_SERVE = 4,
};

uint64_t *view_turn_effort(const struct view *view)
{
    struct owner *owner = view->owner;
    if (owner->turn != view->world->stream->turn)
        owner->turn_effort = 0;
    owner->turn = view->world->stream->turn;
    return &owner->turn_effort;
}

void backlog_add(struct view *view)
{
    struct stream *stream = view->world->stream;
    if (list_is_empty(&view->backlog_link))
        list_push_back(&stream->backlog, &view->backlog_link);
    if (!timer_is_running(&stream->backlog_timer))
        timer_start(stream->loop, &stream->backlog_timer, less_or_zero(stream->next_backlog_ns, clock_now_ns()));
}

void view_serve_or_defer(struct view *view)
{
    struct stream *stream = view->world->stream;
    uint64_t *spent = view_turn_effort(view);
    if ((!selection_is_large(&view->selection) && *spent < 2 * (uint64_t)TURN_EFFORT) || view_is_overdue(view)) {
        *spent += SERVE_EFFORT_PER_ENTRY * view->selection.entries.count;
        view_serve(view);
    } else if (view->has_moved || stream->now_ns >= view->next_serve_ns) {
        view->awaits_serving = true;
        backlog_add(view);
    } else {
        stream_pass_within(stream, view->next_serve_ns - stream->now_ns);
    }
}

static void serve_from_backlog(struct view *view)
{
    struct stream *stream = view->world->stream;
    view->awaits_serving = false;
    outbox_collect(&view->outbox);
    if (view_is_current(view))
        view_serve(view);
    uint64_t ended_ns = clock_now_ns();
    unsigned rests = view->is_withheld ? RESTS_PER_WITHHELD_SERVE : RESTS_PER_SERVE;
    view->next_serve_ns = ended_ns + min_u64(rests * (ended_ns - stream->now_ns), LONGEST_SERVE_REST_NS);
    if (view->is_stale && !(view->report.progress.state & WC_STATE_ANSWERED))
        stream_pass_within(stream, max_u64(stream->poll_ns, view->next_serve_ns - stream->now_ns));
}

static bool has_rivals(const struct view *view)
{
    VECTOR_EACH (other, &view->world->stream->views)
        if ((*other)->owner != view->owner && !(*other)->owner->rank)
            return true;
    return false;
}

void backlog_rest(struct stream *stream, uint64_t took_ns)
{
    uint64_t rest_ns = took_ns > SHORT_STEP_NS ? min_u64(took_ns, LONGEST_STEP_REST_NS) : 0;
    stream->next_backlog_ns = clock_now_ns() + rest_ns;
    if (!list_is_empty(&stream->backlog))
        timer_start(stream->loop, &stream->backlog_timer, rest_ns);
}

void backlog_step(struct timer *timer)
{
    struct stream *stream = CONTAINER_OF(timer, struct stream, backlog_timer);
    struct view *view = LIST_FIRST_OF(&stream->backlog, struct view, backlog_link);
    if (!view)
        return;
    list_remove(&view->backlog_link);
    stream->turn++;
    stream->now_ns = clock_now_ns();
    if (view->awaits_serving)
        serve_from_backlog(view);
    view_select_more(view);
    if (!view->is_granted && view->has_moved)
        stream_pass_within(stream, 0);
    backlog_rest(stream, has_rivals(view) ? clock_now_ns() - stream->now_ns : 0);
}

/* A view that had all that it claimed, and finds all that it claims now in the arena, takes no memory from anyone. */
static bool may_go_early(const struct view *view)
{
    const struct stream *stream = view->world->stream;
    return view->has_all && !view->is_stale && view_is_current(view) && !stream->scheduler.starved &&
           !stream->stuck_frames_cost;
}

static void answer(struct view *view)
{
    view_select(view);
    if (view->is_granted || !grant_resident(view))
        return;
    outbox_collect(&view->outbox);
    view_note_verdicts(view);
    view_request(view);
    view_serve_or_defer(view);
}

bool answer_early(struct stream *stream)
{
    bool is_all = true;
    VECTOR_EACH (each, &stream->views) {
        struct view *view = *each;
        if (may_go_early(view))
            answer(view);
        /* A pass would do nothing for a view that is in the backlog or resting. */
        is_all &= view->is_granted && (atomic_load(&view->page->daemon_sleeps) || !list_is_empty(&view->backlog_link) ||
                                       view->next_selection_ns > stream->now_ns);
    }
    stream->answered_early_ns = clock_now_ns();
    return is_all;
}
