// SPDX-License-Identifier: GPL-2.0
#include "tracer/commands/options.h"

#include <unistd.h>

#include "common/period.h"
#include "tracer/analysis/runtimes.h"
#include "tracer/host_clock.h"
#include "tracer/profile/choice.h"
#include "tracer/profile/excerpt.h"
#include "tracer/progress.h"

struct trace_options trace_options = { .top = DEFAULT_ROWS };

const struct cli_option recording_options[] = {
	{ "input", "FILE",
	  "read this recording (default " DEFAULT_RECORDING
	  "); - is standard input",
	  'i', .string = &trace_options.input },
	{ NULL },
};

const struct cli_option runtimes_options[] = {
	{ "runtimes", "FILE",
	  "more rules for stacks (default " USER_RUNTIMES ")",
	  .string = &trace_options.runtimes },
	{ NULL },
};

static void add_cgroup(const char *text)
{
	selection_add(&trace_options.selection, SELECT_CGROUP, text);
}

static void add_unit(const char *text)
{
	selection_add(&trace_options.selection, SELECT_UNIT, text);
}

static void add_pod(const char *text)
{
	selection_add(&trace_options.selection, SELECT_POD, text);
}

static void add_container(const char *text)
{
	selection_add(&trace_options.selection, SELECT_CONTAINER, text);
}

static void add_pid(const char *text)
{
	selection_add(&trace_options.selection, SELECT_PROCESS, text);
}

const struct cli_option excerpt_options[] = {
	{ "since", "TIME", "from serve's profile: 20m ago, 03:00, a date",
	  .string = &trace_options.since },
	{ "until", "TIME", "end at this time, and not now",
	  .string = &trace_options.until },
	{ "dir", "DIR", "the profile's folder (" PROFILE_FOLDER ")",
	  .string = &trace_options.folder },
	{ NULL },
};

const struct cli_option process_options[] = {
	{ "pid", "PID", "only the threads of this process", .parse = add_pid },
	{ NULL },
};

const struct cli_option cgroup_options[] = {
	{ "cgroup", "PATH", "only this cgroup and its descendants",
	  .parse = add_cgroup },
	{ "unit", "NAME", "only this systemd unit", .parse = add_unit },
	{ "pod", "NS/NAME", "only this pod, or NS/NAME/CONTAINER",
	  .parse = add_pod },
	{ "container", "ID", "only the container whose id starts with ID",
	  .parse = add_container },
	{ NULL },
};

const struct cli_option top_options[] = {
	{ "top", "N", "show the first N rows (default 10); 0 for all",
	  .number = &trace_options.top },
	{ NULL },
};

const struct cli_option json_options[] = {
	{ "json", NULL, "print JSON, on one line",
	  .flag = &trace_options.json },
	{ NULL },
};

static struct recording *open_profile(void)
{
	struct profile_range range = {
		.folder = trace_options.folder ?: PROFILE_FOLDER,
	};
	struct recording *recording;
	struct period period;

	if (trace_options.input)
		die("--since reads the profile, and --input a recording; give only one");
	or_die(boot_id_read(&range.now.boot));
	range.now.monotonic_ns =
		monotonic_ns() - (uint64_t)clock_offset_of(getpid());
	range.now.realtime_ns = realtime_ns();
	or_die(period_parse(&period, trace_options.since, trace_options.until,
			    range.now.realtime_ns));
	range.since_ns = range.now.realtime_ns - period.from_ns;
	range.until_ns = range.now.realtime_ns - period.to_ns;
	progress_enable();
	recording = excerpt_open(&range, &trace_options.selection);
	if (!recording)
		die("%s", last_error());
	return recording;
}

struct recording *open_or_die(const char *path)
{
	static bool has_rules;
	struct recording *recording;

	if ((trace_options.until || trace_options.folder) &&
	    !trace_options.since)
		die("--until and --dir need a start; add --since TIME");
	if (!has_rules)
		or_die(runtimes_load(trace_options.runtimes));
	has_rules = true;
	if (!path && trace_options.since)
		return open_profile();

	path = path ?: trace_options.input;
	recording = recording_open(path ?: DEFAULT_RECORDING);
	if (!recording || choice_restrict(recording, &trace_options.selection))
		die("%s", last_error());
	return recording;
}

size_t rows_wanted(void)
{
	return trace_options.top ? min_u64(trace_options.top, SIZE_MAX) :
				   SIZE_MAX;
}
