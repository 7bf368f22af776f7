// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "tracer/commands/commands.h"

#define ADDRESS(name) &name##_command,

int main(int argc, char **argv)
{
	static const struct cli_command *const commands[] = { TRACE_COMMANDS(
		ADDRESS) NULL };
	static const struct cli_program program = {
		.name = "lockstat-trace",
		.summary =
			"Record single waits, and find the locks and code behind them",
		.commands = commands,
	};

	return cli_main(&program, argc, argv);
}
