/* status: what the daemon holds, and how its worlds and spawn points are doing. */
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "admin.h"
#include "base/text.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"
#include "private/view_page.h"

static void print_file(const json_t *file)
{
    char size[TEXT_SIZE_BYTES];
    output_line(stdout, "  file %s: %s, %s%s", field_text(file, "url"), field_text(file, "state"),
                text_size(size, field_count(file, "bytes")),
                json_is_true(json_object_get(file, "update_waiting")) ? ", a new version waits for refresh" : "");
}

static void print_delay(const char *state, const json_t *given)
{
    if (!json_is_object(given))
        return;
    const json_t *seconds = json_object_get(given, "seconds");
    wc_delay delay = {WC_CAUSE_LINK, json_is_number(seconds) ? (float)json_number_value(seconds) : INFINITY,
                      field_count(given, "link_bytes"), field_count(given, "disk_bytes"),
                      field_count(given, "memory_bytes")};
    while (delay_cause_name(delay.cause) && strcmp(delay_cause_name(delay.cause), field_text(given, "waits_for")) != 0)
        delay.cause++;
    char text[DELAY_TEXT_BYTES];
    output_line(stdout, "    not %s: %s", state, delay_text(text, &delay));
}

static void print_delays(const json_t *view)
{
    print_delay("playable", json_object_get(view, "until_playable"));
    print_delay("settled", json_object_get(view, "until_settled"));
}

static void print_late_views(const json_t *world)
{
    const json_t *views = json_object_get(world, "late_views");
    for (size_t i = 0; i < json_array_size(views); i++) {
        const json_t *view = json_array_get(views, i);
        double at[3];
        char place[80] = "";
        if (json_unpack(json_object_get(view, "at"), "[FFF]", &at[0], &at[1], &at[2]) == 0)
            snprintf(place, sizeof place, " at %.0f,%.0f,%.0f", at[0], at[1], at[2]);
        output_line(stdout, "  view of process %" PRIu64 "%s", field_count(view, "process"), place);
        print_delays(view);
        if (*field_text(view, "error"))
            output_line(stdout, "    %s", field_text(view, "error"));
    }
    uint64_t unlisted = less_or_zero(field_count(world, "late_view_count"), json_array_size(views));
    if (unlisted)
        output_line(stdout, "  and %" PRIu64 " more views that are late", unlisted);
}

static void print_spawn_point(const char *name, json_t *point)
{
    double at[3] = {0};
    json_unpack(json_object_get(point, "at"), "[FFF]", &at[0], &at[1], &at[2]);
    const char *state = field_text(point, "state");
    char progress[64] = "";
    uint64_t wanted = field_count(point, "wanted");
    if (strcmp(state, "loading") == 0 && wanted > 0)
        snprintf(progress, sizeof progress, ", %" PRIu64 " of %" PRIu64 " parts",
                 less_or_zero(wanted, field_count(point, "pending")), wanted);
    output_line(stdout, "  spawn point %s: %s%s (%s within %g m of %.10g,%.10g,%.10g, in %s)", name,
                strcmp(state, "too_large") == 0 ? "too large" : state, progress, field_text(point, "need"),
                json_number_value(json_object_get(point, "radius")), at[0], at[1], at[2],
                strcmp(field_text(point, "hold"), "disk") == 0 ? "the disk cache" : "memory");
    print_delays(point);
    if (*field_text(point, "error") && strcmp(state, "loading") != 0)
        output_line(stdout, "    %s", field_text(point, "error"));
}

