/* reload: has the daemon read its config again. */
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

static void print_reloaded(UNUSED json_t *reply)
{
    output_line(stdout, "reloaded");
}

static bool run_reload(struct ctl *ctl)
{
    return ctl_connect(ctl) &&
           output_reply(ctl, ctl_request(ctl, NULL, json_pack("{ss}", "command", "reload")), print_reloaded);
}

const struct command reload_command = {
    .name = "reload",
    .usage = "",
    .summary = "Has the daemon read its config again. A bad one is reported, and the old one stays.",
    .run = run_reload,
};
