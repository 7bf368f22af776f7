/* SPDX-License-Identifier: GPL-2.0 */
/* The options that several commands share. */
#ifndef LOCKSTAT_READER_COMMANDS_OPTIONS_H
#define LOCKSTAT_READER_COMMANDS_OPTIONS_H

#include "common/cli.h"
#include "common/read/select.h"
#include "reader/compute/view.h"
#include "reader/history/search.h"

struct options {
	const char *input;
	/* Zero if not given. */
	uint64_t interval_ns;
	const char *since, *until, *history;
	bool since_load, watch, json;
	/* The window is for a file, which has no room for its course. */
	bool saving;
	/* The report may tell a runtime the size of its pool. */
	bool needs_pools;
	struct selection selection;
	uint64_t depth, top;
};

extern struct options options;

/* --input */
extern const struct cli_option input_options[];
/* --interval, --since-load, --watch */
extern const struct cli_option window_options[];
/* --since, --until, --history */
extern const struct cli_option history_options[];
/* --cgroup, --unit, --pod, --container, --cgroup-of */
extern const struct cli_option selection_options[];
/* --depth */
extern const struct cli_option depth_options[];
/* --top, --json */
extern const struct cli_option output_options[];

#define REPORT_OPTIONS                                                         \
	window_options, history_options, input_options, selection_options,     \
		output_options

/* Set @chosen for each name in @list. Returns the first histogram, or -1. */
int options_parse_metrics(const char *list, bool chosen[NR_MEASURES]);
/* These add to the selection. */
void options_add_cgroup(const char *path);
void options_add_unit(const char *name);
void options_add_pod(const char *name);
void options_add_container(const char *id);
/* From @since, --until and --history. Exits if they are wrong. */
struct history_search options_search(const char *since);
/* How many rows to show: --top, or else the default for the kind of output. */
size_t options_top(void);

#endif
