// SPDX-License-Identifier: GPL-2.0
/*
 * Programs of known shapes, in which one function at a time can be made twice as
 * quick. They know nothing of lockstat. Each prints how many nanoseconds it took.
 *
 *	shapes section|pipeline|barrier SEED ROUNDS HALVED
 *	shapes fsync SEED ROUNDS HALVED FILE
 *	shapes service SEED ROUNDS HALVED CGROUP.PROCS
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/util.h"

#ifdef WITH_COZ
#include <coz.h>
#else
#define COZ_PROGRESS
#endif

#define NR_THREADS 4
#define BLOCK_BYTES 16384
#define TURNS_A_UNIT 250
#define APART __attribute__((noinline))

static const char *halved, *path;
static long seed, rounds;
static __thread unsigned int luck;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t gate;
static int file;
static struct sockaddr_in address = { AF_INET };

static long check(long result, const char *what)
{
	if (result < 0)
		err(EXIT_ERROR, "%s", what);
	return result;
}

/* From half to one and a half times the mean. */
static APART long draw_turns(const char *name, long units)
{
	const long mean = units * TURNS_A_UNIT / (streq(name, halved) ? 2 : 1);

	return mean / 2 + rand_r(&luck) % mean;
}

/* Each is one line, since Coz speeds up a line. */
#define WORK(name, units)                                                      \
	static APART void name(void)                                           \
	{                                                                      \
		for (long n = draw_turns(#name, units); n > 0; n--)            \
			asm volatile("nop; nop");                              \
	}

WORK(prepare, 300)
WORK(post, 200)
WORK(produce, 400)
WORK(transform, 1000)
WORK(consume, 700)
WORK(light, 400)
WORK(heavy, 700)
WORK(handle, 400)
WORK(encode, 150)

static long begin_thread(void *number)
{
	luck = seed * 100 + (long)number;
	return (long)number;
}

static void run_threads(void *(*body)(void *))
{
	pthread_t threads[NR_THREADS];

	for (long i = 0; i < NR_THREADS; i++)
		if (pthread_create(&threads[i], NULL, body, (void *)i))
			errx(EXIT_ERROR, "cannot start a thread");
	for (long i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static APART void commit(void)
{
	static const char page[4096];

	check(pwrite(file, page, sizeof(page), 0), path);
	check(fsync(file), path);
}

static void *take_turns(void *number)
{
	begin_thread(number);
	for (long i = 0; i < rounds; i++) {
		prepare();
		pthread_mutex_lock(&ledger);
		(path ? commit : post)();
		pthread_mutex_unlock(&ledger);
		COZ_PROGRESS;
	}
	return NULL;
}

static void *keep_step(void *number)
{
	const bool slow = begin_thread(number) == seed % NR_THREADS;

	for (long i = 0; i < rounds; i++) {
		(slow ? heavy : light)();
		pthread_barrier_wait(&gate);
		COZ_PROGRESS;
	}
	return NULL;
}

static char block[BLOCK_BYTES];

static APART void await_block(int in)
{
	for (long got = 0; got < BLOCK_BYTES;)
		got += check(read(in, block, BLOCK_BYTES - got), "read");
}

static void run_stage(void (*work)(void), int in, int out)
{
	for (long i = 0; i < rounds; i++) {
		if (in >= 0)
			await_block(in);
		work();
		if (out >= 0)
			check(write(out, block, BLOCK_BYTES), "write");
	}
}

static void run_pipeline(void)
{
	void (*const stages[])(void) = { produce, transform, consume };
	int in = -1, ends[2];

	for (long i = 0; i < 3; i++, in = ends[0]) {
		check(pipe(ends), "pipe");
		if (check(fork(), "fork"))
			continue;
		begin_thread((void *)i);
		run_stage(stages[i], in, i < 2 ? ends[1] : -1);
		_exit(EXIT_SUCCESS);
	}
}

static void *serve(void *number)
{
	const int peer = (int)check(accept(file, NULL, NULL), "accept");
	char byte;

	begin_thread(number);
	while (read(peer, &byte, 1) == 1) {
		handle();
		encode();
		check(write(peer, &byte, 1), "write");
	}
	return NULL;
}

static APART void await_reply(int peer)
{
	char byte;

	check(read(peer, &byte, 1), "read");
}

static void *ask(void *number)
{
	const int peer = (int)check(socket(AF_INET, SOCK_STREAM, 0), "socket");

	check(connect(peer, &address, sizeof(address)), "connect");
	for (long i = 0; i < rounds; i++) {
		check(write(peer, "?", 1), "write");
		await_reply(peer);
	}
	close(peer);
	return NULL;
}

/* The server moves to a cgroup of its own, and its clients stay. */
static void run_service(void)
{
	socklen_t size = sizeof(address);

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	file = (int)check(socket(AF_INET, SOCK_STREAM, 0), "socket");
	check(bind(file, &address, size), "bind");
	check(getsockname(file, &address, &size), "getsockname");
	check(listen(file, NR_THREADS), "listen");
	if (!check(fork(), "fork")) {
		check(write(open(path, O_WRONLY), "0", 1), path);
		run_threads(serve);
		_exit(EXIT_SUCCESS);
	}
	run_threads(ask);
}

int main(int argc, char **argv)
{
	struct timespec from, to;

	if (argc < 5)
		errx(EXIT_ERROR, "give a shape, a seed, rounds and a function");
	seed = strtol(argv[2], NULL, 10);
	rounds = strtol(argv[3], NULL, 10);
	halved = argv[4];
	path = argv[5];
	pthread_barrier_init(&gate, NULL, NR_THREADS);
	if (streq(argv[1], "fsync"))
		file = (int)check(open(path, O_WRONLY), path);

	clock_gettime(CLOCK_MONOTONIC, &from);
	if (streq(argv[1], "pipeline"))
		run_pipeline();
	else if (streq(argv[1], "service"))
		run_service();
	else
		run_threads(streq(argv[1], "barrier") ? keep_step : take_turns);
	while (wait(NULL) > 0)
		;
	clock_gettime(CLOCK_MONOTONIC, &to);
	printf("%lld\n", (to.tv_sec - from.tv_sec) * 1000000000LL + to.tv_nsec -
				 from.tv_nsec);
	return EXIT_SUCCESS;
}
