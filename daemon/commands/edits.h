/* What the commands about saves share: edits.c, changes.c and backups.c. Each request owns its memory until it has been
 * answered. Only the loop's thread may call it. */
#ifndef COMMANDS_EDITS_H
#define COMMANDS_EDITS_H

#include "commands/asker.h"
#include "commands/commands.h"
#include "editing/editor.h"

enum save_use {
    SAVE_READ,
    SAVE_EDITED,
    SAVE_FOLLOWS, /* it takes changes, or a snapshot */
    SAVE_RESTORED,
};

/* Each gives a world's editor, if the config allows that use. NULL once the request has been refused. */
struct editor *editor_for(struct request request, struct world *world, enum save_use use);
struct editor *editor_named(struct service *service, struct request request, const char *name, bool is_whole,
                            enum save_use use);
void query_release(struct save_query *query);

/* Copies the bytes. */
void submit_batch(struct editor *editor, struct request request, enum batch_form form, const void *body, size_t length);
void send_snapshot(struct editor *editor, struct request request);
/* One of the two steps of struct save_transfer. */
void take_snapshot_step(struct editor *editor, struct request request, bool is_received, uint64_t ticket);

#endif
