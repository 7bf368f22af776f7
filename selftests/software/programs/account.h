/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program's own account of its waits. Each program of the suite prints lines of
 * two numbers: a clock, and the time that its threads have waited, in seconds.
 */
#ifndef LOCKSTAT_SOFTWARE_ACCOUNT_H
#define LOCKSTAT_SOFTWARE_ACCOUNT_H

#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 5
#define HOLD_US 2000
/* Or the thread that has just released a lock would always get it again. */
#define REST_US 500

/* An unfair lock can starve a thread for seconds, so waits under way count too. */
static uint64_t waited_ns, waiting_since[WORKERS];

static inline uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline uint64_t *own_wait(void)
{
	static __thread uint64_t *own;
	static unsigned int nr;

	if (!own)
		own = &waiting_since[__atomic_fetch_add(&nr, 1,
							__ATOMIC_RELAXED)];
	return own;
}

static inline void begin_wait(void)
{
	__atomic_store_n(own_wait(), clock_ns(), __ATOMIC_RELAXED);
}

static inline void end_wait(void)
{
	const uint64_t began =
		__atomic_exchange_n(own_wait(), 0, __ATOMIC_RELAXED);

	__atomic_fetch_add(&waited_ns, clock_ns() - began, __ATOMIC_RELAXED);
}

static inline void print_account(void)
{
	uint64_t ns = __atomic_load_n(&waited_ns, __ATOMIC_RELAXED);

	for (int i = 0; i < WORKERS; i++) {
		const uint64_t began =
			__atomic_load_n(&waiting_since[i], __ATOMIC_RELAXED);

		ns += began ? clock_ns() - began : 0;
	}
	printf("%f %f\n", (double)clock_ns() / 1e9, (double)ns / 1e9);
	fflush(stdout);
	usleep(100000);
}

#endif
