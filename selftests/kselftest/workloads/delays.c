// SPDX-License-Identifier: GPL-2.0
/*
 * Suffers delays of known length, and logs them as spans in FILE.
 *
 *	delays FILE all|throttled CPU.STAT|io DISK
 *
 * The last two print the nanoseconds of their delay.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../lib/util.h"
#include "../lib/worker.h"

#define DELAY (10 * MSEC)
#define ROUNDS 5
#define BLOCK_BYTES 4096

static pthread_mutex_t plain_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t rival_turn, worker_turn;
static void (*rival_task)(void);
static uint64_t queued_ns;
static int request;
static const char *subject;
static FILE *spans;

static void print_row(const char *stage, uint64_t queued, uint64_t start,
		      uint64_t end)
{
	fprintf(spans, "%d,%s,%d,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n",
		request, stage, gettid(), queued, start, end);
}

/* Each stage is queued as the one before it ends. */
static void stage(const char *name, void (*work)(void))
{
	const uint64_t queued = queued_ns, start = now_ns();

	work();
	queued_ns = now_ns();
	print_row(name, queued, start, queued_ns);
}

static void become_realtime(int priority)
{
	MUST(!sched_setscheduler(0, SCHED_FIFO,
				 &(struct sched_param){ priority }));
}

/*
 * Keeps the recorder off the CPU while the others sleep. Once in the kernel it
 * may not be preempted for milliseconds, and they would wake late.
 */
static void *fill_idle_time(void *unused)
{
	become_realtime(1);
	spin_forever(NULL);
	return NULL;
}

static void *be_rival(void *unused)
{
	become_realtime(3);
	for (;;) {
		sem_post(&worker_turn);
		sem_wait(&rival_turn);
		rival_task();
	}
	return NULL;
}

/* The rival has the only CPU until its task sleeps or ends. */
static void start_rival(void (*task)(void))
{
	sem_wait(&worker_turn);
	rival_task = task;
	sem_post(&rival_turn);
}

static void do_nothing(void)
{
}

static void do_sleep(void)
{
	sleep_ns(DELAY);
}

static void do_spin(void)
{
	spin_ns(DELAY);
}

static void hold_lock(void)
{
	pthread_mutex_lock(&plain_lock);
	do_sleep();
	pthread_mutex_unlock(&plain_lock);
}

static void hold_lock_then_cpu(void)
{
	hold_lock();
	do_spin();
}

static void suffer_lock(void)
{
	start_rival(hold_lock);
	pthread_mutex_lock(&plain_lock);
	pthread_mutex_unlock(&plain_lock);
}

static void suffer_handoff(void)
{
	uint64_t asked, got;

	start_rival(hold_lock_then_cpu);
	asked = now_ns();
	pthread_mutex_lock(&plain_lock);
	got = now_ns();
	pthread_mutex_unlock(&plain_lock);
	print_row("lock:marked", asked, got, got);
}

static void suffer_preemption(void)
{
	start_rival(do_spin);
}

static void serve_delays(void)
{
	MUST(!sem_init(&rival_turn, 0, 0) && !sem_init(&worker_turn, 0, 0));
	worker_pin(0, 0);
	become_realtime(2);
	thread_start(be_rival, NULL);
	thread_start(fill_idle_time, NULL);
	do_sleep();
	for (request = 0; request < ROUNDS; request++) {
		queued_ns = now_ns();
		stage("cpu", do_spin);
		do_sleep();
		stage("queue", do_nothing);
		do_sleep();
		queued_ns = now_ns();
		stage("gap", do_nothing);
		stage("sleep", do_sleep);
		stage("lock", suffer_lock);
		stage("handoff", suffer_handoff);
		stage("runqueue", suffer_preemption);
	}
}

static uint64_t throttled_ns(void)
{
	return keyed_number(file_read(subject), "throttled_usec") * USEC;
}

static uint64_t run_delay_ns(void)
{
	const char *fields = file_read("/proc/thread-self/schedstat");

	return strtoull(strchr(fields, ' '), NULL, 10);
}

/* What the clocks and a counter of the kernel's showed at one moment. */
struct moment {
	uint64_t ns, cpu_ns, counter;
};

static struct moment moment_of(uint64_t (*counter)(void))
{
	struct moment moment;

	do {
		moment.counter = counter();
		moment.cpu_ns = clock() * (SEC / CLOCKS_PER_SEC);
		moment.ns = now_ns();
	} while (counter() != moment.counter);
	return moment;
}

/*
 * The kernel sets the next two delays, so the truth comes from its counters.
 * Time off the CPU will not do: the recorder takes the CPU now and then.
 */
static uint64_t serve_throttled(void)
{
	const struct moment start = moment_of(throttled_ns);
	struct moment end;

	burn_cpu(10 * DELAY);
	end = moment_of(throttled_ns);
	print_row("throttled", start.ns, start.ns, end.ns);
	return end.counter - start.counter;
}

static uint64_t serve_io(void)
{
	static char block[BLOCK_BYTES] __attribute__((aligned(BLOCK_BYTES)));
	const int fd = open(subject, O_RDONLY | O_DIRECT);
	const struct moment start = moment_of(run_delay_ns);
	struct moment end;

	for (int i = 0; i < 30; i++)
		MUST(pread(fd, block, BLOCK_BYTES, 0) == BLOCK_BYTES);
	end = moment_of(run_delay_ns);
	close(fd);
	print_row("io", start.ns, start.ns, end.ns);
	return end.ns - start.ns - (end.cpu_ns - start.cpu_ns) -
	       (end.counter - start.counter);
}

int main(int argc, char **argv)
{
	MUST(argc >= 3);
	spans = fopen(argv[1], "w");
	MUST(spans);
	fputs("request,stage,tid,queued_ns,start_ns,end_ns\n", spans);
	subject = argv[3];
	if (!strcmp(argv[2], "all")) {
		serve_delays();
		return 0;
	}
	do_sleep();
	printf("%" PRIu64 "\n",
	       strcmp(argv[2], "io") ? serve_throttled() : serve_io());
	return 0;
}
