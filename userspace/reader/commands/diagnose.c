// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "reader/commands/commands.h"
#include "reader/commands/measure.h"
#include "reader/commands/options.h"
#include "reader/read/witness.h"
#include "reader/render/diagnosis.h"
#include "reader/render/markdown.h"

static struct inquiry inquiry;
static struct witness witness;
static struct testimony testimony;
static uint64_t scope_id;
static bool no_stacks, markdown;

/* Any sleep may be a lock's, and which were is known only after the window. */
static void call_witness(const struct subtrees *subtrees)
{
	const struct cgroup *scope = subtrees->ancestor;

	testimony_free(&testimony);
	witness_call(&witness, &testimony, scope->parent ? scope->path : NULL);
	scope_id = scope->id;
}

/* A row goes on when its service restarts, but the stacks end with the old cgroup. */
static void hear_witness(const struct cgroup *scope)
{
	witness_hear(&witness, &testimony);
	if (!testimony.duration_ns || scope->id == scope_id)
		return;
	testimony_free(&testimony);
	testimony.absence =
		xstrdup("its cgroup was created again during the window");
}

/* By the clock, since "20m" will soon be another time. */
static char *same_window(const struct snapshot *window)
{
	char *times, *all;

	if (options.input && !streq(options.input, "-"))
		return xasprintf(" --input %s", quoted(options.input));
	if (!options.since)
		return xstrdup(options.since_load && !options.input ?
				       " --since-load" :
				       "");
	times = period_options((struct period){ snapshot_start_time(window),
						window->realtime_ns });
	all = xasprintf(" %s%s%s", times, options.history ? " --history " : "",
			options.history ? quoted(options.history) : "");
	free(times);
	return all;
}

static int report(FILE *out, const struct snapshot *snapshot,
		  const struct subtrees *subtrees)
{
	struct conclusion conclusion;
	struct diagnosis diagnosis;

	hear_witness(subtrees->ancestor);
	diagnose(&diagnosis, snapshot, &testimony,
		 inquiry.chosen_for_user ? worst_cgroup(snapshot, &testimony) :
					   subtrees->ancestor);
	inquiry.same_window = same_window(snapshot);
	conclude(&conclusion, &diagnosis, &inquiry);
	(options.json ? diagnosis_json :
	 markdown     ? diagnosis_markdown :
			diagnosis_print)(out, &conclusion);
	conclusion_free(&conclusion);
	free(inquiry.same_window);
	diagnosis_free(&diagnosis);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	inquiry.chosen_for_user =
		!selection_single(&options.selection,
				  "diagnose gives the verdict on one subtree");
	if (markdown && (options.json || options.watch))
		die("--markdown prints one page; leave out --json and --watch");
	if (witness.runtimes &&
	    (no_stacks || options.input || options.since || options.since_load))
		die("--runtimes is for the stacks of a live window; leave it out, or else --no-stacks, --input, --since and --since-load");
	if (no_stacks) {
		testimony.absence = xstrdup("--no-stacks was given");
	} else {
		testimony.absence = xstrdup("this is not a live window");
		before_each_window(call_witness);
	}
	options.needs_pools = true;
	return measure_and_report(report, ALL_VALUES);
}

static const struct cli_option own_options[] = {
	{ "no-stacks", NULL, "do not have lockstat-trace take stacks",
	  .flag = &no_stacks },
	{ "runtimes", "FILE", "give lockstat-trace these rules for stacks",
	  .string = &witness.runtimes },
	{ "markdown", NULL, "print a page for an incident report",
	  .flag = &markdown },
	{ "json", NULL, "print JSON, one line for each report",
	  .flag = &options.json },
	{ NULL },
};

const struct cli_command diagnose_command = {
	.name = "diagnose",
	.summary =
		"Say what limits a service: CPU, quota, locks, memory or I/O",
	.options = CLI_OPTIONS(window_options, history_options, input_options,
			       selection_options, own_options),
	.run = run,
};
