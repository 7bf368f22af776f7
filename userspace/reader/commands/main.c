// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "reader/commands/commands.h"

#define ADDRESS(name) &name##_command,
static const struct cli_command *const commands[] = { COMMANDS(ADDRESS) NULL };

int main(int argc, char **argv)
{
	static const struct cli_program program = {
		.name = "lockstat",
		.summary = "Show why the threads of each cgroup wait",
		.commands = commands,
		.fallback = &report_command,
	};

	return cli_main(&program, argc, argv);
}
