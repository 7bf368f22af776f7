// SPDX-License-Identifier: GPL-2.0
#include "tracer/requests/excerpt.h"

#include <stdlib.h>

/* A span of a request that was asked for. */
struct watch {
	const struct span *span;
	size_t period;
};

struct watches {
	struct watch *all;
	size_t nr;
};

void excerpt_of_range(struct excerpt *excerpt,
		      const struct recording *recording, uint64_t from,
		      uint64_t to)
{
	const uint64_t start = recording->head.start_ns;
	const uint64_t length = recording_ns(recording);

	*excerpt = (struct excerpt){ 0 };
	*APPEND(excerpt->periods, excerpt->nr_periods) = (struct period){
		start + min_u64(from, length),
		start + min_u64(to, length),
		.has_all_threads = true,
	};
}

static void add_thread(struct period *period, uint32_t tid)
{
	MAP_GET(&period->tids, tid, char);
}

/* Requests must come in order of arrival. @watches is by thread id. */
static void add_request(struct excerpt *excerpt, struct map *watches,
			const struct request *request)
{
	const size_t nr = excerpt->nr_periods;
	struct period *period;

	if (!nr || excerpt->periods[nr - 1].to_ns < request->arrival_ns)
		APPEND(excerpt->periods, excerpt->nr_periods)->from_ns =
			request->arrival_ns;
	period = &excerpt->periods[excerpt->nr_periods - 1];
	period->to_ns = max_u64(period->to_ns, request->end_ns);
	map_get(&excerpt->requests, request->id, strlen(request->id), 1);

	for (size_t i = 0; i < request->nr_spans; i++) {
		const struct span *span = &request->spans[i];
		const struct thread_history *thread = span_thread(span);
		struct watches *own;

		period->has_all_threads |= span->worker && !thread;
		if (!thread)
			continue;
		own = MAP_GET(watches, thread->thread.tid, struct watches);
		add_thread(period, thread->thread.tid);
		*APPEND(own->all, own->nr) =
			(struct watch){ span, excerpt->nr_periods - 1 };
	}
}

static void add_wakers(struct excerpt *excerpt, struct recording *recording,
		       const struct map *watches)
{
	struct wait wait;

	recording_rewind(recording);
	while (recording_next(recording, &wait)) {
		const struct watches *own = MAP_FIND(watches, wait.thread.tid);

		for (size_t i = 0; own && wait.waker.tid && i < own->nr; i++) {
			const struct watch *watch = &own->all[i];

			if (wait.end_ns > watch->span->queued_ns &&
			    wait.start_ns < watch->span->end_ns)
				add_thread(&excerpt->periods[watch->period],
					   wait.waker.tid);
		}
	}
}

static int by_arrival(const void *a, const void *b)
{
	const struct request *const *x = a, *const *y = b;

	return compare_u64((*x)->arrival_ns, (*y)->arrival_ns);
}

static void release_watches(void *value)
{
	free(((struct watches *)value)->all);
}

void excerpt_of_requests(struct excerpt *excerpt, struct recording *recording,
			 const struct request *const *requests, size_t nr)
{
	const struct request **sorted = xcalloc(nr, sizeof(void *));
	struct map watches = { 0 };

	*excerpt = (struct excerpt){ 0 };
	memcpy(sorted, requests, nr * sizeof(void *));
	qsort(sorted, nr, sizeof(void *), by_arrival);
	for (size_t i = 0; i < nr; i++)
		add_request(excerpt, &watches, sorted[i]);
	add_wakers(excerpt, recording, &watches);
	map_free(&watches, release_watches);
	free(sorted);
}

void excerpt_free(struct excerpt *excerpt)
{
	for (size_t i = 0; i < excerpt->nr_periods; i++)
		map_free(&excerpt->periods[i].tids, NULL);
	free(excerpt->periods);
	map_free(&excerpt->requests, NULL);
}

bool excerpt_has_thread(const struct excerpt *excerpt, uint32_t tid)
{
	for (size_t i = 0; i < excerpt->nr_periods; i++)
		if (period_has_thread(&excerpt->periods[i], tid))
			return true;
	return false;
}

bool excerpt_names_request(const struct excerpt *excerpt,
			   const struct request *request)
{
	return map_find(&excerpt->requests, request->id, strlen(request->id));
}

uint64_t excerpt_count_waits(const struct excerpt *excerpt,
			     struct recording *recording)
{
	struct wait wait;
	uint64_t nr = 0;

	recording_rewind(recording);
	while (recording_next(recording, &wait)) {
		bool held = false;

		recording_clip(recording, &wait);
		for (size_t i = 0; i < excerpt->nr_periods; i++)
			held |= period_has_wait(&excerpt->periods[i], &wait);
		nr += held;
	}
	return nr;
}

bool period_has_thread(const struct period *period, uint32_t tid)
{
	return period->has_all_threads || MAP_FIND(&period->tids, tid);
}

bool period_meets(const struct period *period, uint64_t from, uint64_t to)
{
	if (from == to)
		return period_clamp(period, from) == from;
	return from < period->to_ns && to > period->from_ns;
}

bool period_has_wait(const struct period *period, const struct wait *wait)
{
	return period_meets(period, wait->start_ns, wait->end_ns) &&
	       period_has_thread(period, wait->thread.tid);
}
