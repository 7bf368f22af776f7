// SPDX-License-Identifier: GPL-2.0
/*
 * This runs in a thread of its own, because the rings hold milliseconds and
 * reading one large program's symbols can take a second.
 */
#include "trace/capture/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/units.h"
#include "trace/capture/host_clock.h"

#define ROUND_MS 50
/* Past this the collector waits, and the kernel counts what is lost. */
#define QUEUE_MAX_BYTES (256 << 20)
#define READ_BYTES (1 << 20)

struct collector {
	int stream;
	struct perf *perf;
	uint64_t deadline_ns, sequence;
	atomic_bool stopping;
	pthread_t thread;
	/* Read, but later than the last batch. */
	struct items pending;
	char buffer[READ_BYTES];

	/* Guards what follows. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch *first, **last;
	size_t queued_bytes;
};

static void add_events(struct items *items, const char *data, size_t size)
{
	for (uint32_t step; size >= sizeof(step); data += step, size -= step) {
		struct item *item;

		memcpy(&step, data, sizeof(step));
		if (step < sizeof(step) || step > size)
			return;
		item = items_add(items, ITEM_EVENT, 0);
		memcpy(&item->event, data, min_u64(step, sizeof(item->event)));
		item->time_ns = item->event.end_ns;
	}
}

/* A read that leaves room in the buffer has been round every CPU. */
static int drain_stream(struct collector *collector)
{
	ssize_t size;

	do {
		size = read(collector->stream, collector->buffer, READ_BYTES);
		if (size < 0)
			return errno == EAGAIN ? 0 : errno;
		add_events(&collector->pending, collector->buffer, size);
	} while (size > READ_BYTES - LOCKSTAT_MAX_EVENT_BYTES &&
		 collector->pending.bytes < QUEUE_MAX_BYTES);
	return 0;
}

static int compare_items(const void *a, const void *b)
{
	const struct item *x = *(struct item *const *)a;
	const struct item *y = *(struct item *const *)b;

	return compare_u64(x->time_ns, y->time_ns)			 ?:
		       (x->kind == ITEM_EVENT) - (y->kind == ITEM_EVENT) ?:
		       compare_u64(x->sequence, y->sequence);
}

/*
 * Whatever led to an item from before the round began was in a ring by then.
 * A later item may have causes that the round missed, so it waits for the next.
 */
static struct batch *collect(struct collector *collector, uint64_t until_ns)
{
	struct lockstat_stream_stats stats = { .size = sizeof(stats) };
	struct batch *batch = xcalloc(1, sizeof(*batch));
	struct items *pending = &collector->pending, *items = &batch->items;
	const size_t old = pending->nr;
	size_t nr_due;

	batch->until_ns = until_ns;
	batch->error = drain_stream(collector);
	perf_drain(collector->perf, pending);
	if (ioctl(collector->stream, LOCKSTAT_STREAM_STATS, &stats))
		batch->error = errno;
	batch->lost_waits = stats.lost;
	if (!pending->nr)
		return batch;

	for (size_t i = old; i < pending->nr; i++)
		pending->list[i]->sequence = collector->sequence++;
	qsort(pending->list, pending->nr, sizeof(void *), compare_items);
	*items = *pending;
	*pending = (struct items){ 0 };

	for (nr_due = items->nr; nr_due; nr_due--)
		if (items->list[nr_due - 1]->time_ns <= until_ns)
			break;
	for (size_t i = nr_due; i < items->nr; i++) {
		pending->list =
			grow(pending->list, pending->nr, sizeof(void *));
		pending->list[pending->nr++] = items->list[i];
	}
	items->nr = nr_due;
	return batch;
}

static void hand_on(struct collector *collector, struct batch *batch)
{
	pthread_mutex_lock(&collector->lock);
	*collector->last = batch;
	collector->last = &batch->next;
	collector->queued_bytes += batch->items.bytes;
	pthread_cond_broadcast(&collector->changed);
	while (collector->queued_bytes > QUEUE_MAX_BYTES)
		pthread_cond_wait(&collector->changed, &collector->lock);
	pthread_mutex_unlock(&collector->lock);
}

static void items_free(struct items *items)
{
	for (size_t i = 0; i < items->nr; i++)
		free(items->list[i]);
	free(items->list);
}

static void *run(void *argument)
{
	struct collector *collector = argument;
	const size_t nr_fds = collector->perf->nr_rings + 1;
	struct pollfd *fds = xcalloc(nr_fds, sizeof(*fds));
	bool last = false;

	for (size_t i = 0; i < nr_fds; i++) {
		fds[i].fd = i ? collector->perf->rings[i - 1].fd :
				collector->stream;
		fds[i].events = POLLIN;
	}
	while (!last) {
		struct batch *batch;
		uint64_t now;

		/* A busy stream is always readable: let a batch build up. */
		sleep_until(monotonic_ns() + NSEC_PER_MSEC);
		poll(fds, nr_fds, ROUND_MS);
		last = collector->stopping;
		now = min_u64(host_monotonic_ns(), collector->deadline_ns);
		batch = collect(collector, now);
		last |= batch->error || now == collector->deadline_ns;
		batch->last = last;
		hand_on(collector, batch);
	}
	close(collector->stream);
	perf_close(collector->perf);
	items_free(&collector->pending);
	free(fds);
	return NULL;
}

struct collector *collector_start(int stream, struct perf *perf,
				  uint64_t deadline_ns)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));
	int err;

	fcntl(stream, F_SETFL, O_NONBLOCK);
	collector->stream = stream;
	collector->perf = perf;
	collector->deadline_ns = deadline_ns;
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
	collector->queued_bytes -= batch->items.bytes;
	pthread_cond_broadcast(&collector->changed);
	pthread_mutex_unlock(&collector->lock);

	if (batch->last) {
		pthread_join(collector->thread, NULL);
		free(collector);
	}
	return batch;
}

void batch_free(struct batch *batch)
{
	items_free(&batch->items);
	free(batch);
}
