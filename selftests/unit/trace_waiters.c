// SPDX-License-Identifier: GPL-2.0
/* The reports on waits that were under way when the recording ended. */
#include "unit.h"

#include "frames.h"
#include "scene.h"

#define LOCKS "lockstat-trace locks -i $REC "
#define SLOWEST "lockstat-trace slowest -i $REC "
#define MS UINT64_C(1000000)
/* The recording ends 1 ms later, and so lasts a second. */
#define END_US 999000

static const struct symbol *const hot = GLOBAL("hot", "/bin/app");
static const struct stack *const get =
	STACK(LIBC("pthread_mutex_lock"), APP("get"));
static const struct stack *const put =
	STACK(LIBC("pthread_mutex_lock"), APP("put"));

static void begin(uint64_t sample_period)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS,
				    .sample_period = sample_period });
}

/* For the holder's own heap lock, or with no holder for the global one. */
static struct wait stuck(uint32_t tid, uint64_t age_ms, uint32_t holder)
{
	struct wait wait =
		scene_wait(tid, LOCKSTAT_EVENT_LOCK, END_US, END_US, END_US);

	wait.flags = LOCKSTAT_EVENT_UNFINISHED;
	wait.start_ns -= age_ms * MS;
	wait.address = 0x100 * holder;
	wait.place = holder ? NULL : hot;
	wait.stack = tid % 2 ? get : put;
	wait.holder_tid = holder;
	strcpy(wait.thread.process, "app");
	return wait;
}

static void add_finished(void)
{
	struct wait wait = scene_wait(1, LOCKSTAT_EVENT_LOCK, 10, 910, 1010);

	wait.flags = LOCKSTAT_EVENT_HANDOFF;
	wait.convoy_throttled_ns = MS / 2;
	wait.place = hot;
	wait.stack = get;
	scene_add(wait);
}

TEST(waiters_count_in_lost_alone)
{
	begin(0);
	add_finished();
	scene_add(stuck(3, 5000, 0));
	scene_end();
	expect_output(LOCKS
		      "| awk '/^hot/ { print $2, $3, $4, $5, $6 }' | head -n1",
		      "1.00s 2 ~999us ~100us 50.0%");
	expect_output(
		LOCKS
		"--json | jq -c '[.locks[0] | .wait.unfinished_ns, .handoff.count], "
		"[.waiting[] | .thread.tid, .lock, .age_ns, .site]'",
		"[999000000,1]\n[3,\"hot\",5000000000,\"get+0x4\"]");
}

/* As the first thread to wait for one of a JVM's monitors does. */
TEST(waiters_age_through_their_timeouts)
{
	for (int handoff = 0; handoff <= 1; handoff++) {
		struct wait first = scene_wait(3, LOCKSTAT_EVENT_LOCK, 199000,
					       898990, 898990);

		first.flags = handoff ? LOCKSTAT_EVENT_HANDOFF : 0;
		first.place = hot;
		begin(0);
		scene_add(first);
		scene_add(stuck(3, 100, 0));
		scene_end();
		expect_output(LOCKS "--json | jq '.waiting[0].age_ns / 1e6'",
			      handoff ? "100" : "800");
	}
}

TEST(waiters_are_not_scaled_up_in_a_diff)
{
	begin(10);
	add_finished();
	scene_add(stuck(3, 200, 0));
	scene_end();
	expect_output(
		"lockstat-trace locks --diff $REC $REC | awk '/^get/ { print $2 }'",
		"210ms/s");
}

