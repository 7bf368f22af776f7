// SPDX-License-Identifier: GPL-2.0
#include "reader/commands/measure.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/read/device.h"
#include "common/read/parse.h"
#include "common/units.h"
#include "common/utf8.h"
#include "common/util.h"
#include "reader/commands/options.h"
#include "reader/compute/subtract.h"
#include "reader/read/pools.h"

#define DEFAULT_INTERVAL_NS (5 * NSEC_PER_SEC)
/* A live window of several usual ones is looked at in steps, to find a peak. */
#define MIN_STEPS 4
#define MAX_STEPS 60

static void (*prepare_window)(const struct subtrees *subtrees);

void before_each_window(void (*function)(const struct subtrees *subtrees))
{
	prepare_window = function;
}

static void check_options(void)
{
	if (options.input && (options.interval_ns || options.watch))
		die("a saved file's time is fixed; leave out --interval and --watch, or --input");
	if (options.since_load && options.interval_ns && !options.watch)
		die("--since-load and --interval ask for different windows; give only one");
	if ((options.until || options.history) && !options.since)
		die("--until and --history need a start; add --since TIME");
	if (options.since && (options.input || options.interval_ns ||
			      options.since_load || options.watch))
		die("--since gives the window; leave out --input, --interval, --since-load and --watch");
}

static const struct cgroup *find_or_die(const struct snapshot *snapshot,
					const struct selector *selector)
{
	const struct cgroup *root =
		select_cgroup(snapshot, selector, !options.input);

	if (!root)
		die("%s", last_error());
	return root;
}

static struct subtrees selected(const struct snapshot *snapshot)
{
	const struct selection *selection = &options.selection;
	struct subtrees subtrees = { 0 };

	for (size_t i = 0; i < selection->nr; i++)
		subtrees_add(&subtrees,
			     find_or_die(snapshot, &selection->selectors[i]));
	if (!selection->nr)
		subtrees_add(&subtrees, snapshot->cgroups);
	return subtrees;
}

/*
 * Fail before the wait, and keep each cgroup even if its process exits. The paths
 * last as long as the program.
 */
static void select_by_path(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < options.selection.nr; i++) {
		struct selector *selector = &options.selection.selectors[i];

		selector->text = xstrdup(find_or_die(snapshot, selector)->path);
		selector->kind = SELECT_CGROUP;
	}
}

/* Draw over the last report, leaving out what would scroll the top away. */
static int redraw(report_fn *report, const struct snapshot *snapshot,
		  const struct subtrees *subtrees)
{
	struct winsize screen = { 0 };
	char *text, *rest, *line;
	size_t size, rows = 0;
	FILE *page = open_memstream(&text, &size);
	int status = page ? report(page, snapshot, subtrees) : 0;

	if (!page || fclose(page))
		out_of_memory();
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen);
	fputs("\033[H", stdout);
	for (rest = text; (line = strsep(&rest, "\n")) && rest;) {
		rows += 1 +
			(screen.ws_col ? text_width(line) / screen.ws_col : 0);
		if (screen.ws_row && rows >= screen.ws_row)
			break;
		printf("%s\033[K\n", line);
	}
	fputs("\033[J", stdout);
	free(text);
	return status;
}

static int show(report_fn *report, struct snapshot *snapshot)
{
	const struct subtrees subtrees = selected(snapshot);
	const bool watching = options.watch && !options.json;
	const char *term = getenv("TERM");
	int status;

	if (options.needs_pools && snapshot->is_window && !options.input)
		pools_identify(snapshot, &subtrees);
	if (watching && isatty(STDOUT_FILENO) &&
	    !(term && streq(term, "dumb"))) {
		status = redraw(report, snapshot, &subtrees);
	} else {
		status = report(stdout, snapshot, &subtrees);
		if (watching)
			putchar('\n');
	}
	free(subtrees.roots);
	flush_output();
	return status;
}

/* The latest of a window's inner snapshots, and the steps up to it. */
struct stepper {
	struct snapshot last;
	struct course course;
};

