// SPDX-License-Identifier: GPL-2.0
#include "storms.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kselftest/lib/sandbox.h"
#include "../kselftest/lib/util.h"
#include "../kselftest/lib/worker.h"
#include "load.h"
#include "rounds.h"

#define MAX_PROCESSES 32

static struct {
	atomic_bool stop;
	atomic_bool held;
	struct gust gusts[NR_STORMS][MAX_PROCESSES];
} *sky;

static const struct {
	const char *name;
	void (*round)(struct gust *gust);
	unsigned int nr_processes;
} storms[NR_STORMS] = {
	[STORM_LOCKS] = { "locks", locks_round, 2 },
	[STORM_CGROUPS] = { "cgroups", cgroups_round, 2 },
	[STORM_FORKS] = { "forks", forks_round, 2 },
	[STORM_SIGNALS] = { "signals", signals_round, 1 },
	[STORM_HOTPLUG] = { "hotplug", hotplug_round, 1 },
	[STORM_TRACER] = { "tracer", tracer_round, 1 },
	[STORM_READERS] = { "readers", readers_round, MAX_PROCESSES },
	[STORM_STREAMS] = { "streams", streams_round, 2 },
	[STORM_STACKS] = { "stacks", stacks_round, 1 },
	[STORM_QUERIES] = { "queries", queries_round, 1 },
	[STORM_EVENTS] = { "events", events_round, 1 },
};

/* However short the stress, there is a reader of each kind. */
static unsigned int nr_processes(enum storm storm)
{
	const unsigned int full = storms[storm].nr_processes, kinds = 4;

	return full <= kinds ? full : kinds + scaled(full - kinds);
}

static void blow(void *arg)
{
	struct gust *gust = arg;

	while (!sky->stop) {
		gust->round(gust);
		gust->rounds++;
	}
	_exit(0);
}

void storm_start(enum storm storm)
{
	const char *pid_max = "/proc/sys/kernel/pid_max";

	if (!sky)
		sky = shared_alloc(sizeof(*sky));
	if (storm == STORM_FORKS)
		MUST(sandbox_override(pid_max, "512", file_read(pid_max)));
	/*
	 * 6.12 counts its fair server as a task, and stops it only after checking
	 * that a dying CPU has none left. The server runs when tasks have starved
	 * for a second, as they can under an emulator's stop_machine().
	 */
	for (int cpu = 1; storm == STORM_HOTPLUG && cpu < nr_cpus(); cpu++)
		sandbox_stop_fair_server(cpu);

	for (unsigned int i = 0; i < nr_processes(storm); i++) {
		struct gust *gust = &sky->gusts[storm][i];

		gust->round = storms[storm].round;
		gust->index = i;
		gust->pid = worker_spawn(storms[storm].name, ANY_CPU, FAIR,
					 blow, gust);
	}
	for (unsigned int i = 0; i < nr_processes(storm); i++)
		worker_start(sky->gusts[storm][i].pid);
}

const char *storm_name(enum storm storm)
{
	return storms[storm].name;
}

static void require_alive(const struct gust *gust)
{
	if (gust->pid && waitpid(gust->pid, NULL, WNOHANG))
		die("a storm has failed");
}

uint64_t storm_rounds(enum storm storm)
{
	uint64_t fewest = UINT64_MAX;

	for (unsigned int i = 0; i < nr_processes(storm); i++) {
		const struct gust *gust = &sky->gusts[storm][i];

		require_alive(gust);
		if (gust->rounds < fewest)
			fewest = gust->rounds;
	}
	return fewest;
}

void storms_hold(bool held)
{
	sky->held = held;
}

bool storms_are_held(void)
{
	return sky->held;
}

bool storms_are_over(void)
{
	return sky->stop;
}

void storms_stop(void)
{
	sky->stop = true;
	for (int storm = 0; storm < NR_STORMS; storm++) {
		for (unsigned int i = 0; i < MAX_PROCESSES; i++) {
			struct gust *gust = &sky->gusts[storm][i];
			int status;

			if (!gust->pid)
				continue;
			MUST(waitpid(gust->pid, &status, 0) == gust->pid);
			if (status)
				die("the %s storm failed", storms[storm].name);
			gust->pid = 0;
		}
	}
}
