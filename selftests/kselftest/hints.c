// SPDX-License-Identifier: GPL-2.0
/* A hint moves one site's waits between lock and park, and does nothing else. */
#include <errno.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/stream.h"
#include "lib/test.h"

#define ROUNDS 5
#define LIFE (LOCKSTAT_HINT_SECONDS * SEC)
#define TABLE_HINTS 65536
#define NOBODY 65534

SANDBOX(hints);

static int open_app(uint32_t rate, uint32_t flags)
{
	cgroup_create("app");
	return stream_with_stacks("app", rate, flags);
}

static int hint(int fd, uint64_t site, uint32_t type)
{
	return stream_hint(fd, &(struct lockstat_hint){ site, type }, 1);
}

static struct lockstat_event wait_of(int fd, pid_t tid)
{
	struct lockstat_stream_waiter waiter = { .size = sizeof(waiter),
						 .first_tid = tid };

	wait_asleep(tid);
	MUST(!ioctl(fd, LOCKSTAT_STREAM_WAITER, &waiter));
	MUST(waiter.event.tid == (uint32_t)tid);
	return waiter.event;
}

/* A worker in "app" that waits for a semaphore again and again. */
struct sleeper {
	sem_t semaphore;
	pid_t pid;
	uint64_t site;
};

static void take_forever(void *semaphore)
{
	for (;;)
		sem_wait(semaphore);
}

static struct sleeper *start_sleeper(int fd)
{
	struct sleeper *sleeper = shared_alloc(sizeof(*sleeper));

	MUST(!sem_init(&sleeper->semaphore, 1, 0));
	sleeper->pid = worker_spawn("app", 0, 1, take_forever, sleeper);
	worker_start(sleeper->pid);
	sleeper->site = wait_of(fd, sleeper->pid).site;
	return sleeper;
}

static void post(struct sleeper *sleeper)
{
	MUST(!sem_post(&sleeper->semaphore));
	sleep_ns(MSEC);
	wait_asleep(sleeper->pid);
}

/* Leaves a window of ROUNDS waits, all begun from now on. Returns the locks. */
static uint64_t locks_in_rounds(struct sleeper *sleeper)
{
	post(sleeper);
	window_open();
	for (int i = 0; i < ROUNDS; i++)
		post(sleeper);
	window_close();
	return booked("app", LOCKSTAT_LOCK_WAIT).count;
}

/* The hinted site's waits become locks, in histograms and events alike. */
TEST_F(hints, make_a_lock)
{
	const int fd = open_app(100, 0);
	struct sleeper *hinted = start_sleeper(fd), *other = start_sleeper(fd);
	const uint16_t flags = LOCKSTAT_EVENT_HANDOFF | LOCKSTAT_EVENT_SHARED;
	struct lockstat_event event;
	uint64_t nr = 0, ns = 0;

	ASSERT_EQ(hint(fd, hinted->site, LOCKSTAT_EVENT_LOCK), 0);
	CHECK_EXACT("another site's lock waits", locks_in_rounds(other), 0);
	CHECK_EXACT("lock waits", locks_in_rounds(hinted), ROUNDS);
	CHECK_EXACT("lock handoffs", booked("app", LOCKSTAT_LOCK_HANDOFF).count,
		    ROUNDS);
	CHECK_EXACT("parks", booked("app", LOCKSTAT_PARK_WAIT).count, 0);
	CHECK_EXACT("wakeups", booked("app", LOCKSTAT_WAKEUP).count, ROUNDS);

	while (stream_next(fd, &event)) {
		if (event.type != LOCKSTAT_EVENT_LOCK) {
			EXPECT_FALSE(event.flags & LOCKSTAT_EVENT_HINTED);
			EXPECT_EQ(!!event.site,
				  event.type == LOCKSTAT_EVENT_PARK);
			continue;
		}
		EXPECT_EQ(event.flags, flags | LOCKSTAT_EVENT_HINTED);
		EXPECT_EQ(event.site, hinted->site);
		nr++;
		ns += event.end_ns - event.start_ns;
	}
	CHECK_EXACT("lock events", nr, ROUNDS);
	CHECK_EXACT("their ns", ns, booked("app", LOCKSTAT_LOCK_WAIT).sum_ns);

	ASSERT_EQ(hint(fd, hinted->site, LOCKSTAT_EVENT_PARK), 0);
	CHECK_EXACT("after a later hint", locks_in_rounds(hinted), 0);
	EXPECT_FALSE(wait_of(fd, hinted->pid).flags & LOCKSTAT_EVENT_HINTED);
}

