// SPDX-License-Identifier: GPL-2.0
/*
 * jemalloc stats|idle. Each refresh of its statistics holds one mutex, whose
 * waits jemalloc times itself.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "account.h"

#define SCRAPERS 12

int mallctl(const char *name, void *old, size_t *old_size, void *new,
	    size_t new_size);

static _Noreturn void *scrape(void *unused)
{
	for (uint64_t epoch = 1;; epoch++)
		mallctl("epoch", NULL, NULL, &epoch, sizeof(epoch));
}

static _Noreturn void *allocate(void *unused)
{
	while (true) {
		char *volatile block = malloc(1 << 20);

		*block = 1;
		usleep(20000);
		free(block);
	}
}

int main(int argc, char **argv)
{
	const bool contended = !strcmp(argv[argc - 1], "stats");
	size_t size = sizeof(waited_ns);
	pthread_t thread;
	bool on = true;

	/* As Redis does. */
	mallctl("background_thread", NULL, NULL, &on, sizeof(on));
	for (int i = 0; i < (contended ? SCRAPERS : WORKERS); i++)
		pthread_create(&thread, NULL, contended ? scrape : allocate,
			       NULL);
	while (!mallctl("stats.mutexes.ctl.total_wait_time", &waited_ns, &size,
			NULL, 0))
		print_account();
	return 1;
}
