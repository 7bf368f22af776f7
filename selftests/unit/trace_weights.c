// SPDX-License-Identifier: GPL-2.0
/* The reports on recordings in which only some waits were chosen for a stack. */
#include "unit.h"

#include "frames.h"
#include "scene.h"

#define LOCK LOCKSTAT_EVENT_LOCK
#define PARK LOCKSTAT_EVENT_PARK
#define LOCKS "lockstat-trace locks -i $REC "
#define SLOWEST "lockstat-trace slowest -i $REC "
/* Times are in microseconds. */
#define JQ                                                                                       \
	"--json | jq -c 'def row: [.name, .wait.total_ns / 1e3, .wait.count, .wait.estimated]; " \
	"def sites: map([.function, .total_ns / 1e3, .count, .estimated]); "

static const struct symbol *const hot = GLOBAL("hot", "/bin/app");
static const struct stack *const get =
	STACK(LIBC("pthread_mutex_lock"), APP("get"));
static const struct stack *const put =
	STACK(LIBC("pthread_mutex_lock"), APP("put"));
static const struct stack *const scan =
	STACK(LIBC("pthread_rwlock_wrlock"), APP("scan"));
static const struct stack *const gil =
	STACK(LIBC("pthread_cond_timedwait"), APP("take_gil"), APP("eval"));
static const struct stack *const idle =
	STACK(LIBC("pthread_cond_wait"), APP("idle"));

static double now;

static void begin(uint64_t flags)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS | flags,
				    .stack_rate = 200 });
	now = 10;
}

/* The next wait of one thread. It had one chance in @weight, or none with 0. */
static struct wait next(enum lockstat_event_type type, uint64_t address,
			double us, double weight, const struct stack *stack)
{
	struct wait wait = scene_wait(7, type, now, now + us, now + us);

	now += us + 10;
	strcpy(wait.thread.process, "app");
	wait.address = address;
	wait.place = address == hot->address ? hot : NULL;
	wait.chance = weight ? round_u64(LOCKSTAT_CERTAIN / weight) : 0;
	wait.waker_chance = 0;
	wait.stack = weight ? stack : NULL;
	return wait;
}

static void add(size_t nr, enum lockstat_event_type type, uint64_t address,
		double us, double weight, const struct stack *stack)
{
	while (nr--)
		scene_add(next(type, address, us, weight, stack));
}

TEST(weights_divide_an_exact_total_among_sites)
{
	begin(0);
	add(1, LOCK, 0x40, 1000, 1, get);
	add(1, LOCK, 0x40, 100, 4, put);
	add(1, LOCK, 0x40, 100, 2, get);
	add(8, LOCK, 0x40, 100, 0, NULL);
	scene_end();
	/* The 800 us that have no stack go three to one. */
	expect_output(LOCKS JQ ".locks[] | row, (.waiting_sites | sites)'",
		      "[\"hot\",2000,11,false]\n"
		      "[[\"get\",1300,4,true],[\"put\",700,7,true]]");
	expect_output(
		LOCKS
		"| awk '/^hot/ { print $2, $3 } /get/ { print $2 } /^[*]/ { print $4 }'",
		"2.00ms 11\n*65.0%\nestimate");
	expect_output(
		LOCKS
		"| tr '\\n' ' ' | grep -c 'about 200 a second.*--stack-rate.*--all-stacks'",
		"1");
}

TEST(weights_are_silent_if_every_wait_got_its_stack)
{
	begin(0);
	add(1, LOCK, 0x40, 100, 4, get);
	add(1, PARK, 0x900, 300, 2, gil);
	scene_end();
	expect_output(
		LOCKS JQ ".recording.stacks_sampled, (.locks[] | row)'",
		"false\n[\"Python's GIL\",300,1,false]\n[\"hot\",100,1,false]");
	expect_output(LOCKS "| grep -c '[*]\\|stack' || true", "0");
}

