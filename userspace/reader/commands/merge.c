// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/merge.h"

#include <stdlib.h>

#include "common/read/parse.h"
#include "common/snapshot/paths.h"
#include "common/util.h"
#include "reader/commands/commands.h"
#include "reader/render/save.h"

static const char *const kind_names[] = {
	[GROUP_BY_PATH] = "path",
	[GROUP_BY_UNIT] = "unit",
	[GROUP_BY_CONTAINER] = "container",
};

static struct grouping grouping;
static const char *by;

static void add_pattern(const char *text)
{
	APPEND(grouping.patterns, grouping.nr_patterns)->text = tidy_path(text);
}

static void choose_grouping(void)
{
	const int kind =
		by ? find_name(kind_names, ARRAY_SIZE(kind_names), by) :
		     GROUP_BY_PATH;

	if (by && grouping.nr_patterns)
		die("--by and --group are two ways of grouping; give only one");
	if (kind < 0)
		die("cannot group by '%s'; use path, unit or container, or --group PATTERN",
		    by);
	grouping.kind = grouping.nr_patterns ? GROUP_BY_PATTERN : kind;
}

/* @origins names the file of each source. */
static void add_file(struct merge *merge, const char *name,
		     const char **origins)
{
	const size_t nr_before = merge->sum.nr_sources;
	struct snapshot snapshot;
	size_t other = 0;

	or_die(snapshot_load(&snapshot, name));
	switch (merge_overlap(merge, &snapshot, &other)) {
	case DUPLICATE:
		warning("%s repeats what %s holds; counting it once", name,
			origins[other]);
		break;
	case OVERLAPPING:
		die("%s and %s hold some of the same waits of one host; leave one out, or save windows that do not overlap",
		    origins[other], name);
	case DISJOINT:
		if (merge_add(merge, &snapshot))
			die("cannot add %s: %s", name, last_error());
		for (size_t i = nr_before; i < merge->sum.nr_sources; i++)
			origins[i] = name;
	}
	snapshot_free(&snapshot);
}

static void check_groups(const struct merge *merge)
{
	for (size_t i = 0; i < grouping.nr_patterns; i++)
		if (!grouping.patterns[i].matched)
			die("no cgroup falls to the pattern '%s'; give a whole path, in which '*' stands for part of one name",
			    grouping.patterns[i].text);
	if (!merge->grouped && grouping.kind != GROUP_BY_PATH)
		die("these snapshots name no %s; group another way with --by or --group",
		    by);
}

static int run(int argc, char **argv)
{
	static const char *origins[SNAPSHOT_MAX_SOURCES];
	struct merge merge = { .grouping = &grouping };

	choose_grouping();
	if (!argc)
		die("merge needs files; save one on each host with 'lockstat snapshot --interval 1m > FILE'");
	for (int i = 0; i < argc; i++)
		add_file(&merge, argv[i], origins);
	check_groups(&merge);
	or_die(merge_finish(&merge));
	snapshot_save(stdout, &merge.sum);
	merge_free(&merge);
	return EXIT_SUCCESS;
}

static const struct cli_option own_options[] = {
	{ "by", "KEY", "group by path (default), unit or container",
	  .string = &by },
	{ "group", "PATTERN",
	  "make one group of the matching paths; may be repeated",
	  .parse = add_pattern },
	{ NULL },
};

const struct cli_command merge_command = {
	.name = "merge",
	.summary =
		"Sum the saved snapshots of many hosts, to read with --input",
	.operands = "FILE...",
	.options = CLI_OPTIONS(own_options),
	.run = run,
};
