// SPDX-License-Identifier: GPL-2.0
#include "reader/render/throttle.h"

#include <stdlib.h>

#include "reader/commands/commands.h"
#include "reader/commands/measure.h"
#include "reader/commands/options.h"

static int report(FILE *out, const struct snapshot *snapshot,
		  const struct subtrees *subtrees)
{
	struct throttling throttling;

	throttling_build(&throttling, snapshot, subtrees, options_top());
	(options.json ? throttle_json : throttle_print)(out, &throttling);
	throttling_free(&throttling);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	options.needs_pools = true;
	return measure_and_report(report, SCHEDULER_VALUES);
}

const struct cli_command throttle_command = {
	.name = "throttle",
	.summary =
		"Show which CPU quotas hold threads back, and what to change",
	.options = CLI_OPTIONS(REPORT_OPTIONS),
	.run = run,
};
