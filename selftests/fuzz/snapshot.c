// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a snapshot: the parser, and every report on what it accepts. */
#include "common/read/parse.h"
#include "fuzz.h"
#include "reader/compute/merge.h"
#include "reader/compute/subtract.h"
#include "reader/render/blame.h"
#include "reader/render/comparison.h"
#include "reader/render/diagnosis.h"
#include "reader/render/markdown.h"
#include "reader/render/report.h"
#include "reader/render/save.h"
#include "reader/render/throttle.h"

static int parse(struct snapshot *snapshot, const void *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	int err;

	assert(file);
	err = snapshot_parse(snapshot, file, "input");
	assert(!err || strstr(last_error(), "; "));
	fclose(file);
	return err;
}

static char *saved(const struct snapshot *snapshot)
{
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	assert(file);
	snapshot_save(file, snapshot);
	fclose(file);
	return text;
}

/* What is saved can be read, and is then saved the same. */
static void check_saving(const struct snapshot *snapshot)
{
	char *first = saved(snapshot), *second;
	struct snapshot copy;

	assert(!parse(&copy, first, strlen(first)));
	second = saved(&copy);
	assert(streq(first, second));
	snapshot_free(&copy);
	free(first);
	free(second);
}

static void report(FILE *out, const struct snapshot *snapshot)
{
	struct report_style style = { .histograms = true, .top = SIZE_MAX };
	const struct inquiry inquiry = { "" };
	struct throttling throttling;
	struct subtrees all = { 0 };
	const struct testimony none = { .absence = "" };
	struct conclusion conclusion;
	struct diagnosis diagnosis;
	struct blaming blaming;
	struct view view;

	memset(style.metrics, true, sizeof(style.metrics));
	for (int tree = 0; tree < 2; tree++) {
		view_build(&view, snapshot,
			   &(struct view_options){ snapshot->cgroups,
						   UINT64_MAX,
						   tree,
						   { BY_RUNNABLE } });
		(tree ? report_print : report_json)(out, &view, &style);
		view_free(&view);
	}
	subtrees_add(&all, snapshot->cgroups);
	throttling_build(&throttling, snapshot, &all, SIZE_MAX);
	throttle_print(out, &throttling);
	throttling_free(&throttling);
	blaming_build(&blaming, snapshot, &all, UINT64_MAX, SIZE_MAX);
	blame_print(out, &blaming);
	blame_json(out, &blaming);
	blaming_free(&blaming);
	free(all.roots);
	diagnose(&diagnosis, snapshot, &none, worst_cgroup(snapshot, &none));
	conclude(&conclusion, &diagnosis, &inquiry);
	diagnosis_print(out, &conclusion);
	diagnosis_json(out, &conclusion);
	diagnosis_markdown(out, &conclusion);
	conclusion_free(&conclusion);
	diagnosis_free(&diagnosis);
}

/* The root against the last cgroup, so that the two sides differ. */
static void compare(FILE *out, const struct snapshot *snapshot)
{
	const struct side sides[] = {
		{ "a", snapshot, snapshot->cgroups },
		{ "b", snapshot, &snapshot->cgroups[snapshot->nr_cgroups - 1] },
	};
	struct comparison_style style = { .histograms = true, .top = SIZE_MAX };
	struct comparison comparison;

	memset(style.metrics, true, sizeof(style.metrics));
	comparison_build(&comparison, sides, 1);
	comparison_print(out, &comparison, &style);
	comparison_json(out, &comparison, &style);
	comparison_free(&comparison);
}

static void combine(const struct snapshot *snapshot, enum grouping_kind kind)
{
	struct merge merge = { .grouping = &(struct grouping){ kind } };
	struct snapshot window = { 0 };
	size_t source;

	if (!merge_add(&merge, snapshot)) {
		assert(merge_overlap(&merge, snapshot, &source) != DISJOINT);
		assert(!merge_finish(&merge));
		check_saving(&merge.sum);
	}
	merge_free(&merge);
	if (!snapshot_subtract(&window, snapshot, snapshot))
		check_saving(&window);
	snapshot_free(&window);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *out;
	struct snapshot snapshot;

	if (!out)
		out = fopen("/dev/null", "w");
	if (!size || parse(&snapshot, data, size))
		return 0;
	check_saving(&snapshot);
	report(out, &snapshot);
	compare(out, &snapshot);
	combine(&snapshot, size % GROUP_BY_PATTERN);
	snapshot_free(&snapshot);
	return 0;
}
