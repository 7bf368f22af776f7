// SPDX-License-Identifier: GPL-2.0
/*
 * A hot lock, a cool lock and an idle pool, for lockstat-trace to tell apart.
 * Prints the nanoseconds that threads spent getting the hot one.
 *
 *	contend mutex|pi|heap|shared|signal|brief|forever [HOLD_US]
 */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define THREADS 3
#define ROUNDS 20
#define KEEP_FRAME __attribute__((noinline))

pthread_mutex_t hot_lock, cool_lock, pool_lock;
pthread_cond_t pool_work;

static struct state {
	/* Guarded by the hot lock. */
	uint64_t waited_ns;
	pthread_mutex_t lock;
} *state;
static pthread_mutex_t *hot = &hot_lock;
static unsigned int hold_us = 5000;
static int rounds = ROUNDS, in_handler, done;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static KEEP_FRAME void take_hot(void)
{
	const uint64_t start = now_ns();

	pthread_mutex_lock(hot);
	state->waited_ns += now_ns() - start;
}

static KEEP_FRAME void give_hot(void)
{
	pthread_mutex_unlock(hot);
	usleep(500);
}

static KEEP_FRAME void use_hot(int unused)
{
	take_hot();
	usleep(hold_us);
	give_hot();
}

static void *hot_thread(void *unused)
{
	for (int i = 0; i < rounds; i++)
		if (in_handler)
			raise(SIGUSR2);
		else
			use_hot(0);
	return NULL;
}

static void *cool_thread(void *unused)
{
	for (int i = 0; i < ROUNDS && i < rounds; i++) {
		pthread_mutex_lock(&cool_lock);
		usleep(300);
		pthread_mutex_unlock(&cool_lock);
		usleep(100);
	}
	return NULL;
}

static void *pool_thread(void *unused)
{
	pthread_mutex_lock(&pool_lock);
	while (!done)
		pthread_cond_wait(&pool_work, &pool_lock);
	pthread_mutex_unlock(&pool_lock);
	return NULL;
}

static void start(pthread_t *threads, int nr, void *(*function)(void *))
{
	while (nr--)
		if (pthread_create(&threads[nr], NULL, function, NULL))
			abort();
}

static void join(const pthread_t *threads, int nr)
{
	while (nr--)
		pthread_join(threads[nr], NULL);
}

/* Each process maps the lock at an address of its own. */
static void run_processes(int memory)
{
	for (int i = 0; i < THREADS; i++) {
		struct state *view = mmap(NULL, sizeof(*view),
					  PROT_READ | PROT_WRITE, MAP_SHARED,
					  memory, 0);

		hot = &view->lock;
		if (!fork()) {
			hot_thread(NULL);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	pthread_t hots[THREADS], cools[2], pool[8];
	const int memory = memfd_create("ledger", 0);
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_mutexattr_t attr;

	if (ftruncate(memory, sizeof(*state)))
		abort();
	state = mmap(NULL, sizeof(*state), PROT_READ | PROT_WRITE, MAP_SHARED,
		     memory, 0);
	if (argc > 2)
		hold_us = strtoul(argv[2], NULL, 10);
	if (!strcmp(mode, "brief"))
		rounds = 1;
	if (!strcmp(mode, "forever"))
		rounds = INT32_MAX;
	in_handler = !strcmp(mode, "signal");
	/* It is only ever raised where no lock is held. */
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = use_hot }, NULL);

	pthread_mutexattr_init(&attr);
	if (!strcmp(mode, "pi"))
		pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	if (!strcmp(mode, "heap"))
		hot = malloc(sizeof(pthread_mutex_t));
	if (!strcmp(mode, "shared")) {
		pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
		hot = &state->lock;
	}
	pthread_mutex_init(hot, &attr);

	start(pool, 8, pool_thread);
	start(cools, 2, cool_thread);
	if (hot == &state->lock) {
		run_processes(memory);
	} else {
		start(hots, THREADS, hot_thread);
		join(hots, THREADS);
	}
	join(cools, 2);
	pthread_mutex_lock(&pool_lock);
	done = 1;
	pthread_mutex_unlock(&pool_lock);
	pthread_cond_broadcast(&pool_work);
	join(pool, 8);
	printf("%" PRIu64 "\n", state->waited_ns);
	return 0;
}
