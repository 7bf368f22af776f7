/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands. Each defines NAME_command in a file of its own. */
#ifndef LOCKSTAT_TRACER_COMMANDS_COMMANDS_H
#define LOCKSTAT_TRACER_COMMANDS_COMMANDS_H

#include "common/cli.h"

/* In the order of --help. */
#define TRACE_COMMANDS(X)                                                      \
	X(record)                                                              \
	X(serve)                                                               \
	X(locks)                                                               \
	X(why)                                                                 \
	X(slowest)                                                             \
	X(flame)                                                               \
	X(timeline)                                                            \
	X(requests)                                                            \
	X(whatif)                                                              \
	X(scaling)                                                             \
	X(witness)

#define DECLARE_COMMAND(name) extern const struct cli_command name##_command;
TRACE_COMMANDS(DECLARE_COMMAND)

#endif
