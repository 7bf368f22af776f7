// SPDX-License-Identifier: GPL-2.0
/* The stream of single waits: what an event says, and whose are reported. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/handoff.h"
#include "lib/stream.h"
#include "lib/test.h"

#define ROUNDS 20
#define ASLEEP (20 * MSEC)
#define DELAY (3 * MSEC)

SANDBOX(stream);

static uint64_t delay_of(unsigned int round)
{
	(void)round;
	return DELAY;
}

/* An event names the thread, the lock, the waker and the culprit. */
TEST_F(stream, describes_a_handoff)
{
	const struct handoffs *handoff =
		handoffs_spawn((struct handoffs){ ROUNDS, ASLEEP, delay_of });
	uint64_t nr = 0, asleep = 0, runnable = 0, blamed = 0;
	uint64_t waiter_row, waker_row;
	struct lockstat_event event;
	int fd;

	waiter_row = row_number_of("waiter");
	waker_row = row_number_of("waker");
	fd = stream_of_cgroup("waiter", (struct lockstat_stream_open){});
	handoffs_run(handoff);

	while (stream_next(fd, &event)) {
		ASSERT_EQ(event.tid, (uint32_t)handoff->waiter);
		ASSERT_EQ(event.pid, event.tid);
		ASSERT_EQ(event.cgroup_id, cgroup_id("waiter"));
		ASSERT_EQ(event.cgroup_row, waiter_row);
		ASSERT_STREQ(event.comm, file_read("/proc/self/comm"));
		if (event.type != LOCKSTAT_EVENT_LOCK)
			continue;

		ASSERT_EQ(event.flags,
			  LOCKSTAT_EVENT_HANDOFF | LOCKSTAT_EVENT_SHARED);
		ASSERT_EQ(event.address, (uintptr_t)&handoff->word);
		ASSERT_EQ(event.waker_tid, (uint32_t)handoff->waker);
		ASSERT_EQ(event.culprit_row, waker_row);
		nr++;
		asleep += event.runnable_ns - event.start_ns;
		runnable += event.end_ns - event.runnable_ns;
		blamed += event.culprit_ns;
	}
	CHECK_EXACT("lock events", nr, ROUNDS);
	CHECK_NEAR("asleep ns", asleep, ROUNDS * ASLEEP, 5);
	CHECK_NEAR("runnable ns", runnable, ROUNDS * DELAY, 5);
	CHECK_NEAR("the culprit's ns", blamed, ROUNDS * DELAY, 5);
}

static void work_and_rest(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		spin_ns(15 * MSEC);
		sleep_ns(5 * MSEC);
	}
	take_naps(NULL);
}

/* Events cover all of a thread's time off the CPU, as the histograms split it. */
TEST_F(stream, covers_time_off_the_cpu)
{
	uint64_t nr = 0, off = 0, throttled = 0, first = 0, last = 0;
	uint64_t by_type[LOCKSTAT_EVENT_SLEEP + 1] = {};
	struct lockstat_event event;
	struct usage usage;
	pid_t pid;
	int fd;

	NEED_METRIC("throttle");
	pid = worker_spawn("app", 0, FAIR, work_and_rest, NULL);
	cgroup_limit("app", 10 * MSEC, 50 * MSEC);
	usage = worker_usage(pid);
	fd = stream_of_cgroup("app", (struct lockstat_stream_open){});
	window_open();
	worker_run(pid);
	window_close();
	usage = worker_usage_since(pid, usage);

	while (stream_next(fd, &event)) {
		if (event.type > LOCKSTAT_EVENT_SLEEP)
			continue;
		if (nr++)
			off += event.end_ns - event.start_ns;
		else
			first = event.end_ns;
		last = event.end_ns;
		throttled += event.throttled_ns;
		by_type[event.type]++;
	}
	CHECK_EXACT("events", nr, booked_switches("app"));
	CHECK_EXACT("parks", by_type[LOCKSTAT_EVENT_PARK], NAPS);
	CHECK_EXACT("preemptions", by_type[LOCKSTAT_EVENT_PREEMPT],
		    usage.preemptions);
	CHECK_NEAR("ns off the CPU", off, last - first - usage.cpu_ns, 2);
	CHECK_AT_LEAST("throttled ns", throttled, 100 * MSEC);
	CHECK_EXACT("throttled ns", throttled,
		    booked("app", LOCKSTAT_THROTTLE).sum_ns);
}

/* Counts the parks that remain in the stream, and closes it. */
static uint64_t count_parks(int fd)
{
	struct lockstat_event event;
	uint64_t nr = 0;

	while (stream_next(fd, &event))
		nr += event.type == LOCKSTAT_EVENT_PARK;
	close(fd);
	return nr;
}

/* A cgroup's stream has its descendants' waits and no sibling's. */
TEST_F(stream, scope_is_a_subtree)
{
	int subtree, host;

	cgroup_create("a");
	subtree = stream_of_cgroup("a", (struct lockstat_stream_open){});
	/* Under lockdep each read is itself a brief wait, for a mutex. */
	host = stream_open((struct lockstat_stream_open){ .min_ns = MSEC });
	nap_in("a/b/c");
	nap_in("a/d");
	nap_in("sibling/b");

	CHECK_EXACT("parks in the subtree", count_parks(subtree), 2 * NAPS);
	CHECK_AT_LEAST("parks on the host", count_parks(host), 3 * NAPS);
}

