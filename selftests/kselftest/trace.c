// SPDX-License-Identifier: GPL-2.0
/* lockstat-trace finds the hot lock, by name, and its recordings survive. */
#include <sys/stat.h>

#include "lib/trace.h"

#define CONTEND(mode) format("%s %s", sibling_program("contend"), mode)
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define HOT_MUTEX "global hot_lock take_hot"
/* Waits until the recorder has flushed many waits; names alone can take 4 KiB. */
#define AWAIT_WAITS                                                            \
	"until [ \"$(stat -c%%s lockstat.rec 2>&-)\" -gt 16000 ] 2>&-; do sleep 0.2; done; "

TRACE_SANDBOX(hot);

FIXTURE_VARIANT(hot)
{
	const char *program, *mode, *lock;
};

/* The first five are PIE and have no frame pointers, like the libc. */
FIXTURE_VARIANT_ADD(hot, mutex){ "contend", "mutex", HOT_MUTEX };
FIXTURE_VARIANT_ADD(hot, pi_mutex){ "contend", "pi", HOT_MUTEX };
FIXTURE_VARIANT_ADD(hot, heap){ "contend", "heap", "heap take_hot take_hot" };
FIXTURE_VARIANT_ADD(hot, shared_mutex){ "contend_cxx", "",
					"global shop::hot_lock shop::use_hot" };
FIXTURE_VARIANT_ADD(hot, rust){
	"contend_rust", "",
	"global contend_rust::HOT_LOCK contend_rust::use_hot"
};
FIXTURE_VARIANT_ADD(hot, static_32_bit){ "contend32", "mutex", HOT_MUTEX };

TEST_F(hot, lock_is_first)
{
	const char *program = sibling_program(variant->program);
	uint64_t truth;

	if (access(program, X_OK))
		SKIP(return, "%s was not built", variant->program);
	truth = record("", format("%s %s", program, variant->mode));
	CHECK_NEAR("time lost", FIRST_LOCK(variant->lock), truth, 5);
}

TRACE_SANDBOX(trace);

TEST_F(trace, releases_and_idle_pools)
{
	struct stat st;

	record("", CONTEND("mutex"));
	EXPECT_TEXT(
		"[\"hot_lock\",\"give_hot\",\"cool_lock\",true,0]",
		trace_query(
			"locks --parks",
			"[.locks[0].name, .locks[0].releasing_sites[0].function, .locks[1].name, "
			"(.parks[0] | .wait.count >= 8 and any(.stack[]; . == \"pool_thread\")), "
			".recording.lost_waits + .recording.lost_stacks]"));
	MUST(!stat("lockstat.rec", &st));
	EXPECT_EQ(0600, st.st_mode & 07777);
}

/* The environment lies on the main thread's stack, well within 63 KiB. */
TEST_F(trace, no_stack_bytes_are_kept)
{
	record("--stack-size 63K", "env SECRET=swordfish sleep 0.1");
	EXPECT_TEXT(
		"1",
		output_of(
			"lockstat-trace flame | grep -c 'nanosleep.*\\[sleep\\]'"));
	EXPECT_TEXT("0", output_of("grep -c swordfish lockstat.rec || true"));
}

TEST_F(trace, stack_through_a_signal_handler)
{
	record("", CONTEND("signal"));
	EXPECT_TEXT(
		"hot_thread raise use_hot take_hot pthread_mutex_lock",
		trace_query(
			"slowest --top 0",
			"first(.waits[] | select(.lock == \"hot_lock\")).stack | reverse | "
			"map(select(test(\"^(libc.so|.vdso)\") | not)) | join(\" \")"));
}

TEST_F(trace, stripped_program)
{
	record("", sibling_program("contend_stripped"));
	EXPECT_TEXT(
		"global contend_stripped+0x contend_stripped+0x",
		trace_query(
			"locks",
			".locks[0] | [.kind, .name, .waiting_sites[0].site] | "
			"join(\" \") | gsub(\"0x[0-9a-f]+\"; \"0x\")"));
}

