// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/timeline.h"

#include <stdlib.h>

#include "common/units.h"
#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"
#include "tracer/commands/spans.h"
#include "tracer/render/heading.h"

/* Some 100 MB of JSON. */
#define MANY_WAITS 150000

/* NULL if not given. */
static const char *from_text, *to_text;
static const char **ids;
static size_t nr_ids;

static void add_id(const char *id)
{
	if (find_name(ids, nr_ids, id) < 0)
		*APPEND(ids, nr_ids) = id;
}

static uint64_t offset_or(const char *option, const char *text, uint64_t ns)
{
	if (text && !parse_duration(text, &ns))
		die("--%s cannot be '%s'; give a time from the recording's start, such as 0, 250ms or 1.5s",
		    option, text);
	return ns;
}

static void check_options(uint64_t from, uint64_t to)
{
	if (nr_ids && (from_text || to_text))
		die("--request has its own range of time; leave out --from and --to");
	if (nr_ids && !spans_wanted())
		die("--request needs the log that has the request; name it with --spans");
	if (to_text && from >= to)
		die("there is no time from %s to %s; give a --to that is later, counting from the recording's start",
		    from_text ?: "0", to_text);
}

static void choose_range(struct excerpt *excerpt,
			 const struct recording *recording, uint64_t from,
			 uint64_t to)
{
	if (from && from >= recording_ns(recording))
		die("--from %s is not within %s, which lasts %ss; count from the recording's start",
		    from_text, recording->name,
		    format_seconds(recording_ns(recording)).text);
	excerpt_of_range(excerpt, recording, from, to);
}

static void choose_requests(struct excerpt *excerpt,
			    const struct span_input *input)
{
	const struct request **requests = xcalloc(nr_ids, sizeof(void *));

	for (size_t i = 0; i < nr_ids; i++)
		requests[i] = request_or_die(input->log, ids[i]);
	excerpt_of_requests(excerpt, input->recording, requests, nr_ids);
	free(requests);
}

static void print_caveats(struct recording *recording,
			  const struct excerpt *excerpt)
{
	const uint64_t nr = excerpt_count_waits(excerpt, recording);

	print_gaps(stderr, recording);
	print_stack_gaps(stderr, recording);
	if (recording->head.flags & RECORDING_CHOSEN_ONLY)
		warning("%s has only the waits that were chosen for a stack, so a gap need not be time on a CPU; 'record' keeps all",
			recording->name);
	if (!nr && (from_text || to_text))
		warning("no wait was recorded in that range; widen it");
	if (nr >= MANY_WAITS)
		warning("%s waits make a very large timeline, which Perfetto may fail to open; narrow it with --from and --to, or with --request",
			format_count(nr).text);
}

static int run(int argc, char **argv)
{
	const uint64_t from = offset_or("from", from_text, 0);
	const uint64_t to = offset_or("to", to_text, UINT64_MAX);
	struct span_input input = { 0 };
	struct excerpt excerpt;

	check_options(from, to);
	if (spans_wanted())
		span_input_open(&input, false);
	else
		input.recording = open_or_die(NULL);
	if (input.log && nr_ids)
		choose_requests(&excerpt, &input);
	else
		choose_range(&excerpt, input.recording, from, to);

	print_caveats(input.recording, &excerpt);
	print_timeline(stdout, input.recording, input.log, &excerpt);

	excerpt_free(&excerpt);
	if (input.log)
		span_input_close(&input);
	else
		recording_close(input.recording);
	return EXIT_SUCCESS;
}

static const struct cli_option timeline_options[] = {
	{ "from", "TIME", "start this long after the recording's start",
	  .string = &from_text },
	{ "to", "TIME", "end this long after the recording's start",
	  .string = &to_text },
	{ "request", "ID",
	  "show only this request's time and threads; may be repeated",
	  .parse = add_id },
	{ NULL },
};

const struct cli_command timeline_command = {
	.name = "timeline",
	.summary = "Print the waits as Trace Event JSON, for Perfetto",
	.options = CLI_OPTIONS(recording_options, runtimes_options,
			       span_options, timeline_options),
	.run = run,
};