static void nap_here_and_in_a_child(void *new_namespace)
{
	pid_t child;

	MUST(!new_namespace || !unshare(CLONE_NEWPID));
	child = fork();
	take_naps(NULL);
	if (!child)
		_exit(0);
	MUST(waitpid(child, NULL, 0) == child);
}

static int stream_of_process(pid_t pid, uint32_t flags)
{
	return stream_open((struct lockstat_stream_open){
		.flags = LOCKSTAT_STREAM_PROCESS | flags,
		.pid = pid,
	});
}

/* A process's stream has its children's waits only if asked. */
TEST_F(stream, scope_is_a_process)
{
	const pid_t pid =
		worker_spawn("app", 0, FAIR, nap_here_and_in_a_child, NULL);
	const int alone = stream_of_process(pid, 0);
	const int family = stream_of_process(pid, LOCKSTAT_STREAM_CHILDREN);

	worker_run(pid);
	nap_in("app");
	CHECK_EXACT("the process's parks", count_parks(alone), NAPS);
	CHECK_EXACT("the family's parks", count_parks(family), 2 * NAPS);
}

/* A container's threads have the ids that they know themselves by. */
TEST_F(stream, gives_namespace_ids)
{
	const pid_t pid =
		worker_spawn("app", 0, FAIR, nap_here_and_in_a_child, "");
	const int fd = stream_of_process(pid, LOCKSTAT_STREAM_CHILDREN);
	struct lockstat_event event;
	uint64_t inside = 0;

	worker_run(pid);
	while (stream_next(fd, &event))
		inside += event.type == LOCKSTAT_EVENT_PARK &&
			  event.ns_pid == 1 && event.ns_tid == 1 &&
			  event.tid > 1;
	CHECK_EXACT("parks of pid 1 inside", inside, NAPS);
}

#define SHORT_NAPS 2000

static void take_short_naps_and_a_long_one(void *unused)
{
	park_times(SHORT_NAPS, 200 * USEC);
	park_times(1, 300 * MSEC);
}

/* Short waits can be left out, or sampled. */
TEST_F(stream, filters)
{
	const pid_t pid =
		worker_spawn("app", 0, 1, take_short_naps_and_a_long_one, NULL);
	const int longest = stream_of_cgroup(
		"app", (struct lockstat_stream_open){ .min_ns = 250 * MSEC });
	const int sampled = stream_of_cgroup(
		"app", (struct lockstat_stream_open){ .sample_period = 4 });

	worker_run(pid);
	CHECK_EXACT("long parks", count_parks(longest), 1);
	/* Over six standard deviations. */
	CHECK_NEAR("sampled parks", count_parks(sampled), SHORT_NAPS / 4, 25);
}

/* A consumer that stalls loses events, counted, and harms nothing else. */
TEST_F(stream, stalled_consumer)
{
	const pid_t pid =
		worker_spawn("app", 0, 1, take_short_naps_and_a_long_one, NULL);
	const int stalled = stream_of_cgroup(
		"app", (struct lockstat_stream_open){
			       .ring_bytes = LOCKSTAT_MIN_RING_BYTES });
	const int other =
		stream_of_cgroup("app", (struct lockstat_stream_open){});
	struct lockstat_stream_stats stats;
	struct lockstat_event event;
	uint64_t nr = 0, told = 0;

	window_open();
	worker_run(pid);
	window_close();
	CHECK_EXACT("parks booked", booked("app", LOCKSTAT_PARK_WAIT).count,
		    SHORT_NAPS + 1);

	stats = stream_stats(stalled);
	CHECK_AT_LEAST("lost", stats.lost, SHORT_NAPS / 2);
	CHECK_EXACT("kept + lost", stats.events + stats.lost,
		    stream_stats(other).events);
	CHECK_EXACT("the other's parks", count_parks(other), SHORT_NAPS + 1);
	while (stream_next(stalled, &event))
		nr++;
	CHECK_EXACT("read", nr, stats.events);

	worker_kill(pid);
	while (stream_next(stalled, &event))
		told += event.lost;
	CHECK_EXACT("lost, as the next event tells", told, stats.lost);
}

/* One event is enough to end a poll(). */
TEST_F(stream, wakes_its_reader)
{
	const pid_t pid = worker_spawn("app", 0, FAIR, take_naps, NULL);
	struct pollfd pollfd = { .fd = stream_of_process(pid, 0),
				 .events = POLLIN };

	ASSERT_EQ(poll(&pollfd, 1, 200), 0);
	worker_start(pid);
	ASSERT_EQ(poll(&pollfd, 1, -1), 1);
	ASSERT_EQ(pollfd.revents, POLLIN);
}

/* The stream alone keeps the module loaded, and closing it frees all. */
TEST_F(stream, lasts_until_closed)
{
	const char *health = "/sys/kernel/debug/lockstat/health";
	const int fd = stream_open((struct lockstat_stream_open){});
	char *output;

	ASSERT_NE(shell("rmmod lockstat 2>&1", &output), 0);
	free(output);
	ASSERT_NE(strstr(file_read(health), "name=streams used=1 "), NULL);
	close(fd);
	ASSERT_NE(strstr(file_read(health), "name=streams used=0 "), NULL);
	ASSERT_NE(strstr(file_read(health), "name=streams bytes=0\n"), NULL);
}

SANDBOX_MAIN
