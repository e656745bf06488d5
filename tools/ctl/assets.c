#include "ctl/assets.h"

#include "ctl/output.h"

enum {
    MOST_AHEAD = 16
};

/* Assets `first` up to `end` are open, each at its index modulo MOST_AHEAD. */
struct asset_window {
    wc_view *views[MOST_AHEAD];
    uint32_t first, end;
};

static bool open_next(struct ctl *ctl, const struct world_info *world, const struct asset_run *run,
                      struct asset_window *window)
{
    wc_asset_options options;
    wc_asset_defaults(&options, sizeof options);
    options.kind = run->kind;
    options.source = run->source;
    options.index = window->end;
    options.name = run->code;
    wc_error error;
    wc_view **view = &window->views[window->end % MOST_AHEAD];
    if (!ctl_check(ctl, wc_view_open_asset(ctl->client, world->name, &options, view, &error), &error))
        return false;
    window->end++;
    return true;
}

static void close_from(struct asset_window *window, uint32_t index)
{
    while (window->end > index)
        wc_view_close(window->views[--window->end % MOST_AHEAD]);
}

static bool await_first(struct ctl *ctl, struct asset_window *window)
{
    wc_view *view = window->views[window->first % MOST_AHEAD];
    if (!view_wait(ctl, view, WC_STATE_SETTLED, NULL))
        return false;
    /* Those behind it may have taken the memory that it needs. */
    if (!(wc_view_progress(view, NULL, 0) & WC_STATE_COMPLETE))
        close_from(window, window->first + 1);
    return view_wait(ctl, view, WC_STATE_COMPLETE, NULL);
}

static bool visit_first(struct ctl *ctl, const struct asset_run *run, struct asset_window *window)
{
    wc_view *view = window->views[window->first % MOST_AHEAD];
    const wc_frame *frame;
    if (!ctl_check(ctl, wc_view_take(view, &frame), NULL))
        return false;
    bool ok = !run->visit || run->visit(ctl, frame, window->first, run->context);
    wc_frame_release(frame);
    wc_view_close(view);
    window->first++;
    return ok;
}

bool assets_each(struct ctl *ctl, const struct world_info *world, const struct asset_run *run)
{
    struct asset_window window = {0};
    bool ok = true;
    while (ok && window.first < run->count) {
        /* The window starts at one, since most runs of chunks end there. */
        uint64_t end = min_u64(run->count, window.first + min_u64(window.first + 1, MOST_AHEAD));
        while (ok && window.end < end)
            ok = open_next(ctl, world, run, &window);
        if (ok && !await_first(ctl, &window)) {
            ok = run->count == ASSETS_UNCOUNTED && ctl->result == WC_ERROR_NOT_FOUND;
            break;
        }
        ok = ok && visit_first(ctl, run, &window);
        if (run->label)
            progress_show(window.first, run->count, "%s", run->label);
    }
    close_from(&window, window.first);
    return ok;
}