/* A step that fails is left out: the window's two ends will say what is wrong. */
static void add_step(struct stepper *stepper, const struct snapshot *start,
		     const struct snapshot *now)
{
	struct snapshot step = { 0 };

	if (!snapshot_subtract(&step,
			       stepper->last.instance ? &stepper->last : start,
			       now))
		course_add(&stepper->course, &step);
	snapshot_free(&step);
	snapshot_free(&stepper->last);
}

static void wait_in_steps(struct stepper *stepper, const struct snapshot *start,
			  uint64_t began, uint64_t interval)
{
	const uint64_t nr = min_u64(interval / DEFAULT_INTERVAL_NS, MAX_STEPS);
	const bool wanted = nr >= MIN_STEPS && !options.since_load &&
			    !options.saving;

	for (uint64_t i = 1; wanted && i < nr; i++) {
		struct snapshot now = { 0 };

		sleep_until(add_saturating(began, interval / nr * i));
		if (snapshot_take(&now, NO_VALUES))
			continue;
		add_step(stepper, start, &now);
		stepper->last = now;
	}
	sleep_until(add_saturating(began, interval));
}

/* Moves @totals on to the present, and reports on the way. */
static int next_window(report_fn *report, enum extent extent,
		       struct snapshot *totals, struct stepper *stepper)
{
	struct snapshot later, window = { 0 };
	int status = EXIT_SUCCESS;

	or_die(snapshot_take(&later, extent));
	if (stepper->last.instance)
		add_step(stepper, totals, &later);
	if (options.since_load) {
		status = show(report, &later);
	} else if (options.watch && !streq(totals->instance, later.instance)) {
		warning("the module was reloaded; starting a new window");
	} else {
		or_die(snapshot_subtract(&window, totals, &later));
		window.course = &stepper->course;
		status = show(report, &window);
		snapshot_free(&window);
	}
	course_free(&stepper->course);
	snapshot_free(totals);
	*totals = later;
	return status;
}

/* Returns whether there was anything to do. */
static bool prepare(const struct snapshot *totals)
{
	struct subtrees subtrees;

	if (!prepare_window || options.since_load)
		return false;
	subtrees = selected(totals);
	prepare_window(&subtrees);
	free(subtrees.roots);
	return true;
}

static int measure_live(report_fn *report, enum extent extent,
			struct snapshot *totals)
{
	const uint64_t interval = options.interval_ns ? options.interval_ns :
							DEFAULT_INTERVAL_NS;
	uint64_t began = monotonic_ns();
	int status = EXIT_SUCCESS;

	or_die(snapshot_take(totals, extent));
	select_by_path(totals);

	if (options.since_load)
		status = show(report, totals);
	else if (!options.json || isatty(STDERR_FILENO))
		fprintf(stderr, "Measuring for %s...\n",
			format_duration(interval).text);
	/* What that costs is no part of the window. */
	if (prepare(totals)) {
		began = monotonic_ns();
		snapshot_free(totals);
		or_die(snapshot_take(totals, extent));
	}
	if (!options.since_load || options.watch) {
		do {
			struct stepper stepper = { 0 };

			wait_in_steps(&stepper, totals, began, interval);
			began = monotonic_ns();
			status = next_window(report, extent, totals, &stepper);
			if (options.watch)
				prepare(totals);
		} while (options.watch);
	}
	return status;
}

int measure_and_report(report_fn *report, enum extent extent)
{
	struct snapshot snapshot = { 0 };
	struct course course = { 0 };
	int status;

	check_options();
	if (options.input) {
		or_die((options.since_load ? totals_load : snapshot_load)(
			&snapshot, options.input));
		status = show(report, &snapshot);
	} else if (options.since) {
		const struct history_search search =
			options_search(options.since);

		or_die(history_window(&snapshot, &course, &search));
		status = show(report, &snapshot);
	} else {
		status = measure_live(report, extent, &snapshot);
	}
	snapshot_free(&snapshot);
	course_free(&course);
	return status;
}
