#include "ctl/output.h"

#include <math.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum {
    LINE_BYTES = 2048,
    BAR_COLUMNS = 24,
    USUAL_COLUMNS = 80,
};

static uint64_t bar_drawn_ns; /* 0 while no bar is on the terminal */

void output_line(FILE *stream, const char *format, ...)
{
    char line[LINE_BYTES], valid[LINE_BYTES], printable[4 * LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_to_utf8(valid, sizeof valid, line, strlen(line));
    progress_clear();
    fprintf(stream, "%s\n", text_printable(printable, sizeof printable, valid));
}

void output_json(json_t *value)
{
    progress_clear();
    json_dumpf(value, stdout, 0);
    putchar('\n');
    json_decref(value);
}

bool output_reply(const struct ctl *ctl, json_t *reply, void (*print_text)(json_t *reply))
{
    if (!reply)
        return false;
    if (ctl->json) {
        output_json(reply);
    } else {
        print_text(reply);
        json_decref(reply);
    }
    return true;
}

bool output_flush(struct ctl *ctl)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || FAIL_ERRNO(&ctl->error, "cannot write to standard output");
}

FILE *output_temporary(const char *folder, struct error *error)
{
    char *name = text_format("%s/.worldcachectl-XXXXXX", folder);
    int fd = mkstemp(name);
    FILE *file = fd >= 0 && unlink(name) == 0 ? fdopen(fd, "w+") : NULL;
    if (!file)
        error_set_errno(error, "cannot make a temporary file in %s", folder);
    free(name);
    return file;
}

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint64_t field_count(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

void progress_show(double done, double total, const char *format, ...)
{
    uint64_t now_ns = clock_now_ns();
    struct winsize terminal;
    if (now_ns - bar_drawn_ns < 100 * NS_PER_MS || ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0)
        return;
    bar_drawn_ns = now_ns;

    double share = total > 0 ? fmin(done / total, 1) : 0;
    char bar[BAR_COLUMNS + 1] = "", line[256];
    memset(bar, '#', (size_t)(share * BAR_COLUMNS));
    int used = snprintf(line, sizeof line, "[%-*s] %3d%%  ", BAR_COLUMNS, bar, (int)(share * 100));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - (size_t)used, format, arguments);
    va_end(arguments);
    /* A line that wrapped could not be drawn over. */
    fprintf(stderr, "\r%.*s\033[K", (terminal.ws_col ? terminal.ws_col : USUAL_COLUMNS) - 1, line);
}

void progress_clear(void)
{
    if (bar_drawn_ns)
        fputs("\r\033[K", stderr);
    bar_drawn_ns = 0;
}