TEST(weights_of_wakers_are_their_own)
{
	static const double weights[] = { 1, 4, 0, 0, 0 };

	begin(0);
	for (size_t i = 0; i < ARRAY_SIZE(weights); i++) {
		struct wait wait = next(LOCK, 0x40, 100, 1, get);

		wait.flags = LOCKSTAT_EVENT_HANDOFF;
		if (weights[i]) {
			wait.waker_chance = LOCKSTAT_CERTAIN / weights[i];
			wait.waker_stack = i ? put : get;
		}
		scene_add(wait);
	}
	scene_end();
	expect_output(LOCKS JQ
		      ".locks[] | .waiting_sites, .releasing_sites | sites'",
		      "[[\"get\",500,5,false]]\n"
		      "[[\"put\",400,4,true],[\"get\",100,1,true]]");
}

TEST(weights_name_a_heap_lock)
{
	begin(0);
	add(1, LOCK, 0x100, 300, 1, get);
	add(1, LOCK, 0x100, 100, 8, put);
	add(7, LOCK, 0x100, 100, 0, NULL);
	add(2, LOCK, 0x200, 30, 0, NULL);
	scene_end();
	expect_output(LOCKS JQ ".locks[] | row'",
		      "[\"put+0x4\",1100,9,false]\n[\"0x200\",60,2,false]");
}

/* A row for each would put the table's locks below the lone one. */
TEST(weights_pool_many_heap_locks_with_no_stack)
{
	begin(0);
	add(1, LOCK, 0x100, 500, 1, put);
	for (uint64_t i = 0; i < 100; i++)
		add(1, LOCK, 0x1000 + 64 * i, 20, i % 10 ? 0 : 10, get);
	scene_end();
	expect_output(
		LOCKS JQ
		"(.locks[] | row + [.instances]), (.locks[0].waiting_sites | sites)'",
		"[\"[no stack chosen]\",1800,90,false,90]\n"
		"[\"put+0x4\",500,1,false,1]\n"
		"[\"get+0x4\",200,10,false,10]\n"
		"[[\"get\",1800,90,true]]");
}

TEST(weights_a_stack_reveals_its_word)
{
	begin(0);
	add(2, PARK, 0x100, 100, 0, NULL);
	add(1, PARK, 0x100, 1000, 1, scan);
	add(1, PARK, 0x100, 100, 4, scan);
	/* Its stack was lost. */
	add(1, PARK, 0x100, 100, 4, NULL);
	/* A condition variable, right beside the lock. */
	add(3, PARK, 0x104, 7, 0, NULL);
	scene_end();
	expect_output(
		LOCKS JQ
		"(.locks[] | row), [.park_total_ns, .park_count, .park_estimated]'",
		"[\"scan+0x4\",1400,5,false]\n[21000,3,false]");
	expect_output(
		SLOWEST JQ "[.waits[] | .type + \" \" + .stack_state]'",
		"[\"lock present\",\"lock not_chosen\",\"lock not_chosen\",\"lock present\",\"lock lost\"]");
	expect_output(SLOWEST "| awk '$1 == \"stack\" { print $2 }'",
		      "not\nnot\nlost,");
}

TEST(weights_a_reused_word_reveals_nothing)
{
	begin(0);
	add(1, PARK, 0x100, 100, 2, scan);
	add(1, PARK, 0x100, 500, 2, idle);
	add(5, PARK, 0x100, 300, 0, NULL);
	scene_end();
	expect_output(
		LOCKS JQ
		"(.locks[] | row), [.park_total_ns, .park_count, .park_estimated]'",
		"[\"scan+0x4\",200,2,true]\n[1000000,2,true]");
}

TEST(weights_tell_of_words_that_no_stack_revealed)
{
	begin(0);
	for (uint64_t i = 0; i < 40; i++)
		add(1, PARK, 0x1000 + 64 * i, 20, i % 4 ? 0 : 4, scan);
	scene_end();
	expect_output(LOCKS JQ "(.locks[] | row), .hidden_lock_ns'",
		      "[\"scan+0x4\",200,10,false]\n600000");
}

