// SPDX-License-Identifier: GPL-2.0
#include "common/util.h"
#include "tracer/analysis/runtimes.h"
#include "tracer/capture/profiler.h"
#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"
#include "tracer/commands/stack_rate.h"
#include "tracer/unwind/arch.h"

static const char *folder = PROFILE_FOLDER;
static uint64_t max_bytes = GIB, stack_rate;

static void set_max_size(const char *text)
{
	max_bytes = parse_size("max-size", text, MIB, STORE_MIN_BYTES,
			       1024 * GIB, "1M to 1024G");
}

static void set_stack_rate(const char *text)
{
	stack_rate = parse_stack_rate(text);
}

static int run(int argc, char **argv)
{
	struct store store;
	int status;

	if (!abi_of(true))
		die("stacks are unwound only on x86-64 and arm64; use 'record --no-stacks'");
	or_die(runtimes_load(trace_options.runtimes));
	or_die(store_open(&store, folder, max_bytes));
	status = profile_host(&store, stack_rate);
	store_close(&store);
	return status;
}

static const struct cli_option serve_options[] = {
	{ "dir", "DIR", "keep it in this folder (default " PROFILE_FOLDER ")",
	  .string = &folder },
	{ "max-size", "SIZE", "delete the oldest part beyond this (default 1G)",
	  .parse = set_max_size },
	{ "stack-rate", "N",
	  "take about N stacks a second per CPU (default 2 to 25)",
	  .parse = set_stack_rate },
	{ NULL },
};

const struct cli_command serve_command = {
	.name = "serve",
	.summary = "Keep a sampled profile of the whole host's waits on disk",
	.options = CLI_OPTIONS(serve_options, runtimes_options),
	.run = run,
};
