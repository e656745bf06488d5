/* ctl: worldcachectl. It reads worlds through the public header, and administers the daemon over the private
 * protocol. It has one thread. Each command, or family of commands, is one file, listed in commands.c.
 *
 * A function here that fails returns false or NULL, having put the cause and the exit code in `ctl`; main() prints
 * it. A command reads its options before it connects, so that bad usage never depends on the daemon. */
#ifndef CTL_CTL_H
#define CTL_CTL_H

#include <jansson.h>

#include "base/error.h"
#include "base/vector.h"
#include "worldcache.h"

enum exit_code {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_TIMED_OUT = 3,
};

/* The public header's limit on places and reaches. */
#define FARTHEST_M 1e9

struct command_option {
    const char *name;  /* without its dashes */
    const char *value; /* as help shows it; NULL for a flag. Commands that share a name must agree on which it is */
    const char *help;
    char letter; /* of its short form, or 0 */
};

struct ctl;

struct command {
    const char *name;  /* one word, or two within a family: "cache clear" */
    const char *usage; /* what follows the name */
    const char *summary;
    unsigned least_operands, most_operands;
    const struct command_option *options; /* ended by one with no name; may be NULL */
    bool (*run)(struct ctl *ctl);
    /* Of a command that edits: checks its options, and adds its edit to the batch, which may be NULL. */
    bool (*edit)(struct ctl *ctl, wc_batch *batch);
};

struct given_option {
    const char *name, *value;
};

struct ctl {
    const struct command *command;
    VECTOR(const char *) operands; /* the words after the command's name */
    VECTOR(struct given_option) options;
    bool json;

    wc_client *client;  /* after ctl_connect(); main() closes it, and its views with it */
    bool timeout_given; /* without --timeout, progress starts the wait afresh */
    double timeout_s;
    double waited_s;

    enum exit_code exit_code;
    wc_result result; /* the last that ctl_check() saw */
    struct error error;
};

#define FAIL_WITH(ctl, code, ...) ((ctl)->exit_code = (code), FAIL(&(ctl)->error, __VA_ARGS__))
#define FAIL_USAGE(ctl, ...) FAIL_WITH(ctl, EXIT_USAGE, __VA_ARGS__)

/* NULL past the last. */
static inline const char *ctl_operand(const struct ctl *ctl, size_t index)
{
    return index < ctl->operands.count ? ctl->operands.items[index] : NULL;
}

#endif