TEST(weights_estimate_locks_that_only_a_stack_shows)
{
	begin(0);
	add(2, PARK, 0x100, 100, 4, gil);
	add(6, PARK, 0x100, 100, 0, NULL);
	/* The GIL's own mutex. */
	add(1, LOCK, 0x180, 10, 2, gil);
	add(2, LOCK, 0x180, 10, 0, NULL);
	add(1, PARK, 0x200, 1000, 2, idle);
	add(1, PARK, 0x200, 1000, 0, NULL);
	scene_end();
	/* The error is 100 us times the root of 2 x 4 x 3. */
	expect_output(
		LOCKS "--parks " JQ "(.locks[] | row, .wait.error_ns), "
		      "(.parks[].wait | [.total_ns, .count, .estimated])'",
		"[\"Python's GIL\",830,11,true]\n489898\n[2000000,2,true]");
	expect_output(LOCKS
		      "| tr -s ' ' | grep -o '^idle.* [*]2 \\|LOST is rough.*'",
		      "LOST is rough: its standard error is up to 59.0%\n"
		      "idle+0x4 *2.00ms *2 ");
}

TEST(weights_do_not_rule_out_locks)
{
	begin(0);
	add(3, PARK, 0x100, 100, 0, NULL);
	scene_end();
	expect_output(
		LOCKS "--parks | grep '^No'",
		"No wait is known to be for a lock, but 3 of the parks got no stack to tell by.");
	begin(RECORDING_CHOSEN_ONLY);
	scene_end();
	expect_output("{ " LOCKS "; " SLOWEST
		      "; lockstat-trace locks --diff $REC $REC; } | "
		      "grep -o '^No [a-z]*\\|^Short waits may be missing'",
		      "No wait\nNo wait\nShort waits may be missing\nNo wait");
}

TEST(weights_in_a_profile_of_chosen_waits)
{
	struct wait wait;

	begin(RECORDING_CHOSEN_ONLY);
	add(4, LOCK, 0x40, 5000, 1, get);
	wait = next(LOCK, 0x40, 20, 1024, put);
	wait.convoy_preempted_ns = 10000;
	scene_add(wait);
	add(2, LOCK, 0x100, 100, 1.25, get);
	wait = next(LOCKSTAT_EVENT_KERNEL_SPIN, 0x900, 10, 2, NULL);
	wait.kernel_stack = STACK(KERNEL("_raw_spin_lock"), KERNEL("dput"));
	scene_add(wait);
	scene_row(1, "read", 7, 1, 2, 3);
	scene_end();
	expect_output(
		LOCKS JQ
		"(.locks[] | row[:2] + [.wait.estimated]), (.locks[0] | .wait.count, .convoy_preempted_ns, "
		"(.wait | .p99_ns < 25000, .max_ns > 4e6, .few_samples[0]), (.waiting_sites | sites))'",
		"[\"hot\",40480,true]\n[\"get+0x4\",250,true]\n[\"dput+0x4\",20,true]\n"
		"1028\n10240000\ntrue\ntrue\n\"p99_ns\"\n"
		"[[\"put\",20480,1024,true],[\"get\",20000,4,true]]");
	expect_error("lockstat-trace requests $IN",
		     "only the waits that were chosen");
	expect_error("lockstat-trace whatif $IN",
		     "only the waits that were chosen");
}

TEST(weights_leave_out_the_delay_of_a_wakers_stack)
{
	struct wait wait;

	begin(RECORDING_CHOSEN_ONLY);
	wait = next(LOCK, 0x40, 20, 100, get);
	wait.end_ns += 12000;
	wait.cue_ns = 9000;
	scene_add(wait);
	scene_end();
	expect_output(LOCKS JQ ".locks[] | row'", "[\"hot\",2300,100,true]");
	expect_output(
		"lockstat-trace flame -i $REC 2>/dev/null | sed 's/.*;//'",
		"[lock hot] 2000\n[wakeup] 300");
}

TEST(weights_saturate)
{
	begin(RECORDING_CHOSEN_ONLY);
	add(1, LOCK, 0x40, 1e12, LOCKSTAT_CERTAIN, get);
	scene_end();
	expect_output(LOCKS "--json | grep -o '\"total_ns\":[0-9]*' | head -n1",
		      "\"total_ns\":18446744073709551615");
}

