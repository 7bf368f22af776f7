// SPDX-License-Identifier: GPL-2.0
/* Any bytes, as a recording: the parser, and every report on what it accepts. */
#include <stdlib.h>

#include "trace/render/flame.h"
#include "trace/render/locks.h"
#include "trace/render/pprof.h"
#include "trace/render/slowest.h"
#include "trace/render/timeline.h"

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

static void report_locks(FILE *out, struct recording *recording)
{
	struct recording *const both[] = { recording, recording };
	struct lock_report reports[2];
	struct change *changes;
	size_t nr;

	lock_report_build(&reports[0], recording);
	reports[1] = reports[0];
	print_locks(out, recording, reports, SIZE_MAX, true);
	json_locks(out, recording, reports, SIZE_MAX, true);
	changes = lock_reports_compare(reports, both, &nr);
	print_changes(out, both, changes, nr, SIZE_MAX);
	json_changes(out, both, changes, nr, SIZE_MAX);
	free(changes);
	lock_report_free(&reports[0]);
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
	report_locks(out, recording);
	report_waits(out, recording);
	report_leaves(out, recording);
	report_timeline(out, recording);
	fclose(out);
	recording_close(recording);
	return 0;
}
