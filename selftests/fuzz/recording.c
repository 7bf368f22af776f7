// SPDX-License-Identifier: GPL-2.0
/* Any bytes, as a recording: the parser, and every report on what it accepts. */
#include <stdlib.h>

#include "tracer/analysis/changes.h"
#include "tracer/causes/holds.h"
#include "tracer/render/flame.h"
#include "tracer/render/locks.h"
#include "tracer/render/pprof.h"
#include "tracer/render/slowest.h"
#include "tracer/render/timeline.h"
#include "tracer/render/whatif.h"
#include "tracer/render/why.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What the reader promises, and reports rely on. */
static void check_waits(struct recording *recording)
{
	struct wait wait;
	uint64_t nr = 0;

	for (; recording_next(recording, &wait); nr++)
		if (wait.start_ns > wait.runnable_ns ||
		    wait.runnable_ns + wait.throttled_ns > wait.end_ns ||
		    wait.end_ns > recording->progress.end_ns ||
		    !wait_type_name(wait.type))
			abort();
	if (nr != recording->nr_waits)
		abort();
}

static void report_locks(FILE *out, const struct traced_threads *traced)
{
	struct recording *recording = traced->recording;
	struct recording *const both[] = { recording, recording };
	const struct lock_report reports[] = { traced->locks, traced->locks };
	struct map holders = { 0 };
	struct change *changes;
	size_t nr;

	holders_describe(&holders, traced);
	print_locks(out, recording, reports, &holders, SIZE_MAX, true);
	json_locks(out, recording, reports, &holders, SIZE_MAX, true);
	changes = lock_reports_compare(reports, both, &nr);
	print_changes(out, both, changes, nr, SIZE_MAX);
	json_changes(out, both, changes, nr, SIZE_MAX);
	free(changes);
	holders_free(&holders);
}

static void report_why(FILE *out, const struct traced_threads *traced)
{
	struct why why = { traced, "it" };
	struct chosen_waits waits;

	if (traced->command) {
		path_of_command(&why.path, traced);
	} else if (!choose_site(&waits, traced, "[no stack]", true)) {
		path_of_waits(&why.path, &waits);
		free(waits.list);
	}
	knots_find(&why.knots, traced);
	print_why(out, &why, SIZE_MAX);
	json_why(out, &why, SIZE_MAX);
	fold_why(out, &why);
	path_free(&why.path);
	knots_free(&why.knots);
}

/* A replay of years of CPU time, or of a tiny quota, is refused only after seconds. */
static bool is_quick_to_replay(const struct workload *workload)
{
	const struct recorded_cgroup *limit = workload->machine.limit;

	return workload->cpu_ns < 10 * NSEC_PER_SEC &&
	       (!limit || (limit->quota_ns >= NSEC_PER_MSEC &&
			   limit->period_ns >= NSEC_PER_MSEC));
}

static void report_whatif(FILE *out, const struct traced_threads *traced)
{
	const bool is_whole = traced_has_whole_command(traced);
	struct workload workload;
	struct whatif whatif;

	if (!workload_from_threads(&workload, traced,
				   is_whole ? NULL : "[no stack]") &&
	    is_quick_to_replay(&workload)) {
		whatif_init(&whatif, &workload,
			    (struct objective){ is_whole ? OBJECTIVE_RUN_TIME :
							   OBJECTIVE_P50 });
		if (!whatif_run(&whatif)) {
			print_whatif(out, traced->recording, &whatif, SIZE_MAX);
			json_whatif(out, traced->recording, &whatif, SIZE_MAX);
		}
		whatif_free(&whatif);
	}
	workload_free(&workload);
}

static void report_causes(FILE *out, struct recording *recording)
{
	struct traced_threads traced;

	traced_build(&traced, recording);
	traced_link(&traced);
	lock_report_fill(traced.finder, recording);
	report_locks(out, &traced);
	report_why(out, &traced);
	report_whatif(out, &traced);
	traced_free(&traced);
}

static void report_waits(FILE *out, struct recording *recording)
{
	size_t nr;
	struct slow_wait *waits = slowest_waits(recording, 3, false, &nr);

	print_slowest(out, recording, waits, nr);
	json_slowest(out, recording, waits, nr);
	free(waits);
}

static void report_leaves(FILE *out, struct recording *recording)
{
	struct leaves leaves;

	leaves_build(&leaves, recording, true);
	print_flame(out, &leaves);
	write_pprof(out, recording, &leaves);
	leaves_free(&leaves);
}

/* The middle third, so that waits are left out, cut and whole. */
static void report_timeline(FILE *out, struct recording *recording)
{
	const uint64_t third = recording_ns(recording) / 3;
	struct excerpt excerpt;

	excerpt_of_range(&excerpt, recording, third,
			 recording_ns(recording) - third);
	print_timeline(out, recording, NULL, &excerpt);
	excerpt_free(&excerpt);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *in = size ? fmemopen((void *)data, size, "r") : NULL, *out;
	struct recording *recording = in ? recording_read(in, "input") : NULL;

	if (!recording)
		return 0;
	out = fopen("/dev/null", "w");
	if (!out)
		abort();
	check_waits(recording);
	report_causes(out, recording);
	report_waits(out, recording);
	report_leaves(out, recording);
	report_timeline(out, recording);
	fclose(out);
	recording_close(recording);
	return 0;
}
