// SPDX-License-Identifier: GPL-2.0
/* Large numbers of everything, and tables far too small for them. */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>

#include "stress.h"

#define TRACERS "/sys/kernel/tracing/instances"

RELOADING_SANDBOX(limits);

/* Removed cgroups leave nothing behind once their time is up. */
TEST_F(limits, ten_thousand_cgroups)
{
	uint64_t bytes;

	module_reload("retain_seconds=2");
	/* The storm's own totals, and its parent's retired ones, are there to stay. */
	nap_in("cgroups");
	window_open();
	bytes = module_bytes("cgroups");
	nap_in("first");
	cgroup_remove("first");
	sleep_ns(5 * SEC);
	window_close();
	CHECK_RANGE("bytes for the retired row",
		    module_bytes("cgroups") - bytes, 1, 40 << 10);
	bytes = module_bytes("cgroups");

	storm_start(STORM_CGROUPS);
	while (storm_rounds(STORM_CGROUPS) < scaled(10000) / 2)
		sleep_ns(200 * MSEC);
	storms_stop();

	EXPECT_TRUE(EVENTUALLY(!cgroup_nr_dying("") &&
			       module_bytes("cgroups") == bytes));
	CHECK_EXACT("dying cgroups", cgroup_nr_dying(""), 0);
	CHECK_EXACT("bytes", module_bytes("cgroups"), bytes);
}

static uint32_t gate;

static void *wait_at_gate(void *unused)
{
	while (!__atomic_load_n(&gate, __ATOMIC_RELAXED))
		futex(&gate, FUTEX_WAIT_PRIVATE, 0, 0);
	return NULL;
}

static uint64_t tasks_used(void)
{
	struct snapshot *snapshot = snapshot_take();
	const uint64_t used =
		snapshot_number(snapshot, "table name=tasks", "used");

	snapshot_free(snapshot);
	return used;
}

/* The table grows in time to turn none away, and gets it all back. */
TEST_F(limits, twenty_thousand_threads)
{
	const char *threads_max = "/proc/sys/kernel/threads-max";
	const uint64_t nr = scaled(20000);
	pthread_t *threads = calloc(nr, sizeof(*threads));
	pthread_attr_t small;
	uint64_t used;

	module_reload("");
	MUST(threads);
	MUST(sandbox_override(threads_max, "60000", file_read(threads_max)));
	MUST(!shell(format("prlimit --nproc=60000 --pid %d", getpid()),
		    &(char *){ NULL }));
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small,
				  (size_t)PTHREAD_STACK_MIN + (64 << 10));
	pthread_attr_setguardsize(&small, 0);

	used = tasks_used();
	window_open();
	for (uint64_t i = 0; i < nr; i++)
		MUST(!pthread_create(&threads[i], &small, wait_at_gate, NULL));
	CHECK_AT_LEAST("tasks in the table", tasks_used(), nr);

	__atomic_store_n(&gate, 1, __ATOMIC_RELAXED);
	futex(&gate, FUTEX_WAKE_PRIVATE, INT32_MAX, 0);
	for (uint64_t i = 0; i < nr; i++)
		pthread_join(threads[i], NULL);
	window_close();

	CHECK_EXACT("turned away", dropped("task_table_full"), 0);
	/* Others come to be known as they first run. */
	EXPECT_TRUE(EVENTUALLY(tasks_used() < used + 100));
	free(threads);
}

/* A reader that has paused for good holds a bounded amount, and is told. */
TEST_F(limits, paused_readers)
{
	const uint64_t max_cgroups = 512, row_bytes = 40 << 10;
	int fds[5];
	uint64_t bytes;
	char chunk[4096];

	module_reload("max_cgroups=512 retain_seconds=0");
	bytes = module_bytes("cgroups");
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		for (int j = 0; j < 480; j++)
			cgroup_create(format("batch%zu-%d", i, j));
		fds[i] = open(LOCKSTAT_DEVICE, O_RDONLY);
		/* Pause between the parent's row and most of the batch. */
		do {
			const ssize_t size =
				read(fds[i], chunk, sizeof(chunk) - 1);

			MUST(size > 0);
			chunk[size] = '\0';
		} while (!strstr(chunk, format("cgroup path=%s/batch%zu-",
					       cgroup_path(""), i)));
		for (int j = 0; j < 480; j++)
			cgroup_remove(format("batch%zu-%d", i, j));
		sleep_ns(3 * SEC);
	}
	snapshot_free(snapshot_take());

	CHECK_RANGE("bytes held", module_bytes("cgroups") - bytes, 1,
		    (max_cgroups + 1024) * row_bytes);
	EXPECT_EQ(NULL, snapshot_finish(fds[0], ""));
	EXPECT_EQ(ESTALE, errno);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
	CHECK_RANGE("bytes once they close", module_bytes("cgroups") - bytes, 0,
		    row_bytes);
}

static void tracer_prepare(const char *name)
{
	const char *event =
		format(TRACERS "/%s/events/sched/sched_switch", name);

	MUST(!mkdir(format(TRACERS "/%s", name), 0700));
	file_write(format(TRACERS "/%s/tracing_on", name), "0");
	file_write(format("%s/filter", event), "next_pid != 0");
	file_write(format("%s/enable", event), "1");
}

static void tracer_switch(const char *name, const char *on)
{
	file_write(format(TRACERS "/%s/tracing_on", name), on);
}

/* Events that were overwritten are counted all the same. */
static uint64_t tracer_finish(const char *name)
{
	uint64_t events = 0;

	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		const char *stats = file_read(
			format(TRACERS "/%s/per_cpu/cpu%d/stats", name, cpu));

		events += keyed_number(stats, "entries:") +
			  keyed_number(stats, "overrun:");
	}
	MUST(!rmdir(format(TRACERS "/%s", name)));
	return events;
}

static uint64_t switches_accounted(void)
{
	static const char *const reasons[] = { "before_load", "task_table_full",
					       "missed_event", "clock_step",
					       "cgroup_gone" };
	struct snapshot *snapshot = snapshot_take();
	uint64_t count = subtree_count(snapshot, "/", LOCKSTAT_WAKEUP) +
			 subtree_count(snapshot, "/", LOCKSTAT_PREEMPT);

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		count += snapshot_drops(snapshot, reasons[i]);
	snapshot_free(snapshot);
	return count;
}

static bool tasks_have_overflowed(void)
{
	window_close();
	return dropped("task_table_full");
}

/*
 * Every switch-in is a sample or a drop. Taking a snapshot causes a few, so one
 * tracer runs just inside the two snapshots and another just outside.
 */
TEST_F(limits, tables_far_too_small)
{
	uint64_t count, low, high;

	module_reload("max_tasks=16 max_cgroups=2 retain_seconds=0");
	tracer_prepare("inner");
	tracer_prepare("outer");
	window_open();

	tracer_switch("outer", "1");
	count = switches_accounted();
	tracer_switch("inner", "1");
	storm_start(STORM_LOCKS);
	storm_start(STORM_CGROUPS);
	storm_start(STORM_FORKS);
	sleep_ns(scaled(10 * SEC));
	/* On a slow host, a short run ends before the storms have filled the table. */
	MUST(EVENTUALLY(tasks_have_overflowed()));
	storms_stop();
	tracer_switch("inner", "0");
	count = switches_accounted() - count;
	tracer_switch("outer", "0");

	window_close();
	low = tracer_finish("inner");
	high = tracer_finish("outer");
	CHECK_RANGE("samples + drops", count, low, high);
	CHECK_AT_LEAST("drops", dropped("task_table_full"), 1);
}

SANDBOX_MAIN
