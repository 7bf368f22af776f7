// SPDX-License-Identifier: GPL-2.0
/* Small recordings, each in a file of its own, that start 1 s after the boot. */
#include <stdio.h>

#include "catalog.h"
#include "frames.h"
#include "tracer/recording/writer.h"

#define MS UINT64_C(1000000)
#define START (1000 * MS)

static const struct stack *const get =
	STACK(LIBC("pthread_mutex_lock"), APP("get"));
static const struct stack *const put =
	STACK(LIBC("pthread_mutex_lock"), APP("put"));
static const struct stack *const idle =
	STACK(LIBC("pthread_cond_wait"), APP("idle;\033"));

/* Sleeps from @at_ms after the start, and then takes 1 ms to get a CPU. */
static struct wait sleeper(enum lockstat_event_type type, int at_ms, int ms,
			   uint64_t address, const struct stack *stack)
{
	return (struct wait){
		.type = type,
		.flags = LOCKSTAT_EVENT_HANDOFF,
		.start_ns = START + at_ms * MS,
		.runnable_ns = START + (at_ms + ms - 1) * MS,
		.end_ns = START + (at_ms + ms) * MS,
		.address = address,
		.thread = { 5, 6, .comm = "worker", .process = "app" },
		.waker = { 5, 7, .comm = "boss", .process = "app" },
		.stack = stack,
	};
}

static void save(const char *path, const struct wait *waits, size_t nr,
		 uint64_t duration_ms)
{
	const struct recording_head head = {
		"v",	      "h",
		"k",	      RECORDING_STACKS,
		START,	      .sample_period = 1,
		.scope = "/",
	};
	FILE *file = fopen(path, "we");
	struct writer *writer;

	if (!file)
		die("cannot write %s; change folder", path);
	writer = writer_new(file, &head);
	for (size_t i = 0; i < nr; i++)
		writer_wait(writer, &waits[i]);
	writer_end(writer,
		   &(struct recording_progress){ START + duration_ms * MS });
	fclose(file);
}

SCENE(reports_example)
{
	struct wait waits[] = {
		/* Half of it came before the recording. */
		sleeper(LOCKSTAT_EVENT_LOCK, -10, 20, 0x100, get),
		sleeper(LOCKSTAT_EVENT_LOCK, 20, 30, 0x200, get),
		sleeper(LOCKSTAT_EVENT_LOCK, 60, 5, 0x200, put),
		sleeper(LOCKSTAT_EVENT_LOCK, 70, 8, 0x300, put),
		sleeper(LOCKSTAT_EVENT_PARK, 100, 500, 0x400, idle),
	};

	waits[1].convoy_throttled_ns = 9 * MS;
	save("example.rec", waits, ARRAY_SIZE(waits), 1000);
}

SCENE(reports_many_processes)
{
	const struct symbol *arena = GLOBAL("main_arena", "/lib/libc.so.6");
	struct wait waits[66];

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		waits[i] = sleeper(LOCKSTAT_EVENT_LOCK, (int)i, 2,
				   0x100 + 8 * i, get);
		waits[i].thread.pid = waits[i].thread.tid = 100 + i;
		waits[i].place = i < 63 ? arena : NULL;
	}
	strcpy(waits[60].thread.process, "other");
	strcpy(waits[61].thread.process, "other");
	/* A process that has renamed itself. */
	waits[62].thread.pid = 100;
	strcpy(waits[62].thread.process, "app: idle");
	save("many.rec", waits, ARRAY_SIZE(waits), 1000);
}

SCENE(reports_after_a_change)
{
	const struct wait after[] = {
		sleeper(LOCKSTAT_EVENT_LOCK, 0, 10, 0x900, get),
		sleeper(LOCKSTAT_EVENT_LOCK, 20, 2, 0x800, STACK(APP("new"))),
	};

	save("after.rec", after, ARRAY_SIZE(after), 2000);
}
