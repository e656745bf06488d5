#include "figures.h"

#include <stdio.h>

#include "text.h"

#define PERIOD_S 0.5

static const char keys[] = "W A S D      move\n"
                           "E Q          up, down\n"
                           "space        up, or jump\n"
                           "shift        hurry\n"
                           "wheel        flying speed\n"
                           "drag, arrows look\n"
                           "M            look without dragging\n"
                           "F            fly or walk\n"
                           "C B X        place a crate, a hut; remove\n"
                           "R T L V      raise, lower, level, paint\n"
                           "[ ]          smaller, larger brush\n"
                           "G O N        tile: shape, turn, material\n"
                           "left, right  click: put, remove a tile\n"
                           "1 2          colour by level, by piece\n"
                           "3 4          cell bounds, collision\n"
                           "5            figures\n"
                           "P            print the camera\n"
                           "H            these keys\n"
                           "esc          quit\n";

bool figures_count(struct figures *figures, const wc_progress *progress)
{
    double now = now_s(), span_s = now - figures->since_s;
    figures->frames++;
    if (span_s < PERIOD_S)
        return false;
    if (figures->since_s > 0)
        figures->frame_ms = 1000 * span_s / figures->frames;
    /* The count is the daemon's: it began before this program did, and begins again with a new daemon. */
    bool comparable = figures->fetched_bytes && progress->fetched_bytes >= figures->fetched_bytes;
    figures->fetched_mb_per_s =
        comparable ? (double)(progress->fetched_bytes - figures->fetched_bytes) / 1e6 / span_s : 0;
    figures->fetched_bytes = progress->fetched_bytes;
    figures->since_s = now;
    figures->frames = 0;
    return true;
}

const char *figures_shortfall(uint32_t state)
{
    if (state & WC_STATE_GAVE_UP_REACH)
        return "less reach for lack of memory";
    if (state & WC_STATE_GAVE_UP_IMAGES)
        return "fewer pictures for lack of memory";
    return state & WC_STATE_GAVE_UP_DETAIL ? "less detail for lack of memory" : NULL;
}

static const char *status_note(const struct viewer *viewer)
{
    if (viewer->newest->flags & WC_FRAME_STALE)
        return "stale: waiting for the daemon";
    if ((viewer->newest->state | viewer->progress.state) & WC_STATE_FAILED)
        return "some of the world has failed";
    return figures_shortfall(viewer->newest->state);
}

void figures_format(const struct figures *figures, const struct viewer *viewer, char *line, size_t size)
{
    const char *note = status_note(viewer);
    snprintf(line, size, "%.0f MiB resident, %u pending, %.1f MB/s, %.1f ms, %u draws, %.2f M triangles%s%s",
             (double)viewer->progress.view_bytes / (1 << 20), viewer->progress.pending, figures->fetched_mb_per_s,
             figures->frame_ms, viewer->drawn.draws, (double)viewer->drawn.triangles / 1e6, note ? ", " : "",
             note ? note : "");
}

void figures_draw(const struct figures *figures, struct viewer *viewer, const struct target *target, int scale)
{
    uint32_t overlays = viewer->settings.overlays;
    char line[256] = "", text[sizeof line + sizeof keys];
    if (overlays & OVERLAY_FIGURES)
        figures_format(figures, viewer, line, sizeof line);
    snprintf(text, sizeof text, "%s%s%s", line, line[0] ? "\n" : "", overlays & OVERLAY_KEYS ? keys : "");
    text_draw(&viewer->renderer.gpu.programs, target, text, scale * (1 + target->width / scale / 1500));
}
