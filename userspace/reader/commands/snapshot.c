// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "reader/commands/commands.h"
#include "reader/commands/measure.h"
#include "reader/commands/options.h"
#include "reader/render/save.h"

static int save(FILE *out, const struct snapshot *snapshot,
		const struct subtrees *subtrees)
{
	snapshot_save(out, snapshot);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	options.since_load = !options.interval_ns && !options.input &&
			     !options.since;
	options.saving = options.needs_pools = true;
	return measure_and_report(save, ALL_VALUES);
}

static const struct cli_option own_options[] = {
	{ "interval", "TIME", "save a window of this length, not the totals",
	  .duration = &options.interval_ns },
	{ NULL },
};

const struct cli_command snapshot_command = {
	.name = "snapshot",
	.summary =
		"Print the totals or a window, to save and read with --input",
	.options = CLI_OPTIONS(own_options, history_options, input_options),
	.run = run,
};
