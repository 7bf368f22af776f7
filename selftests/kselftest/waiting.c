// SPDX-License-Identifier: GPL-2.0
/* Waits still under way, which no histogram shows. */
#include <linux/futex.h>

#include "lib/test.h"

#define CONTENDED 2
#define NR_THREADS 3

SANDBOX(waiting);

static pthread_mutex_t mutexes[NR_THREADS];

static void *park_on(void *word)
{
	for (;;)
		futex(word, FUTEX_WAIT, *(uint32_t *)word, 0);
	return NULL;
}

static void *take_own_and_next(void *arg)
{
	pthread_mutex_t *own = arg;

	pthread_mutex_lock(own);
	sleep_ns(20 * MSEC);
	pthread_mutex_lock(&mutexes[(own - mutexes + 1) % NR_THREADS]);
	return NULL;
}

/* NR_THREADS deadlock, with no handoff before. Two park, one as if on a mutex. */
static void deadlock(void *unused)
{
	static uint32_t idle[] = { 0, CONTENDED };

	thread_start(park_on, &idle[0]);
	thread_start(park_on, &idle[1]);
	for (int i = 1; i < NR_THREADS; i++)
		thread_start(take_own_and_next, &mutexes[i]);
	take_own_and_next(mutexes);
}

static void check_waiting(struct __test_metadata *_metadata, const char *cgroup,
			  const char *state, uint64_t threads, uint64_t since)
{
	const uint64_t age = now_ns() - since;
	struct snapshot *snapshot = snapshot_take();
	const struct row *row = snapshot_row(snapshot, ROW_CGROUP, cgroup);
	const uint64_t latest_age = now_ns() - since;

	ASSERT_NE(row, NULL);
	CHECK_EXACT(format("threads waiting as %s", state),
		    row_number(row, format("waiting state=%s", state),
			       "threads"),
		    threads);
	if (threads)
		CHECK_RANGE("the oldest's age",
			    row_number(row, format("waiting state=%s", state),
				       "oldest_ns"),
			    age * 90 / 100, latest_age);
	snapshot_free(snapshot);
}

/* Deadlocked threads are counted and aged; parked ones are not. */
TEST_F(waiting, deadlock)
{
	const pid_t pid = worker_spawn("app", 0, FAIR, deadlock, NULL);
	const uint64_t start = now_ns();

	worker_start(pid);
	sleep_ns(2 * SEC);
	check_waiting(_metadata, "app", "lock", NR_THREADS, start);
	check_waiting(_metadata, "app", "runnable", 0, 0);

	worker_kill(pid);
	check_waiting(_metadata, "app", "lock", 0, 0);
}

/* The module is often loaded only once something hangs. */
TEST_F(waiting, deadlock_before_load)
{
	uint64_t start;

	worker_start(worker_spawn("app", 0, FAIR, deadlock, NULL));
	sleep_ns(SEC);
	module_unload();
	start = now_ns();
	module_reload("");
	sleep_ns(10 * SEC);
	check_waiting(_metadata, "app", "lock", NR_THREADS, start);
}

static void spin_and_stamp(void *last_ran)
{
	for (;;)
		__atomic_store_n((uint64_t *)last_ran, now_ns(),
				 __ATOMIC_RELAXED);
}

static uint64_t periods(void)
{
	return keyed_number(file_read(cgroup_file("app", "cpu.stat")),
			    "nr_periods");
}

/* A thread that a quota keeps from the CPU is runnable all the while. */
TEST_F(waiting, starved)
{
	uint64_t *last_ran = shared_alloc(sizeof(*last_ran));
	const pid_t pid =
		worker_spawn("app", 0, FAIR, spin_and_stamp, last_ran);
	uint64_t before;

	cgroup_limit("app", MSEC, SEC);
	worker_start(pid);

	/* The first period ends at a random time, and the thread may then run. */
	before = periods();
	ASSERT_TRUE(EVENTUALLY(periods() > before));
	sleep_ns(500 * MSEC);
	check_waiting(_metadata, "app", "runnable", 1,
		      __atomic_load_n(last_ran, __ATOMIC_RELAXED));
	check_waiting(_metadata, "app", "lock", 0, 0);
}

SANDBOX_MAIN