/* A deadlocked thread begins no further wait, so a snapshot asks for itself. */
TEST_F(hints, reach_a_wait_under_way)
{
	const int fd = open_app(100, 0);
	struct sleeper *sleeper = start_sleeper(fd);
	struct lockstat_event event;

	CHECK_EXACT("without the hint", threads_on_locks("app"), 0);
	ASSERT_EQ(hint(fd, sleeper->site, LOCKSTAT_EVENT_LOCK), 0);
	CHECK_EXACT("asleep since before it", threads_on_locks("app"), 1);
	event = wait_of(fd, sleeper->pid);
	EXPECT_EQ(event.type, LOCKSTAT_EVENT_LOCK);
	EXPECT_TRUE(event.flags & LOCKSTAT_EVENT_HINTED);

	post(sleeper);
	CHECK_EXACT("asleep since after it", threads_on_locks("app"), 1);
	sleep_ns(LIFE);
	CHECK_EXACT("once it has lapsed", threads_on_locks("app"), 0);
	ASSERT_EQ(hint(fd, sleeper->site, LOCKSTAT_EVENT_LOCK), 0);
	CHECK_EXACT("once it is given again", threads_on_locks("app"), 1);
}

static void lock_forever(void *mutex)
{
	for (;;) {
		pthread_mutex_lock(mutex);
		pthread_mutex_unlock(mutex);
		worker_yield();
	}
}

/* Neither the waker nor a snapshot overturns a hint that a mutex is a park. */
TEST_F(hints, make_a_park)
{
	const int fd = open_app(100, 0);
	pthread_mutex_t *mutex = shared_mutex();
	const pid_t pid = worker_spawn("app", 0, 1, lock_forever, mutex);
	struct lockstat_event event;

	for (int i = 0; i <= ROUNDS; i++) {
		if (i == 1)
			window_open();
		pthread_mutex_lock(mutex);
		worker_start(pid);
		event = wait_of(fd, pid);
		EXPECT_EQ(event.type,
			  i ? LOCKSTAT_EVENT_PARK : LOCKSTAT_EVENT_LOCK);
		EXPECT_EQ(!!(event.flags & LOCKSTAT_EVENT_HINTED), !!i);
		ASSERT_EQ(hint(fd, event.site, LOCKSTAT_EVENT_PARK), 0);
		pthread_mutex_unlock(mutex);
		worker_wait(pid);
	}
	window_close();
	CHECK_EXACT("lock waits", booked("app", LOCKSTAT_LOCK_WAIT).count, 0);
	CHECK_EXACT("parks", booked("app", LOCKSTAT_PARK_HANDOFF).count,
		    ROUNDS);
}

static __attribute__((noinline)) void nap_deeper(uint32_t *word)
{
	volatile char frame[64] = { 0 };

	futex(word, FUTEX_WAIT, 0, MSEC + frame[0]);
	frame[0] = 0;
}

static void wait_at_sites(void *arg)
{
	uint32_t *words = arg;

	for (int i = 0; i < 3; i++)
		futex(&words[i], FUTEX_WAIT, 0, MSEC);
	nap_deeper(words);
	futex(words, FUTEX_WAIT, 0, 0);
	worker_yield();
}

/* Two words in 8 bytes share a site. Another word, depth or time limit does not. */
TEST_F(hints, sites)
{
	const int fd = open_app(100, 0);
	const pid_t pid = worker_spawn("app", 0, 1, wait_at_sites,
				       shared_alloc(3 * sizeof(uint32_t)));
	struct lockstat_event event;
	uint64_t sites[4] = { 0 };
	size_t nr = 0;

	worker_start(pid);
	sleep_ns(50 * MSEC);
	while (stream_next(fd, &event))
		if (event.type == LOCKSTAT_EVENT_PARK && nr < 4)
			sites[nr++] = event.site;
	ASSERT_EQ(nr, 4);
	EXPECT_EQ(sites[1], sites[0]);
	EXPECT_NE(sites[2], sites[0]);
	EXPECT_NE(sites[3], sites[0]);
	EXPECT_NE(wait_of(fd, pid).site, sites[0]);
}

static void compute_and_post(void *sleeper)
{
	burn_cpu(30 * MSEC);
	post(sleeper);
}

/* A throttled thread that ends a hinted wait has caused a convoy. */
TEST_F(hints, convoy)
{
	const int fd = open_app(100, 0);
	struct sleeper *sleeper = start_sleeper(fd);
	uint64_t waited;
	pid_t holder;

	NEED_METRIC("throttle");
	cgroup_limit("holder", 10 * MSEC, 100 * MSEC);
	holder = worker_spawn("holder", 0, FAIR, compute_and_post, sleeper);
	ASSERT_EQ(hint(fd, sleeper->site, LOCKSTAT_EVENT_LOCK), 0);
	window_open();
	post(sleeper);
	worker_run(holder);
	window_close();

	waited = booked("app", LOCKSTAT_LOCK_WAIT).sum_ns;
	CHECK_RANGE("throttled convoy ns", convoy_ns("app", "throttled"),
		    waited / 2 + 1, waited);
}

