/* metrics: the daemon's status in Prometheus's text format. */
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

struct metric {
    const char *name; /* a counter's ends in _total */
    const char *key;  /* in the status */
    const char *help;
    const char *const *states; /* for a key that holds a word: one series for each, of which one is 1 */
};

static const struct metric memory_metrics[] = {
    {"memory_budget_bytes", "budget", "The most shared memory that the daemon may use.", NULL},
    {"memory_used_bytes", "used", "Shared memory that holds blocks.", NULL},
    {"memory_held_bytes", "held", "The part of that which views, frames and spawn points need now.", NULL},
    {"memory_resident_bytes", "resident", "Shared memory that is taken from the system.", NULL},
    {"memory_reserve_bytes", "reserve", "The part of the budget that finer detail never keeps.", NULL},
    {"memory_inputs_bytes", "inputs", "Fetched chunks and decoded pieces in the daemon's own memory.", NULL},
};

static const struct metric fetch_metrics[] = {
    {"http_requests_total", "requests", "Requests to origins.", NULL},
    {"http_faults_total", "faults", "Requests that went wrong.", NULL},
    {"disk_cache_hit_bytes_total", "hit_bytes", "Bytes of remote files that the disk cache served.", NULL},
    {"disk_cache_miss_bytes_total", "miss_bytes", "Bytes of remote files that their origins served.", NULL},
    {"disk_cache_evicted_total", "cache_evicted", "Entries that were dropped from the disk cache for room.", NULL},
    {"disk_cache_damaged_total", "cache_damaged", "Entries of the disk cache that failed their check.", NULL},
};

static const struct metric daemon_metrics[] = {
    {"clients", "clients", "Connected clients.", NULL},
    {"views", "views", "Open views.", NULL},
    {"blocks_built_total", "blocks_built", "Blocks that were built.", NULL},
    {"blocks_evicted_total", "blocks_evicted", "Blocks that were dropped from memory.", NULL},
    {"block_hits_total", "block_hits", "Blocks that were in memory when they came to be wanted.", NULL},
    {"frames_published_total", "frames_published", "Frames that were made for views.", NULL},
};

static const struct metric world_metrics[] = {
    {"world_state", "state", "1 for the state that the world is in.",
     (const char *const[]){"opening", "ready", "offline", "failed", NULL}},
    {"world_fetched_bytes_total", "bytes_fetched", "Bytes fetched from the world's origins.", NULL},
    {"world_revision", "revision", "Rises with each batch of edits, and when a file of the world changes.", NULL},
    {"world_offline_ready", "offline_ready", "1 when the world could run with its origins down.", NULL},
};

static const struct metric spawn_metrics[] = {
    {"spawn_point_state", "state", "1 for the state that the spawn point is in.",
     (const char *const[]){"loading", "ready", "evicted", "too_large", "failed", NULL}},
    {"spawn_point_wanted_parts", "wanted", "Levels, images and collision that the spawn point needs.", NULL},
    {"spawn_point_pending_parts", "pending", "Those of them that are on their way.", NULL},
};

static void print_heading(const struct metric *metric)
{
    printf("# HELP worldcache_%s %s\n# TYPE worldcache_%s %s\n", metric->name, metric->help, metric->name,
           strstr(metric->name, "_total") ? "counter" : "gauge");
}

/* `before` is the brace or comma that leads up to it. A label whose value is NULL is left out. */
static void print_label(char before, const char *name, const char *value)
{
    if (!value)
        return;
    printf("%c%s=\"", before, name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            putchar('\\');
        putchar(*value == '\n' ? 'n' : *value);
    }
    putchar('"');
}

static void print_sample(const char *name, const char *world, const char *point, const char *state, json_int_t value)
{
    printf("worldcache_%s", name);
    print_label('{', "world", world);
    print_label(',', "spawn_point", point);
    print_label(',', "state", state);
    printf("%s %" JSON_INTEGER_FORMAT "\n", world ? "}" : "", value);
}

static void print_samples(const struct metric *metric, const json_t *owner, const char *world, const char *point)
{
    const json_t *value = json_object_get(owner, metric->key);
    if (value && !metric->states)
        print_sample(metric->name, world, point, NULL, json_is_true(value) ? 1 : json_integer_value(value));
    for (const char *const *state = metric->states; state && *state; state++)
        print_sample(metric->name, world, point, *state, strcmp(*state, field_text(owner, metric->key)) == 0);
}

static void print_unlabelled(const struct metric *metrics, size_t count, const json_t *owner)
{
    for (size_t i = 0; i < count; i++) {
        print_heading(&metrics[i]);
        print_samples(&metrics[i], owner, NULL, NULL);
    }
}

static void print_for_worlds(const struct metric *metric, json_t *worlds)
{
    const char *name;
    json_t *world;
    print_heading(metric);
    json_object_foreach (worlds, name, world)
        print_samples(metric, world, name, NULL);
}

static void print_for_spawn_points(const struct metric *metric, json_t *worlds)
{
    const char *world_name, *name;
    json_t *world, *point;
    print_heading(metric);
    json_object_foreach (worlds, world_name, world)
        json_object_foreach (json_object_get(world, "spawn_points"), name, point)
            print_samples(metric, point, world_name, name);
}

static void print_metrics(json_t *status)
{
    print_unlabelled(memory_metrics, COUNT_OF(memory_metrics), json_object_get(status, "memory"));
    print_unlabelled(daemon_metrics, COUNT_OF(daemon_metrics), status);
    print_unlabelled(fetch_metrics, COUNT_OF(fetch_metrics), json_object_get(status, "fetch"));
    for (size_t i = 0; i < COUNT_OF(world_metrics); i++)
        print_for_worlds(&world_metrics[i], json_object_get(status, "worlds"));
    for (size_t i = 0; i < COUNT_OF(spawn_metrics); i++)
        print_for_spawn_points(&spawn_metrics[i], json_object_get(status, "worlds"));
}

static bool run_metrics(struct ctl *ctl)
{
    return ctl_connect(ctl) &&
           output_reply(ctl, ctl_request(ctl, NULL, json_pack("{ss}", "command", "status")), print_metrics);
}

const struct command metrics_command = {
    .name = "metrics",
    .usage = "",
    .summary = "Prints the status as Prometheus text.",
    .run = run_metrics,
};
