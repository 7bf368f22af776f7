// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "reader/commands/commands.h"
#include "reader/commands/options.h"
#include "reader/render/chart.h"

#define USUAL_SINCE "24h"

static uint64_t step_ns;

struct survey {
	struct chart chart;
	/* For each selector, why it found nothing; NULL once it has found a cgroup. */
	char **errors;
};

/* A cgroup need not have been there all the time. */
static void add_window(struct snapshot *window, void *data)
{
	const struct selection *selection = &options.selection;
	struct subtrees subtrees = { 0 };
	struct survey *survey = data;

	for (size_t i = 0; i < selection->nr; i++) {
		struct selector *selector = &selection->selectors[i];
		const struct cgroup *root =
			select_cgroup(window, selector, true);

		if (!root) {
			if (!survey->chart.nr)
				survey->errors[i] = xstrdup(last_error());
			continue;
		}
		subtrees_add(&subtrees, root);
		free(survey->errors[i]);
		survey->errors[i] = NULL;
		/* Finding a process's cgroup may read every cgroup, so do it once. */
		if (selector->kind == SELECT_CGROUP_OF)
			*selector = (struct selector){ SELECT_CGROUP,
						       xstrdup(root->path) };
	}
	if (!selection->nr)
		subtrees_add(&subtrees, window->cgroups);
	chart_add(&survey->chart, window, &subtrees);
	free(subtrees.roots);
}

static int run(int argc, char **argv)
{
	const struct history_search search =
		options_search(options.since ?: USUAL_SINCE);
	static struct survey survey;

	survey.errors = xcalloc(options.selection.nr, sizeof(char *));
	or_die(history_walk(&search, add_window, &survey));
	for (size_t i = 0; i < options.selection.nr; i++)
		if (survey.errors[i])
			die("%s", survey.errors[i]);
	if (!step_ns && !options.json)
		step_ns = chart_usual_step(&survey.chart);
	chart_finish(&survey.chart, step_ns, options.history);
	(options.json ? chart_json : chart_print)(stdout, &survey.chart);
	chart_free(&survey.chart);
	free(survey.errors);
	return EXIT_SUCCESS;
}

static const struct cli_option own_options[] = {
	{ "step", "TIME", "give each row this much time; 1m for the most rows",
	  .duration = &step_ns },
	{ "json", NULL, "print JSON", .flag = &options.json },
	{ NULL },
};

const struct cli_command history_command = {
	.name = "history",
	.summary = "Chart the last day's waits, and find the worst interval",
	.options = CLI_OPTIONS(history_options, selection_options, own_options),
	.run = run,
};
