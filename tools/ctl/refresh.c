/* refresh: has the daemon look for new versions of its files now. */
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

static void print_changes(json_t *reply)
{
    const char *name;
    json_t *world;
    json_object_foreach (json_object_get(reply, "worlds"), name, world) {
        bool changed = json_is_true(json_object_get(world, "changed"));
        output_line(stdout, "%s: %s", name, *field_text(world, "error") ? "failed" : changed ? "changed" : "unchanged");
    }
}

/* Fails with the last world's error, having printed those before it. */
static bool report_errors(struct ctl *ctl, json_t *reply)
{
    bool ok = true;
    const char *name;
    json_t *world;
    json_object_foreach (json_object_get(reply, "worlds"), name, world) {
        if (!*field_text(world, "error"))
            continue;
        if (!ok)
            output_line(stderr, "worldcachectl: %s", ctl->error.text);
        ok = FAIL(&ctl->error, "%s: %s", name, field_text(world, "error"));
    }
    return ok;
}

static bool run_refresh(struct ctl *ctl)
{
    if (!ctl_connect(ctl))
        return false;
    json_t *reply = ctl_request(ctl, ctl_operand(ctl, 0), json_pack("{ss}", "command", "refresh"));
    bool ok = output_reply(ctl, json_incref(reply), print_changes) && report_errors(ctl, reply);
    json_decref(reply);
    return ok;
}

const struct command refresh_command = {
    .name = "refresh",
    .usage = "[WORLD]",
    .summary = "Checks the files of one world, or of all, and swaps in those that have changed.",
    .most_operands = 1,
    .run = run_refresh,
};
