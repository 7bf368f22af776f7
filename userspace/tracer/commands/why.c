// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/why.h"

#include <stdlib.h>

#include "common/units.h"
#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"
#include "tracer/commands/spans.h"
#include "tracer/progress.h"
#include "tracer/render/spans.h"

/* 'slowest' prints times to the microsecond. */
#define ROUNDING_NS NSEC_PER_USEC

static const char *site, *request_id;
static uint64_t wait_tid, wait_at_ns = UINT64_MAX;
static bool folded;

static void parse_wait(const char *value)
{
	const char *rest = value;

	if (!scan_u64(&rest, &wait_tid) || !wait_tid ||
	    (*rest && (*rest != '@' || !parse_duration(rest + 1, &wait_at_ns))))
		die("--wait cannot be '%s'; write TID or TID@TIME, such as 4711@2.5s, as 'slowest' shows them",
		    value);
}

static uint64_t length_of(const struct absence *absence)
{
	return absence->end_ns - absence->start_ns;
}

/* The longest of the thread's that take in the time, if one was given. */
static int choose_wait(struct chosen_wait *best,
		       const struct traced_threads *traced)
{
	const uint64_t ns =
		add_saturating(traced->recording->head.start_ns, wait_at_ns);

	for (size_t t = 0; t < traced->threads.nr; t++) {
		const struct thread_history *thread = traced->threads.values[t];

		for (size_t i = 0;
		     thread->thread.tid == wait_tid && i < thread->nr; i++) {
			const struct absence *absence = &thread->absences[i];

			if (wait_at_ns != UINT64_MAX &&
			    (ns < absence->start_ns ||
			     ns - ROUNDING_NS > absence->end_ns))
				continue;
			if (!best->absence ||
			    length_of(absence) > length_of(best->absence))
				*best = (struct chosen_wait){ thread, absence };
		}
	}
	if (best->absence)
		return 0;
	return fail("thread %" PRIu64
		    " has no wait %sin %s; 'lockstat-trace slowest' lists some",
		    wait_tid, wait_at_ns != UINT64_MAX ? "at that time " : "",
		    traced->recording->name);
}

static int follow_wait(struct why *why)
{
	struct chosen_wait wait = { 0 };

	if (choose_wait(&wait, why->traced))
		return -1;
	why->subject =
		xasprintf("the wait of %s/%" PRIu32 " that ended at %.6fs",
			  wait.thread->thread.comm, wait.thread->thread.tid,
			  (double)(wait.absence->end_ns -
				   why->traced->recording->head.start_ns) /
				  NSEC_PER_SEC);
	path_of_waits(&why->path, &(struct chosen_waits){ &wait, 1 });
	return 0;
}

static int follow_site(struct why *why)
{
	struct chosen_waits waits;

	if (choose_site(&waits, why->traced, site, true))
		return -1;
	why->subject = xasprintf("%s wait%s at %s", format_count(waits.nr).text,
				 waits.nr == 1 ? "" : "s", site);
	path_of_waits(&why->path, &waits);
	free(waits.list);
	return 0;
}

static int follow(struct why *why, const struct span_input *input)
{
	if (site)
		return follow_site(why);
	if (wait_tid)
		return follow_wait(why);
	if (request_id) {
		path_of_request(&why->path,
				request_or_die(input->log, request_id));
		why->subject = xasprintf("request %s", request_id);
		warn_if_inexact(input->log);
	} else if (traced_has_whole_command(why->traced)) {
		path_of_command(&why->path, why->traced);
		why->subject = xstrdup("the command");
	} else if (folded) {
		return fail(
			"no command ran to its end in %s, so there is no path to fold; add --site, --wait or --request",
			input->recording->name);
	}
	return 0;
}

static int run(int argc, char **argv)
{
	struct span_input input;
	struct why why = { &input.traced };
	int err;

	if (!!site + !!wait_tid + !!request_id > 1)
		die("--site, --wait and --request each say where to start; give only one");
	if (spans_wanted() && !request_id)
		die("--spans and --span-pid are for finding a request; add --request ID");
	if (folded && trace_options.json)
		die("--folded and --json contradict each other; give only one");

	if (request_id)
		span_input_open(&input, true);
	else
		history_input_open(&input);
	traced_link(&input.traced);
	err = follow(&why, &input);
	if (!err && !folded) {
		progress_begin("looking for deadlocks");
		lock_report_fill(input.traced.finder, input.recording);
		knots_find(&why.knots, &input.traced);
	}
	progress_end();
	or_die(err);
	if (folded)
		fold_why(stdout, &why);
	else
		(trace_options.json ? json_why : print_why)(stdout, &why,
							    rows_wanted());
	free(why.subject);
	path_free(&why.path);
	knots_free(&why.knots);
	span_input_close(&input);
	return EXIT_SUCCESS;
}

static const struct cli_option why_options[] = {
	{ "site", "SITE",
	  "start from the waits at [PROCESS/]FUNCTION, or for a lock",
	  .string = &site },
	{ "wait", "TID[@TIME]",
	  "start from this thread's wait at that time, or its longest",
	  .parse = parse_wait },
	{ "request", "ID", "start from this request of the span log",
	  .string = &request_id },
	{ "folded", NULL, "print the path as a flame graph's input",
	  .flag = &folded },
	{ NULL },
};

const struct cli_command why_command = {
	.name = "why",
	.summary = "Follow the wakers back to what held up a command or a wait",
	.options = CLI_OPTIONS(recording_options, runtimes_options, why_options,
			       span_options, top_options, json_options),
	.run = run,
};
