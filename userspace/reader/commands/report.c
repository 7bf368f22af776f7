// SPDX-License-Identifier: GPL-2.0
#include "reader/render/report.h"

#include <stdlib.h>

#include "reader/commands/commands.h"
#include "reader/commands/measure.h"
#include "reader/commands/options.h"
#include "reader/compute/caveats.h"

static struct report_style style;
static struct view_options layout;
static const char *sort_key;
/* The first histogram that --metric named. */
static int first_metric = -1;
static bool metrics_chosen;

static void choose_metrics(const char *list)
{
	const int first = options_parse_metrics(list, style.metrics);

	if (first_metric < 0)
		first_metric = first;
	metrics_chosen = true;
}

static void choose_default_metrics(void)
{
	if (!metrics_chosen) {
		memset(style.metrics, true, sizeof(style.metrics));
		/* A newcomer would take idle pools for trouble. */
		for (size_t i = 0; !options.json && i < LOCKSTAT_NR_METRICS;
		     i++)
			style.metrics[i] = !metric_traits[i].idle;
	} else if (first_metric < 0) {
		/* A counter is shown beside the waits that it splits. */
		style.metrics[LOCKSTAT_WAKEUP] = style.metrics[METRIC_BLAME];
		style.metrics[LOCKSTAT_PREEMPT] = style.metrics[METRIC_BLAME];
		style.metrics[LOCKSTAT_LOCK_WAIT] =
			style.metrics[METRIC_CONVOY];
	}
}

static struct order parse_order(const char *key)
{
	struct order order = { BY_TOTAL, first_metric < 0 ? LOCKSTAT_WAKEUP :
							    first_metric };
	const char *figure = key;

	if (streq(key, "lost"))
		return (struct order){ BY_LOST };
	if (streq(key, "name"))
		return (struct order){ BY_NAME };
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++) {
		const char *rest = skip_prefix(key, metric_names[i]);

		if (rest && (!*rest || *rest == '.')) {
			order.metric = i;
			figure = *rest ? rest + 1 : "total";
			style.metrics[i] = true;
		}
	}
	if (streq(figure, "count"))
		order.key = BY_COUNT;
	for (size_t i = 0; i < NR_PERCENTILES; i++) {
		if (streq(figure, percentiles[i].name)) {
			order.key = BY_PERCENTILE;
			order.permille = percentiles[i].permille;
		}
	}
	if (order.key == BY_TOTAL && !streq(figure, "total"))
		die("cannot sort by '%s'; use lost, name, a metric, or [METRIC.] with count, total, p50, p99, p99.9 or max",
		    key);
	return order;
}

static int report(FILE *out, const struct snapshot *snapshot,
		  const struct subtrees *subtrees)
{
	struct view view;

	layout.root = subtrees->ancestor;
	layout.only = subtrees;
	view_build(&view, snapshot, &layout);
	remark_on_platform(&style.blind_spots, snapshot);
	(options.json ? report_json : report_print)(out, &view, &style);
	texts_free(&style.blind_spots);
	view_free(&view);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	choose_default_metrics();
	if (!sort_key)
		sort_key = first_metric < 0 ? "lost" : "total";
	layout.order = parse_order(sort_key);
	layout.max_depth = options.depth;
	style.top = options_top();
	return measure_and_report(report, NO_VALUES);
}

static const struct cli_option own_options[] = {
	{ "tree", NULL, "show the hierarchy, with each subtree's totals",
	  .flag = &layout.tree },
	{ "metric", "LIST", "show these, such as wakeup,lock_wait; or all",
	  .parse = choose_metrics },
	{ "sort", "KEY", "lost (default), name, or such as lock_wait.p99",
	  .string = &sort_key },
	{ "hist", NULL, "draw the histograms", .flag = &style.histograms },
	{ NULL },
};

const struct cli_command report_command = {
	.name = "report",
	.summary =
		"List the cgroups that lose most time to CPU queues and locks",
	.options = CLI_OPTIONS(REPORT_OPTIONS, depth_options, own_options),
	.run = run,
};
