// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/requests.h"

#include <stdlib.h>

#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"
#include "tracer/commands/spans.h"
#include "tracer/progress.h"
#include "tracer/render/otlp.h"
#include "tracer/render/waterfall.h"

static const char **ids, *otlp_path;
static size_t nr_ids;

static void add_id(const char *id)
{
	if (find_name(ids, nr_ids, id) < 0)
		*APPEND(ids, nr_ids) = id;
}

static void report_chosen(const struct span_input *input,
			  const struct request *const *chosen)
{
	for (size_t i = 0; i < nr_ids; i++) {
		if (i && !trace_options.json)
			putchar('\n');
		(trace_options.json ? json_waterfall : print_waterfall)(
			stdout, input->recording, input->log, chosen[i]);
	}
}

static void export_waits(const struct span_input *input,
			 const struct request *const *requests, size_t nr)
{
	FILE *file = fopen(otlp_path, "we");
	const size_t nr_waits = file ? write_otlp(file, input->recording,
						  input->log, requests, nr) :
				       0;

	close_output_or_die(file, "--otlp", otlp_path);
	progress_end();
	if (!nr_waits)
		warning("%s has no waits; none was long enough to show",
			otlp_path);
}

static void report_all(const struct span_input *input)
{
	struct request_report report;

	request_report_build(&report, input->log);
	progress_end();
	(trace_options.json ? json_requests : print_requests)(
		stdout, input->recording, input->log, &report, rows_wanted());
	request_report_free(&report);
}

static int run(int argc, char **argv)
{
	const struct request **chosen = xcalloc(nr_ids, sizeof(void *));
	struct span_input input;

	span_input_open(&input, true);
	or_die(check_output_path(&input, "--otlp", otlp_path));
	for (size_t i = 0; i < nr_ids; i++)
		chosen[i] = request_or_die(input.log, ids[i]);
	if (otlp_path && nr_ids)
		export_waits(&input, chosen, nr_ids);
	else if (otlp_path)
		export_waits(&input,
			     (const struct request *const *)
				     input.log->requests.values,
			     input.log->requests.nr);
	if (nr_ids)
		report_chosen(&input, chosen);
	else
		report_all(&input);
	free(chosen);
	span_input_close(&input);
	return EXIT_SUCCESS;
}

static const struct cli_option requests_options[] = {
	{ "request", "ID", "draw this request's waterfall; may be repeated",
	  .parse = add_id },
	{ "otlp", "FILE",
	  "also write the waits there, as child spans in OTLP JSON",
	  .string = &otlp_path },
	{ NULL },
};

const struct cli_command requests_command = {
	.name = "requests",
	.summary = "Split each request's latency by stage and by kind of wait",
	.options = CLI_OPTIONS(recording_options, runtimes_options,
			       span_options, requests_options, top_options,
			       json_options),
	.run = run,
};