/* Outside the container, its program's path leads to another program. */
TEST_F(trace, other_mount_and_pid_namespaces)
{
	uint64_t truth;

	cgroup_create("box");
	output_of(format("mkdir bin && cp %s bin/app",
			 sibling_program("contend_stripped")));
	truth = record(
		format("--cgroup %s", cgroup_path("box")),
		format("unshare -mpf sh -c 'mount -t tmpfs none bin && cp %s bin/app && exec bin/app'",
		       sibling_program("contend")));
	CHECK_NEAR("time lost", FIRST_LOCK(HOT_MUTEX), truth, 5);
	EXPECT_TEXT(
		format("%s 1 true", cgroup_path("box")),
		trace_query(
			"slowest --top 0",
			"first(.waits[] | select(.lock == \"hot_lock\")) | "
			"\"\\(.cgroup) \\(.thread.ns_pid) \\(.thread.pid > 1)\""));
}

/* The module and perf keep the host's time, whatever the recorder's clock says. */
TEST_F(trace, recorder_in_a_time_namespace)
{
	static const int offsets[] = { -2, 86400 };

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		const char *truth = output_of(format(
			"unshare -Tf --monotonic %d lockstat-trace record -- %s",
			offsets[i], CONTEND("mutex")));
		const uint64_t lost = strtoull(truth, NULL, 10);

		CHECK_NEAR("time lost", FIRST_LOCK(HOT_MUTEX), lost, 5);
	}
}

TEST_F(trace, shared_memory_is_one_row)
{
	const uint64_t truth = record("", CONTEND("shared"));

	CHECK_EXACT("processes",
		    trace_number("locks", ".locks[0].pids | length"), 3);
	CHECK_NEAR("time lost",
		   FIRST_LOCK("shared /memfd:ledger (deleted) take_hot"), truth,
		   5);
}

TEST_F(trace, short_lived_processes_are_one_row)
{
	const uint64_t truth = record(
		"",
		format("sh -c 'for i in $(seq 60); do %s; done | awk \"{ ns += \\$1 } END { printf \\\"%%.0f\\\", ns }\"'",
		       CONTEND("brief")));

	CHECK_EXACT("processes",
		    trace_number("locks", ".locks[0].pids | length"), 60);
	CHECK_NEAR("time lost", FIRST_LOCK(HOT_MUTEX), truth, 5);
}

TEST_F(trace, pod_and_container)
{
	static const char *const scopes[] = { "--pod shop/web",
					      "--container 0123456789ab" };

	output_of("mkdir logs && ln -s gone logs/web_shop_app-" ID ".log");
	MUST(!setenv("LOCKSTAT_CONTAINER_LOGS", "logs", 1));
	nap_in("crio-" ID);
	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		record(scopes[i], CONTEND("brief"));
		EXPECT_TEXT(cgroup_path("crio-" ID),
			    trace_query("slowest",
					"[.waits[].cgroup] | unique[]"));
	}
}

/* A second copy runs beside it, and must not be seen. */
TEST_F(trace, running_process_whose_file_is_gone)
{
	output_of(format(
		"cp %s app; ./app forever >&- & a=$!; ./app forever >&- & b=$!; "
		"sleep 0.3; rm app; echo $a >pid; "
		"lockstat-trace record --pid $a --duration 300ms; s=$?; kill $a $b; exit $s",
		sibling_program("contend")));
	EXPECT_TEXT(
		format("[%s,300000000]", file_read("pid")),
		trace_query(
			"locks",
			"([.locks[].pids[]] | unique) + [.recording.duration_ns]"));
	/* Two of the three threads are waiting, but for their pauses. */
	CHECK_RANGE("time lost", FIRST_LOCK(HOT_MUTEX), 450 * MSEC, 600 * MSEC);
}

TEST_F(trace, without_stacks)
{
	const uint64_t truth = record("--no-stacks", CONTEND("mutex"));

	CHECK_NEAR("time lost", FIRST_LOCK("global hot_lock "), truth, 5);
}

TEST_F(trace, filtered_and_sampled)
{
	record("--min 2ms --sample 2", CONTEND("mutex"));
	EXPECT_TEXT(
		"[2000000,2,true]",
		trace_query(
			"slowest --all --top 0",
			"[.recording.min_ns, .recording.sample_period, all(.waits[]; .total_ns >= 2000000)]"));
	CHECK_RANGE("of 59 lock waits",
		    trace_number("locks", ".locks[0].wait.count"), 8, 52);
}

TEST_F(trace, killed_recorder)
{
	cgroup_create("app");
	output_of(format(
		"lockstat-trace record --cgroup %s -- %s >&- & " AWAIT_WAITS
		"kill -KILL $!",
		cgroup_path("app"), CONTEND("forever")));
	FIRST_LOCK(HOT_MUTEX);
	output_of("lockstat-trace locks 2>&1 | grep 'was cut short'");
}

