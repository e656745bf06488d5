/* Answering a move without a pass. A view that had all that it claimed, and finds all that it claims now in the arena,
 * takes no memory from anyone. It need not wait for the other views to be granted and served. */
#include "base/clock.h"
#include "stream/state.h"

static bool may_go_early(const struct view *view)
{
    const struct stream *stream = view->world->stream;
    return view->has_all && !view->is_stale && view->selected_edition == view->world->edition &&
           !stream->scheduler.starved && !stream->stuck_frames_cost;
}

static void answer(struct view *view)
{
    view_select(view, false);
    if (view->is_granted || !grant_resident(view))
        return;
    outbox_collect(&view->outbox);
    view_note_verdicts(view);
    struct prospects prospects = view_request(view);
    view_serve(view, &prospects);
}

bool answer_early(struct stream *stream)
{
    bool is_all = true;
    VECTOR_EACH (view, &stream->views) {
        if (may_go_early(*view))
            answer(*view);
        is_all &= (*view)->is_granted && atomic_load(&(*view)->page->daemon_sleeps);
    }
    stream->answered_early_ns = clock_now_ns();
    return is_all;
}
