/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A worker is a process that runs one function in a cgroup. It is stopped
 * before and after, so its counters and the module's can be read while neither
 * moves. It dies with the test.
 */
#ifndef KSELFTEST_WORKER_H
#define KSELFTEST_WORKER_H

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

/* CPUs are numbered from 0 among those that the test may use. */
#define ANY_CPU (-1)

/* Any other priority is a SCHED_FIFO one. */
#define FAIR 0
#define BATCH (-1)

typedef void worker_fn(void *arg);

/* Creates the cgroup if need be. The worker waits for worker_start(). */
pid_t worker_spawn(const char *cgroup, int cpu, int priority, worker_fn *fn,
		   void *arg);
void worker_start(pid_t pid);
/* Waits until the function has returned, or has called worker_yield(). */
void worker_wait(pid_t pid);
/* In a worker: stops until the next worker_start(). */
void worker_yield(void);
/* Starts the worker and waits for it. */
void worker_run(pid_t pid);
void worker_stop(pid_t pid);
void worker_kill(pid_t pid);
void worker_pin(pid_t pid, int cpu);

/* Worker functions. A nap is a futex wait that times out. */
#define NAPS 10
void spin_forever(void *unused);
void take_naps(void *unused);
void wait_once(void *word);

/* Has a worker book NAPS park_wait samples in the cgroup, and exit. */
void nap_in(const char *cgroup);

/* How often the calling thread has slept. */
uint64_t own_sleeps(void);
/* Parks for @ns, until the kernel has counted @times sleeps. */
void park_times(int times, uint64_t ns);

/* The scheduler's own account of all of a process's threads. */
struct usage {
	uint64_t cpu_ns;
	uint64_t run_delay_ns;
	uint64_t timeslices;
	uint64_t sleeps;
	uint64_t preemptions;
};

struct usage worker_usage(pid_t pid);
struct usage worker_usage_since(pid_t pid, struct usage start);

/* Waits until the thread has blocked and left its CPU. */
void wait_asleep(pid_t tid);
/* Of one that sleeps, as " 0xSP 0xIP". */
const char *worker_sp_and_ip(pid_t pid);
/* Waits until a quota keeps a spinning worker from running. */
void wait_throttled(pid_t pid);

int nr_cpus(void);
pthread_t thread_start(void *(*fn)(void *), void *arg);
/* One that workers spawned later share with the caller. */
pthread_mutex_t *shared_mutex(void);

/* futex(2) without a second word. A @timeout_ns of 0 is none. */
long futex(void *word, int op, uint32_t value, uint64_t timeout_ns);
/*
 * FUTEX_WAKE by an instruction of its own, as a libc makes it. A wake of one
 * through futex() does not pass for the release of a mutex.
 */
long futex_wake_inline(void *word, int nr);

#endif /* KSELFTEST_WORKER_H */
