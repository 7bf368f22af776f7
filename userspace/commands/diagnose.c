// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "commands/commands.h"
#include "commands/measure.h"
#include "commands/options.h"
#include "common/escape.h"
#include "common/units.h"
#include "common/util.h"
#include "render/diagnosis.h"

static struct inquiry inquiry;

static int report(FILE *out, const struct snapshot *snapshot,
		  const struct subtrees *subtrees)
{
	struct diagnosis diagnosis;

	diagnose(&diagnosis, snapshot,
		 inquiry.chosen_for_user ? worst_cgroup(snapshot) :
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
	return measure_and_report(report, ALL_VALUES);
}

static const struct cli_option own_options[] = {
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
