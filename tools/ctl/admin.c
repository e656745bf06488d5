/* Commands that tend the daemon: prefetch, cache, cache clear, refresh and reload. */
#include "base/clock.h"
#include "base/text.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

/* The first request starts the work, and each repeat reports on it. `place` is NULL for the whole world. */
static json_t *ask_prefetch(struct ctl *ctl, const char *world, const struct place *place)
{
    if (!place)
        return ctl_request(ctl, world, json_pack("{ss}", "command", "prefetch"));
    const double *at = place->position;
    return ctl_request(
        ctl, world,
        json_pack("{ss s[fff] sf}", "command", "prefetch", "at", at[0], at[1], at[2], "radius", place->radius_m));
}

/* Gives the last reply. */
static json_t *follow_prefetch(struct ctl *ctl, const char *world, const struct place *place)
{
    uint64_t before_bytes = 0;
    for (;;) {
        json_t *reply = ask_prefetch(ctl, world, place);
        if (!reply || json_is_true(json_object_get(reply, "done")))
            return reply;
        uint64_t done_bytes = field_count(reply, "bytes_done"), total_bytes = field_count(reply, "bytes_total");
        json_decref(reply);
        if (done_bytes > before_bytes)
            ctl_made_progress(ctl);
        before_bytes = done_bytes;

        char size[TEXT_SIZE_BYTES], total[TEXT_SIZE_BYTES], waiting_for[3 * TEXT_SIZE_BYTES];
        text_size(total, total_bytes);
        progress_show((double)done_bytes, (double)total_bytes, "%s of %s", text_size(size, done_bytes), total);
        snprintf(waiting_for, sizeof waiting_for, "%s of %s", text_size(size, less_or_zero(total_bytes, done_bytes)),
                 total);
        if (!ctl_pause(ctl, total_bytes ? waiting_for : "the world to open"))
            return NULL;
    }
}

static void print_prefetched(json_t *reply)
{
    char size[TEXT_SIZE_BYTES];
    output_line(stdout, "prefetched %s", text_size(size, field_count(reply, "bytes_total")));
}

static bool run_prefetch(struct ctl *ctl)
{
    const char *world = ctl_operand(ctl, 0);
    bool whole = !option_text(ctl, "at") && !option_text(ctl, "radius") && !option_text(ctl, "spawn");
    struct place place = {0};
    return (whole || place_read(ctl, &place)) && ctl_connect(ctl) && place_find(ctl, world, &place) &&
           output_reply(ctl, follow_prefetch(ctl, world, whole ? NULL : &place), print_prefetched);
}

static void print_cache(json_t *cache)
{
    char used[TEXT_SIZE_BYTES], limit[TEXT_SIZE_BYTES], kept[TEXT_SIZE_BYTES];
    output_line(stdout, "%s: %s of %s, %s of it kept from eviction",
                *field_text(cache, "dir") ? field_text(cache, "dir") : "no folder",
                text_size(used, field_count(cache, "used")), text_size(limit, field_count(cache, "limit")),
                text_size(kept, field_count(cache, "kept")));
    const char *name;
    json_t *world;
    json_object_foreach (json_object_get(cache, "worlds"), name, world)
        output_line(stdout, "  %s: %s", name, text_size(used, field_count(world, "bytes")));
}

static bool run_cache(struct ctl *ctl)
{
    const char *command = ctl->command == &cache_clear_command ? "cache_clear" : "cache";
    return ctl_connect(ctl) &&
           output_reply(ctl, ctl_request(ctl, ctl_operand(ctl, 0), json_pack("{ss}", "command", command)), print_cache);
}

const struct command prefetch_command = {
    .name = "prefetch",
    .usage = "WORLD [--at X,Y,Z --radius R | --spawn NAME]",
    .summary = "Fills the disk cache with a world, or with what lies around a place.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){PLACE_OPTIONS, {0}},
    .run = run_prefetch,
};

const struct command cache_command = {
    .name = "cache",
    .usage = "",
    .summary = "Shows what the disk cache holds.",
    .run = run_cache,
};

const struct command cache_clear_command = {
    .name = "cache clear",
    .usage = "[WORLD]",
    .summary = "Empties the disk cache of one world, or of all.",
    .most_operands = 1,
    .run = run_cache,
};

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

static void print_reloaded(UNUSED json_t *reply)
{
    output_line(stdout, "reloaded");
}

static bool any_world_is_opening(struct ctl *ctl)
{
    const wc_catalog *catalog;
    if (wc_catalog_get(ctl->client, &catalog, ctl_time_left_ms(ctl), NULL) != WC_OK)
        return false;
    bool is_opening = false;
    for (uint32_t i = 0; i < catalog->worlds.count; i++)
        is_opening |= ((const wc_world *)wc_list_at(&catalog->worlds, i))->state == WC_WORLD_OPENING;
    wc_catalog_free(catalog);
    return is_opening;
}

/* A file that a reload adds is not in its world until it has opened, so a script's next line could find nothing there.
 * The wait is short, as a silent origin may never answer. */
static bool run_reload(struct ctl *ctl)
{
    const double most_wait_s = 2;
    json_t *reply = ctl_connect(ctl) ? ctl_request(ctl, NULL, json_pack("{ss}", "command", "reload")) : NULL;
    for (uint64_t start_ns = clock_now_ns();
         reply && clock_seconds_since(start_ns) < most_wait_s && any_world_is_opening(ctl);)
        nanosleep(&(struct timespec){.tv_nsec = 5 * NS_PER_MS}, NULL);
    return output_reply(ctl, reply, print_reloaded);
}

const struct command reload_command = {
    .name = "reload",
    .usage = "",
    .summary = "Has the daemon read its config again. A bad one is reported, and the old one stays.",
    .run = run_reload,
};
