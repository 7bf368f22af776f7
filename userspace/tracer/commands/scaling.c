// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/scaling.h"

#include <stdlib.h>

#include "common/read/parse.h"
#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"

static void measure(struct run *run)
{
	const struct selector *selector = selection_single(
		&trace_options.selection, "the workers are in one cgroup");
	struct snapshot window = { 0 };
	const struct cgroup *root;

	or_die(snapshot_load(&window, run->window));
	root = selector ? select_cgroup(&window, selector, false) :
			  window.cgroups;
	if (!root)
		die("%s: %s", run->window, last_error());
	or_die(run_measure(run, &window, root));
	snapshot_free(&window);
}

static int run(int argc, char **argv)
{
	struct scaling scaling = { xcalloc(argc, sizeof(struct run)), argc };
	bool any_window = false;

	for (int i = 0; i < argc; i++) {
		or_die(run_parse(&scaling.runs[i], argv[i]));
		if (scaling.runs[i].window)
			measure(&scaling.runs[i]);
		any_window |= scaling.runs[i].window != NULL;
	}
	or_die(scaling_fit(&scaling));
	if (any_window && !trace_options.selection.nr)
		warning("these are the waits of the whole host; name the workers' own with --cgroup, --unit, --pod or --container");
	(trace_options.json ? json_scaling : print_scaling)(stdout, &scaling);
	free(scaling.runs);
	return scaling.law.verdict == LAW_FITS ? EXIT_SUCCESS :
						 EXIT_CHECK_FAILED;
}

const struct cli_command scaling_command = {
	.name = "scaling",
	.summary =
		"Fit runs at several numbers of workers, and find the wait that grows",
	.operands = "WORKERS=THROUGHPUT[:WINDOW]...",
	.options = CLI_OPTIONS(cgroup_options, json_options),
	.run = run,
};
