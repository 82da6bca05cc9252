/* The subcommands. To add one, write NAME.c in this folder, and list it here and in main.c. */
#ifndef COMMAND_COMMANDS_H
#define COMMAND_COMMANDS_H

#include "arguments/command.h"

extern const command checkpoint_command, stop_command, diff_command, doctor_command, export_command,
    import_command, ls_command, pin_command, prune_command, rm_command, shm_command, show_command,
    topo_command, verify_command, watch_command;

#endif
