#include "bake/import/crash_guard.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

static char message[4096];
static char spare_stack[64 * KIB];
static stack_t earlier_stack;
static struct sigaction earlier_actions[COUNT_OF(crashes)];

static void report_crash(UNUSED int number)
{
    UNUSED ssize_t written = write(STDERR_FILENO, message, strlen(message));
    _exit(1);
}

void crash_guard_begin(const char *library, const char *path)
{
    char printable[2048];
    snprintf(message, sizeof message,
             "worldcache-bake: %s: %s crashed while reading it; the file is likely to be damaged\n",
             text_printable(printable, sizeof printable, path), library);
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, &earlier_stack);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = report_crash, .sa_flags = SA_ONSTACK},
                  &earlier_actions[i]);
}

void crash_guard_end(void)
{
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &earlier_actions[i], NULL);
    sigaltstack(&earlier_stack, NULL);
}
