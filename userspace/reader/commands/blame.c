// SPDX-License-Identifier: GPL-2.0
#include "reader/render/blame.h"

#include <stdlib.h>

#include "common/util.h"
#include "reader/commands/commands.h"
#include "reader/commands/measure.h"
#include "reader/commands/options.h"

static int report(FILE *out, const struct snapshot *snapshot,
		  const struct subtrees *subtrees)
{
	struct blaming blaming;

	if (!snapshot->available[METRIC_BLAME])
		die("blame was not measured in this snapshot; 'lockstat report' shows what was");
	blaming_build(&blaming, snapshot, subtrees, options.depth,
		      options_top());
	(options.json ? blame_json : blame_print)(out, &blaming);
	blaming_free(&blaming);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	return measure_and_report(report, SCHEDULER_VALUES);
}

const struct cli_command blame_command = {
	.name = "blame",
	.summary =
		"Split waits for a CPU into quota, own threads and neighbours",
	.options = CLI_OPTIONS(REPORT_OPTIONS, depth_options),
	.run = run,
};
