// SPDX-License-Identifier: GPL-2.0
/*
 * The test scripts' workers. CPUs are numbered as in lib/worker.h.
 *
 *	chores CPU naps COUNT MICROSECONDS
 *	chores CPU idle|spin|pool|map-and-unmap|overwrite FILE|read-smaps PID
 *
 * All but the first go on for good, and print their pid once they are set up.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../lib/pool.h"
#include "../lib/util.h"
#include "../lib/worker.h"

static void announce(void)
{
	MUST(dprintf(STDOUT_FILENO, "%d\n", getpid()) > 0);
}

static void nap(char **args)
{
	park_times(atoi(args[0]), atoi(args[1]) * USEC);
}

static void idle(char **args)
{
	announce();
	pause();
}

static void spin(char **args)
{
	announce();
	spin_forever(NULL);
}

/* Of four threads, one is inside, and a tenth of one pauses. */
static void be_pool(char **args)
{
	struct pool pool = { 4, sleep_ns, 10 * MSEC, MSEC, POOL_SEMAPHORE };

	announce();
	run_pool(&pool);
}

static void map_and_unmap(char **args)
{
	const size_t size = 64 << 20;
	char *heap =
		mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(heap != MAP_FAILED);
	/* A kernel that has no huge pages does not know the advice. */
	MUST(!madvise(heap, size, MADV_NOHUGEPAGE) || errno == EINVAL);
	for (size_t at = 0; at < size; at += (size_t)getpagesize())
		MUST(!*(volatile char *)&heap[at]);
	for (announce();; sleep_ns(2 * MSEC))
		MUST(!munmap(mmap(NULL, 1, PROT_READ,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			     1));
}

static void overwrite(char **args)
{
	static const char data[4 << 20];
	const int fd = open(args[0], O_WRONLY | O_CREAT, 0600);

	for (announce();;)
		MUST(pwrite(fd, data, sizeof(data), 0) == sizeof(data));
}

static void read_smaps(char **args)
{
	prctl(PR_SET_NAME, "agent");
	for (announce();;)
		file_read(format("/proc/%s/smaps_rollup", args[0]));
}

static const struct chore {
	const char *name;
	void (*run)(char **args);
	int nr_args;
} chores[] = {
	{ "naps", nap, 2 },
	{ "idle", idle },
	{ "spin", spin },
	{ "pool", be_pool },
	{ "map-and-unmap", map_and_unmap },
	{ "overwrite", overwrite, 1 },
	{ "read-smaps", read_smaps, 1 },
	{ NULL },
};

int main(int argc, char **argv)
{
	for (const struct chore *chore = chores; chore->name; chore++) {
		if (argc != 3 + chore->nr_args ||
		    strcmp(argv[2], chore->name) != 0)
			continue;
		MUST(!prctl(PR_SET_TIMERSLACK, 1));
		worker_pin(0, atoi(argv[1]));
		chore->run(argv + 3);
		return 0;
	}
	die("no such chore; see workloads/chores.c");
}
