// SPDX-License-Identifier: GPL-2.0
/*
 * A log does not say which pid namespace its ids are from, and thread 7 may be a
 * kernel thread and a worker in each of several containers. But a worker reads
 * the clock at each start and end, so it was on a CPU then. That tells namesakes
 * apart, and gives away a clock that is only slightly off.
 */
#include "trace/spans/match.h"

#include <stdlib.h>

#include "common/units.h"
#include "trace/progress.h"

/* For clocks that count whole microseconds, or are rounded to a double. */
#define SLACK_NS (2 * NSEC_PER_USEC)
/* A log is refused if more than one span in so many is at odds. */
#define ODD_ONE_IN 10

struct namesakes {
	const struct thread_history **threads;
	size_t nr;
};

struct evidence {
	/* Spans that start or end while the thread was off the CPU. */
	size_t nr_odd;
	const struct span *first_odd;
	/* Spans that fit between its recorded waits, and so speak for it. */
	size_t nr_covered;
	/* How many of the log's ids the thread's process has. */
	size_t nr_siblings;
};

struct matcher {
	struct span_log *log;
	/* Of struct namesakes by the log's id, and of size_t by pid. */
	struct map namesakes, siblings;
	size_t nr_odd;
	const struct span *first_odd;
};

static void add_namesake(struct matcher *matcher,
			 const struct thread_history *thread, uint32_t id)
{
	struct namesakes *namesakes;

	if (!id || !MAP_FIND(&matcher->log->workers, id))
		return;
	namesakes = MAP_GET(&matcher->namesakes, id, struct namesakes);
	namesakes->threads =
		grow(namesakes->threads, namesakes->nr, sizeof(void *));
	namesakes->threads[namesakes->nr++] = thread;
	++*MAP_GET(&matcher->siblings, thread->thread.pid, size_t);
}

static bool was_off_cpu(const struct thread_history *thread, uint64_t ns)
{
	const size_t i = absence_after(thread, ns + SLACK_NS);

	return i < thread->nr && thread->absences[i].start_ns + SLACK_NS < ns;
}

static struct evidence weigh(const struct matcher *matcher,
			     const struct worker *worker,
			     const struct thread_history *thread)
{
	const uint64_t last_seen = thread->absences[thread->nr - 1].end_ns;
	struct evidence evidence = {
		.nr_siblings = *(size_t *)MAP_FIND(&matcher->siblings,
						   thread->thread.pid),
	};

	for (size_t i = 0; i < worker->nr_spans; i++) {
		const struct span *span = worker->spans[i];

		progress_tick(worker->index, matcher->log->workers.nr);
		if (was_off_cpu(thread, span->start_ns) ||
		    was_off_cpu(thread, span->end_ns)) {
			evidence.nr_odd++;
			evidence.first_odd = evidence.first_odd ?: span;
		} else if (span->start_ns >= thread->absences[0].start_ns &&
			   span->start_ns <= last_seen) {
			evidence.nr_covered++;
		}
	}
	return evidence;
}

/* Positive if @a is the likelier. */
static int compare_evidence(const struct evidence *a, const struct evidence *b)
{
	if (a->nr_covered != b->nr_covered)
		return compare_u64(a->nr_covered, b->nr_covered);
	return compare_u64(a->nr_siblings, b->nr_siblings) ?:
		       compare_u64(b->nr_odd, a->nr_odd);
}

static int match_worker(struct matcher *matcher, struct worker *worker)
{
	const struct namesakes *namesakes =
		MAP_FIND(&matcher->namesakes, worker->tid);
	const uint32_t line = worker->spans[0]->line;
	const struct thread_history *rival = NULL;
	struct evidence best = { 0 };

	if (!namesakes)
		return span_log_fail(
			matcher->log, line,
			"thread %" PRIu32
			" has no wait in the recording; write what gettid() returns, and record the cgroup or process that it is in",
			worker->tid);
	for (size_t i = 0; i < namesakes->nr; i++) {
		const struct thread_history *thread = namesakes->threads[i];
		const struct evidence evidence = weigh(matcher, worker, thread);
		const int order = i ? compare_evidence(&evidence, &best) : 1;

		if (order > 0) {
			best = evidence;
			worker->history = thread;
			rival = NULL;
		} else if (!order) {
			rival = thread;
		}
	}
	if (rival)
		return span_log_fail(matcher->log, line,
				     "thread %" PRIu32
				     " could be in process %" PRIu32
				     " or %" PRIu32 "; choose with --pid",
				     worker->tid, worker->history->thread.pid,
				     rival->thread.pid);
	matcher->nr_odd += best.nr_odd;
	matcher->first_odd = matcher->first_odd ?: best.first_odd;
	return 0;
}

static int judge_clock(const struct matcher *matcher, char **doubt)
{
	const struct span *span = matcher->first_odd;

	if (!span)
		return 0;
	span_log_fail(
		matcher->log, span->line,
		"thread %" PRIu32
		" was off the CPU at this span's start_ns or end_ns, as for %zu of the %zu spans; that points to another clock or thread, so have the worker itself read CLOCK_MONOTONIC, not _RAW, _COARSE or _BOOTTIME, and take off the offset of any time namespace",
		span->worker->tid, matcher->nr_odd, matcher->log->nr_spans);
	if (matcher->nr_odd > matcher->log->nr_spans / ODD_ONE_IN)
		return -1;
	*doubt = xstrdup(last_error());
	return 0;
}

static void release_namesakes(void *value)
{
	free(((struct namesakes *)value)->threads);
}

static bool is_among(const struct processes *processes, uint32_t pid)
{
	for (size_t i = 0; i < processes->nr; i++)
		if (processes->pids[i] == pid)
			return true;
	return !processes->nr;
}

int match_workers(struct span_log *log, const struct history *history,
		  const struct processes *processes, char **doubt)
{
	struct matcher matcher = { log };
	int err = 0;

	*doubt = NULL;
	progress_begin("finding the threads");
	for (size_t i = 0; i < history->threads.nr; i++) {
		const struct thread_history *thread =
			history->threads.values[i];

		if (!thread->nr || !is_among(processes, thread->thread.pid))
			continue;
		add_namesake(&matcher, thread, thread->thread.tid);
		if (thread->thread.ns_tid != thread->thread.tid)
			add_namesake(&matcher, thread, thread->thread.ns_tid);
	}
	for (size_t i = 0; !err && i < log->workers.nr; i++)
		err = match_worker(&matcher, log->workers.values[i]);
	err = err ?: judge_clock(&matcher, doubt);
	map_free(&matcher.namesakes, release_namesakes);
	map_free(&matcher.siblings, NULL);
	return err;
}
