// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/read/parse.h"
#include "common/snapshot/folded.h"
#include "common/units.h"
#include "common/util.h"
#include "reader/commands/commands.h"
#include "reader/commands/options.h"
#include "reader/compute/subtract.h"
#include "reader/render/comparison.h"

/* A file as it was saved, and what it adds to the one before if it is totals. */
struct file {
	struct snapshot saved, growth;
};

static struct comparison_style style;
static struct gate *gates;
static struct selection baseline;
static const char *operations;
static bool metrics_chosen;

static void choose_metrics(const char *list)
{
	options_parse_metrics(list, style.metrics);
	metrics_chosen = true;
}

static void settle_metrics(void)
{
	bool any = false;

	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++) {
		/* Mostly idle pools, whose waits grow as a service gets faster. */
		if (!metrics_chosen)
			style.metrics[i] = options.json || !is_park(i);
		any |= style.metrics[i];
	}
	if (!any)
		die("diff compares histograms, and --metric names none; add one such as lock_wait");
}

static void add_baseline_cgroup(const char *path)
{
	selection_add(&baseline, SELECT_CGROUP, path);
}

static void add_baseline_unit(const char *name)
{
	selection_add(&baseline, SELECT_UNIT, name);
}

static void add_baseline_pod(const char *name)
{
	selection_add(&baseline, SELECT_POD, name);
}

static void add_baseline_container(const char *id)
{
	selection_add(&baseline, SELECT_CONTAINER, id);
}

/* It is parsed once --ops is known. */
static void add_gate(const char *text)
{
	APPEND(gates, style.nr_gates)->text = text;
}

static void parse_gates(void)
{
	for (size_t i = 0; i < style.nr_gates; i++) {
		if (gate_parse(&gates[i], gates[i].text, operations))
			die("--fail-if '%s': %s", gates[i].text, last_error());
		style.metrics[gates[i].metric] = true;
	}
	style.gates = gates;
}

static void parse_operations(struct side *sides, size_t nr)
{
	const char *rest = operations;

	for (size_t i = 0; i < nr; i++) {
		rest += strspn(rest, " ");
		if (!scan_u64(&rest, &sides[i].operations) ||
		    !sides[i].operations || *rest != (i + 1 < nr ? ',' : '\0'))
			die("--ops cannot be '%s'; give %zu whole numbers above zero, one for each window, with commas only between them",
			    operations, nr);
		rest++;
	}
}

/*
 * Totals hold all earlier totals of the same load, which must come off. Those of
 * another load or host began at zero, and stand as they are.
 */
static void load_side(struct side *side, struct file *files, size_t index)
{
	struct file *file = &files[index];
	const struct snapshot *earlier = index ? &file[-1].saved : NULL;

	or_die(snapshot_load(&file->saved, side->file));
	side->snapshot = &file->saved;
	if (!earlier || earlier->is_window || file->saved.is_window ||
	    !streq(earlier->instance, file->saved.instance) ||
	    earlier->monotonic_ns == file->saved.monotonic_ns)
		return;
	if (snapshot_subtract(&file->growth, earlier, &file->saved))
		die("%s and %s: %s", side[-1].file, side->file, last_error());
	side->snapshot = &file->growth;
	side->subtracted = true;
}

static void select_root(struct side *side, const struct selector *selector)
{
	side->root = select_cgroup(side->snapshot, selector, false);
	if (!side->root)
		die("%s: %s", side->file, last_error());
}

/* A gate that cannot see must not pass, and nor must a comparison of nothing. */
static void check_evidence(const struct comparison *comparison)
{
	const bool selected = comparison->sides->root;

	for (size_t i = 0; i < style.nr_gates; i++)
		if (!comparison->available[gates[i].metric])
			die("%s was not measured in every file; gate on another metric",
			    metric_names[gates[i].metric]);
	if (!comparison->nr_pairs)
		die("no cgroup ran in these windows; measure under load");
	for (size_t i = 0; i < comparison->nr_pairs; i++) {
		const struct pair *pair = &comparison->pairs[i];
		const struct side *side = pair->lacking;

		/* Those that can be compared come first. */
		if (!side || (!style.nr_gates && i))
			continue;
		if (pair->missing &&
		    explain_folding(side->snapshot, pair->after_path))
			die("%s: %s", side->file, last_error());
		die("%s %s %s; %s",
		    selected ? side->root->path : pair->after_path,
		    pair->missing ? "is missing from" : "did not run in",
		    side->file,
		    selected ?
			    "measure under load, or see 'lockstat diagnose'" :
			    "select what to compare with --cgroup, --unit or --pod");
	}
}

