// SPDX-License-Identifier: GPL-2.0
/* The other end of reader/read/witness.c. Nothing is written to a disk. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/escape.h"
#include "tracer/analysis/runtimes.h"
#include "tracer/analysis/statements.h"
#include "tracer/capture/session.h"
#include "tracer/commands/commands.h"
#include "tracer/commands/options.h"

/* A runtime's locks share their stacks with its idle threads, and the window is short. */
#define HOST_STACK_RATE 4000
#define MOST_STACK_RATE 1000
#define LEAST_STACK_RATE 100

static struct selection selection;

static void add_cgroup(const char *path)
{
	selection_add(&selection, SELECT_CGROUP, path);
}

static bool input_has_ended(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	char ignored[256];

	return poll(&input, 1, 0) > 0 &&
	       read(STDIN_FILENO, ignored, sizeof(ignored)) <= 0;
}

static struct recording *watch(void)
{
	static struct session session;
	const uint64_t rate = stack_rate_for(HOST_STACK_RATE, LEAST_STACK_RATE,
					     MOST_STACK_RATE);
	const struct session_options options = {
		.scope = selection_single(&selection, "witness has one scope"),
		.command = (char *[]){ NULL },
		.stack_bytes = DEFAULT_STACK_BYTES,
		.stack_rate = rate,
		.perf_bytes = perf_bytes_for(rate),
		.chosen_only = true,
	};

	session_prepare(&session, &options);
	session_start(&session);
	session_begin_file(&session, NULL);
	fputs(WITNESS_READY, stdout);
	flush_output();
	while (session_step(&session))
		if (input_has_ended())
			session_stop(&session);
	session_finish(&session);
	session_end_file(&session);
	if (fseek(session.output.memory, 0, SEEK_SET))
		die("cannot read the window back: %s; see dmesg",
		    strerror(errno));
	return recording_read(session.output.memory, "the window");
}

static void put_text(const char *key, const char *text)
{
	char start[LOCKSTAT_PATH_MAX];

	/* No line's value may be longer, and a template's name can be. */
	snprintf(start, sizeof(start), "%s", text);
	printf(" %s=", key);
	put_encoded(stdout, start);
}

static void testify(const struct testimony *testimony)
{
	for (size_t i = 0; i < testimony->nr; i++) {
		const struct statement *statement = &testimony->statements[i];

		printf("%s row=%" PRIu64 " ns=%" PRIu64 " ended=%" PRIu64
		       " oldest_ns=%" PRIu64,
		       sleep_cause_names[statement->cause], statement->row,
		       statement->ns, statement->ended, statement->oldest_ns);
		put_text("name", statement->name);
		put_text("site", statement->site);
		put_text("process", statement->process);
		putchar('\n');
	}
	for (size_t i = 0; i < testimony->nr_go_rows; i++)
		printf("go row=%" PRIu64 "\n", testimony->go_rows[i]);
	if (testimony->has_gaps)
		puts("gaps");
	printf("end duration_ns=%" PRIu64 "\n", testimony->duration_ns);
}

static int run(int argc, char **argv)
{
	struct testimony testimony;
	struct recording *recording;

	if (!abi_of(true))
		die("stacks are unwound only on x86-64 and arm64");
	or_die(runtimes_load(trace_options.runtimes));
	recording = watch();
	if (!recording)
		die("%s", last_error());
	testimony_build(&testimony, recording);
	testify(&testimony);
	testimony_free(&testimony);
	recording_close(recording);
	return EXIT_SUCCESS;
}

static const struct cli_option witness_options[] = {
	{ "cgroup", "PATH", "only this cgroup and its descendants",
	  .parse = add_cgroup },
	{ NULL },
};

const struct cli_command witness_command = {
	.name = "witness",
	.summary = "Take stacks for 'lockstat diagnose', until the input ends",
	.options = CLI_OPTIONS(witness_options, runtimes_options),
	.run = run,
};
