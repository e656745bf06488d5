/* Any bytes on the socket, after a good HELLO or without one, cost the daemon nothing once their sender has gone. */
#include <assert.h>
#include <sys/socket.h>
#include <unistd.h>

#include "commands/commands.h"
#include "config/read.h"
#include "fuzz/fuzz.h"

static const char config_text[] = "cache: {memory: 16MiB, disk: 0}\n"
                                  "log_level: error\n"
                                  "worlds: {flat: {terrain: {flat: 0}}}\n";

static struct worlds worlds;
static struct commands commands;
static struct server *server;

static bool refuse_reload(UNUSED struct commands *reloading, struct error *error)
{
    return FAIL(error, "there is no file");
}

static void start(void)
{
    struct error error;
    struct config *config = config_parse("/worldcache.yaml", config_text, strlen(config_text), &error);
    struct arena *arena = config ? arena_new(config->cache.memory_bytes, &error) : NULL;
    struct context *context = &worlds.context;
    assert(arena);
    log_set_level(config->log_level);
    context->loop = loop_new(&error);
    context->pool = pool_new(context->loop, 1, "worker", &error);
    context->background = context->pool;
    context->fetcher = fetcher_new(context->loop, &(struct fetcher_options){0}, &error);
    context->stream =
        stream_new(context->loop, context->pool, arena,
                   &(struct stream_options){config->cache.memory_bytes, config->cache.reserve_bytes, MIB, 0});
    input_cache_init(&context->inputs, MIB);
    context->state_dir = config->state_dir;
    worlds_configure(&worlds, config);
    server = server_new(context->loop, context->stream, arena, &commands.service, -1);
    commands = (struct commands){.worlds = &worlds, .server = server, .config = config, .reload = refuse_reload};
    commands_init(&commands);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const struct {
        struct message_header header;
        struct hello hello;
    } greeting = {{MESSAGE_HELLO, 0, sizeof(struct hello)},
                  {PROTOCOL_MAGIC, PROTOCOL_VERSION, PROTOCOL_VERSION, LAYOUT_VERSION, LAYOUT_VERSION}};
    if (!server)
        start();
    int ends[2];
    if (!length || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0)
        return 0;
    server_adopt(server, ends[1]);
    if (bytes[0] % 2)
        send(ends[0], &greeting, sizeof greeting, MSG_NOSIGNAL);
    send(ends[0], bytes + 1, length - 1, MSG_NOSIGNAL);
    for (int turn = 0; turn < 3; turn++)
        loop_turn(worlds.context.loop, 0);
    close(ends[0]);
    while (server_has_peers(server))
        loop_turn(worlds.context.loop, 0);
    pool_drain(worlds.context.pool);
    assert(server_status(server).clients == 0 && server_status(server).views == 0);
    return 0;
}
