/* The table of commands. To add one, define it in a file of its own, and name it here and in commands.c.
 * worldcachectl has one thread, and each command frees what it allocates. */
#ifndef CTL_COMMANDS_H
#define CTL_COMMANDS_H

#include "ctl/ctl.h"

extern const struct command status_command;
extern const struct command metrics_command;
extern const struct command wait_command;
extern const struct command walk_command;
extern const struct command dump_command;
extern const struct command export_command;
extern const struct command raycast_command;
extern const struct command markers_command;
extern const struct command height_command;
extern const struct command water_command;
extern const struct command scatter_command;
extern const struct command shelters_command;
extern const struct command square_command;
extern const struct command map_command;
extern const struct command object_add_command;
extern const struct command object_move_command;
extern const struct command object_set_command;
extern const struct command object_remove_command;
extern const struct command object_list_command;
extern const struct command object_near_command;
extern const struct command object_kinds_command;
extern const struct command fell_command;
extern const struct command shelter_claim_command;
extern const struct command shelter_remove_command;
extern const struct command square_set_command;
extern const struct command ground_raise_command;
extern const struct command ground_lower_command;
extern const struct command ground_level_command;
extern const struct command ground_paint_command;
extern const struct command tiles_fill_command;
extern const struct command tiles_put_command;
extern const struct command tiles_remove_command;
extern const struct command tiles_list_command;
extern const struct command tiles_define_command;
extern const struct command advance_day_command;
extern const struct command batch_command;
extern const struct command save_info_command;
extern const struct command save_backup_command;
extern const struct command save_restore_command;
extern const struct command changes_read_command;
extern const struct command changes_apply_command;
extern const struct command changes_list_command;
extern const struct command changes_wait_command;
extern const struct command changes_info_command;
extern const struct command changes_snapshot_command;
extern const struct command changes_load_command;
extern const struct command refresh_command;
extern const struct command prefetch_command;
extern const struct command cache_command;
extern const struct command cache_clear_command;
extern const struct command reload_command;

/* In the order of --help, ended by NULL. */
extern const struct command *const commands[];

/* Those that every command takes. */
extern const struct command_option common_options[];

#endif
