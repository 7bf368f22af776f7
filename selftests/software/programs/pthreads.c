// SPDX-License-Identifier: GPL-2.0
/* pthreads mutex|deadlock|asleep|tick|joins, for each C library. */
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "account.h"

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t stock = PTHREAD_MUTEX_INITIALIZER;

static _Noreturn void *post(void *unused)
{
	while (true) {
		begin_wait();
		pthread_mutex_lock(&ledger);
		end_wait();
		usleep(HOLD_US);
		pthread_mutex_unlock(&ledger);
		usleep(REST_US);
	}
}

static void *take_both(void *first)
{
	pthread_mutex_lock(first);
	usleep(100000);
	pthread_mutex_lock(first == &ledger ? &stock : &ledger);
	return NULL;
}

static _Noreturn void *await_work(void *timed)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t work = PTHREAD_COND_INITIALIZER;
	struct timespec until;

	pthread_mutex_lock(&mutex);
	while (!timed)
		pthread_cond_wait(&work, &mutex);
	while (true) {
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_sec += (until.tv_nsec + 5000000) / 1000000000;
		until.tv_nsec = (until.tv_nsec + 5000000) % 1000000000;
		pthread_cond_timedwait(&work, &mutex, &until);
	}
}

static void *nap(void *unused)
{
	usleep(10000);
	return NULL;
}

static pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	pthread_create(&thread, NULL, function, argument);
	return thread;
}

static _Noreturn void *join_jobs(void *unused)
{
	while (true)
		pthread_join(start(nap, NULL), NULL);
}

static _Noreturn void *report(void *unused)
{
	while (true)
		print_account();
}

int main(int argc, char **argv)
{
	const char *mode = argv[argc - 1];

	if (!strcmp(mode, "deadlock")) {
		start(take_both, &ledger);
		start(take_both, &stock);
	} else if (!strcmp(mode, "joins")) {
		start(join_jobs, NULL);
	} else {
		for (int i = 0; i < WORKERS; i++)
			start(strcmp(mode, "mutex") ? await_work : post,
			      strcmp(mode, "tick") ? NULL : argv);
	}
	return pthread_join(start(report, NULL), NULL);
}
