// SPDX-License-Identifier: GPL-2.0
#include "tracer/commands/spans.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/units.h"
#include "tracer/commands/options.h"
#include "tracer/import/import.h"
#include "tracer/progress.h"
#include "tracer/spans/build.h"

static const char *path;
static struct import_options options;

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
		die("'%s' is not a process id; give one process's number",
		    value);
	/* No process has the id 0, so it restricts nothing. */
	if (pid)
		*APPEND(options.choice.pids, options.choice.nr_pids) =
			(uint32_t)pid;
}

const struct cli_option span_options[] = {
	{ "spans", "FILE",
	  "read these spans: OTLP, Jaeger or Zipkin JSON, nginx's log, or CSV",
	  .parse = set_path },
	{ "span-pid", "PID",
	  "the process that wrote the spans; may be repeated",
	  .parse = add_pid },
	{ "pid", "PID", "the same as --span-pid", .parse = add_pid },
	{ "service", "NAME",
	  "the service.name that was recorded, if several fit",
	  .string = &options.choice.service },
	{ "tid-attribute", "KEY",
	  "where a span has the kernel's thread id (" TID_ATTRIBUTE ")",
	  .string = &options.tid_attribute },
	{ NULL },
};

bool spans_wanted(void)
{
	return path || options.choice.nr_pids || options.choice.service ||
	       options.tid_attribute;
}

static _Noreturn void give_up(void)
{
	progress_end();
	die("%s", last_error());
}

static int open_log(void)
{
	int fd = STDIN_FILENO;

	if (!path)
		die("no span log was given; name one with --spans, as 'man lockstat-trace' describes");
	if (!streq(path, "-"))
		fd = open(path, O_RDONLY | O_CLOEXEC);
	else if (trace_options.input && streq(trace_options.input, "-"))
		die("standard input cannot be both the recording and the span log; name a file");
	if (fd < 0)
		die("cannot open %s: %s; name a span log with --spans", path,
		    strerror(errno));
	return fd;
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
	traced_build(&input->traced, input->recording);
}

void span_input_open(struct span_input *input, bool needs_every_wait)
{
	const int fd = open_log();

	open_recording(input, needs_every_wait);
	traced_build(&input->traced, input->recording);
	input->log = span_log_read(fd,
				   streq(path, "-") ? "standard input" : path,
				   &input->traced, &options);
	if (!input->log)
		give_up();
	progress_end();
	for (size_t i = 0; i < input->log->nr_warnings; i++)
		warning("%s", input->log->warnings[i]);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev &&
	       x.st_ino == y.st_ino;
}

int check_output_path(const struct span_input *input, const char *option,
		      const char *output)
{
	if (output && ((input->log && is_same_file(output, input->log->name)) ||
		       is_same_file(output, input->recording->name)))
		return fail(
			"%s would overwrite the input %s; name another file",
			option, output);
	return 0;
}

void close_output_or_die(FILE *file, const char *option, const char *output)
{
	if (!file || fflush(file) || ferror(file) || fclose(file))
		die("cannot write %s: %s; give %s another path", output,
		    strerror(errno), option);
}

const struct request *request_or_die(const struct span_log *log, const char *id)
{
	const struct request *request = span_log_find(log, id);

	if (!request)
		die("%s has no request %s within the recording; 'lockstat-trace requests' without --request lists the slowest",
		    log->name, id);
	return request;
}

void span_input_close(struct span_input *input)
{
	traced_free(&input->traced);
	if (input->log)
		span_log_free(input->log);
	recording_close(input->recording);
}
