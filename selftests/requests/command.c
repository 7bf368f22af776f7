// SPDX-License-Identifier: GPL-2.0
/*
 * Pairs of threads, each on its own CPU. One of a pair computes, works under a lock
 * that all pairs share, and calls the other, which sleeps on a disk and answers.
 */
#include "command.h"

#include <errno.h>
#include <stdlib.h>

#include "common/units.h"
#include "tracer/recording/writer.h"

#define NR_PAIRS 8
#define NR_FUNCTIONS 24
#define START (1000 * NSEC_PER_SEC)
#define SAMPLE_NS (2 * NSEC_PER_MSEC)
#define MAIN_TID 99

struct command {
	struct writer *writer;
	struct symbol symbols[NR_FUNCTIONS];
	const struct symbol *frames[NR_FUNCTIONS];
	struct stack stacks[NR_FUNCTIONS];
	uint64_t nr_waits;
};

static struct thread thread_of(uint32_t tid)
{
	return (struct thread){ MAIN_TID, tid, MAIN_TID, tid,
				.comm = "worker" };
}

static void add(struct command *command, struct wait wait, uint32_t tid,
		uint32_t waker)
{
	wait.cpu = tid % (2 * NR_PAIRS);
	wait.runnable_ns = wait.end_ns;
	wait.thread = thread_of(tid);
	if (waker)
		wait.waker = thread_of(waker);
	writer_wait(command->writer, &wait);
	command->nr_waits += !type_is_moment(wait.type);
}

static struct wait lasting(const struct command *command,
			   enum lockstat_event_type type, uint64_t from,
			   uint64_t to, size_t function)
{
	return (struct wait){ type, .start_ns = from, .end_ns = to,
			      .stack = &command->stacks[function] };
}

/* In one of eight functions, from @first on. Returns the end. */
static uint64_t compute(struct command *command, uint32_t tid, uint64_t from,
			uint64_t mean_ns, size_t first)
{
	const uint64_t ns = 1 + (uint64_t)lrand48() % (2 * mean_ns);

	if ((uint64_t)lrand48() % SAMPLE_NS < ns)
		add(command,
		    lasting(command, LOCKSTAT_EVENT_RUNNING, from, from,
			    first + (size_t)lrand48() % 8),
		    tid, 0);
	return from + ns;
}

static uint64_t run_pairs(struct command *command, uint64_t nr_waits)
{
	static const struct symbol place = { SYMBOL_DATA, "ledger", "app" };
	uint64_t asks_ns[NR_PAIRS], idle_ns[NR_PAIRS], free_ns = START,
						       ns = START;
	uint32_t holder = 0;

	for (size_t pair = 0; pair < NR_PAIRS; pair++)
		asks_ns[pair] = idle_ns[pair] = START;
	while (command->nr_waits < nr_waits) {
		size_t pair = 0;
		struct wait wait;
		uint32_t tid;

		for (size_t i = 1; i < NR_PAIRS; i++)
			pair = asks_ns[i] < asks_ns[pair] ? i : pair;
		tid = 100 + 2 * pair;
		wait = lasting(command, LOCKSTAT_EVENT_LOCK, asks_ns[pair],
			       free_ns, 0);
		wait.place = &place;
		wait.address = 0x1000;
		if (asks_ns[pair] < free_ns)
			add(command, wait, tid, holder);
		holder = tid;
		free_ns = compute(command, tid, max_u64(asks_ns[pair], free_ns),
				  50000, 0);
		add(command,
		    lasting(command, LOCKSTAT_EVENT_SLEEP, idle_ns[pair],
			    free_ns, 1),
		    tid + 1, tid);
		ns = compute(command, tid + 1, free_ns, 50000, 8);
		idle_ns[pair] = ns + 100000;
		add(command,
		    lasting(command, LOCKSTAT_EVENT_IO, ns, idle_ns[pair], 2),
		    tid + 1, 0);
		add(command,
		    lasting(command, LOCKSTAT_EVENT_SLEEP, free_ns,
			    idle_ns[pair], 3),
		    tid, tid + 1);
		ns = asks_ns[pair] =
			compute(command, tid, idle_ns[pair], 100000, 16);
	}
	add(command, lasting(command, MOMENT_EXIT, ns, ns, 0), holder, 0);
	add(command, lasting(command, LOCKSTAT_EVENT_SLEEP, START, ns, 4),
	    MAIN_TID, holder);
	add(command, lasting(command, MOMENT_EXIT, ns, ns, 0), MAIN_TID, 0);
	return ns;
}

void write_command(const char *path, uint64_t nr_waits)
{
	static const struct recording_head head = {
		"",
		"",
		"",
		RECORDING_STACKS | RECORDING_CPU,
		START,
		.sample_period = 1,
		.host_cpus = 32,
		.usable_cpus = 32,
		.scope = "/",
	};
	static char names[NR_FUNCTIONS][16];
	FILE *file = fopen(path, "w");
	struct command command = { 0 };

	if (!file)
		die("cannot write %s: %s", path, strerror(errno));
	srand48(1);
	command.writer = writer_new(file, &head);
	for (size_t i = 0; i < NR_FUNCTIONS; i++) {
		snprintf(names[i], sizeof(names[i]), "function%zu", i);
		command.symbols[i] =
			(struct symbol){ SYMBOL_CODE, names[i], "app" };
		command.frames[i] = &command.symbols[i];
		command.stacks[i] =
			(struct stack){ CUT_NONE, 1, &command.frames[i] };
	}
	add(&command, lasting(&command, MOMENT_LAUNCH, START, START, 0),
	    MAIN_TID, 0);
	writer_end(command.writer, &(struct recording_progress){
					   run_pairs(&command, nr_waits) });
	if (fclose(file))
		die("cannot write %s: %s", path, strerror(errno));
}
