/* What the commands that edit a world share. Each puts its edit in a batch: its own, or that of the `batch` command.
 * One thread. */
#ifndef CTL_EDIT_H
#define CTL_EDIT_H

#include "ctl/ctl.h"

/* clang-format off */
#define KEY_OPTION {"key", "TEXT", "apply it once, however often it is run with this key", 0}
/* clang-format on */

/* The `run` of every command that has an `edit`. */
bool run_edit(struct ctl *ctl);

/* Connects, commits what `fill` puts in a batch, and prints the receipt. */
bool send_batch(struct ctl *ctl, bool (*fill)(struct ctl *ctl, wc_batch *batch));

/* The second operand: an object's number, or a generated thing's 16 hexadecimal digits. */
bool operand_id(struct ctl *ctl, wc_id *id);
/* --owner, which is required. */
bool option_owner(struct ctl *ctl, uint64_t *owner);
/* A number, or a string of its digits where JSON's integers end. */
json_t *json_owner(uint64_t owner);

#endif
