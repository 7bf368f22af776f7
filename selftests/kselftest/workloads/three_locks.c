// SPDX-License-Identifier: GPL-2.0
/*
 * Three locks that lose 70, 25 and 5% of the time, beside 200 idle threads. The
 * second loses it in over 5,000 waits a second of some 20 us. Prints each one's
 * nanoseconds off the CPU, and its waits.
 *
 *	three_locks SECONDS
 */
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

#define SEC UINT64_C(1000000000)
#define IDLE_THREADS 200
/* The three together lose so many nanoseconds in a thousand. */
#define LOST_PERMILLE 440
#define KEEP_FRAME __attribute__((noinline))

pthread_mutex_t table_lock, counter_lock, log_lock;

struct pair {
	pthread_mutex_t *lock;
	void (*wait)(struct pair *pair);
	unsigned int percent, hold_ns, seed;
	sem_t held, passed;
	uint64_t lost_ns, nr_waits;
};

static uint64_t start_ns, end_ns;

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ ns / SEC, ns % SEC };
}

static void sleep_until(uint64_t ns)
{
	const struct timespec until = timespec_of(ns);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* The system calls themselves would be a tenth of so short a wait. */
static uint64_t off_cpu_ns(void)
{
	const uint64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	return clock_ns(CLOCK_MONOTONIC) - used;
}

#define WAITER(name)                                                           \
	static KEEP_FRAME void wait_for_##name(struct pair *pair)              \
	{                                                                      \
		pair->lost_ns -= off_cpu_ns();                                 \
		pthread_mutex_lock(&name##_lock);                              \
		pair->lost_ns += off_cpu_ns();                                 \
	}

WAITER(table)
WAITER(counter)
WAITER(log)

static void *waiter(void *argument)
{
	struct pair *pair = argument;

	for (;;) {
		sem_wait(&pair->held);
		pair->wait(pair);
		pair->nr_waits++;
		pthread_mutex_unlock(pair->lock);
		sem_post(&pair->passed);
	}
	return NULL;
}

/* It pauses for as long as keeps its lock to its share. */
static void *holder(void *argument)
{
	struct pair *pair = argument;

	for (uint64_t next = start_ns; next < end_ns;) {
		sleep_until(next);
		pthread_mutex_lock(pair->lock);
		sem_post(&pair->held);
		sleep_until(clock_ns(CLOCK_MONOTONIC) + pair->hold_ns / 2 +
			    rand_r(&pair->seed) % pair->hold_ns);
		pthread_mutex_unlock(pair->lock);
		sem_wait(&pair->passed);
		next = start_ns + pair->lost_ns * 100 * 1000 / LOST_PERMILLE /
					  pair->percent;
	}
	return NULL;
}

static void *idler(void *work)
{
	for (;;) {
		const struct timespec until = timespec_of(
			clock_ns(CLOCK_MONOTONIC) + random() % (SEC / 2));

		sem_clockwait(work, CLOCK_MONOTONIC, &until);
	}
	return NULL;
}

static pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, argument))
		abort();
	return thread;
}

int main(int argc, char **argv)
{
	static struct pair pairs[] = {
		{ &table_lock, wait_for_table, 70, 2000000, 1 },
		{ &counter_lock, wait_for_counter, 25, 18000, 2 },
		{ &log_lock, wait_for_log, 5, 200000, 3 },
	};
	static sem_t work;
	pthread_t holders[3];

	prctl(PR_SET_TIMERSLACK, 1);
	sem_init(&work, 0, 0);
	for (int i = 0; i < IDLE_THREADS; i++)
		start(idler, &work);

	start_ns = clock_ns(CLOCK_MONOTONIC);
	end_ns = start_ns + strtoul(argc > 1 ? argv[1] : "1", NULL, 10) * SEC;
	for (int i = 0; i < 3; i++) {
		sem_init(&pairs[i].held, 0, 0);
		sem_init(&pairs[i].passed, 0, 0);
		start(waiter, &pairs[i]);
		holders[i] = start(holder, &pairs[i]);
	}
	for (int i = 0; i < 3; i++) {
		pthread_join(holders[i], NULL);
		printf("%" PRIu64 " %" PRIu64 "\n", pairs[i].lost_ns,
		       pairs[i].nr_waits);
	}
	return 0;
}
