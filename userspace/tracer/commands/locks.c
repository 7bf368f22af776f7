// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/locks.h"

#include <stdlib.h>

#include "tracer/analysis/changes.h"
#include "tracer/causes/holds.h"
#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"
#include "tracer/progress.h"

static bool parks, diff;

static void report_one(void)
{
	struct recording *recording = open_or_die(NULL);
	/* With waits missing, a holder would seem to have been on a CPU. */
	const bool complete = !check_recording_is_complete(recording);
	struct map holders = { 0 };
	struct traced_threads traced;

	progress_enable();
	(complete ? traced_build : traced_begin)(&traced, recording);
	progress_begin("adding up the locks");
	lock_report_fill(traced.finder, recording);
	holders_describe(&holders, &traced);
	progress_end();
	(trace_options.json ? json_locks : print_locks)(stdout, recording,
							&traced.locks, &holders,
							rows_wanted(), parks);
	holders_free(&holders);
	traced_free(&traced);
	recording_close(recording);
}

static void report_changes(char *const paths[2])
{
	struct recording *recordings[2];
	struct lock_report reports[2];
	struct change *changes;
	size_t nr;

	for (size_t side = 0; side < 2; side++) {
		recordings[side] = open_or_die(paths[side]);
		if (!(recordings[side]->head.flags & RECORDING_STACKS))
			die("%s has no call sites to match; record without --no-stacks",
			    paths[side]);
		lock_report_build(&reports[side], recordings[side]);
	}
	changes = lock_reports_compare(reports, recordings, &nr);
	(trace_options.json ? json_changes : print_changes)(
		stdout, recordings, changes, nr, rows_wanted());
	free(changes);
	for (size_t side = 0; side < 2; side++) {
		lock_report_free(&reports[side]);
		recording_close(recordings[side]);
	}
}

static int run(int argc, char **argv)
{
	if (!diff && argc)
		die("locks does not take '%s'; name a recording with --input",
		    argv[0]);
	if (diff && (argc != 2 || trace_options.input || parks))
		die("--diff compares the locks of two recordings; write 'locks --diff A B', with no --input or --parks");
	if (diff && (trace_options.since || trace_options.until ||
		     trace_options.folder))
		die("--diff compares two recordings, not parts of the profile; leave out --since, --until and --dir");
	if (diff && streq(argv[0], "-") && streq(argv[1], "-"))
		die("standard input can be only one of the recordings; name a file");

	if (diff)
		report_changes(argv);
	else
		report_one();
	return EXIT_SUCCESS;
}

static const struct cli_option locks_options[] = {
	{ "parks", NULL,
	  "also list, by stack, the futex waits that are not for locks",
	  .flag = &parks },
	{ "diff", NULL, "compare the recordings A and B by call site",
	  .flag = &diff },
	{ NULL },
};

const struct cli_command locks_command = {
	.name = "locks",
	.summary = "Rank locks by the time lost waiting for them",
	.operands = "[--diff A B]",
	.options = CLI_OPTIONS(recording_options, runtimes_options,
			       excerpt_options, cgroup_options, process_options,
			       locks_options, top_options, json_options),
	.run = run,
};