TEST(weights_in_a_diff)
{
	begin(0);
	add(1, LOCK, 0x40, 100, 4, get);
	add(3, LOCK, 0x40, 100, 0, NULL);
	scene_sleep(7, 999000, 999000);
	scene_end();
	expect_output(
		"lockstat-trace locks --diff $REC $REC | grep -A1 ^get | tr -s ' '",
		"get *400us/s *400us/s *+0ns/s *~100us *~100us\n"
		" the choice of stacks may explain this change");
}

/* Three locks lose 70, 25 and 5%, the first in short waits, beside an idle pool. */
TEST(weights_recover_a_random_load)
{
	const struct stack *const stacks[] = { get, gil, put, idle };
	static const double lengths[] = { 20, 250, 500, 5000 };
	static const size_t one_in[] = { 1, 35, 350, 10 };

	for (int chosen_only = 0; chosen_only < 2; chosen_only++) {
		begin(chosen_only ? RECORDING_CHOSEN_ONLY : 0);
		for (size_t i = 0; i < 35000; i++) {
			for (size_t k = 0; k < ARRAY_SIZE(stacks); k++) {
				const double weight =
					lengths[k] < 500 ? 500 / lengths[k] : 1;
				const bool chosen =
					!(next_random() % (uint64_t)weight);

				if (!(i % one_in[k]) &&
				    (chosen || !chosen_only))
					add(1, k % 2 ? PARK : LOCK,
					    0x100 * (k + 1), lengths[k],
					    chosen ? weight : 0, stacks[k]);
			}
		}
		scene_end();
		expect_output(
			LOCKS JQ
			"[[.locks[].wait.total_ns], [70, 25, 5]] | transpose | "
			"map(.[0] / 1e7 / .[1] - 1 | fabs < 0.1)'",
			"[true,true,true]");
	}
}

TEST(weights_slowest_says_what_a_sleep_was)
{
	struct wait wait;

	begin(0);
	wait = next(LOCKSTAT_EVENT_SLEEP, 0, 200, 1, idle);
	wait.kernel_stack = STACK(KERNEL("schedule"), KERNEL("pipe_read"));
	scene_add(wait);
	add(1, LOCKSTAT_EVENT_SLEEP, 0, 100, 0, NULL);
	scene_end();
	expect_output(SLOWEST "--all " JQ "[.waits[].sleep_kind]'",
		      "[\"pipe\",null]");
	expect_output(SLOWEST "--all | awk '$1 == \"sleep\" { print $2 }'",
		      "pipe");
}

static void make_request(const struct stack *other)
{
	begin(0);
	add(1, PARK, 0x100, 1000, 1, scan);
	add(1, PARK, 0x100, 100, 0, NULL);
	add(1, PARK, 0x200, 300, 1, other);
	add(1, PARK, 0x200, 40, 0, NULL);
	scene_row(1, "read", 7, 0, 5, now);
	/* This one is outside the request. */
	now += 100;
	add(1, PARK, 0x200, 70, 0, NULL);
	scene_end();
}

TEST(weights_requests_know_lock_words_and_doubt_other_parks)
{
	make_request(idle);
	expect_output(
		"lockstat-trace requests $IN " JQ
		"[.all.parts.lock_ns, .all.parts.sleep_ns, .doubtful_sleep_ns]'",
		"[1100000,340000,0]");
	make_request(gil);
	expect_output(
		"lockstat-trace requests $IN 2>$T/err " JQ
		"[.all.parts.lock_ns, .all.parts.sleep_ns, .doubtful_sleep_ns]'; grep -c all-stacks $T/err",
		"[1400000,40000,40000]\n1");
	expect_output(
		"for c in requests 'requests --request 1' whatif; do "
		"{ lockstat-trace $c $IN || true; } | grep -A1 '^Warning: 40.0us' | grep -c all-stacks; done",
		"1\n1\n1");
}
