// SPDX-License-Identifier: GPL-2.0
#include "trace/commands/spans.h"

#include <errno.h>
#include <stdlib.h>

#include "common/units.h"
#include "trace/commands/options.h"
#include "trace/progress.h"
#include "trace/spans/match.h"

static const char *path;
static struct processes processes;

/* A log that was passed over would leave its requests out of every figure. */
static void set_path(const char *value)
{
	if (path && !streq(path, value))
		die("--spans names both %s and %s; join the logs with cat, and give one",
		    path, value);
	path = value;
}

static void add_pid(const char *value)
{
	uint64_t pid;

	if (!parse_u64(value, &pid) || pid > INT32_MAX)
		die("--pid cannot be '%s'; give a process id", value);
	/* No process has the id 0, so it restricts nothing. */
	if (pid)
		*APPEND(processes.pids, processes.nr) = (uint32_t)pid;
}

const struct cli_option span_options[] = {
	{ "spans", "CSV",
	  "read this span log: request,stage,tid,queued_ns,start_ns,end_ns",
	  .parse = set_path },
	{ "pid", "PID",
	  "look for the log's threads only in this process; may be repeated",
	  .parse = add_pid },
	{ NULL },
};

bool spans_wanted(void)
{
	return path || processes.nr;
}

static _Noreturn void give_up(void)
{
	progress_end();
	die("%s", last_error());
}

static FILE *open_log(void)
{
	FILE *file;

	if (!path)
		die("no span log was given; name one with --spans, as 'man lockstat-trace' describes");
	if (!streq(path, "-"))
		file = fopen(path, "re");
	else if (trace_options.input && streq(trace_options.input, "-"))
		die("standard input cannot be both the recording and the span log; name a file");
	else
		file = stdin;
	if (!file)
		die("cannot open %s: %s; name a span log with --spans", path,
		    strerror(errno));
	return file;
}

static void open_recording(struct span_input *input, bool needs_every_wait)
{
	progress_enable();
	progress_begin("checking the recording");
	input->recording = open_or_die(NULL);
	if (needs_every_wait && check_recording_is_complete(input->recording))
		give_up();
}

void history_input_open(struct span_input *input)
{
	open_recording(input, true);
	input->log = NULL;
	history_build(&input->history, input->recording);
}

void span_input_open(struct span_input *input, bool needs_every_wait)
{
	FILE *file = open_log();
	struct span_log *log;
	char *doubt;

	open_recording(input, needs_every_wait);
	log = input->log =
		span_log_read(file, file == stdin ? "standard input" : path,
			      input->recording);
	fclose(file);
	if (!log)
		give_up();
	if (log->clock_doubt) {
		progress_end();
		warning("%s", log->clock_doubt);
	}
	history_build(&input->history, input->recording);
	if (match_workers(log, &input->history, &processes, &doubt))
		give_up();

	progress_end();
	if (log->nr_outside)
		warning("leaving out %zu of the %zu requests: %s",
			log->nr_outside, log->nr_outside + log->requests.nr,
			log->why_outside);
	if (span_log_check_beginnings(log))
		warning("%s", last_error());
	if (doubt)
		warning("%s", doubt);
	free(doubt);
}

const struct request *request_or_die(const struct span_log *log, const char *id)
{
	const struct request *request =
		map_find(&log->requests, id, strlen(id));

	if (!request)
		die("%s has no request %s within the recording; 'requests' without --request lists the slowest",
		    log->name, id);
	return request;
}

void span_input_close(struct span_input *input)
{
	history_free(&input->history);
	if (input->log)
		span_log_free(input->log);
	recording_close(input->recording);
}
