// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/slowest.h"

#include <stdlib.h>

#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"

static bool all;

static int run(int argc, char **argv)
{
	struct recording *recording = open_or_die(NULL);
	struct slow_wait *waits;
	size_t nr;

	waits = slowest_waits(recording, rows_wanted(), all, &nr);
	(trace_options.json ? json_slowest : print_slowest)(stdout, recording,
							    waits, nr);
	free(waits);
	recording_close(recording);
	return EXIT_SUCCESS;
}

static const struct cli_option slowest_options[] = {
	{ "all", NULL, "count the time asleep in parks and other sleeps too",
	  .flag = &all },
	{ NULL },
};

const struct cli_command slowest_command = {
	.name = "slowest",
	.summary =
		"Show the worst waits, with who woke them and who held the CPU",
	.options = CLI_OPTIONS(recording_options, runtimes_options,
			       excerpt_options, cgroup_options, process_options,
			       slowest_options, top_options, json_options),
	.run = run,
};
