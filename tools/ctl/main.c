#include <stdio.h>

#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"

#define DEFAULT_TIMEOUT_S 60

static void print_options(const struct command_option *options)
{
    for (const struct command_option *option = options; option && option->name; option++) {
        char spelling[80];
        int used = option->letter ? snprintf(spelling, sizeof spelling, "-%c, ", option->letter) : 0;
        snprintf(spelling + used, sizeof spelling - (size_t)used, "--%s %s", option->name,
                 option->value ? option->value : "");
        printf("  %-24s %s\n", spelling, option->help);
    }
}

static void print_help(const struct command *command)
{
    if (command) {
        printf("Usage: worldcachectl %s %s\n%s\n", command->name, command->usage, command->summary);
    } else {
        puts("Usage: worldcachectl [--socket PATH] [--json] COMMAND\nAsks and tells worldcached.\n\nCommands:");
        for (const struct command *const *each = commands; *each; each++)
            printf("  %s %s\n      %s\n", (*each)->name, (*each)->usage, (*each)->summary);
    }
    puts("\nOptions, before or after the command:");
    print_options(command ? command->options : NULL);
    print_options(common_options);
    puts("\nExit codes: 0 done, 1 failed, 2 bad usage, 3 timed out.");
}

static bool run(struct ctl *ctl, int count, char **words)
{
    if (!arguments_read(ctl, count, words))
        return false;
    if (option_text(ctl, "help")) {
        print_help(ctl->command);
        return true;
    }
    if (option_text(ctl, "version")) {
        printf("worldcachectl %s\n", wc_version());
        return true;
    }
    ctl->json = option_text(ctl, "json") != NULL;
    ctl->timeout_given = option_text(ctl, "timeout") != NULL;
    return arguments_check(ctl) &&
           (!ctl->timeout_given || option_number(ctl, "timeout", 0, INFINITY, &ctl->timeout_s)) &&
           ctl->command->run(ctl);
}

int main(int count, char **words)
{
    struct ctl ctl = {.timeout_s = DEFAULT_TIMEOUT_S, .exit_code = EXIT_FAILED};
    bool done = run(&ctl, count, words) && output_flush(&ctl);
    progress_clear();
    if (!done)
        output_line(stderr, "worldcachectl: %s", ctl.error.text);
    if (!done && ctl.exit_code == EXIT_USAGE)
        fprintf(stderr, "Try 'worldcachectl %s%s--help'.\n", ctl.command ? ctl.command->name : "",
                ctl.command ? " " : "");
    wc_disconnect(ctl.client);
    VECTOR_FREE(&ctl.operands);
    VECTOR_FREE(&ctl.options);
    return done ? EXIT_DONE : (int)ctl.exit_code;
}
