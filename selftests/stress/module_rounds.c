// SPDX-License-Identifier: GPL-2.0
/* Storms that use the module's files, streams and trace events. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kselftest/lib/stream.h"
#include "../kselftest/lib/util.h"
#include "../kselftest/lib/worker.h"
#include "load.h"
#include "rounds.h"

#define OWN_TRACER "/sys/kernel/tracing/instances/lockstat-events"

/* Waits for the module, and returns -1 only if the storm is over. */
static int open_snapshot(const char *path)
{
	while (!storms_are_over()) {
		const int fd = storms_are_held() ?
				       -1 :
				       open(path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0)
			return fd;
		sleep_ns(200 * MSEC);
	}
	return -1;
}

static void die_reading(int fd)
{
	const pid_t pid = fork();
	char chunk[64];

	MUST(pid >= 0);
	if (!pid) {
		while (read(fd, chunk, sizeof(chunk)) > 0)
			sleep_ns(MSEC);
		_exit(0);
	}
	sleep_ns((uint64_t)random() % (50 * MSEC));
	MUST(!kill(pid, SIGKILL));
	reap(pid);
}

/* Reads the start of a snapshot in @steps of @size, with a pause after each. */
static void dawdle(int fd, char *text, size_t steps, size_t size,
		   uint64_t pause)
{
	for (size_t i = 0; i < steps && !storms_are_held(); i++) {
		const ssize_t length = read(fd, text, size);

		MUST(length >= 0);
		text += length;
		if (pause)
			sleep_ns(pause);
	}
	*text = '\0';
}

void readers_round(struct gust *gust)
{
	static struct snapshot *last;
	const int fd = open_snapshot(
		gust->index % 3 ? LOCKSTAT_DEVICE :
				  "/sys/kernel/debug/lockstat/snapshot");
	struct snapshot *snapshot;
	char start[8192 + 1] = "";

	if (fd < 0)
		return;
	if (gust->index % 4 == 0) {
		die_reading(fd);
		close(fd);
		return;
	}

	if (gust->index % 4 == 1)
		dawdle(fd, start, 8, 1024, 300 * MSEC);
	else if (gust->index % 4 == 2)
		dawdle(fd, start, scaled(8192), 1, 0);
	snapshot = snapshot_finish(fd, start);
	MUST(snapshot);
	close(fd);

	require_sane(last, snapshot);
	snapshot_free(last);
	last = snapshot;
	sleep_ns(SEC);
}

/* Returns -1 only if the storm is over. */
static int open_stream(struct lockstat_stream_open args)
{
	const int device = open_snapshot(LOCKSTAT_DEVICE);
	int fd;

	if (device < 0)
		return -1;
	args.size = sizeof(args);
	args.ring_bytes = 4 * LOCKSTAT_MIN_RING_BYTES;
	fd = ioctl(device, LOCKSTAT_OPEN_STREAM, &args);
	MUST(fd >= 0);
	close(device);
	return fd;
}

static void require_sane_times(const struct lockstat_event *event)
{
	MUST(event->start_ns <= event->runnable_ns &&
	     event->runnable_ns + event->throttled_ns + event->culprit_ns <=
		     event->end_ns);
}

static void read_events(int fd, const struct lockstat_stream_open *args)
{
	const size_t size = args->stack_rate ? sizeof(struct lockstat_event) :
					       PLAIN_EVENT_BYTES;
	char bytes[16 * sizeof(struct lockstat_event)];
	const ssize_t length = read(fd, bytes, sizeof(bytes));

	MUST(length > 0 && length % size == 0);
	for (const char *at = bytes; at < bytes + length; at += size) {
		struct lockstat_event event = {};

		memcpy(&event, at, size);
		require_sane_times(&event);
		MUST(event.size == size && event.chance <= LOCKSTAT_CERTAIN &&
		     event.waker_chance <= event.chance);
		MUST(event.chance ||
		     !(args->flags & LOCKSTAT_STREAM_CHOSEN_ONLY));
	}
}

/* Half the streams are never read, so their rings overflow. */
void streams_round(struct gust *gust)
{
	const struct lockstat_stream_open args = {
		.flags = gust->index ? LOCKSTAT_STREAM_PROCESS |
					       LOCKSTAT_STREAM_CHILDREN :
				       0,
		.pid = getppid(),
		.stack_rate = gust->rounds % 4 < 2 ? 0 : 100,
	};
	const int fd = open_stream(args);

	if (fd < 0)
		return;
	sleep_ns(100 * MSEC);
	for (int i = 0; gust->rounds % 2 && i < 20; i++) {
		read_events(fd, &args);
		sleep_ns(MSEC);
	}
	close(fd);
}

#define SAMPLER_BYTES (17 * (size_t)getpagesize())

/*
 * Has perf copy both stacks at each of the stream's cues on @cpu, until the result
 * is unmapped. A ring that is read-only never fills. Returns NULL if @cpu is offline.
 */
static struct perf_event_mmap_page *start_sampler(int stream, int cpu)
{
	struct lockstat_stream_stacks stacks = { .size = sizeof(stacks) };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_STACK_USER,
		.sample_stack_user = 2048,
	};
	void *ring;
	int fd;

	MUST(!ioctl(stream, LOCKSTAT_STREAM_STACKS, &stacks));
	attr.config = stacks.tracepoint;
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
	if (fd < 0 && errno == ENODEV)
		return NULL;
	MUST(fd >= 0);
	ring = mmap(NULL, SAMPLER_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	MUST(ring != MAP_FAILED);
	close(fd);
	return ring;
}