static int compare(const struct side *sides, size_t nr_baselines)
{
	struct comparison comparison;
	int status = EXIT_SUCCESS;

	comparison_build(&comparison, sides, nr_baselines);
	check_evidence(&comparison);
	(options.json ? comparison_json : comparison_print)(stdout, &comparison,
							    &style);
	for (size_t i = 0; i < style.nr_gates; i++)
		if (gate_judge_all(&gates[i], &comparison) >= GATE_FAILED)
			status = EXIT_CHECK_FAILED;
	comparison_free(&comparison);
	return status;
}

static int run(int argc, char **argv)
{
	const struct selector *selected = selection_single(
		&options.selection, "diff compares one subtree as a whole");
	const struct selector *renamed =
		selection_single(&baseline, "the baseline is one subtree");
	const size_t nr_files = argc, nr = max_u64(nr_files, 2);
	struct side *sides;
	struct file *files;
	int status;

	if (nr_files < (renamed ? 1 : 2))
		die("diff needs two files, or one and --baseline-cgroup; save each with 'lockstat snapshot --interval 1m > FILE'");
	if (renamed && !selected)
		die("the baseline has nothing to be compared with; add --cgroup, --unit or --pod");
	settle_metrics();
	parse_gates();
	style.top = options_top();

	sides = xcalloc(nr, sizeof(*sides));
	files = xcalloc(nr_files, sizeof(*files));
	if (operations)
		parse_operations(sides, nr);
	for (size_t i = 0; i < nr; i++) {
		sides[i].file = argv[i % nr_files];
		if (i < nr_files)
			load_side(&sides[i], files, i);
		else
			sides[i].snapshot = sides->snapshot;
		if (selected)
			select_root(&sides[i],
				    renamed && i + 1 < nr ? renamed : selected);
	}
	status = compare(sides, nr - 1);

	for (size_t i = 0; i < nr_files; i++) {
		snapshot_free(&files[i].saved);
		snapshot_free(&files[i].growth);
	}
	free(files);
	free(sides);
	return status;
}

static const struct cli_option own_options[] = {
	{ "fail-if", "TEST",
	  "exit 1 if, say, 'lock_wait.total > +20%' or 'wakeup.p99 > 2ms'",
	  .parse = add_gate },
	{ "ops", "LIST", "each window's operations, for figures per operation",
	  .string = &operations },
	{ "cgroup", "PATH", "compare this subtree as a whole",
	  .parse = options_add_cgroup },
	{ "unit", "NAME", "the same, for a systemd unit",
	  .parse = options_add_unit },
	{ "pod", "NS/NAME", "only this pod, or NS/NAME/CONTAINER",
	  .parse = options_add_pod },
	{ "container", "ID", "only the container whose id starts with ID",
	  .parse = options_add_container },
	{ "baseline-cgroup", "PATH", "what to compare it with, if not itself",
	  .parse = add_baseline_cgroup },
	{ "baseline-unit", "NAME", "the same, by name",
	  .parse = add_baseline_unit },
	{ "baseline-pod", "NS/NAME", "the same, by name",
	  .parse = add_baseline_pod },
	{ "baseline-container", "ID", "the same, by name",
	  .parse = add_baseline_container },
	{ "metric", "LIST", "show these, such as wakeup,lock_wait; or all",
	  .parse = choose_metrics },
	{ "hist", NULL, "draw every histogram, not only those that moved",
	  .flag = &style.histograms },
	{ NULL },
};

const struct cli_command diff_command = {
	.name = "diff",
	.summary = "Compare saved windows, and fail if things got worse",
	.operands = "BEFORE... AFTER",
	.options = CLI_OPTIONS(own_options, output_options),
	.run = run,
};
