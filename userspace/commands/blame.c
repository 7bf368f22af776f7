// SPDX-License-Identifier: GPL-2.0
#include "render/blame.h"

#include <stdlib.h>

#include "commands/commands.h"
#include "commands/measure.h"
#include "commands/options.h"
#include "common/util.h"

static int report(FILE *out, const struct snapshot *snapshot,
		  const struct subtrees *subtrees)
{
	const struct view_options shape = {
		.root = subtrees->ancestor,
		.only = subtrees,
		.max_depth = options.depth,
		.order = { BY_RUNNABLE },
	};
	struct view view;

	if (!snapshot->available[METRIC_BLAME])
		die("blame was not measured in this snapshot; 'lockstat report' shows what was");
	view_build(&view, snapshot, &shape);
	(options.json ? blame_json : blame_print)(out, &view, options_top());
	view_free(&view);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	return measure_and_report(report, CPU_VALUES);
}

const struct cli_command blame_command = {
	.name = "blame",
	.summary =
		"Split waits for a CPU into quota, own threads and neighbours",
	.options = CLI_OPTIONS(REPORT_OPTIONS, depth_options),
	.run = run,
};
