// SPDX-License-Identifier: GPL-2.0
/*
 * The work is done in a child. A session forgets no stack or program that it has
 * met, so the child leaves when it has grown, and a new one starts afresh. It
 * also parses files that anybody on the host may have written.
 */
#include "tracer/capture/profiler.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/units.h"
#include "tracer/capture/session.h"
#include "uapi/lockstat.h"

#define SEGMENT_NS (600 * NSEC_PER_SEC)
#define MAX_HEAP_BYTES (40 << 20)
/* However large a host's first minute makes the child, it gets that long. */
#define LEAST_LIFE_NS (60 * NSEC_PER_SEC)
#define SECONDS_AFTER_CRASH 10
#define EXIT_GROWN 3

/* So that the default folder holds a day of a host that never rests. */
#define HOST_STACK_RATE 200
#define MOST_STACK_RATE 25
#define LEAST_STACK_RATE 2

/* The older call counts in ints, which hold far more than MAX_HEAP_BYTES. */
#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

static sigset_t signals;

/* Whether one has come that tells us to stop. A child's exit ends the wait too. */
static bool stopped_within(time_t seconds)
{
	const int number =
		sigtimedwait(&signals, NULL, &(struct timespec){ seconds });

	return number > 0 && number != SIGCHLD;
}

static bool has_grown(const struct session *session)
{
	const struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd > MAX_HEAP_BYTES &&
	       session->progress.end_ns - session->feed.start_ns >
		       LEAST_LIFE_NS;
}

static bool segment_is_full(const struct session *session,
			    const struct store *store)
{
	return session->progress.end_ns - session->head.start_ns >=
		       SEGMENT_NS ||
	       (uint64_t)ftello(session->output.file) >=
		       store_segment_bytes(store);
}

static char *begin_segment(struct session *session, struct store *store)
{
	char *path = store_next(store);

	if (!path)
		die("%s", last_error());
	session_begin_file(session, path);
	return path;
}

static int write_segments(struct store *store, uint64_t stack_rate)
{
	static struct session session;
	const uint64_t perf_bytes = perf_bytes_for(stack_rate);
	const struct session_options options = {
		.command = (char *[]){ NULL },
		.stack_bytes = DEFAULT_STACK_BYTES,
		.stack_rate = stack_rate,
		/* A wait is far smaller than its stack. */
		.buffer_bytes = max_u64(perf_bytes / 16, LEAST_RING_BYTES),
		.perf_bytes = perf_bytes,
		.chosen_only = true,
		.always_on = true,
	};
	bool stopped = false, grown = false;
	uint64_t weighed_ns = 0;
	char *path;

	session_prepare(&session, &options);
	session_start(&session);
	path = begin_segment(&session, store);
	warning("keeping a profile in %s", store->folder);

	while (session_step(&session)) {
		stopped |= stopped_within(0);
		if (weighed_ns != session.flushed_ns)
			grown |= has_grown(&session);
		weighed_ns = session.flushed_ns;
		if (stopped || grown) {
			session_stop(&session);
		} else if (segment_is_full(&session, store)) {
			session_end_file(&session);
			free(path);
			path = begin_segment(&session, store);
		}
	}
	session_finish(&session);
	session_end_file(&session);
	free(path);
	return stopped ? EXIT_SUCCESS : grown ? EXIT_GROWN : EXIT_ERROR;
}

/* Returns its status, as from waitpid(). */
static int run_child(struct store *store, uint64_t stack_rate, bool *stopped)
{
	const pid_t parent = getpid(), child = fork();
	int status;

	if (child < 0)
		die("cannot start a process: %s; raise the limit on processes",
		    strerror(errno));
	if (!child) {
		/* An orphan would hold the module. */
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		exit(getppid() == parent ? write_segments(store, stack_rate) :
					   EXIT_SUCCESS);
	}
	while (!waitpid(child, &status, WNOHANG))
		if (stopped_within(3600))
			*stopped = !kill(child, SIGTERM);
	return status;
}

/* Returns false if we were stopped first. */
static bool await_module(void)
{
	for (bool told = false; access(LOCKSTAT_DEVICE, F_OK); told = true) {
		if (!told)
			warning("waiting for the module; load it with 'sudo modprobe lockstat'");
		if (stopped_within(1))
			return false;
	}
	return true;
}

int profile_host(struct store *store, uint64_t stack_rate)
{
	bool stopped = false;

	if (!stack_rate)
		stack_rate = stack_rate_for(HOST_STACK_RATE, LEAST_STACK_RATE,
					    MOST_STACK_RATE);

	/* If it were ignored, there would be no child to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	while (!stopped && await_module()) {
		const int status = run_child(store, stack_rate, &stopped);

		if (WIFSIGNALED(status)) {
			warning("the profiler was ended by a signal: %s; starting another",
				strsignal(WTERMSIG(status)));
			/* The first may be the news of that. */
			stopped = stopped || stopped_within(0) ||
				  stopped_within(SECONDS_AFTER_CRASH);
		} else if (WEXITSTATUS(status) != EXIT_GROWN &&
			   (!WEXITSTATUS(status) ||
			    !access(LOCKSTAT_DEVICE, F_OK))) {
			return WEXITSTATUS(status);
		}
	}
	return EXIT_SUCCESS;
}
