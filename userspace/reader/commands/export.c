// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "common/clock.h"
#include "common/read/device.h"
#include "common/read/parse.h"
#include "common/replace.h"
#include "common/snapshot/names.h"
#include "common/snapshot/paths.h"
#include "common/units.h"
#include "common/util.h"
#include "reader/commands/commands.h"
#include "reader/commands/options.h"
#include "reader/compute/exposition.h"
#include "reader/history/storage.h"
#include "reader/render/prometheus.h"

#define DAY_NS (86400 * NSEC_PER_SEC)

static struct export_options wanted = EXPORT_DEFAULTS;
static const char *textfile_folder;
static uint64_t history_bytes = 128 * MIB;
static uint64_t history_age_ns = 7 * DAY_NS;
static bool metrics_chosen;

/* They are megabytes, and stdio would write a page at a time. */
static void write_series(FILE *unwritten, const struct exposition *expo)
{
	static char buffer[64 * 1024];

	setvbuf(unwritten, buffer, _IOFBF, sizeof(buffer));
	prometheus_write(unwritten, expo);
}

/* @expo is NULL if the module could not be read. */
static int write_textfile(const struct exposition *expo)
{
	struct replacement textfile;

	if (!textfile_folder)
		return 0;
	if (replace_begin(&textfile, textfile_folder, "lockstat.prom"))
		return -1;
	if (expo)
		write_series(textfile.file, expo);
	else
		prometheus_write_down(textfile.file, realtime_ns());
	return replace_finish(&textfile);
}

static void set_history_size(const char *text)
{
	history_bytes =
		parse_size("history-size", text, MIB, MIB, UINT64_MAX, "1M up");
}

static int keep_history(const struct snapshot *totals)
{
	if (!options.history)
		return 0;
	return history_add(options.history, totals,
			   (struct history_limits){ history_bytes,
						    history_age_ns });
}

/* The series need only the CPU's values, but the history keeps all. */
static enum extent extent_needed(void)
{
	return options.history && history_is_due() ? ALL_VALUES : CPU_VALUES;
}

static void export_once(void)
{
	struct exposition expo = { &wanted };
	struct snapshot totals;

	if (options.input) {
		or_die(totals_load(&totals, options.input));
	} else if (snapshot_take(&totals,
				 options.history ? ALL_VALUES : CPU_VALUES)) {
		warning("%s", last_error());
		/* Counters that stood still would read as a host without waits. */
		or_die(write_textfile(NULL));
		exit(EXIT_ERROR);
	}
	exposition_once(&expo, &totals);
	if (!textfile_folder && !options.history)
		write_series(stdout, &expo);
	or_die(write_textfile(&expo));
	or_die(keep_history(&totals));
	exposition_free(&expo);
	snapshot_free(&totals);
}

/* One step of the loop. The log gets a line when it fails, and when it works. */
struct step {
	const char *recovery;
	bool failing;
};

static bool succeeds(struct step *step, int result)
{
	if (result && !step->failing)
		warning("%s", last_error());
	else if (!result && step->failing)
		warning("%s", step->recovery);
	step->failing = result;
	return !result;
}

/* Returns false if one of @signals, which are blocked, came first. */
static bool wait_until(uint64_t monotonic, const sigset_t *signals)
{
	uint64_t left;

	do {
		struct timespec timeout;

		left = sub_saturating(monotonic, monotonic_ns());
		timeout.tv_sec = (time_t)min_u64(left / NSEC_PER_SEC, INT_MAX);
		timeout.tv_nsec = (long)(left % NSEC_PER_SEC);
		if (sigtimedwait(signals, NULL, &timeout) > 0)
			return false;
	} while (left);
	return true;
}

static void export_until_stopped(void)
{
	struct step reading = { "the module can be read again" },
		    writing = { "the textfile can be written again" },
		    keeping = { "the history can be written again" };
	struct exposition expo = { &wanted };
	struct snapshot earlier = { 0 };
	uint64_t due = monotonic_ns();
	bool first = true;
	sigset_t stop;

	/* Taken between exports, so that no temporary file is left behind. */
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);

	do {
		const enum extent extent = extent_needed();
		struct snapshot totals;
		const bool up =
			succeeds(&reading, snapshot_take(&totals, extent));
		int err;

		if (up) {
			names_inherit(&totals, &earlier);
			exposition_advance(&expo,
					   earlier.instance ? &earlier : NULL,
					   &totals);
			snapshot_free(&earlier);
			earlier = totals;
		}
		err = write_textfile(up ? &expo : NULL);
		/* At first it is a wrong option; later, a full disk may pass. */
		if (first)
			or_die(err);
		succeeds(&writing, err);
		if (up && extent == ALL_VALUES)
			succeeds(&keeping, keep_history(&totals));
		first = false;
		/* After a stall, carry on from now and do not catch up. */
		due = max_u64(add_saturating(due, options.interval_ns),
			      monotonic_ns());
	} while (wait_until(due, &stop));
	exposition_free(&expo);
	snapshot_free(&earlier);
}