static void print_world(const char *name, json_t *world)
{
    char size[TEXT_SIZE_BYTES];
    putchar('\n');
    output_line(stdout, "%s: %s, %s fetched%s", name, field_text(world, "state"),
                text_size(size, field_count(world, "bytes_fetched")),
                json_is_true(json_object_get(world, "offline_ready")) ? ", ready to run offline" : "");
    if (*field_text(world, "error"))
        output_line(stdout, "  error: %s", field_text(world, "error"));
    const json_t *replication = json_object_get(world, "replication");
    if (json_is_object(replication))
        output_line(stdout, "  replication: %s, stream %s at %s, %" PRIu64 " behind, %" PRIu64 " waiting",
                    field_text(replication, "state"), field_text(replication, "stream"),
                    field_text(replication, "server"), field_count(replication, "behind"),
                    field_count(replication, "waiting"));
    const json_t *files = json_object_get(world, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        print_file(json_array_get(files, i));
    const char *key;
    json_t *point;
    json_object_foreach (json_object_get(world, "spawn_points"), key, point)
        print_spawn_point(key, point);
    print_late_views(world);
}

static uint64_t hit_percent(uint64_t hits, uint64_t misses)
{
    return 100 * hits / max_u64(hits + misses, 1);
}

static void print_fetching(const json_t *fetch)
{
    output_line(stdout, "HTTP: %" PRIu64 " requests, %" PRIu64 " faults, disk cache hit rate %" PRIu64 "%%",
                field_count(fetch, "requests"), field_count(fetch, "faults"),
                hit_percent(field_count(fetch, "hit_bytes"), field_count(fetch, "miss_bytes")));
    if (*field_text(fetch, "cache_error"))
        output_line(stdout, "disk cache: %s", field_text(fetch, "cache_error"));
}

static void print_daemon(const json_t *status)
{
    const json_t *memory = json_object_get(status, "memory");
    char used[TEXT_SIZE_BYTES], budget[TEXT_SIZE_BYTES], held[TEXT_SIZE_BYTES], resident[TEXT_SIZE_BYTES];
    output_line(stdout, "memory: %s of %s used, %s needed now, %s resident",
                text_size(used, field_count(memory, "used")), text_size(budget, field_count(memory, "budget")),
                text_size(held, field_count(memory, "held")), text_size(resident, field_count(memory, "resident")));
    output_line(stdout, "clients: %" PRIu64 ", views: %" PRIu64 ", instruction set: %s", field_count(status, "clients"),
                field_count(status, "views"), field_text(status, "simd"));
    uint64_t built = field_count(status, "blocks_built");
    output_line(stdout, "blocks: %" PRIu64 " built, %" PRIu64 " evicted, hit rate %" PRIu64 "%%", built,
                field_count(status, "blocks_evicted"), hit_percent(field_count(status, "block_hits"), built));
    print_fetching(json_object_get(status, "fetch"));
    if (*field_text(status, "last_error"))
        output_line(stdout, "last error: %s", field_text(status, "last_error"));
}

static void print_status(json_t *status)
{
    print_daemon(status);
    const char *name;
    json_t *world;
    json_object_foreach (json_object_get(status, "worlds"), name, world)
        print_world(name, world);
}

static json_t *ask_status(struct ctl *ctl)
{
    return ctl_request(ctl, NULL, json_pack("{ss}", "command", "status"));
}

/* Runs until it is interrupted or cannot write, and outlasts the daemon's restarts. */
static bool watch(struct ctl *ctl, double interval_s)
{
    ctl->timeout_s = fmax(interval_s, 1);
    for (;;) {
        ctl->waited_s = 0;
        json_t *status = ask_status(ctl);
        if (!status && ctl->result != WC_ERROR_NO_DAEMON && ctl->result != WC_ERROR_TIMED_OUT)
            return false;
        if (!ctl->json)
            fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "---\n", stdout);
        if (!output_reply(ctl, status, print_status))
            output_line(stderr, "worldcachectl: %s", ctl->error.text);
        ctl->exit_code = EXIT_FAILED;
        if (!output_flush(ctl))
            return false;
        poll(NULL, 0, (int)(interval_s * 1000));
    }
}

static bool run_status(struct ctl *ctl)
{
    double interval_s = 1;
    bool interval_given = option_text(ctl, "interval");
    if ((interval_given && !option_number(ctl, "interval", 0.01, 3600, &interval_s)) || !ctl_connect(ctl))
        return false;
    if (interval_given || option_text(ctl, "watch"))
        return watch(ctl, interval_s);
    return output_reply(ctl, ask_status(ctl), print_status);
}

const struct command status_command = {
    .name = "status",
    .usage = "[--watch] [--interval SECONDS]",
    .summary = "Shows memory, clients, worlds and spawn points, and why any view is late.",
    .options =
        (const struct command_option[]){
            {"watch", NULL, "show it again and again, until interrupted", 0},
            {"interval", "SECONDS", "watch at this interval; 1", 0},
            {0},
        },
    .run = run_status,
};
