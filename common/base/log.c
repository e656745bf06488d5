#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define WINDOW_NS (10 * NS_PER_S)

enum {
    LINES_PER_WINDOW = 20,
    PLACES = 64,
};

/* The lines of one place in the code, which its format stands for. */
struct log_site {
    const char *format;
    uint64_t window_started_ns;
    unsigned lines;
};

static _Atomic enum log_level most_detailed = LOG_LEVEL_INFO;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static struct log_site places[PLACES];
static struct error last_error;

void log_set_level(enum log_level level)
{
    most_detailed = level;
}

static bool goes_to_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char *end;
    return stream && fstat(STDERR_FILENO, &status) == 0 && strtoull(stream, &end, 10) == status.st_dev && *end == ':' &&
           strtoull(end + 1, NULL, 10) == status.st_ino;
}

static void print(enum log_level level, const char *message, const char *remark)
{
    static const char *const words[] = {"error: ", "warning: ", "", "debug: "};
    static const char *const priorities[] = {"<3>", "<4>", "<6>", "<7>"};
    char printable[4 * sizeof last_error.text];
    fprintf(stderr, "%s%s%s\n", (goes_to_journal() ? priorities : words)[level],
            text_printable(printable, sizeof printable, message), remark);
}

/* Counts a line, and says how many its place has written in this window. */
static unsigned count_line(const char *format, unsigned *dropped)
{
    struct log_site *place = places;
    while (place < places + PLACES - 1 && place->format && place->format != format)
        place++;
    uint64_t now_ns = clock_now_ns();
    if (!place->format || now_ns - place->window_started_ns > WINDOW_NS) {
        *dropped = (unsigned)less_or_zero(place->lines, LINES_PER_WINDOW);
        *place = (struct log_site){format, now_ns, 0};
    }
    return ++place->lines;
}

void log_write(enum log_level level, bool is_error, const char *format, ...)
{
    char message[2 * sizeof last_error.text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    unsigned dropped = 0;
    pthread_mutex_lock(&lock);
    if (is_error)
        error_set(&last_error, "%s", message);
    unsigned lines = level <= LOG_LEVEL_WARNING ? count_line(format, &dropped) : 0;
    pthread_mutex_unlock(&lock);
    if (level > most_detailed || lines > LINES_PER_WINDOW)
        return;
    char remark[64] = "";
    if (dropped)
        snprintf(remark, sizeof remark, " (%u more like it were left out)", dropped);
    print(level, message, lines == LINES_PER_WINDOW ? " (leaving out more like it for now)" : remark);
}

const char *log_last_error(struct error *copy)
{
    pthread_mutex_lock(&lock);
    *copy = last_error;
    pthread_mutex_unlock(&lock);
    return copy->text[0] ? copy->text : NULL;
}
