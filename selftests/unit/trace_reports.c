// SPDX-License-Identifier: GPL-2.0
/* lockstat-trace's reports, on recordings whose answers are known. */
#include "unit.h"

#include <stdio.h>
#include <unistd.h>

#include "frames.h"
#include "tracer/analysis/sites.h"
#include "tracer/unwind/jit.h"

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

/* The shell finds the file as $@variable. It lasts as long as the program. */
static void save(const char *variable, const struct wait *waits, size_t nr,
		 uint64_t duration_ms)
{
	const struct recording_head head = {
		"v",	      "h",
		"k",	      RECORDING_STACKS,
		START,	      .sample_period = 1,
		.scope = "/",
	};
	FILE *file = tmpfile();
	struct writer *writer = writer_new(file, &head);
	char path[64];

	for (size_t i = 0; i < nr; i++)
		writer_wait(writer, &waits[i]);
	writer_end(writer,
		   &(struct recording_progress){ START + duration_ms * MS });
	snprintf(path, sizeof(path), "/dev/fd/%d", dup(fileno(file)));
	setenv(variable, path, 1);
	fclose(file);
}

static void save_example(void)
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
	save("A", waits, ARRAY_SIZE(waits), 1000);
}

TEST(trace_heap_locks_of_one_call_site_are_one_row)
{
	save_example();
	expect_output(
		"lockstat-trace locks -i $A --json | jq -c '.park_count, (.locks[] | "
		"[.name, .instances, .wait.total_ns / 1e6, .handoff.count, [.waiting_sites[].function]])'",
		"1\n[\"get+0x4\",2,45,3,[\"get\",\"put\"]]\n[\"put+0x4\",1,8,1,[\"put\"]]");
	expect_output(
		"lockstat-trace locks -i $A | awk '/^get/ { print $2, $3, $6 }'",
		"45.0ms 3 20.0%");
}

TEST(trace_processes_of_one_program_share_a_row)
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
	save("A", waits, ARRAY_SIZE(waits), 1000);
	expect_output(
		"lockstat-trace locks -i $A | awk '/processes/ { print $1, $3, $(NF - 2), $(NF - 1) }'",
		"main_arena 61 app, 60\nget+0x4 3 app, 3\nmain_arena 2 other, 2");
}

TEST(trace_diff_compares_rates)
{
	const struct wait after[] = {
		sleeper(LOCKSTAT_EVENT_LOCK, 0, 10, 0x900, get),
		sleeper(LOCKSTAT_EVENT_LOCK, 20, 2, 0x800, STACK(APP("new"))),
	};

	save_example();
	save("B", after, ARRAY_SIZE(after), 2000);
	expect_output(
		"lockstat-trace locks --diff $A $B | awk '/\\/s/ { print $1, $4 }'",
		"get -35.0ms/s\nput -13.0ms/s\nnew +1.00ms/s");
}

TEST(trace_slowest_leaves_out_idling)
{
	save_example();
	expect_output(
		"lockstat-trace slowest -i $A --top 2 --json | jq -c '[.waits[].total_ns / 1e6]'",
		"[30,20]");
	expect_output(
		"lockstat-trace slowest -i $A --top 1 --all --json | jq -c '[.waits[].total_ns / 1e6]'",
		"[500]");
}

TEST(trace_flame_adds_up_and_stays_text)
{
	save_example();
	expect_output("lockstat-trace flame -i $A",
		      "app;get;pthread_mutex_lock;[lock] 38000\n"
		      "app;get;pthread_mutex_lock;[wakeup] 2000\n"
		      "app;idle%3B%1B;pthread_cond_wait;[park] 499000\n"
		      "app;idle%3B%1B;pthread_cond_wait;[wakeup] 1000\n"
		      "app;put;pthread_mutex_lock;[lock] 11000\n"
		      "app;put;pthread_mutex_lock;[wakeup] 2000");
	expect_output(
		"lockstat-trace flame -i $A --no-idle | awk '{ n += $NF } END { print n }'",
		"54000");
}

TEST(trace_timeline_has_arrows)
{
	save_example();
	expect_output(
		"lockstat-trace timeline -i $A | jq -c '.traceEvents | "
		"map(select(.id == 2) | [.ph, .tid, .ts + 0]), map(select(.cat == \"lock\").dur + 0)'",
		"[[\"s\",7,1049000],[\"f\",6,1049500]]\n[10000,30000,5000,8000]");
}

TEST(trace_jit_maps)
{
	static const char map[] = "0x1000 0x100 old\r\n"
				  "nonsense\n\n"
				  "1080 10 void New.run(int, long)\r\n"
				  "ffffffffffffffff ffffffffffffffff wraps\n"
				  "1100 1";
	FILE *file = fmemopen((char *)map, strlen(map), "r");
	struct jit *jit = jit_new(UINT32_MAX);
	const struct symbol *past = jit_frame(jit, 0x1100);
	const struct symbol *replaced = jit_frame(jit, 0x108f);
	const struct symbol *first = jit_frame(jit, 0x1000);

	jit_read_map(jit, file);
	fclose(file);
	assert_string_equal(first->name, "old");
	assert_string_equal(replaced->name, "void New.run(int, long)");
	assert_string_equal(past->name, "");
}

TEST(trace_map_grows_and_shrinks)
{
	struct map map = { 0 };

	for (uint64_t key = 0; key < 5000; key++)
		*MAP_GET(&map, key, uint64_t) = key;
	for (uint64_t key = 0; key < 5000; key += 2)
		map_remove(&map, MAP_FIND(&map, key));
	assert_int_equal(map.nr, 2500);
	for (uint64_t key = 0; key < 5000; key++) {
		const uint64_t *value = MAP_FIND(&map, key);

		assert_int_equal(value ? *value : 0, key % 2 ? key : 0);
	}
	map_free(&map, NULL);
}