/* The time with no hints in force. It stands still while they are. */
static uint64_t unhinted_ns(void)
{
	struct snapshot *snapshot = snapshot_take();
	const uint64_t ns = snapshot_number(snapshot, "time", "monotonic_ns") -
			    snapshot_number(snapshot, "hints", "hinted_ns");

	snapshot_free(snapshot);
	return ns;
}

/* A hint lapses by itself, and hints are in force until a life after the last call. */
TEST_F(hints, lapse)
{
	const int fd = open_app(100, LOCKSTAT_STREAM_CHOSEN_ONLY);
	struct sleeper *sleeper = start_sleeper(fd);
	uint64_t unhinted, called_at;

	ASSERT_EQ(hint(fd, sleeper->site, LOCKSTAT_EVENT_LOCK), 0);
	unhinted = unhinted_ns();
	sleep_ns(2 * SEC);
	ASSERT_EQ(stream_hint(fd, NULL, 0), 0);
	called_at = now_ns();
	sleep_ns(LIFE - 4 * SEC);
	CHECK_EXACT("near its end", locks_in_rounds(sleeper), ROUNDS);
	sleep_ns(2 * SEC);
	CHECK_EXACT("after it", locks_in_rounds(sleeper), 0);
	CHECK_EXACT("ns without hints", unhinted_ns() - unhinted, 0);

	sleep_ns(4 * SEC);
	unhinted = unhinted_ns() - unhinted;
	CHECK_NEAR("once the giver is silent", unhinted,
		   now_ns() - called_at - LIFE, 10);
}

/* The thread may wait for work at the site of a lock, and no stack would tell. */
TEST_F(hints, lapse_during_a_wait)
{
	const int fd = open_app(100, LOCKSTAT_STREAM_CHOSEN_ONLY);
	struct sleeper *sleeper = start_sleeper(fd);

	ASSERT_EQ(hint(fd, sleeper->site, LOCKSTAT_EVENT_LOCK), 0);
	post(sleeper);
	EXPECT_EQ(wait_of(fd, sleeper->pid).type, LOCKSTAT_EVENT_LOCK);
	sleep_ns(LIFE + SEC);
	EXPECT_EQ(wait_of(fd, sleeper->pid).type, LOCKSTAT_EVENT_PARK);

	window_open();
	post(sleeper);
	window_close();
	CHECK_EXACT("lock waits", booked("app", LOCKSTAT_LOCK_WAIT).count, 0);
	CHECK_EXACT("parks", booked("app", LOCKSTAT_PARK_WAIT).count, 1);
}

/* One stream has the table, and takes it along when it closes. */
TEST_F(hints, belong_to_one_stream)
{
	const int second = open_app(100, 0);
	struct sleeper *sleeper = start_sleeper(second);
	/* Only now, or the worker would keep it open. */
	const int first = open_app(100, 0);
	uint64_t unhinted;

	ASSERT_EQ(hint(first, sleeper->site, LOCKSTAT_EVENT_LOCK), 0);
	EXPECT_EQ(hint(second, sleeper->site, LOCKSTAT_EVENT_PARK), EBUSY);
	close(open_app(100, 0));
	CHECK_EXACT("after another closes", locks_in_rounds(sleeper), ROUNDS);

	close(first);
	unhinted = unhinted_ns();
	CHECK_EXACT("after the giver closes", locks_in_rounds(sleeper), 0);
	CHECK_AT_LEAST("ns without hints", unhinted_ns() - unhinted,
		       ROUNDS * MSEC);
	CHECK_EXACT("bytes", module_bytes("hints"), 0);

	ASSERT_EQ(stream_hint(second, NULL, 0), 0);
	CHECK_EXACT("with the next giver", locks_in_rounds(sleeper), 0);
}

