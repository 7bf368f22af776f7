// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tracer/analysis/runtimes.h"
#include "tracer/capture/recorder.h"
#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"
#include "tracer/commands/stack_rate.h"

/* A sample's size has 16 bits. */
#define MAX_STACK_BYTES (63 * KIB)
#define DEFAULT_STACK_RATE 500

static struct session_options options = { .sample_period = 1 };
static const char *output = DEFAULT_RECORDING;
static bool no_stacks, all_stacks;

static void add_cgroup_of(const char *pid)
{
	selection_add(&trace_options.selection, SELECT_CGROUP_OF, pid);
}

static void parse_flight(const char *text)
{
	options.flight_bytes =
		parse_size("flight", text, MIB, 4 * KIB, 16 * GIB, "4K to 16G");
}

static void parse_buffer(const char *text)
{
	const uint64_t bytes = parse_size("buffer", text, MIB, 128 * KIB,
					  LOCKSTAT_MAX_RING_BYTES,
					  "128K to 256M");

	options.buffer_bytes = 128 * KIB;
	while (options.buffer_bytes < bytes)
		options.buffer_bytes *= 2;
	options.perf_bytes = options.buffer_bytes;
}

static void parse_stack_size(const char *text)
{
	options.stack_bytes = parse_size("stack-size", text, 1, 256,
					 MAX_STACK_BYTES, "256 to 63K") &
			      ~UINT64_C(7);
}

static void set_stack_rate(const char *text)
{
	options.stack_rate = parse_stack_rate(text);
}

static void check_options(void)
{
	if (options.scope && options.scope->kind == SELECT_PROCESS &&
	    *options.command)
		die("--pid and a command each name the scope; give only one, and --duration to limit the time");
	if (options.trigger_ns && !options.flight_bytes)
		die("--trigger is for flight mode; add --flight 64M");
	if (!options.sample_period || options.sample_period > UINT32_MAX)
		die("--sample cannot be %" PRIu64
		    "; give N, to record one wait in N",
		    options.sample_period);
	if (streq(output, "-"))
		die("a recording is not written to standard output; name a file");
	if (no_stacks && options.stack_bytes)
		die("--no-stacks and --stack-size contradict each other; give only one");
	if (no_stacks + all_stacks + !!options.stack_rate > 1)
		die("--no-stacks, --all-stacks and --stack-rate contradict each other; give only one");
	if (no_stacks && options.samples_cpu)
		die("--cpu takes stacks, which --no-stacks rules out; give only one");
	if (!no_stacks && !abi_of(true))
		die("stacks are unwound only on x86-64 and arm64; add --no-stacks");
}

static int run(int argc, char **argv)
{
	options.command = argv;
	options.scope = selection_single(&trace_options.selection,
					 "a recording has one scope");
	check_options();
	if (options.trigger_ns || trace_options.runtimes)
		or_die(runtimes_load(trace_options.runtimes));
	if (all_stacks)
		options.stack_rate = LOCKSTAT_ALL_STACKS;
	if (!no_stacks) {
		options.stack_bytes = options.stack_bytes ?:
							    DEFAULT_STACK_BYTES;
		options.stack_rate = options.stack_rate ?: DEFAULT_STACK_RATE;
	}
	record_to(output, &options);
	return EXIT_SUCCESS;
}

static const struct cli_option cgroup_of_options[] = {
	{ "cgroup-of", "PID", "only the cgroup that this process is in",
	  .parse = add_cgroup_of },
	{ NULL },
};

static const struct cli_option record_options[] = {
	{ "output", "FILE", "write this file (default " DEFAULT_RECORDING ")",
	  'o', .string = &output },
	{ "duration", "TIME", "stop after this long: 500ms, 5s, 1m",
	  .duration = &options.duration_ns },
	{ "min", "TIME", "leave out shorter waits",
	  .duration = &options.min_ns },
	{ "sample", "N", "record one wait in N, at random",
	  .number = &options.sample_period },
	{ "cpu", NULL, "also sample the running threads, at the stack rate",
	  .flag = &options.samples_cpu },
	{ "stack-rate", "N",
	  "take about N stacks a second on each CPU (default 500)",
	  .parse = set_stack_rate },
	{ "all-stacks", NULL, "take every wait's stacks, whatever that costs",
	  .flag = &all_stacks },
	{ "no-stacks", NULL, "take no user stacks", .flag = &no_stacks },
	{ "stack-size", "SIZE", "unwind this much of each stack (default 8K)",
	  .parse = parse_stack_size },
	{ "buffer", "SIZE", "the size of the kernel's buffers for each CPU",
	  .parse = parse_buffer },
	{ "flight", "SIZE",
	  "keep the last SIZE of waits in memory; write at the end",
	  .parse = parse_flight },
	{ "trigger", "TIME", "in flight mode, end at the first delay this long",
	  .duration = &options.trigger_ns },
	{ NULL },
};

const struct cli_command record_command = {
	.name = "record",
	.summary =
		"Record every wait of a cgroup, a process, a command or the host",
	.operands = "[-- COMMAND [ARGUMENT...]]",
	.options = CLI_OPTIONS(cgroup_options, cgroup_of_options,
			       process_options, record_options,
			       runtimes_options),
	.run = run,
};
