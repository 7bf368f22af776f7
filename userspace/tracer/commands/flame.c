// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/flame.h"

#include <stdlib.h>
#include <unistd.h>

#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"
#include "tracer/render/pprof.h"

static const char *format = "folded";
static bool no_idle;

static int run(int argc, char **argv)
{
	const bool pprof = streq(format, "pprof");
	struct recording *recording;
	struct leaves leaves;

	if (!pprof && !streq(format, "folded"))
		die("--format cannot be '%s'; give folded or pprof", format);
	if (pprof && isatty(STDOUT_FILENO))
		die("a pprof profile is binary, and the output is a terminal; add >waits.pb.gz");

	recording = open_or_die(NULL);
	leaves_build(&leaves, recording, !no_idle);
	print_flame_caveats(stderr, recording, &leaves);
	if (pprof)
		write_pprof(stdout, recording, &leaves);
	else
		print_flame(stdout, &leaves);
	leaves_free(&leaves);
	recording_close(recording);
	return EXIT_SUCCESS;
}

static const struct cli_option flame_options[] = {
	{ "format", "FORMAT",
	  "folded (the default), or pprof for a gzipped profile",
	  .string = &format },
	{ "no-idle", NULL,
	  "leave out the time asleep in parks and other sleeps",
	  .flag = &no_idle },
	{ NULL },
};

const struct cli_command flame_command = {
	.name = "flame",
	.summary = "Print off-CPU time by stack, for a flame graph or pprof",
	.options = CLI_OPTIONS(recording_options, runtimes_options,
			       excerpt_options, cgroup_options, process_options,
			       flame_options),
	.run = run,
};