TEST(waiters_are_listed_oldest_first_unless_young)
{
	struct wait wait = stuck(4, 3000, 0);

	begin(0);
	scene_add(stuck(2, 1, 0));
	scene_add(stuck(3, 20, 0));
	wait.flags |= LOCKSTAT_EVENT_NO_START;
	scene_add(wait);
	scene_add(stuck(5, 700, 0));
	scene_end();
	expect_output(LOCKS "--top 2 | sed -n '/^STILL/,/^$/p' | tr -s ' '",
		      "STILL WAITING FOR AGE THREAD PROCESS\n"
		      "hot over 3.00s worker/4 app/50\n in put+0x4\n"
		      "hot 700ms worker/5 app/50\n in get+0x4\n"
		      "1 more not shown; --top 0 shows all.\n"
		      "1 more had waited for under 10.0ms.\n");
	/* No wait has ended, so there is no percentile and no convoy. */
	expect_output(LOCKS "| awk '/global/ { print $4, $5, $6 }'", "- - -");

	begin(0);
	scene_add(stuck(2, 1, 0));
	scene_end();
	expect_output(LOCKS "| grep -c 'STILL\\|more' || true", "0");
}

#define CYCLES LOCKS "--json | jq -c '[.deadlocks[] | [.threads[].thread.tid]]'"

TEST(waiters_in_a_cycle_are_a_deadlock)
{
	begin(0);
	/* The first only queues behind the cycle. */
	scene_add(stuck(9, 9000, 1));
	scene_add(stuck(1, 100, 2));
	scene_add(stuck(2, 400, 1));
	scene_add(stuck(5, 200, 5));
	scene_end();
	expect_output(CYCLES, "[[2,1],[5]]");
	expect_output(
		LOCKS "--top 1 | sed -n '3,/^$/p' | tr -s ' '",
		"DEADLOCK: each of 2 threads waits for a lock that the next one holds.\n"
		"WAITS FOR AGE THREAD PROCESS\n"
		"heap lock 0x100 400ms worker/2 app/50\n in put+0x4\n held by worker/1\n"
		"heap lock 0x200 100ms worker/1 app/50\n in get+0x4\n held by worker/2\n"
		"1 more not shown; --top 0 shows all.\n");
}

TEST(waiters_are_no_deadlock_without_a_lasting_cycle)
{
	struct wait wait;

	begin(0);
	/* One is too young. */
	scene_add(stuck(1, 99, 2));
	scene_add(stuck(2, 400, 1));
	/* The holder waits for a condition. */
	scene_add(stuck(3, 400, 4));
	wait = stuck(4, 400, 3);
	wait.type = LOCKSTAT_EVENT_PARK;
	wait.stack = STACK(LIBC("pthread_cond_wait"), APP("idle"));
	scene_add(wait);
	/* One has been woken. */
	scene_add(stuck(5, 400, 6));
	wait = stuck(6, 400, 5);
	wait.runnable_ns -= MS;
	scene_add(wait);
	/* The chain ends. */
	scene_add(stuck(7, 400, 8));
	scene_add(stuck(8, 400, 0));
	scene_end();
	expect_output(CYCLES, "[]");
	expect_output(LOCKS "| grep -ci deadlock || true", "0");
}

TEST(waiters_in_slowest_have_unknown_parts)
{
	struct wait wait = stuck(4, 300, 0);

	begin(0);
	scene_add(stuck(3, 5000, 0));
	wait.runnable_ns -= 100 * MS;
	scene_add(wait);
	scene_end();
	expect_output(SLOWEST "| grep ^worker | tr -s ' '",
		      "worker/3 lock 5.00s 5.00s - ? 0 not yet\n"
		      "worker/4 lock 300ms 200ms ? ? 0 not yet");
	expect_output(
		SLOWEST
		"--json | jq -c '.waits[] | [.unfinished, .wakeup_ns, .throttled_ns, "
		".convoy_throttled_ns, .convoy_preempted_ns, .culprit_ns]'",
		"[true,0,null,null,null,null]\n[true,null,null,null,null,null]");
}

TEST(waiters_add_no_cpu_to_the_model)
{
	struct wait wait = stuck(7, 100, 0);

	scene_begin((struct scene){ .cpus = 1 });
	scene_thread(7);
	scene_row(1, "read", 7, 100, 100, 300);
	wait.cpu = 5;
	scene_add(wait);
	scene_end();
	expect_output(
		"lockstat-trace requests $IN --json | jq .all.parts.cpu_ns",
		"200000");
	expect_output(
		"{ lockstat-trace whatif $IN --json || true; } | jq .model.cpus",
		"1");
}
