/* worldcached: reads its options, wires the parts together, and runs the loop until it is told to stop. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "commands/commands.h"
#include "config/read.h"
#include "options.h"
#include "server/cgroup.h"
#include "server/manager.h"
#include "server/socket.h"
#include "stream/priority.h"

struct daemon {
    struct daemon_options options;
    struct config *config;
    char *own_socket_path; /* to remove on the way out */
    struct arena *arena;
    struct pool *decoders; /* of images, which take so long that collision must not queue behind them */
    struct worlds worlds;
    struct commands commands;
    struct server *server;
    struct manager manager;
    struct watch signals;
    bool is_stopping;
};

static struct fetcher_options fetcher_options_of(const struct config *config)
{
    return (struct fetcher_options){
        .bandwidth_bytes_per_s = config->network.bytes_per_s,
        .connections = config->network.connections,
        .stall_ms = config->network.stall_timeout_ms,
        .first_bulk_tier = TIER_FAR_ESSENTIAL,
        .hurried_tiers = TIER_UNDERFOOT + 1,
        .cache_dir = config->cache.dir,
        .cache_bytes = config->cache.disk_bytes,
    };
}

static struct stream_options stream_options_of(const struct config *config)
{
    const struct config_cache *cache = &config->cache;
    return (struct stream_options){cache->memory_bytes, cache->reserve_bytes, cache->inputs_bytes, cache->idle_ms};
}

/* The first key that differs and cannot change while the daemon runs, or NULL. */
static const char *needs_restart(const struct daemon *daemon, const struct config *config)
{
    const struct config *old = daemon->config;
    if (strcmp(old->socket_path, config->socket_path) != 0 || old->socket_mode != config->socket_mode ||
        old->socket_group != config->socket_group || old->private_socket != config->private_socket)
        return "the socket";
    if (old->workers != config->workers)
        return "workers";
    if (strcmp(old->state_dir, config->state_dir) != 0)
        return "state_dir";
    if (strcmp(old->cache.dir, config->cache.dir) != 0)
        return "cache.dir";
    return config->cache.memory_bytes > arena_max_budget(daemon->arena) ? "cache.memory by so much" : NULL;
}

static bool check_new_config(const struct daemon *daemon, const struct config *config, struct error *error)
{
    const char *key = needs_restart(daemon, config);
    if (key)
        return FAIL(error, "%s: changing %s takes a restart", daemon->options.config_path, key);
    return worlds_allow(&daemon->worlds, config, error) &&
           cgroup_check_budget(cgroup_memory_limit(""), config->cache.memory_bytes, error);
}

static bool reload(struct commands *commands, struct error *error)
{
    struct daemon *daemon = CONTAINER_OF(commands, struct daemon, commands);
    struct config *config = config_read(daemon->options.config_path, error);
    if (!config || !check_new_config(daemon, config, error)) {
        log_error("keeping the old config: %s", error->text);
        config_free(config);
        return false;
    }
    struct context *context = &daemon->worlds.context;
    struct fetcher_options fetcher = fetcher_options_of(config);
    struct stream_options stream = stream_options_of(config);
    log_set_level(config->log_level);
    fetcher_configure(context->fetcher, &fetcher);
    stream_configure(context->stream, &stream);
    context->inputs.limit_bytes = config->cache.inputs_bytes;
    worlds_configure(&daemon->worlds, config);
    config_free(daemon->config);
    commands->config = daemon->config = config;
    log_info("reloaded %s", daemon->options.config_path);
    return true;
}

static void signalled(struct watch *watch, UNUSED uint32_t epoll_events)
{
    struct daemon *daemon = CONTAINER_OF(watch, struct daemon, signals);
    struct signalfd_siginfo signal;
    struct error logged;
    if (read(watch->fd, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGHUP)
        reload(&daemon->commands, &logged);
    else
        daemon->is_stopping = true;
}

/* Before any thread starts, so that all of them inherit it. */
static bool prepare_process(struct daemon *daemon, struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    memory_tune_heap();
    json_set_alloc_funcs(memory_allocate, free);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGHUP);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    daemon->signals = (struct watch){signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), signalled};
    return (daemon->signals.fd >= 0 && loop_watch(daemon->worlds.context.loop, &daemon->signals, EPOLLIN)) ||
           FAIL_ERRNO(error, "cannot watch for signals");
}

static void describe(void *context, char line[MANAGER_STATUS_BYTES])
{
    const struct daemon *daemon = context;
    size_t ready = 0;
    VECTOR_EACH (world, &daemon->worlds.list)
        ready += world_status(*world).state == WC_WORLD_READY;
    char sizes[2][TEXT_SIZE_BYTES];
    snprintf(line, MANAGER_STATUS_BYTES, "%zu of %zu worlds ready, %zu clients, %s of %s", ready,
             daemon->worlds.list.count, server_status(daemon->server).clients,
             text_size(sizes[0], daemon->arena->used_bytes), text_size(sizes[1], daemon->arena->budget_bytes));
}

static bool is_private(const struct daemon *daemon)
{
    return daemon->options.client_fd >= 0;
}

