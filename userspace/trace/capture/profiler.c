// SPDX-License-Identifier: GPL-2.0
/*
 * The work is done in a child. A session forgets no stack or program that it has
 * met, so the child leaves when it has grown, and a new one starts afresh. It
 * also parses files that anybody on the host may have written.
 */
#include "trace/capture/profiler.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/units.h"
#include "trace/capture/session.h"
#include "uapi/lockstat.h"

#define SEGMENT_NS (600 * NSEC_PER_SEC)
#define MAX_HEAP_BYTES (40 << 20)
/* However large a host's first minute makes the child, it gets that long. */
#define LEAST_LIFE_NS (60 * NSEC_PER_SEC)
#define SECONDS_AFTER_CRASH 10
#define EXIT_GROWN 3
#define HOST_BURST_BYTES (8 << 20)
#define LEAST_RING_BYTES (128 << 10)

/* So that the default folder holds a day of a host that never rests. */
#define HOST_STACK_RATE 200
#define MOST_STACK_RATE 25
#define LEAST_STACK_RATE 2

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

/*
 * Room for the second's worth of stacks that a CPU can save up. A sudden load also
 * takes some hundreds before its thresholds have risen, and on a small host we may
 * be waiting for a CPU meanwhile.
 */
static uint64_t perf_bytes_for(uint64_t stack_rate)
{
	const uint64_t wanted =
		max_u64(stack_rate * (DEFAULT_STACK_BYTES + 1024),
			HOST_BURST_BYTES / sysconf(_SC_NPROCESSORS_ONLN));
	uint64_t bytes = LEAST_RING_BYTES;

	while (bytes < wanted && bytes < 16 << 20)
		bytes *= 2;
	return bytes;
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

static uint64_t default_stack_rate(void)
{
	const uint64_t share = HOST_STACK_RATE / sysconf(_SC_NPROCESSORS_ONLN);

	return max_u64(LEAST_STACK_RATE, min_u64(share, MOST_STACK_RATE));
}

int profile_host(struct store *store, uint64_t stack_rate)
{
	bool stopped = false;

	/* If it were ignored, there would be no child to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	while (!stopped && await_module()) {
		const int status = run_child(
			store, stack_rate ?: default_stack_rate(), &stopped);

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
