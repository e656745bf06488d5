/* commands: answers what clients ask apart from their views: the catalog, and the JSON commands of worldcachectl.
 * It owns nothing but the state of commands that are under way. Only the loop's thread may call it. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include <jansson.h>

#include "server/server.h"
#include "world/worlds.h"

/* The caller fills in all but `service`. */
struct commands {
    struct service service;
    struct worlds *worlds;
    const struct server *server;
    const struct config *config;
    bool (*reload)(struct commands *commands, struct error *error);
};

void commands_init(struct commands *commands);

/* ---- For the commands' own files ---- */

struct command_call {
    struct commands *commands;
    struct request request;
    const json_t *body;
    struct world *world; /* the one that the body names, or NULL */
};

/* Takes over `reply`. */
void reply_json(struct request request, json_t *reply);
/* Any bytes as a string, and NULL as null. */
json_t *json_text(const char *text);
/* Reads an array of `count` numbers within 1e9 of 0. */
bool json_place(const json_t *array, double *place, size_t count);

void send_catalog(struct service *service, struct request request);
void ask_land(struct service *service, struct request request, const void *body, size_t length);
void take_batch(struct service *service, struct request request, const void *body, size_t length);
void ask_saved(struct service *service, struct request request, const void *body, size_t length);
void ask_changes(struct service *service, struct request request, const void *body, size_t length);
void command_save_backup(const struct command_call *call);
void command_save_receive(const struct command_call *call);
void command_save_restore(const struct command_call *call);
void command_regions(const struct command_call *call);
void command_residents(const struct command_call *call);
void command_watch(const struct command_call *call);
void command_status(const struct command_call *call);
void command_refresh(const struct command_call *call);
void command_prefetch(const struct command_call *call);
void command_cache(const struct command_call *call);
void command_cache_clear(const struct command_call *call);

#endif
