/* Asking how well a view is served, and waiting for it. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "admin.h"
#include "view.h"

enum {
    READ_ATTEMPTS = 4
};

/* A daemon that is stopped halfway through a report must not stall us: the last whole one stands. */
void view_read_report(wc_view *view)
{
    struct view_page *page = view->live->page;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint32_t before = atomic_load(&page->report_sequence);
        struct report copy = page->report;
        if (sequence_held(&page->report_sequence, before)) {
            view->report = copy;
            view->report.message[sizeof copy.message - 1] = '\0';
            return;
        }
    }
}

static bool report_is_current(const wc_view *view)
{
    return view->live && view->report.move_count == view->interest.move_count;
}

uint32_t wc_view_progress(wc_view *view, wc_progress *progress, size_t size)
{
    wc_progress now = {0};
    if (view && view->live) {
        view_read_report(view);
        memcpy(&now, &view->report.progress, sizeof view->report.progress);
        now.until_playable = view->report.until_playable;
        now.until_settled = view->report.until_settled;
    }
    if (view && !report_is_current(view))
        now.state = view->open_result == WC_OK ? 0 : WC_STATE_FAILED;
    copy_out(progress, size, &now, sizeof now);
    return now.state;
}

bool view_fails_only_images(const wc_view *view)
{
    return report_is_current(view) && view->report.fails_only_images;
}

const char *delay_text(char text[DELAY_TEXT_BYTES], const wc_delay *delay)
{
    bool is_link = delay->cause == WC_CAUSE_LINK, is_disk = delay->cause == WC_CAUSE_DISK;
    bool is_memory = delay->cause == WC_CAUSE_MEMORY;
    uint64_t bytes = is_link ? delay->link_bytes : is_disk ? delay->disk_bytes : delay->memory_bytes;
    char left[48] = "", time[32] = "";
    if (bytes)
        snprintf(left, sizeof left, ", with %.1f %s to %s", (double)bytes / (bytes < 1 << 20 ? 0x1p10 : 0x1p20),
                 bytes < 1 << 20 ? "KiB" : "MiB",
                 is_link     ? "fetch"
                 : is_disk   ? "read"
                 : is_memory ? "place"
                             : "build");
    if (isfinite(delay->time_s))
        snprintf(time, sizeof time, ", about %.*f s", delay->time_s < 10, fmin(fmax(delay->time_s, 0.1), 1e9));
    const char *name = delay_cause_name(delay->cause);
    snprintf(text, DELAY_TEXT_BYTES, "waiting for %s%s%s%s", is_memory ? "" : "the ", name ? name : "daemon", left,
             time);
    return text;
}

static wc_result explain_timeout(const wc_view *view, uint32_t until, wc_error *error)
{
    const struct report *report = &view->report;
    bool is_for_settled = until & (WC_STATE_SETTLED | WC_STATE_COMPLETE) && report->until_settled.cause;
    const wc_delay *delay = is_for_settled ? &report->until_settled : &report->until_playable;
    char text[DELAY_TEXT_BYTES];
    const char *why = delay->cause ? delay_text(text, delay) : "", *joint = delay->cause ? "; " : "";
    if (view->client->result != WC_OK)
        return fail(error, WC_ERROR_TIMED_OUT, "timed out: %s", view->client->error.message);
    if (!report_is_current(view))
        return fail(error, WC_ERROR_TIMED_OUT, "timed out: the daemon has not answered yet");
    if (report->message[0])
        return fail(error, WC_ERROR_TIMED_OUT, "timed out: %s%s%s", report->message, joint, why);
    return fail(error, WC_ERROR_TIMED_OUT, "timed out with %u of %u parts still on their way%s%s",
                report->progress.pending, report->progress.wanted, joint, why);
}

static wc_result wait_for(wc_view *view, uint32_t until, uint64_t revision, int32_t timeout_ms, wc_error *error)
{
    if (!view)
        return fail(error, WC_ERROR_INVALID, "there is no view to wait for");
    wc_client *client = view->client;
    uint64_t deadline_ms = deadline_after(timeout_ms);
    do {
        if (wc_pump(client) == WC_ERROR_VERSION)
            return fail(error, WC_ERROR_VERSION, "%s", client->error.message);
        if (view->open_result != WC_OK)
            return fail(error, view->open_result, "%s", view->report.message);
        if (view->live)
            atomic_store(&view->live->page->client_waits, 1);
        uint32_t lacking = until & ~wc_view_progress(view, NULL, 0);
        if (!lacking && view->report.progress.revision >= revision)
            return WC_OK;
        if (report_is_current(view) && (lacking & view->report.unreachable))
            return fail(error, view->report.result, "%s", view->report.message);
        if (view->report.wants_release)
            view_skip_to_newest(view);
    } while (client_sleep(client, deadline_ms));
    return explain_timeout(view, until, error);
}

wc_result wc_view_wait(wc_view *view, uint32_t until, int32_t timeout_ms, wc_error *error)
{
    return wait_for(view, until, 0, timeout_ms, error);
}

wc_result wc_view_wait_revision(wc_view *view, uint64_t revision, int32_t timeout_ms, wc_error *error)
{
    return wait_for(view, 0, revision, timeout_ms, error);
}
