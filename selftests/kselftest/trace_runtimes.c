// SPDX-License-Identifier: GPL-2.0
/* With other people's software: the locks of Java, Python and Go; pprof and perf. */
#include "lib/trace.h"

TRACE_SANDBOX(runtimes);

/* selftests/rig/runtimes.sh fills this folder. */
#define RUNTIMES sibling_program("runtimes")
#define NEED_RUNTIMES()                                                        \
	do {                                                                   \
		if (access(RUNTIMES, X_OK))                                    \
			SKIP(return,                                           \
				   "only the x86-64 guest has the runtimes");  \
	} while (0)

/* Nanoseconds in the whole stacks that have these frames, outermost first. */
static uint64_t time_under(const char *frames)
{
	return 1000 *
	       strtoull(
		       output_of(format(
			       "grep -v truncated folded | grep -E '%s' | awk '{ sum += $NF } END { print sum + 0 }'",
			       frames)),
		       NULL, 10);
}

/* With no flags, and in a container. */
TEST_F(runtimes, java_stacks_are_whole_and_named)
{
	uint64_t truth;

	NEED_RUNTIMES();
	truth = record(
		"",
		format("unshare -mpf --mount-proc sh -c 'r=$(realpath %s); mount -t tmpfs none /tmp; cd /; "
		       "exec $r/java/bin/java -cp $r Contend'",
		       RUNTIMES));
	output_of("lockstat-trace flame >folded");
	CHECK_NEAR(
		"time lost at the monitor, in compiled code",
		time_under(
			";JavaCalls::call_helper;StubRoutines[^;]*;Contend.run;Contend.useHot;"
			"monitorenter[^;]*;.*ObjectMonitor::enter"),
		truth, 5);
	CHECK_RANGE(
		"time lost at the ReentrantLock",
		time_under(
			";Contend.run;Contend.useCool;java.util.concurrent.locks.ReentrantLock.lock;"
			"java.util.concurrent.locks.ReentrantLock[$]Sync.lock;.*"
			"LockSupport.park;jdk.internal.misc.Unsafe.park;"),
		5 * MSEC, 100 * MSEC);
}

/*
 * While both threads spin, one of them is always waiting for the GIL. As batch
 * tasks, neither preempts the other between its giving up the GIL and its wait.
 */
TEST_F(runtimes, python_gil)
{
	NEED_RUNTIMES();
	record("",
	       format("chrt -b 0 env LD_LIBRARY_PATH=%s/python/lib %s/python/bin/python3 -IS -c '"
		      "import _thread, time\n"
		      "end = time.monotonic() + 0.5\n"
		      "def spin():\n"
		      "    while time.monotonic() < end: pass\n"
		      "_thread.start_new_thread(spin, ())\n"
		      "spin()\n"
		      "time.sleep(0.05)'",
		      RUNTIMES, RUNTIMES));
	CHECK_RANGE(
		"time lost",
		trace_number(
			"locks",
			".locks[0] | select(.kind == \"gil\").wait.total_ns"),
		250 * MSEC, 550 * MSEC);
}

TEST_F(runtimes, go_is_explained)
{
	NEED_RUNTIMES();
	/* It takes long to start, and need not get that far. */
	record("--duration 300ms",
	       format("%s/go-program --version 2>&1", RUNTIMES));
	output_of("lockstat-trace locks | grep 'sync.Mutex cannot be seen'");
	record("", "sleep 0.1");
	EXPECT_TEXT("false", trace_query("locks", ".has_go"));
}

/* The program's own account includes the wait for a CPU after each handoff. */
TEST_F(runtimes, pprof_names_the_waiting_function)
{
	uint64_t truth;
	char *name;

	NEED_RUNTIMES();
	truth = record("", sibling_program("contend"));
	output_of("lockstat-trace flame --format pprof >waits.pb.gz");
	CHECK_NEAR(
		"time lost",
		strtoull(
			output_of(format(
				"%s/pprof -top -unit=ns -tagfocus=wait=lock,wakeup waits.pb.gz | awk 'top { print $1 + 0, $NF; exit } { top = $1 == \"flat\" }' OFMT=%%.0f",
				RUNTIMES)),
			&name, 10),
		truth, 5);
	EXPECT_STREQ(" take_hot", name);
}

/* No program of ours is running. */
TEST_F(runtimes, perf_takes_the_waiters_stack)
{
	const char *perf =
		format("LD_LIBRARY_PATH=%s/perf/lib %s/perf/bin/perf", RUNTIMES,
		       RUNTIMES);
	uint64_t truth;

	NEED_RUNTIMES();
	truth = strtoull(
		output_of(format(
			"%s record -qNB -o perf.data --no-bpf-event -e lockstat:lock_wait --call-graph dwarf -- %s",
			perf, sibling_program("contend"))),
		NULL, 10);
	CHECK_NEAR(
		"time lost in take_hot",
		strtoull(
			output_of(format(
				"%s script -i perf.data --no-inline -F trace,ip,sym | awk -F '[= ]+' '$1 == \"wait_ns\" { ns = $2 } / take_hot$/ { sum += ns } END { printf \"%%.0f\", sum }'",
				perf)),
			NULL, 10),
		truth, 5);
}

SANDBOX_MAIN