/* While the recorder is stopped, the smallest ring overflows. */
TEST_F(trace, stalled_recorder_counts_its_losses)
{
	cgroup_create("app");
	output_of(format(
		"lockstat-trace record --buffer 128K --cgroup %s -- %s >&- & " AWAIT_WAITS
		"kill -STOP $!; sleep 3; kill -CONT $!; sleep 0.5; kill $!; wait $!",
		cgroup_path("app"), CONTEND("forever")));
	EXPECT_TEXT(
		"true",
		trace_query(
			"locks",
			".recording | .complete and .lost_waits > 0 and .lost_stacks > 0"));
	FIRST_LOCK(HOT_MUTEX);
}

TEST_F(trace, flight_keeps_the_end_until_a_signal)
{
	/* Under lockdep, waits for free mutexes would crowd out the rest. */
	record("--flight 16K --min 200us",
	       format("sh -c '%s; kill -USR1 $PPID; sleep 1; touch spared'",
		      CONTEND("mutex 20000")));
	EXPECT_EQ(0, access("spared", F_OK));
	FIRST_LOCK(HOT_MUTEX);
	CHECK_RANGE("waits kept", trace_number("locks", ".recording.waits"), 40,
		    100);
	CHECK_RANGE("of over 1.2 s",
		    trace_number("locks", ".recording.duration_ns"), 100 * MSEC,
		    800 * MSEC);
}

/* The sleep is longer than the trigger, and is no delay. */
TEST_F(trace, flight_ends_at_a_slow_wait)
{
	record("--flight 1M --trigger 100ms",
	       format("sh -c 'sleep 0.3; %s'", CONTEND("mutex 120000")));
	EXPECT_TEXT(
		"[\"hot_lock\",true,true]",
		trace_query(
			"slowest",
			".waits |= map(select(.unfinished | not)) | "
			"[.waits[0].lock, .waits[1].delay_ns < 100000000, "
			"(.waits[0] | .start_ns + .total_ns) == (.recording | .start_ns + .duration_ns)]"));
}

TEST_F(trace, slowest_names_the_quota_and_the_neighbour)
{
	const char *spin = "sh -c 'while :; do :; done'";
	const pid_t hog = worker_spawn("hog", 0, FAIR, spin_forever, NULL);

	NEED_METRIC("throttle");
	cgroup_limit("app", 20 * MSEC, 100 * MSEC);
	worker_start(hog);
	record(format("--cgroup %s --duration 600ms", cgroup_path("app")),
	       spin);
	worker_kill(hog);
	CHECK_RANGE("throttled",
		    trace_number("slowest", ".waits[0].throttled_ns"),
		    30 * MSEC, 200 * MSEC);
	if (nr_cpus() > 1)
		return;
	EXPECT_TEXT(
		cgroup_path("hog"),
		trace_query("slowest --top 0",
			    "[.waits[] | select(.throttled_ns == 0)] | "
			    "group_by(.culprit) | max_by(length)[0].culprit"));
}

TEST_F(trace, errors_keep_the_old_recording)
{
	static const char *const cases[][2] = {
		{ "lockstat-trace record -- /no/such",
		  "cannot run '/no/such'" },
		{ "lockstat-trace record --pid 99999999", "no process" },
		{ "lockstat-trace record --cgroup /no/such", "unknown cgroup" },
		{ "lockstat-trace record -o /no/such -- touch ran",
		  "cannot write /no/such" },
		{ "lockstat-trace record -o /dev/full -- true",
		  "No space left" },
		{ "unshare -pf lockstat-trace record -- true",
		  "pid namespace" },
		{ "unshare -Tmf --monotonic 9 sh -c 'umount -l /proc && lockstat-trace record -- true'",
		  "time namespace" },
		{ "setpriv --bounding-set -sys_admin lockstat-trace record -- true",
		  "CAP_SYS_ADMIN" },
	};

	output_of("echo old >lockstat.rec");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		output_of(format(
			"said=$(%s 2>&1); status=$?; echo \"$status $said\"; "
			"[ $status = 2 ] && echo \"$said\" | grep -qF \"%s\"",
			cases[i][0], cases[i][1]));
	EXPECT_NE(0, access("ran", F_OK));
	record("", "true");
	EXPECT_TEXT("old", file_read("lockstat.rec.old"));
}

SANDBOX_MAIN