/* A game must start even where another copy of it has the socket. */
static int open_private_socket(struct daemon *daemon)
{
    const struct config *config = daemon->config;
    struct error error;
    int fd = config->private_socket ? socket_listen(config, &error) : -1;
    if (fd >= 0)
        daemon->own_socket_path = text_copy(config->socket_path);
    else if (config->private_socket)
        log_notice("this private daemon has no socket: %s", error.text);
    else if (config->has_socket_key)
        log_notice("a private daemon listens on %s only with private_socket: true", config->socket_path);
    return fd;
}

static bool open_socket(struct daemon *daemon, int *fd, struct error *error)
{
    /* The game's service manager is not a private daemon's own. */
    *fd = is_private(daemon) ? open_private_socket(daemon) : -1;
    if (is_private(daemon))
        return true;
    if (!manager_take_socket(fd, error))
        return false;
    if (*fd < 0 && (*fd = socket_listen(daemon->config, error)) >= 0)
        daemon->own_socket_path = text_copy(daemon->config->socket_path);
    return *fd >= 0;
}

static void announce(struct daemon *daemon)
{
    if (is_private(daemon)) {
        server_adopt(daemon->server, daemon->options.client_fd);
        return;
    }
    daemon->manager = (struct manager){.describe = describe, .context = daemon};
    manager_ready(&daemon->manager, daemon->worlds.context.loop);
    log_info("%s listening on %s", PACKAGE_STRING,
             daemon->own_socket_path ? daemon->own_socket_path : "an inherited socket");
}

static bool start(struct daemon *daemon, struct error *error)
{
    const struct config *config = daemon->config;
    struct context *context = &daemon->worlds.context;
    struct fetcher_options fetcher = fetcher_options_of(config);
    struct stream_options stream = stream_options_of(config);
    int listening_fd;
    if (!cgroup_check_budget(cgroup_memory_limit(""), config->cache.memory_bytes, error) ||
        !(context->loop = loop_new(error)) || !prepare_process(daemon, error) ||
        !open_socket(daemon, &listening_fd, error))
        return false;
    if (!(daemon->arena = arena_new(config->cache.memory_bytes, error)) ||
        !(context->pool = pool_new(context->loop, config->workers, "worker", error)) ||
        !(daemon->decoders = pool_new(context->loop, config->workers, "decoder", error)) ||
        !(context->background = pool_new_growing(context->loop, "background", error)) ||
        !(context->fetcher = fetcher_new(context->loop, &fetcher, error))) {
        if (listening_fd >= 0)
            close(listening_fd);
        return false;
    }
    context->stream = stream_new(context->loop, context->pool, daemon->arena, &stream);
    stream_use_slow_pool(context->stream, daemon->decoders);
    stream_use_background_pool(context->stream, context->background);
    context->state_dir = text_copy(config->state_dir);
    input_cache_init(&context->inputs, config->cache.inputs_bytes);
    worlds_configure(&daemon->worlds, config);

    daemon->server = server_new(context->loop, context->stream, daemon->arena, &daemon->commands.service, listening_fd);
    daemon->commands =
        (struct commands){.worlds = &daemon->worlds, .server = daemon->server, .config = config, .reload = reload};
    commands_init(&daemon->commands);
    announce(daemon);
    return true;
}

static void stop(struct daemon *daemon)
{
    struct context *context = &daemon->worlds.context;
    if (daemon->own_socket_path)
        unlink(daemon->own_socket_path);
    if (daemon->manager.describe)
        manager_stopping(&daemon->manager);
    server_free(daemon->server);
    worlds_configure(&daemon->worlds, NULL);
    stream_free(context->stream);
    pool_free(context->pool);
    pool_free(daemon->decoders);
    pool_free(context->background);
    free(context->state_dir);
    if (context->fetcher)
        fetcher_free(context->fetcher);
    arena_free(daemon->arena);
    loop_free(context->loop);
    config_free(daemon->config);
    free(daemon->own_socket_path);
}

/* The game may have left files and sockets open across exec, which would otherwise last as long as we do. */
static void close_inherited(int client_fd)
{
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != client_fd && fd != dirfd(folder))
            close(fd);
    }
    if (folder)
        closedir(folder);
}

static bool run(struct daemon *daemon, struct error *error)
{
    if (is_private(daemon))
        close_inherited(daemon->options.client_fd);
    if (!(daemon->config = config_read(daemon->options.config_path, error)))
        return false;
    log_set_level(daemon->config->log_level);
    if (daemon->options.checks_config) {
        printf("%s is good\n", daemon->options.config_path);
        return true;
    }
    if (!start(daemon, error))
        return false;
    while (!daemon->is_stopping && (!is_private(daemon) || server_has_peers(daemon->server)))
        loop_turn(daemon->worlds.context.loop, -1);
    return true;
}

int main(int argc, char **argv)
{
    struct daemon daemon = {0};
    int status = options_read(&daemon.options, argc, argv);
    if (status >= 0)
        return status;
    struct error error;
    bool has_run = run(&daemon, &error);
    if (!has_run)
        log_error("%s", error.text);
    if (!has_run && is_private(&daemon))
        server_decline(daemon.options.client_fd, &error);
    stop(&daemon);
    return has_run ? 0 : 1;
}
