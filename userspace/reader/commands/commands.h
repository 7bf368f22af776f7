/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's subcommands. Each defines NAME_command in a file of its own. */
#ifndef LOCKSTAT_READER_COMMANDS_COMMANDS_H
#define LOCKSTAT_READER_COMMANDS_COMMANDS_H

#include "common/cli.h"

/* In the order of --help. */
#define COMMANDS(X)                                                            \
	X(report)                                                              \
	X(throttle)                                                            \
	X(blame)                                                               \
	X(diagnose)                                                            \
	X(history)                                                             \
	X(diff)                                                                \
	X(merge)                                                               \
	X(snapshot)                                                            \
	X(export)                                                              \
	X(doctor)

#define DECLARE_COMMAND(name) extern const struct cli_command name##_command;
COMMANDS(DECLARE_COMMAND)

#endif