static int run(int argc, char **argv)
{
	if (!metrics_chosen)
		memset(wanted.metrics, true, sizeof(wanted.metrics));
	if (options.interval_ns && options.input)
		die("a saved file's time is fixed; leave out --interval or --input");
	if (options.interval_ns && !textfile_folder && !options.history)
		die("--interval has nothing to keep fresh; add --textfile DIR or --history DIR");
	if (options.history)
		or_die(history_prepare(options.history));
	if (options.interval_ns)
		export_until_stopped();
	else
		export_once();
	return EXIT_SUCCESS;
}

/* The patterns last as long as the program. */
static void add_pattern(struct patterns *patterns, const char *typed)
{
	char *glob = xstrdup(typed);
	const char *below = path_below(glob, CGROUP_USUAL_MOUNT);

	for (size_t len = strlen(glob); len > 1 && glob[len - 1] == '/';)
		glob[--len] = '\0';
	if (!strpbrk(glob, "/*"))
		die("the pattern '%s' can match nothing; give a path such as '/system.slice/*', or NAMESPACE/POD",
		    typed);
	if (below)
		memmove(glob, *below ? below : "/",
			*below ? strlen(below) + 1 : 2);
	*APPEND(patterns->globs, patterns->nr) = glob;
}

static void include(const char *pattern)
{
	add_pattern(&wanted.include, pattern);
}

static void exclude(const char *pattern)
{
	add_pattern(&wanted.exclude, pattern);
}

static void choose_histograms(const char *value)
{
	if (streq(value, "all")) {
		wanted.histograms = HISTOGRAMS_ALL;
	} else if (streq(value, "none")) {
		wanted.histograms = HISTOGRAMS_NONE;
	} else {
		wanted.histograms = HISTOGRAMS_MATCHING;
		add_pattern(&wanted.detailed, value);
	}
}

static void choose_metrics(const char *list)
{
	options_parse_metrics(list, wanted.metrics);
	if (strstr(list, metric_names[METRIC_WAITING]))
		die("waits under way are not exported; leave 'waiting' out of --metric");
	metrics_chosen = true;
}

/* Zero is allowed, to undo an earlier --min-age. */
static void set_min_age(const char *value)
{
	if (!parse_duration(value, &wanted.min_age_ns))
		die("--min-age cannot be '%s'; give a duration, such as 2m or 0",
		    value);
}

static const struct cli_option own_options[] = {
	{ "textfile", "DIR", "replace DIR/lockstat.prom, for node_exporter",
	  .string = &textfile_folder },
	{ "interval", "TIME", "export again this often, until stopped",
	  .duration = &options.interval_ns },
	{ "history", "DIR", "keep a snapshot a minute there, fewer with age",
	  .string = &options.history },
	{ "history-age", "TIME", "reach back this far (7d)",
	  .duration = &history_age_ns },
	{ "history-size", "SIZE",
	  "thin the history out beyond this size (128M)",
	  .parse = set_history_size },
	{ "depth", "N", "add deeper cgroups to their ancestor N levels down",
	  .number = &wanted.depth },
	{ "include", "PATTERN", "only these cgroups; may be repeated",
	  .parse = include },
	{ "exclude", "PATTERN", "not these cgroups; may be repeated",
	  .parse = exclude },
	{ "min-age", "TIME", "leave out cgroups that are younger than this",
	  .parse = set_min_age },
	{ "max-cgroups", "N", "at most N, shared evenly among subtrees (1024)",
	  .number = &wanted.max_cgroups },
	{ "max-culprits", "N", "name N neighbours for each cgroup (2)",
	  .number = &wanted.max_culprits },
	{ "metric", "LIST", "only these, such as wakeup,throttle,blame",
	  .parse = choose_metrics },
	{ "histograms", "WHICH",
	  "buckets for all, none, or a PATTERN's cgroups",
	  .parse = choose_histograms },
	{ "subtree-depth", "N", "total the subtrees N levels down (1)",
	  .number = &wanted.subtree_depth },
	{ "max-subtrees", "N", "export at most N subtrees (8)",
	  .number = &wanted.max_subtrees },
	{ NULL },
};

const struct cli_command export_command = {
	.name = "export",
	.summary = "Print each cgroup's totals in Prometheus's text format",
	.options = CLI_OPTIONS(own_options, input_options),
	.run = run,
};
