// SPDX-License-Identifier: GPL-2.0
#include "reader/commands/options.h"

#include <stdlib.h>

#include "common/footnotes.h"
#include "reader/history/files.h"

#define NOT_GIVEN UINT64_MAX

struct options options = { .depth = NOT_GIVEN, .top = NOT_GIVEN };

const struct cli_option input_options[] = {
	{ "input", "FILE",
	  "read a saved snapshot or window; - is standard input",
	  .string = &options.input },
	{ NULL },
};

const struct cli_option window_options[] = {
	{ "interval", "TIME", "measure for this long: 500ms, 5s (default), 1m",
	  .duration = &options.interval_ns },
	{ "since-load", NULL, "show the totals since the module was loaded",
	  .flag = &options.since_load },
	{ "watch", NULL, "report again after each interval",
	  .flag = &options.watch },
	{ NULL },
};

const struct cli_option history_options[] = {
	{ "since", "TIME",
	  "from the history: 20m ago, 03:00, 'yesterday 23:30'",
	  .string = &options.since },
	{ "until", "TIME", "end at this time, and not now",
	  .string = &options.until },
	{ "history", "DIR", "the history's folder (" HISTORY_FOLDER ")",
	  .string = &options.history },
	{ NULL },
};

void options_add_cgroup(const char *path)
{
	selection_add(&options.selection, SELECT_CGROUP, path);
}

void options_add_unit(const char *name)
{
	selection_add(&options.selection, SELECT_UNIT, name);
}

void options_add_pod(const char *name)
{
	selection_add(&options.selection, SELECT_POD, name);
}

void options_add_container(const char *id)
{
	selection_add(&options.selection, SELECT_CONTAINER, id);
}

static void add_cgroup_of(const char *pid)
{
	selection_add(&options.selection, SELECT_CGROUP_OF, pid);
}

const struct cli_option selection_options[] = {
	{ "cgroup", "PATH", "only this cgroup and its descendants",
	  .parse = options_add_cgroup },
	{ "unit", "NAME", "only this systemd unit", .parse = options_add_unit },
	{ "pod", "NS/NAME", "only this pod, or NS/NAME/CONTAINER",
	  .parse = options_add_pod },
	{ "container", "ID", "only the container whose id starts with ID",
	  .parse = options_add_container },
	{ "cgroup-of", "PID", "only the cgroup that this process is in",
	  .parse = add_cgroup_of },
	{ "pid", "PID", "the same as --cgroup-of", .parse = add_cgroup_of },
	{ NULL },
};

const struct cli_option depth_options[] = {
	{ "depth", "N", "add deeper cgroups to their ancestor N levels down",
	  .number = &options.depth },
	{ NULL },
};

const struct cli_option output_options[] = {
	{ "top", "N", "show the first N cgroups; 0 for all",
	  .number = &options.top },
	{ "json", NULL, "print JSON, one line for each report",
	  .flag = &options.json },
	{ NULL },
};

static _Noreturn void unknown_metric(const char *name)
{
#define LISTED(id, name, description) #name ", "
	die("there is no metric '%s'; choose from " LOCKSTAT_METRICS(
		    LISTED) "blame, convoy, waiting and all",
	    name);
}

int options_parse_metrics(const char *list, bool chosen[NR_MEASURES])
{
	char *copy = xstrdup(list), *rest = copy, *name;
	int first = -1;

	while ((name = strsep(&rest, "," BLANKS))) {
		const int metric = find_name(metric_names, NR_MEASURES, name);

		if (metric >= 0)
			chosen[metric] = true;
		else if (streq(name, "all"))
			memset(chosen, true, NR_MEASURES * sizeof(*chosen));
		else if (*name)
			unknown_metric(name);
		if (first < 0 && metric < LOCKSTAT_NR_METRICS)
			first = metric;
	}
	free(copy);
	return first;
}

struct history_search options_search(const char *since)
{
	struct history_search search = { options.history };
	const uint64_t now = realtime_ns();

	or_die(period_parse(&search.period, since, options.until, now));
	search.to_now = search.period.to_ns == now;
	return search;
}

size_t options_top(void)
{
	if (options.top == NOT_GIVEN && !options.json)
		return DEFAULT_TOP;
	return options.top ? min_u64(options.top, SIZE_MAX) : SIZE_MAX;
}
