// SPDX-License-Identifier: GPL-2.0
/*
 * This runs in a thread of its own, because the rings hold milliseconds and
 * reading one large program's symbols can take a second.
 */
#include "tracer/capture/collector.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "common/units.h"
#include "tracer/capture/waiters.h"
#include "tracer/host_clock.h"

#define WAITERS_PER_BATCH 128

struct collector {
	struct feed *feed;
	struct collector_options options;
	int epoll;
	uint64_t sequence;
	atomic_bool stopping;
	pthread_t thread;
	/* Read, but later than the last batch. */
	struct events events;
	struct items items;

	/* Guards what follows. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch *first, **last;
	size_t queued_bytes;
};

static int compare_items(const void *a, const void *b)
{
	const struct item *x = *(struct item *const *)a;
	const struct item *y = *(struct item *const *)b;

	return compare_u64(x->time_ns, y->time_ns) ?:
		       compare_u64(x->sequence, y->sequence);
}

static void split_items(struct collector *collector, struct items *due,
			uint64_t until_ns)
{
	size_t nr_due;

	*due = collector->items;
	collector->items = (struct items){ 0 };
	if (!due->nr)
		return;
	for (size_t i = 0; i < due->nr; i++)
		if (!due->list[i]->sequence)
			due->list[i]->sequence = ++collector->sequence;
	qsort(due->list, due->nr, sizeof(void *), compare_items);

	for (nr_due = due->nr; nr_due; nr_due--)
		if (due->list[nr_due - 1]->time_ns <= until_ns)
			break;
	for (size_t i = nr_due; i < due->nr; i++)
		items_append(&collector->items, due->list[i]);
	due->nr = nr_due;
}

/*
 * Whatever led to an event from before the round began was in a ring by then,
 * and its stacks are once it has been read. A later event may have causes that
 * the round missed, so it waits for the next.
 */
static struct batch *collect(struct collector *collector, uint64_t until_ns)
{
	struct batch *batch = xcalloc(1, sizeof(*batch));

	batch->until_ns = until_ns;
	batch->error = events_read(&collector->events, collector->feed->stream,
				   collector->options.max_queued_bytes);
	perf_drain(&collector->feed->perf, &collector->items);
	batch->lost_waits = feed_lost_waits(collector->feed);

	batch->events = collector->events;
	collector->events = (struct events){ 0 };
	events_split(&batch->events, until_ns, &collector->events);
	split_items(collector, &batch->items, until_ns);
	return batch;
}

static size_t bytes_of(const struct batch *batch)
{
	return batch->events.bytes + batch->items.bytes;
}

static void hand_on(struct collector *collector, struct batch *batch)
{
	pthread_mutex_lock(&collector->lock);
	*collector->last = batch;
	collector->last = &batch->next;
	collector->queued_bytes += bytes_of(batch);
	pthread_cond_broadcast(&collector->changed);
	while (collector->queued_bytes > collector->options.max_queued_bytes)
		pthread_cond_wait(&collector->changed, &collector->lock);
	pthread_mutex_unlock(&collector->lock);
}

static void items_free(struct items *items)
{
	for (size_t i = 0; i < items->nr; i++)
		free(items->list[i]);
	free(items->list);
}

static void await_round(const struct collector *collector)
{
	const uint64_t left_ns = sub_saturating(collector->options.deadline_ns,
						host_monotonic_ns());
	const uint64_t ns = min_u64(left_ns, collector->options.round_ns);
	struct epoll_event ready[64];

	epoll_wait(collector->epoll, ready, ARRAY_SIZE(ready),
		   (int)((ns + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC));
}

/* Returns whether the last batch has been handed on. */
static bool collect_until_end(struct collector *collector)
{
	const struct collector_options *options = &collector->options;
	bool ends = false, last = false;

	while (!ends) {
		struct batch *batch;
		uint64_t now;

		await_round(collector);
		ends = collector->stopping;
		now = min_u64(host_monotonic_ns(), options->deadline_ns);
		batch = collect(collector, now);
		ends |= batch->error || now == options->deadline_ns;
		last = ends && (batch->error || !options->with_waiters);
		batch->ends = ends;
		batch->last = last;
		hand_on(collector, batch);
	}
	return last;
}

/* A wait that ends before its thread's turn comes is in the stream. */
static void collect_waiters(struct collector *collector)
{
	const struct feed *feed = collector->feed;
	uint32_t tid = 0;

	for (bool more = true; more;) {
		struct batch *batch;

		for (int i = 0; more && i < WAITERS_PER_BATCH; i++)
			more = waiters_next(feed->stream, &tid,
					    feed->stack_bytes,
					    &collector->events,
					    &collector->items);
		batch = collect(collector,
				more ? host_monotonic_ns() : UINT64_MAX);
		batch->last = !more;
		hand_on(collector, batch);
	}
}

static void *run(void *argument)
{
	struct collector *collector = argument;

	if (!collect_until_end(collector))
		collect_waiters(collector);
	close(collector->epoll);
	events_free(&collector->events);
	items_free(&collector->items);
	return NULL;
}

/* A busy ring is always readable. Its edges are when the kernel says to read. */
static void watch(const struct collector *collector, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	if (epoll_ctl(collector->epoll, EPOLL_CTL_ADD, fd, &event))
		die("cannot watch the kernel's buffers: %s; raise 'ulimit -n'",
		    strerror(errno));
}

struct collector *collector_start(struct feed *feed,
				  const struct collector_options *options)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));
	int err;

	/* Or each batch's memory would go back to the kernel, to be zeroed anew. */
	mallopt(M_TRIM_THRESHOLD, (int)(options->max_queued_bytes / 8));

	collector->feed = feed;
	collector->options = *options;
	collector->epoll = epoll_create1(EPOLL_CLOEXEC);
	watch(collector, feed->stream);
	for (size_t i = 0; i < feed->perf.nr_rings; i++)
		watch(collector, feed->perf.rings[i].fd);
	collector->last = &collector->first;
	pthread_mutex_init(&collector->lock, NULL);
	pthread_cond_init(&collector->changed, NULL);
	err = pthread_create(&collector->thread, NULL, run, collector);
	if (err)
		die("cannot start a thread: %s; raise the limit on processes",
		    strerror(err));
	return collector;
}

void collector_stop(struct collector *collector)
{
	collector->stopping = true;
}

struct batch *collector_next(struct collector *collector)
{
	struct batch *batch;

	pthread_mutex_lock(&collector->lock);
	while (!collector->first)
		pthread_cond_wait(&collector->changed, &collector->lock);
	batch = collector->first;
	collector->first = batch->next;
	if (!collector->first)
		collector->last = &collector->first;
	collector->queued_bytes -= bytes_of(batch);
	pthread_cond_broadcast(&collector->changed);
	pthread_mutex_unlock(&collector->lock);

	if (batch->last) {
		pthread_join(collector->thread, NULL);
		free(collector);
	}
	return batch;
}

size_t collector_backlog(struct collector *collector)
{
	size_t bytes;

	pthread_mutex_lock(&collector->lock);
	bytes = collector->queued_bytes;
	pthread_mutex_unlock(&collector->lock);
	return bytes;
}

void batch_free(struct batch *batch)
{
	events_free(&batch->events);
	items_free(&batch->items);
	free(batch);
}