/* As a recorder, at rates from the least to all. Either of its halves may go first. */
void stacks_round(struct gust *gust)
{
	static const uint32_t rates[] = { LOCKSTAT_ALL_STACKS, 1, 300 };
	const struct lockstat_stream_open args = {
		.flags = LOCKSTAT_STREAM_CHOSEN_ONLY |
			 (gust->rounds % 3 == 2 ? LOCKSTAT_STREAM_CPU : 0),
		.stack_rate = rates[gust->rounds % 3],
		.sample_period = gust->rounds % 5,
	};
	struct pollfd stream = { .fd = open_stream(args), .events = POLLIN };
	const bool stream_first = gust->rounds % 2;
	const int nr_rings = nr_cpus();
	struct perf_event_mmap_page *rings[nr_rings];

	if (stream.fd < 0)
		return;
	for (int cpu = 0; cpu < nr_rings; cpu++)
		rings[cpu] = start_sampler(stream.fd, cpu);
	fight();
	for (int i = 0; i < 20 && poll(&stream, 1, 0) == 1; i++)
		read_events(stream.fd, &args);

	/* The first CPU is never offline. */
	if (args.stack_rate == LOCKSTAT_ALL_STACKS)
		MUST(EVENTUALLY(__atomic_load_n(&rings[0]->data_head,
						__ATOMIC_RELAXED)));

	if (stream_first)
		close(stream.fd);
	for (int cpu = 0; cpu < nr_rings; cpu++)
		MUST(!rings[cpu] || !munmap(rings[cpu], SAMPLER_BYTES));
	if (!stream_first)
		close(stream.fd);
}

/* It waits as for a mutex, so a snapshot reads memory that is about to go. */
static void *nap_and_exit(void *unused)
{
	uint32_t *word = mmap(NULL, sizeof(*word), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(word != MAP_FAILED);
	*word = 2;
	futex(word, FUTEX_WAIT_PRIVATE, 2, 1 + (uint64_t)random() % MSEC);
	MUST(!munmap(word, sizeof(*word)));
	return NULL;
}

/* Only for this process's waits, so that other tests' keep their class. */
static void hint_at_random(int fd, const struct lockstat_event *event)
{
	const struct lockstat_hint hint = { event->site,
					    random() % 2 ?
						    LOCKSTAT_EVENT_LOCK :
						    LOCKSTAT_EVENT_PARK };
	int err;

	if (!event->site || event->pid != (uint32_t)getpid())
		return;
	err = stream_hint(fd, &hint, 1);
	MUST(!err || err == EBUSY);
}

/* Returns how many threads wait, from @tid on. */
static unsigned int walk_waiters(int fd, uint32_t tid)
{
	struct lockstat_stream_waiter waiter = { sizeof(waiter), tid };
	unsigned int nr = 0;

	for (; !ioctl(fd, LOCKSTAT_STREAM_WAITER, &waiter); nr++) {
		require_sane_times(&waiter.event);
		MUST(waiter.event.flags & LOCKSTAT_EVENT_UNFINISHED &&
		     waiter.event.end_ns <= now_ns());
		hint_at_random(fd, &waiter.event);
		waiter.first_tid = waiter.event.tid + 1;
	}
	MUST(errno == ESRCH);
	return nr;
}

static void name_frames(int fd)
{
	char bytes[64 * PLAIN_EVENT_BYTES];
	const ssize_t length = read(fd, bytes, sizeof(bytes));

	MUST(length > 0);
	for (const char *at = bytes; at < bytes + length;
	     at += PLAIN_EVENT_BYTES) {
		struct lockstat_stream_symbol symbol = { sizeof(symbol) };

		memcpy(&symbol.address,
		       at + offsetof(struct lockstat_event, frames),
		       sizeof(symbol.address));
		MUST(!ioctl(fd, LOCKSTAT_STREAM_SYMBOL, &symbol));
		MUST(!symbol.address || strstr(symbol.text, "+0x"));
	}
}

/* Asks after threads as they wake and exit, hints at them, and asks for the frames of kernel locks. */
void queries_round(struct gust *gust)
{
	const int fd = open_stream((struct lockstat_stream_open){});

	if (fd < 0)
		return;
	for (int i = 0; i < 20; i++) {
		const pthread_t thread = thread_start(nap_and_exit, NULL);

		while (pthread_tryjoin_np(thread, NULL))
			walk_waiters(fd, gettid());
	}
	MUST(walk_waiters(fd, 0));
	MUST(stream_stats(fd).events);
	name_frames(fd);
	close(fd);
}

/* The files come and go with the module. */
static void switch_event(const char *event, bool on)
{
	file_try_write(format(OWN_TRACER "/events/%s/enable", event),
		       on ? "1" : "0");
}

static bool has_traced_a_park(void)
{
	fight();
	return strstr(file_read(OWN_TRACER "/trace"), "park_wait: ");
}

/* Only the first part pins the module, so it is unloaded with events on. */
void events_round(struct gust *gust)
{
	static const char *const events[] = {
		"lockstat/preempt_wait", "lockstat/lock_wait",
		"lockstat/park_wait",	 "lockstat/io_wait",
		"lockstat/sleep_wait",	 "lockstat/kernel_lock_wait",
		"lockstat_stream",
	};
	const int device = open_snapshot(LOCKSTAT_DEVICE);

	if (device < 0)
		return;
	MUST(!mkdir(OWN_TRACER, 0700) || errno == EEXIST);
	file_write(OWN_TRACER "/events/lockstat/park_wait/enable", "1");
	MUST(EVENTUALLY(has_traced_a_park()));
	close(device);

	for (size_t i = 0; i < 2 * sizeof(events) / sizeof(*events); i++) {
		switch_event(
			events[random() % (sizeof(events) / sizeof(*events))],
			i % 3);
		sleep_ns(20 * MSEC);
	}
	switch_event("lockstat", true);
	fight();
	MUST(!rmdir(OWN_TRACER));
}
