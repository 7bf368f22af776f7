// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "commands/commands.h"
#include "commands/measure.h"
#include "commands/options.h"
#include "common/escape.h"
#include "common/units.h"
#include "common/util.h"
#include "read/witness.h"
#include "render/diagnosis.h"

static struct inquiry inquiry;
static struct witness witness;
static struct testimony testimony;
static uint64_t scope_id;
static bool no_stacks;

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
	testimony.absence = xstrdup("its cgroup was made anew meanwhile");
}

static int report(FILE *out, const struct snapshot *snapshot,
		  const struct subtrees *subtrees)
{
	struct diagnosis diagnosis;

	hear_witness(subtrees->ancestor);
	diagnose(&diagnosis, snapshot, &testimony,
		 inquiry.chosen_for_user ? worst_cgroup(snapshot, &testimony) :
					   subtrees->ancestor);
	(options.json ? diagnosis_json : diagnosis_print)(out, &diagnosis,
							  &inquiry);
	diagnosis_free(&diagnosis);
	return EXIT_SUCCESS;
}

static void pass_on(const char *option, const char *value)
{
	char *word = shell_word(value);
	char *all = xasprintf("%s --%s %s", inquiry.same_window, option, word);

	free(inquiry.same_window);
	free(word);
	inquiry.same_window = all;
}

static int run(int argc, char **argv)
{
	inquiry.chosen_for_user =
		!selection_single(&options.selection,
				  "diagnose gives the verdict on one subtree");
	inquiry.same_window = xstrdup(
		options.since_load && !options.input ? " --since-load" : "");
	if (options.input && !streq(options.input, "-"))
		pass_on("input", options.input);
	if (options.since_ns)
		pass_on("since", format_duration(options.since_ns).text);
	if (options.until_ns)
		pass_on("until", format_duration(options.until_ns).text);
	if (options.history)
		pass_on("history", options.history);
	if (witness.runtimes && (no_stacks || options.input ||
				 options.since_ns || options.since_load))
		die("--runtimes is for the stacks of a live window; leave it out, or else --no-stacks, --input, --since and --since-load");
	if (no_stacks) {
		testimony.absence = xstrdup("--no-stacks was given");
	} else {
		testimony.absence = xstrdup("this is not a live window");
		before_each_window(call_witness);
	}
	return measure_and_report(report, ALL_VALUES);
}

static const struct cli_option own_options[] = {
	{ "no-stacks", NULL, "do not have lockstat-trace take stacks",
	  .flag = &no_stacks },
	{ "runtimes", "FILE", "give lockstat-trace these rules for stacks",
	  .string = &witness.runtimes },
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
