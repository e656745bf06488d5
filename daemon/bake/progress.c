#include "bake/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

struct progress progress_start(bool quiet)
{
    bool on_terminal = isatty(STDERR_FILENO);
    return (struct progress){clock_now_ns() + (on_terminal ? 0 : 2 * NS_PER_S), quiet, on_terminal, false};
}

void progress_show(struct progress *progress, const char *stage, uint64_t done, uint64_t total)
{
    uint64_t now_ns = clock_now_ns();
    if (progress->quiet || now_ns < progress->next_ns)
        return;
    progress->next_ns = now_ns + (progress->on_terminal ? 100 * NS_PER_MS : 2 * NS_PER_S);
    progress_clear(progress);
    fputs(stage, stderr);
    if (total)
        fprintf(stderr, ": %d%%", (int)(100 * done / total));
    if (!progress->on_terminal)
        fputc('\n', stderr);
    progress->line_is_open = progress->on_terminal;
}

void progress_clear(struct progress *progress)
{
    if (progress->line_is_open)
        fputs("\r\033[K", stderr);
    progress->line_is_open = false;
}
