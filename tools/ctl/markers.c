/* markers: lists the named places in a world's files. */
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

/* A file's extras are not checked on their way here. What is not JSON is shown as the text that it is. */
static json_t *extras_json(const wc_marker *marker)
{
    json_t *extras = json_loads(marker->extras, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    return extras ? extras : json_string(marker->extras);
}

static void print_marker(const struct ctl *ctl, const wc_marker *marker)
{
    const double *at = marker->position;
    const float(*axes)[3] = marker->axes;
    if (ctl->json)
        output_json(json_pack("{ss s[fff] so s[[fff][fff][fff]] sI}", "name", marker->name, "at", at[0], at[1], at[2],
                              "extras", extras_json(marker), "axes", axes[0][0], axes[0][1], axes[0][2], axes[1][0],
                              axes[1][1], axes[1][2], axes[2][0], axes[2][1], axes[2][2], "source",
                              (json_int_t)marker->source));
    else
        output_line(stdout, "%s at %.3f,%.3f,%.3f %s", marker->name, at[0], at[1], at[2], marker->extras);
}

static bool run_markers(struct ctl *ctl)
{
    const wc_list *markers;
    wc_error error;
    if (!ctl_connect(ctl) ||
        !ctl_check(ctl, wc_markers_get(ctl->client, ctl_operand(ctl, 0), &markers, ctl_time_left_ms(ctl), &error),
                   &error))
        return false;
    for (uint32_t i = 0; i < markers->count; i++)
        print_marker(ctl, wc_list_at(markers, i));
    wc_markers_free(markers);
    return true;
}

const struct command markers_command = {
    .name = "markers",
    .usage = "WORLD",
    .summary = "Lists the markers in a world's files: each one's name, place in the world, and extras.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_markers,
};
