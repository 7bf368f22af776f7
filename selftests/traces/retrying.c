// SPDX-License-Identifier: GPL-2.0
/*
 * Two workers behind a queue, and open-loop clients that time out and send again. The
 * span log of the first tries goes to standard output. Standard error gets the tries
 * for each request: of all of them, and of the last tenth.
 *
 *	retrying SEED TRIES SLEEP-MICROSECONDS [RATE]
 *
 * The load comes in bursts. With RATE it is steady, and the workers stall at the start.
 */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define REQUESTS 3000
#define MAX_TRIES 3
#define MSEC 1000000L
#define TIMEOUT (40 * MSEC)
#define STALL (500 * MSEC)

struct
try {
	long sent, start, end, sleep_ns;
	int tid, number, request;
	atomic_bool answered;
};

/* In the order of sending, which is both the workers' queue and that of the timeouts. */
static struct try tries[REQUESTS * MAX_TRIES];
static int nr_sent, nr_taken;
static long stall_until;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MSEC + time.tv_nsec;
}

static void sleep_until(long ns)
{
	const struct timespec time = { ns / (1000 * MSEC), ns % (1000 * MSEC) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void *serve(void *unused)
{
	sleep_until(stall_until);
	for (;;) {
		struct try *try;

		pthread_mutex_lock(&mutex);
		while (nr_taken == nr_sent)
			pthread_cond_wait(&filled, &mutex);
		try = &tries[nr_taken++];
		pthread_mutex_unlock(&mutex);

		try->tid = gettid();
		try->start = now();
		while (now() < try->start + MSEC / 10)
			;
		sleep_until(now() + try->sleep_ns);
		try->end = now();
		try->answered = true;
	}
	return NULL;
}

static void send_try(int request, int number, long due, long sleep_ns)
{
	pthread_mutex_lock(&mutex);
	tries[nr_sent++] = (struct try){ due, .sleep_ns = sleep_ns,
					 .number = number, .request = request };
	pthread_mutex_unlock(&mutex);
	pthread_cond_signal(&filled);
}

/* For 100 ms in each second, 800 a second; otherwise 60. */
static long next_gap(long since_start, double steady_rate)
{
	const double rate = steady_rate ?:
				    since_start % (1000 * MSEC) < 100 * MSEC ?
				    800 :
				    60;

	return (long)(-log(1 - drand48()) * 1000 * MSEC / rate);
}

static void offer_load(int max_tries, long mean_ns, double rate)
{
	const long start = now() + 10 * MSEC;
	long due = start;

	for (int request = 0, oldest = 0;
	     request < REQUESTS || oldest < nr_sent;) {
		const struct try *try = &tries[oldest];

		if (request < REQUESTS &&
		    (oldest == nr_sent || due < try->sent + TIMEOUT)) {
			sleep_until(due);
			send_try(request++, 1, due,
				 (long)((double)mean_ns * (0.5 + drand48())));
			due += next_gap(due - start, rate);
			continue;
		}
		sleep_until(try->sent + TIMEOUT);
		if (!try->answered && try->number < max_tries)
			send_try(try->request, try->number + 1,
				 try->sent + TIMEOUT, try->sleep_ns);
		oldest++;
	}
}

int main(int argc, char **argv)
{
	const long max_tries = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
	int nr_late = 0;
	pthread_t thread;

	if (max_tries < 1 || max_tries > MAX_TRIES)
		return 2;
	srand48(strtol(argv[1], NULL, 10));
	stall_until = argc > 4 ? now() + STALL : 0;
	for (int i = 0; i < 2; i++)
		pthread_create(&thread, NULL, serve, NULL);
	offer_load((int)max_tries, strtol(argv[3], NULL, 10) * 1000,
		   argc > 4 ? strtod(argv[4], NULL) : 0);

	puts("request,stage,tid,queued_ns,start_ns,end_ns");
	for (const struct try *try = tries; try < tries + nr_sent; try++) {
		nr_late += try->request >= REQUESTS - REQUESTS / 10;
		while (max_tries == 1 && !try->answered)
			sleep_until(now() + MSEC);
		if (try->number == 1 && try->answered)
			printf("%d,query,%d,%ld,%ld,%ld\n", try->request,
			       try->tid, try->sent, try->start, try->end);
	}
	fprintf(stderr, "%f %f\n", (double)nr_sent / REQUESTS,
		10.0 * nr_late / REQUESTS);
	return 0;
}
