// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/whatif.h"

#include <stdlib.h>

#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"
#include "tracer/commands/spans.h"
#include "tracer/progress.h"

static struct objective objective;
static const char **efforts, **functions, *svg_path, *progress_site;
static size_t nr_efforts, nr_functions;
static bool has_objective;
static struct retry retry;
static uint64_t top;

static void parse_objective(const char *value)
{
	has_objective = true;
	if (!objective_parse(&objective, value))
		die("--objective cannot be '%s'; choose from p50, p95, p99, queue-p99, run-time, rate, retries and miss:DEADLINE, such as miss:50ms",
		    value);
}

static void parse_retry(const char *value)
{
	if (!retry_parse(&retry, value))
		die("--retry cannot be '%s'; write TIMEOUT:TRIES with a unit and 1 to %d tries in all, such as 200ms:3",
		    value, MAX_TRIES);
}

static void add_effort(const char *value)
{
	*APPEND(efforts, nr_efforts) = value;
}

static void add_function(const char *value)
{
	*APPEND(functions, nr_functions) = skip_prefix(value, "fn:") ?: value;
}

static void settle_objective(void)
{
	const enum objective_kind usual = spans_wanted() ? OBJECTIVE_P99 :
					  progress_site	 ? OBJECTIVE_RATE :
							   OBJECTIVE_RUN_TIME;
	const enum objective_kind kind = has_objective ? objective.kind : usual;
	const char *needs = NULL;

	if (spans_wanted() && progress_site)
		die("--spans and --progress each say what to measure; give only one");
	if (retry.tries && !spans_wanted())
		die("--retry needs requests to send again; name their spans with --spans");
	if (kind == OBJECTIVE_RETRIES && !retry.tries)
		needs = "needs clients that retry; describe them with --retry TIMEOUT:TRIES";
	else if (kind == OBJECTIVE_RUN_TIME && kind != usual)
		needs = "is the whole command's; leave out --spans and --progress";
	else if (kind == OBJECTIVE_RATE && kind != usual)
		needs = "is that of the waits at a call site; name one with --progress";
	else if (kind == OBJECTIVE_QUEUE_P99 && !spans_wanted())
		needs = "needs a span log; name one with --spans";
	else if (kind != usual && usual == OBJECTIVE_RUN_TIME)
		needs = "needs something to time; name a call site with --progress, or a span log with --spans";
	objective.kind = kind;
	if (needs)
		die("--objective %s %s", objective_name(objective), needs);
}

static void write_svg(const struct whatif *whatif, size_t nr)
{
	FILE *file;

	if (!fit_is_good(&whatif->fit)) {
		warning("%s was not written; there is no curve to draw",
			svg_path);
		return;
	}
	file = fopen(svg_path, "we");
	if (file)
		svg_whatif(file, whatif, nr);
	close_output_or_die(file, "--svg", svg_path);
}

static int estimate(struct whatif *whatif, struct workload *workload,
		    const struct span_input *input)
{
	if (check_output_path(input, "--svg", svg_path))
		return -1;
	if (input->log ?
		    workload_from_spans(workload, input->log, &input->traced) :
		    workload_from_threads(workload, &input->traced,
					  progress_site))
		return -1;
	whatif_init(whatif, workload, objective);
	whatif->retrying.retry = retry;
	for (size_t i = 0; i < nr_functions; i++)
		if (whatif_add_function(whatif, functions[i]))
			return -1;
	for (size_t i = 0; i < nr_efforts; i++)
		if (whatif_set_effort(whatif, efforts[i]))
			return -1;
	return whatif_run(whatif);
}

static int run(int argc, char **argv)
{
	const size_t nr = top ? min_u64(top, SIZE_MAX) : SIZE_MAX;
	struct workload workload = { 0 };
	struct whatif whatif = { 0 };
	struct span_input input;
	int err;

	settle_objective();
	if (spans_wanted()) {
		span_input_open(&input, true);
	} else {
		history_input_open(&input);
		traced_link(&input.traced);
	}
	err = estimate(&whatif, &workload, &input);
	progress_end();
	or_die(err);
	(trace_options.json ? json_whatif : print_whatif)(
		stdout, input.recording, &whatif, nr);
	if (svg_path)
		write_svg(&whatif, nr);
	whatif_free(&whatif);
	workload_free(&workload);
	span_input_close(&input);
	return fit_is_good(&whatif.fit) ? EXIT_SUCCESS : EXIT_CHECK_FAILED;
}

static const struct cli_option whatif_options[] = {
	{ "progress", "SITE", "judge by the waits at [PROCESS/]FUNCTION",
	  .string = &progress_site },
	{ "objective", "WHAT",
	  "run-time, rate, p50, p95, p99, queue-p99, retries or miss:DEADLINE",
	  .parse = parse_objective },
	{ "retry", "TIMEOUT:TRIES",
	  "model clients that time out and send again", .parse = parse_retry },
	{ "fn", "NAME", "try this function too; may be repeated",
	  .parse = add_function },
	{ "effort", "NAME=DAYS[:RISK]",
	  "rank by gain / (days x risk); may be repeated",
	  .parse = add_effort },
	{ "svg", "FILE", "also draw the curves in this file",
	  .string = &svg_path },
	{ "top", "N", "show only the best N candidates", .number = &top },
	{ NULL },
};

const struct cli_command whatif_command = {
	.name = "whatif",
	.summary = "Rank fixes by replaying the recording with each of them",
	.options = CLI_OPTIONS(recording_options, runtimes_options,
			       span_options, whatif_options, json_options),
	.run = run,
};
