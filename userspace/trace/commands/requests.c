// SPDX-License-Identifier: GPL-2.0
#include "trace/render/requests.h"

#include <stdlib.h>

#include "trace/commands/commands.h"
#include "trace/commands/options.h"
#include "trace/commands/spans.h"
#include "trace/progress.h"
#include "trace/render/waterfall.h"

static const char **ids;
static size_t nr_ids;

static void add_id(const char *id)
{
	if (find_name(ids, nr_ids, id) < 0)
		*APPEND(ids, nr_ids) = id;
}

static void report_chosen(const struct span_input *input)
{
	/* Fail before any is printed. */
	for (size_t i = 0; i < nr_ids; i++)
		request_or_die(input->log, ids[i]);
	for (size_t i = 0; i < nr_ids; i++) {
		if (i && !trace_options.json)
			putchar('\n');
		(trace_options.json ? json_waterfall : print_waterfall)(
			stdout, input->recording, input->log,
			request_or_die(input->log, ids[i]));
	}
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
	struct span_input input;

	span_input_open(&input, true);
	(nr_ids ? report_chosen : report_all)(&input);
	span_input_close(&input);
	return EXIT_SUCCESS;
}

static const struct cli_option requests_options[] = {
	{ "request", "ID", "draw this request's waterfall; may be repeated",
	  .parse = add_id },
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