/* A call that fails gives no hint, and does not claim the table. */
TEST_F(hints, are_checked)
{
	const int fd = open_app(100, 0);
	const struct lockstat_hint good = { 1, LOCKSTAT_EVENT_LOCK };
	const struct lockstat_hint bad[] = {
		{ 0, LOCKSTAT_EVENT_LOCK },
		{ 1, 0 },
		{ 1, LOCKSTAT_EVENT_SLEEP },
		{ 1, LOCKSTAT_EVENT_PARK, 1 },
	};
	struct lockstat_stream_hints args = { .size = sizeof(args) - 1 };

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		EXPECT_EQ(stream_hint(fd,
				      (struct lockstat_hint[]){ good, bad[i] },
				      2),
			  EINVAL);
	EXPECT_TRUE(ioctl(fd, LOCKSTAT_STREAM_HINTS, &args) && errno == EINVAL);
	args.size = sizeof(args);
	args.nr = LOCKSTAT_MAX_HINTS + 1;
	for (size_t i = 0; i < LOCKSTAT_MAX_HINTS; i++)
		args.hints[i] = good;
	EXPECT_TRUE(ioctl(fd, LOCKSTAT_STREAM_HINTS, &args) && errno == EINVAL);
	EXPECT_TRUE(ioctl(fd, LOCKSTAT_STREAM_HINTS, NULL) && errno == EFAULT);
	CHECK_EXACT("bytes", module_bytes("hints"), 0);

	/* Having given hints before is no licence. */
	ASSERT_EQ(stream_hint(fd, &good, 1), 0);
	MUST(!seteuid(NOBODY));
	EXPECT_EQ(stream_hint(fd, &good, 1), EPERM);
	MUST(!seteuid(0));
}

static void flood(int fd, unsigned int nr)
{
	static uint64_t site = 1;
	struct lockstat_hint hints[LOCKSTAT_MAX_HINTS];

	for (unsigned int i = 0; i < nr / LOCKSTAT_MAX_HINTS; i++) {
		for (size_t j = 0; j < LOCKSTAT_MAX_HINTS; j++) {
			site += UINT64_C(0x9e3779b97f4a7c16);
			hints[j] =
				(struct lockstat_hint){ site,
							LOCKSTAT_EVENT_LOCK };
		}
		MUST(!stream_hint(fd, hints, LOCKSTAT_MAX_HINTS));
	}
}

/* Newer hints take the room of older ones, and never more memory. */
TEST_F(hints, are_bounded)
{
	const int fd = open_app(100, 0);
	struct sleeper *sleeper = start_sleeper(fd);

	ASSERT_EQ(hint(fd, sleeper->site, LOCKSTAT_EVENT_LOCK), 0);
	sleep_ns(SEC / 2);
	flood(fd, TABLE_HINTS / 4);
	CHECK_EXACT("while there is room", locks_in_rounds(sleeper), ROUNDS);
	flood(fd, 2 * TABLE_HINTS);
	CHECK_EXACT("once it is pushed out", locks_in_rounds(sleeper), 0);
	ASSERT_EQ(hint(fd, sleeper->site, LOCKSTAT_EVENT_LOCK), 0);
	CHECK_EXACT("given again", locks_in_rounds(sleeper), ROUNDS);
	CHECK_EXACT("bytes", module_bytes("hints"),
		    TABLE_HINTS * sizeof(uint64_t));
}

#define KNOWN_THREADS 20
#define NAP_NS (20 * MSEC)

static void nap_forever(void *unused)
{
	uint32_t word = 0;

	for (;;)
		futex(&word, FUTEX_WAIT, 0, NAP_NS);
}

/* A site with no hint gets more stacks than many that have one, and weights hold. */
TEST_F(hints, favour_sites_to_be_learnt)
{
	const int fd = open_app(50, LOCKSTAT_STREAM_CHOSEN_ONLY);
	uint64_t nr_known = 0, nr_new = 0;
	struct lockstat_event event;
	double weighted_ns = 0;
	pid_t pid;

	for (int i = 0; i <= KNOWN_THREADS; i++) {
		pid = worker_spawn("app", 0, 1, nap_forever, NULL);
		worker_start(pid);
		if (i < KNOWN_THREADS)
			MUST(!hint(fd, wait_of(fd, pid).site,
				   LOCKSTAT_EVENT_PARK));
	}
	/* The savings run out. */
	sleep_ns(SEC);
	window_open();
	while (stream_next(fd, &event))
		;
	/* The known sites get 16 stacks a second, and their sum needs hundreds. */
	sleep_ns(24 * SEC);
	window_close();

	while (stream_next(fd, &event)) {
		if (event.type != LOCKSTAT_EVENT_PARK)
			continue;
		++*(event.tid == (uint32_t)pid ? &nr_new : &nr_known);
		weighted_ns += (double)(event.end_ns - event.start_ns) *
			       LOCKSTAT_CERTAIN / event.chance;
	}
	CHECK_AT_LEAST("stacks of the new site", nr_new, nr_known);
	CHECK_NEAR("weighted ns", (uint64_t)weighted_ns,
		   booked("app", LOCKSTAT_PARK_WAIT).sum_ns, 10);
}

SANDBOX_MAIN
