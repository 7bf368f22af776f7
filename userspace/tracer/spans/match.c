// SPDX-License-Identifier: GPL-2.0
/*
 * A log does not say which pid namespace its ids are from, and thread 7 may be a
 * kernel thread and a worker in each of several containers. The kernel keeps only
 * 15 bytes of a name, which a pool's threads often share. But a worker reads the
 * clock at each start and end, so it was on a CPU then. That tells namesakes apart,
 * and gives away a clock that is only slightly off.
 */
#include "tracer/spans/match.h"

#include <stdlib.h>

#include "tracer/progress.h"

/* A thread is not believed if more than one span in so many is at odds. */
#define ODD_ONE_IN 10
/* Namesakes are weighed by about so many spans. */
#define MAX_WEIGHED 2000

/* Has no padding. It has an id or a name. */
struct alias_key {
	const struct origin *origin;
	const char *name;
	uint64_t tid;
};

/* A thread as the log knows it. */
struct alias {
	struct alias_key key;
	struct draft **spans;
	size_t nr_spans;
};

struct evidence {
	/* Spans that start or end while the thread was off the CPU. */
	size_t nr_odd;
	/* Spans that fit between its recorded waits, and so speak for it. */
	size_t nr_covered;
	/* How many of the log's aliases fit threads of its process. */
	size_t nr_siblings;
};

struct matcher {
	struct span_log *log;
	/* Of struct alias, and of size_t by pid. */
	struct map aliases, siblings;
	size_t nr_spans, nr_odd;
	const struct draft *first_odd;
};

static bool goes_by(const struct thread_history *thread,
		    const struct alias_key *key)
{
	if (key->name)
		return !strncmp(thread->thread.comm, key->name, COMM_SIZE - 1);
	return key->tid && (key->tid == thread->thread.tid ||
			    key->tid == thread->thread.ns_tid);
}

static bool is_odd(const struct draft *span,
		   const struct thread_history *thread)
{
	const uint64_t slack_ns = span->origin->slack_ns;

	return was_off_cpu(thread, span->ns[STAMP_START], slack_ns) ||
	       was_off_cpu(thread, span->ns[STAMP_END], slack_ns);
}

static struct evidence weigh(const struct matcher *matcher,
			     const struct alias *alias,
			     const struct thread_history *thread)
{
	const uint64_t last_seen = thread->absences[thread->nr - 1].end_ns;
	struct evidence evidence = {
		.nr_siblings = *(size_t *)MAP_FIND(&matcher->siblings,
						   thread->thread.pid),
	};

	for (size_t i = 0; i < alias->nr_spans;
	     i += 1 + alias->nr_spans / MAX_WEIGHED) {
		const struct draft *span = alias->spans[i];

		if (is_odd(span, thread))
			evidence.nr_odd++;
		else if (span->ns[STAMP_START] >=
				 thread->absences[0].start_ns &&
			 span->ns[STAMP_START] <= last_seen)
			evidence.nr_covered++;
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

/* Returns NULL and keeps an error if there is none, or no telling. */
static const struct thread_history *likeliest(const struct matcher *matcher,
					      const struct alias *alias)
{
	const struct origin *origin = alias->key.origin;
	const struct thread_history *found = NULL, *rival = NULL;
	struct evidence best = { 0 }, evidence;

	for (size_t i = 0; i < origin->nr_threads; i++) {
		const struct thread_history *thread = origin->threads[i];
		int order;

		if (!goes_by(thread, &alias->key))
			continue;
		evidence = weigh(matcher, alias, thread);
		order = found ? compare_evidence(&evidence, &best) : 1;
		if (order > 0) {
			best = evidence;
			found = thread;
			rival = NULL;
		} else if (!order) {
			rival = thread;
		}
	}
	if (!found)
		span_log_fail(
			matcher->log, alias->spans[0]->place,
			"thread %" PRIu64
			" has no wait in the recording; write what gettid() returns, and record the cgroup or process that it is in",
			alias->key.tid);
	else if (rival)
		span_log_fail(matcher->log, alias->spans[0]->place,
			      "thread %" PRIu64 " could be in process %" PRIu32
			      " or %" PRIu32 "; choose with --span-pid",
			      alias->key.tid, found->thread.pid,
			      rival->thread.pid);
	/* A name proves little. A main thread's is often another's in the kernel. */
	else if (!alias->key.name ||
		 best.nr_odd <= best.nr_covered / ODD_ONE_IN)
		return found;
	return NULL;
}

static int match_alias(struct matcher *matcher, const struct alias *alias)
{
	const struct thread_history *thread = likeliest(matcher, alias);
	const bool has_trees = matcher->log->has_trees;

	if (!thread)
		return has_trees ? 0 : -1;
	for (size_t i = 0; i < alias->nr_spans; i++) {
		struct draft *span = alias->spans[i];

		matcher->nr_spans++;
		if (is_odd(span, thread)) {
			/* A coroutine may end on another thread than it began on. */
			if (has_trees)
				continue;
			matcher->nr_odd++;
			matcher->first_odd = matcher->first_odd ?: span;
		}
		span->thread = thread;
		span->finding = alias->key.name ? FOUND_BY_NAME : FOUND_BY_ID;
	}
	return 0;
}

static int judge_clock(const struct matcher *matcher)
{
	const struct draft *span = matcher->first_odd;

	if (!span)
		return 0;
	span_log_fail(
		matcher->log, span->place,
		"thread %" PRIu32
		" was off the CPU at this span's start or end, as for %zu of the %zu spans; that points to another clock or thread, so have the worker itself read CLOCK_MONOTONIC or CLOCK_REALTIME, not _RAW, _COARSE or _BOOTTIME, and take off the offset of any time namespace",
		span->tid, matcher->nr_odd, matcher->nr_spans);
	if (matcher->nr_odd > matcher->nr_spans / ODD_ONE_IN)
		return -1;
	span_log_warn(matcher->log, "%s", last_error());
	return 0;
}

static void add_span(struct matcher *matcher, struct draft *span)
{
	const struct alias_key key = { span->origin,
				       span->tid ? NULL : span->thread_name,
				       span->tid };
	struct alias *alias = MAP_GET(&matcher->aliases, key, struct alias);

	span->finding = FOUND_NONE;
	alias->key = key;
	alias->spans = grow(alias->spans, alias->nr_spans, sizeof(void *));
	alias->spans[alias->nr_spans++] = span;
	for (size_t i = 0; alias->nr_spans == 1 && i < key.origin->nr_threads;
	     i++) {
		const struct thread_history *thread = key.origin->threads[i];

		if (goes_by(thread, &key))
			++*MAP_GET(&matcher->siblings, thread->thread.pid,
				   size_t);
	}
}

static void release_alias(void *value)
{
	free(((struct alias *)value)->spans);
}

int match_threads(struct drafts *drafts)
{
	struct matcher matcher = { drafts->log };
	int err = 0;

	progress_begin("finding the threads");
	for (size_t i = 0; i < drafts->nr; i++)
		if (drafts->all[i].role == ROLE_SPAN &&
		    draft_is_kept(&drafts->all[i]))
			add_span(&matcher, &drafts->all[i]);
	for (size_t i = 0; !err && i < matcher.aliases.nr; i++) {
		progress_show(i, matcher.aliases.nr);
		err = match_alias(&matcher, matcher.aliases.values[i]);
	}
	err = err ?: judge_clock(&matcher);
	map_free(&matcher.aliases, release_alias);
	map_free(&matcher.siblings, NULL);
	return err;
}
