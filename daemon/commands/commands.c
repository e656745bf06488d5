#include "commands/commands.h"

#include "base/text.h"

void reply_json(struct request request, json_t *reply)
{
    char *text = json_dumps(reply, JSON_COMPACT);
    request_reply(request, text, strlen(text));
    free(text);
    json_decref(reply);
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    size_t capacity = 3 * strlen(text) + 1;
    char *clean = memory_new(capacity, 1);
    text_to_utf8(clean, capacity, text, strlen(text));
    json_t *string = json_string(clean);
    free(clean);
    return string;
}

bool json_place(const json_t *array, double *place, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        place[i] = json_number_value(json_array_get(array, i));
        if (!json_is_number(json_array_get(array, i)) || fabs(place[i]) > 1e9)
            return false;
    }
    return json_array_size(array) == count;
}

static void command_reload(const struct command_call *call)
{
    struct error error;
    if (call->commands->reload(call->commands, &error))
        reply_json(call->request, json_object());
    else
        request_refuse(call->request, WC_ERROR_FAILED, "%s", error.text);
}

/* For a client that is about to list a world's files, some of which may have been left unopened. */
static void command_open(const struct command_call *call)
{
    world_wake(call->world, NULL, 0);
    reply_json(call->request, json_object());
}

enum command_flags {
    NEEDS_WORLD = 1 << 0,
    ADMINISTERS = 1 << 1,
};

static const struct command_entry {
    const char *name;
    void (*run)(const struct command_call *call);
    unsigned flags;
} table[] = {
    {"status", command_status, 0},
    {"refresh", command_refresh, 0},
    {"open", command_open, NEEDS_WORLD},
    {"watch", command_watch, NEEDS_WORLD},
    {"prefetch", command_prefetch, NEEDS_WORLD},
    {"cache", command_cache, 0},
    {"cache_clear", command_cache_clear, ADMINISTERS},
    {"regions", command_regions, NEEDS_WORLD},
    {"residents", command_residents, NEEDS_WORLD},
    {"save_send", command_save_backup, NEEDS_WORLD},
    {"save_receive", command_save_receive, NEEDS_WORLD | ADMINISTERS},
    {"save_restore", command_save_restore, NEEDS_WORLD | ADMINISTERS},
    {"reload", command_reload, ADMINISTERS},
};

static void dispatch(struct command_call *call)
{
    const char *name = json_string_value(json_object_get(call->body, "command"));
    const char *world = json_string_value(json_object_get(call->body, "world"));
    const struct command_entry *command = NULL;
    for (size_t i = 0; name && i < COUNT_OF(table); i++)
        command = strcmp(table[i].name, name) == 0 ? &table[i] : command;
    struct error error;
    if (!command)
        request_refuse(call->request, WC_ERROR_INVALID, "the daemon (%s) has no command \"%s\"", PACKAGE_VERSION,
                       name ? name : "");
    else if ((command->flags & ADMINISTERS) && !peer_may_administer(call->request.peer))
        request_refuse(call->request, WC_ERROR_DENIED, "only root and the daemon's own user may do that: use sudo");
    else if (!world && (command->flags & NEEDS_WORLD))
        request_refuse(call->request, WC_ERROR_INVALID, "%s needs a world", name);
    else if (world && !(call->world = worlds_find(call->commands->worlds, world, &error)))
        request_refuse(call->request, WC_ERROR_NOT_FOUND, "%s", error.text);
    else
        command->run(call);
}

static void run_command(struct service *service, struct request request, const char *text, size_t length)
{
    json_error_t error;
    json_t *body = json_loadb(text, length, 0, &error);
    if (body)
        dispatch(&(struct command_call){CONTAINER_OF(service, struct commands, service), request, body, NULL});
    else
        request_refuse(request, WC_ERROR_INVALID, "the command is not JSON: %s", error.text);
    json_decref(body);
}

static void explain_unknown_world(struct service *service, const char *name, struct error *error)
{
    worlds_find(CONTAINER_OF(service, struct commands, service)->worlds, name, error);
}

void commands_init(struct commands *commands)
{
    commands->service = (struct service){send_catalog, run_command,           ask_land,   take_batch,
                                         ask_saved,    explain_unknown_world, ask_changes};
}
