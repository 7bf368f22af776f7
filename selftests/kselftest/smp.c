// SPDX-License-Identifier: GPL-2.0
/*
 * Races between CPUs. An emulated CPU can stall at any moment, so these tests
 * check counts, and only such bounds on time as a stall cannot break.
 */
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>

#include "lib/advice.h"
#include "lib/pair.h"
#include "lib/test.h"

#define CPUS 4

/* On PREEMPT_RT, such a hog starves RCU's threads, and changes to cgroups hang. */
#define NEED_ENDLESS_REALTIME()                                                \
	do {                                                                   \
		if (!access("/sys/kernel/realtime", F_OK))                     \
			SKIP(return, "a real-time hog would stall RCU");       \
	} while (0)

SANDBOX(smp);

struct player {
	atomic_uint *turn;
	unsigned int side;
	uint64_t sleeps;
};

static void play(void *arg)
{
	struct player *player = arg;
	atomic_uint *turn = player->turn;
	const unsigned int other = !player->side;
	uint64_t start;

	/* A first touch of shared memory can sleep. */
	atomic_fetch_add(turn, 0);
	start = own_sleeps();
	for (int i = 0; i < 2000; i++) {
		while (*turn == other)
			futex(turn, FUTEX_WAIT, other, 0);
		*turn = other;
		futex(turn, FUTEX_WAKE, 1, 0);
	}
	player->sleeps = own_sleeps() - start;
}

/* A wake that overtakes the switch-out is neither lost nor counted twice. */
TEST_F(smp, ping_pong)
{
	struct player *players = shared_alloc(CPUS * sizeof(*players));
	atomic_uint *turns = shared_alloc(CPUS * sizeof(*turns));
	uint64_t sleeps = 0;
	pid_t pids[CPUS];

	NEED_CPUS(CPUS);
	for (int i = 0; i < CPUS; i++) {
		players[i] = (struct player){ &turns[i / 2], i % 2, 0 };
		pids[i] = worker_spawn("game", i, FAIR, play, &players[i]);
	}
	window_open();
	for (int i = 0; i < CPUS; i++)
		worker_start(pids[i]);
	for (int i = 0; i < CPUS; i++) {
		worker_wait(pids[i]);
		sleeps += players[i].sleeps;
	}
	window_close();

	CHECK_AT_LEAST("real sleeps", sleeps, 1);
	CHECK_EXACT("waits", booked("game", LOCKSTAT_PARK_WAIT).count, sleeps);
	CHECK_EXACT("handoffs", booked("game", LOCKSTAT_PARK_HANDOFF).count,
		    sleeps);
}

/* Workers in the cgroup "app", and their switches since they were spawned. */
struct team {
	int size;
	pid_t pids[2 * CPUS];
	struct usage start[2 * CPUS];
	uint64_t started_at;
};

static void team_add(struct team *team, int cpu, worker_fn *fn)
{
	const pid_t pid = worker_spawn("app", cpu, FAIR, fn, NULL);

	team->pids[team->size] = pid;
	team->start[team->size++] = worker_usage(pid);
}

static void team_start(struct team *team)
{
	window_open();
	team->started_at = now_ns();
	for (int i = 0; i < team->size; i++)
		worker_start(team->pids[i]);
}

/* Each switch has its sample, blame adds up, and no value is wild. */
static void team_check(struct __test_metadata *_metadata, struct team *team)
{
	uint64_t switches = 0;

	for (int i = 0; i < team->size; i++) {
		struct usage usage;

		worker_stop(team->pids[i]);
		usage = worker_usage_since(team->pids[i], team->start[i]);
		switches += usage.sleeps + usage.preemptions;
	}
	window_close();

	CHECK_RANGE("wakeup + preempt samples", booked_switches("app"),
		    switches - dropped("clock_step"), switches);
	CHECK_EXACT("all blame", blamed_ns("app", NULL),
		    booked_queued_ns("app"));
	CHECK_RANGE("runnable ns", booked_runnable_ns("app"), 1,
		    (uint64_t)team->size * (now_ns() - team->started_at));
}

static void roam(void *unused)
{
	for (int i = getpid();; i++) {
		worker_pin(0, i % CPUS);
		sleep_ns(100 * USEC);
		sched_yield();
	}
}

static void watch_counters(void *unused)
{
	uint64_t last = 0;

	for (int i = 0; i < 30; i++) {
		struct snapshot *snapshot = snapshot_take();
		const uint64_t count =
			subtree_count(snapshot, "app", LOCKSTAT_WAKEUP);

		MUST(count >= last);
		last = count;
		snapshot_free(snapshot);
	}
}

/* Readers that flip the buffers under busy CPUs lose no sample. */
TEST_F(smp, readers_beside_migrations)
{
	struct team team = { 0 };
	pid_t readers[2];

	NEED_CPUS(CPUS);
	for (int i = 0; i < 2 * CPUS; i++)
		team_add(&team, ANY_CPU, roam);
	team_start(&team);
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		readers[i] = worker_spawn("readers", ANY_CPU, FAIR,
					  watch_counters, NULL);
		worker_start(readers[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		worker_wait(readers[i]);
	team_check(_metadata, &team);
}

static void stamp(void *time)
{
	*(uint64_t *)time = now_ns();
}

static void occupy(void *arg)
{
	atomic_bool *busy = arg;

	*busy = true;
	while (*busy)
		;
}

static atomic_bool *occupy_cpu(const char *cgroup, int cpu)
{
	atomic_bool *busy = shared_alloc(sizeof(*busy));

	worker_start(worker_spawn(cgroup, cpu, 2, occupy, busy));
	MUST(EVENTUALLY(*busy));
	return busy;
}

/* A wait that moves to another CPU is one wait, with culprits from both. */
TEST_F(smp, migrated_while_queued)
{
	uint64_t *ran = shared_alloc(sizeof(*ran));
	uint64_t waking, woken, moving, moved, freed;
	atomic_bool *first, *second;
	struct hist hist;
	pid_t pid;

	NEED_CPUS(3);
	worker_pin(0, 0);
	pid = worker_spawn("app", 1, 1, stamp, ran);
	cgroup_create("first");
	cgroup_create("second");
	window_open();
	second = occupy_cpu("second", 2);
	first = occupy_cpu("first", 1);

	waking = now_ns();
	worker_start(pid);
	woken = now_ns();
	sleep_ns(100 * MSEC);
	moving = now_ns();
	worker_pin(pid, 2);
	moved = now_ns();
	*first = false;
	sleep_ns(100 * MSEC);
	freed = now_ns();
	*second = false;
	worker_wait(pid);
	window_close();

	hist = booked("app", LOCKSTAT_WAKEUP);
	CHECK_EXACT("wakeups", hist.count, 1);
	CHECK_RANGE("wakeup ns", hist.sum_ns, freed - woken, *ran - waking);
	CHECK_RANGE("the first hog's blame",
		    blamed_ns("app", cgroup_path("first")), 1, moved - waking);
	CHECK_RANGE("the second hog's blame",
		    blamed_ns("app", cgroup_path("second")), 1,
		    now_ns() - moving);
	CHECK_RANGE("the blame of all but the first",
		    booked_queued_ns("app") -
			    blamed_ns("app", cgroup_path("first")),
		    freed - moved, now_ns() - waking);
}

#define MOVES 200
#define PAIRS 5

static uint64_t blame_on_cpu(int cpu)
{
	uint64_t ns = 0;

	for (int i = 0; i < 2 * PAIRS; i++)
		ns += blamed_ns("app", cgroup_path(format("%d-%d", cpu, i)));
	return ns;
}

/* One wait of seconds goes to and fro, with more culprits than it can carry. */
TEST_F(smp, migrated_again_and_again)
{
	const char *rt_runtime = "/proc/sys/kernel/sched_rt_runtime_us";
	uint64_t *ran = shared_alloc(sizeof(*ran));
	uint64_t least_ns[3] = { 0 };
	atomic_bool *busy;
	pid_t pid;

	NEED_CPUS(3);
	NEED_ENDLESS_REALTIME();
	worker_pin(0, 0);
	MUST(sandbox_override(rt_runtime, "-1", file_read(rt_runtime)));
	pid = worker_spawn("app", 1, 1, stamp, ran);
	busy = occupy_cpu("hog", 1);
	for (int i = 0; i < 2 * PAIRS; i += 2)
		pair_start(format("2-%d", i), format("2-%d", i + 1), 2, 2);

	window_open();
	worker_start(pid);
	for (int move = 0; move < MOVES; move++) {
		const int cpu = 1 + move % 2;
		uint64_t arrived;

		worker_pin(pid, cpu);
		arrived = now_ns();
		sleep_ns(10 * MSEC * cpu);
		least_ns[cpu] += now_ns() - arrived;
	}
	worker_pin(pid, 0);
	worker_wait(pid);
	*busy = false;
	window_close();

	CHECK_EXACT("all blame", blamed_ns("app", NULL),
		    booked_queued_ns("app"));
	CHECK_RANGE("unknown", blamed_ns("app", "unknown"), 0,
		    booked_queued_ns("app") / 50);
	CHECK_AT_LEAST("the first CPU's", blamed_ns("app", cgroup_path("hog")),
		       least_ns[1] / 10 * 9);
	CHECK_AT_LEAST("the second's", blame_on_cpu(2), least_ns[2] / 10 * 9);
}

/* Each CPU's throttling is its own: four threads lose four times the time. */
TEST_F(smp, throttled_on_every_cpu)
{
	struct team team = { 0 };

	NEED_CPUS(CPUS);
	NEED_METRIC("throttle");
	cgroup_limit("app", 20 * MSEC, 100 * MSEC);
	for (int i = 0; i < CPUS; i++)
		team_add(&team, i, spin_forever);
	team_start(&team);
	MUST(EVENTUALLY(cgroup_throttled_ns("app") > 6 * SEC));
	cgroup_write("app", "cpu.max", "max");
	team_check(_metadata, &team);

	/* Both figures come from one clock, so a stall lengthens both. */
	CHECK_NEAR("throttle ns", booked("app", LOCKSTAT_THROTTLE).sum_ns,
		   cgroup_throttled_ns("app"), 5);
}

/* Threads that are moved while throttled leave no CPU throttled in the books. */
TEST_F(smp, affinity_changes_while_throttled)
{
	struct team team = { 0 };

	NEED_CPUS(CPUS);
	NEED_METRIC("throttle");
	cgroup_limit("app", 5 * MSEC, 100 * MSEC);
	team_add(&team, 0, spin_forever);
	team_add(&team, 0, spin_forever);
	team_start(&team);
	for (int i = 1; i <= 4 * CPUS; i++) {
		wait_throttled(team.pids[i % 2]);
		worker_pin(team.pids[i % 2], i / 2 % CPUS);
	}
	cgroup_write("app", "cpu.max", "max");
	team_check(_metadata, &team);
	CHECK_AT_LEAST("throttle samples",
		       booked("app", LOCKSTAT_THROTTLE).count, 1);

	team.size = 0;
	for (int i = 0; i < CPUS; i++)
		team_add(&team, ANY_CPU, roam);
	team_start(&team);
	sleep_ns(300 * MSEC);
	team_check(_metadata, &team);
	CHECK_EXACT("throttle samples afterwards",
		    booked("app", LOCKSTAT_THROTTLE).count, 0);
}

/* Both are bound to one CPU of several, where no weight would help. */
TEST_F(smp, advice_separates_a_realtime_neighbour)
{
	const char *control = CGROUP_MOUNT "/cgroup.subtree_control";
	const char *command;
	struct usage start;
	uint64_t before;
	pid_t victim;

	NEED_CPUS(2);
	NEED_ENDLESS_REALTIME();
	/* The remedy enables the controller, and this undoes that. */
	if (!strstr(file_read(control), "cpuset"))
		MUST(sandbox_override(control, "-cpuset", "-cpuset"));
	victim = worker_spawn("app", 0, FAIR, spin_forever, NULL);
	worker_start(victim);
	worker_start(worker_spawn("hog", 0, 1, spin_forever, NULL));

	start = worker_usage(victim);
	command = advice_ask("blame", "app", 3 * SEC);
	before = worker_usage_since(victim, start).run_delay_ns;
	ASSERT_STREQ("separate-cpus leave-realtime", advice_kinds(command));
	advice_follow(command, "separate-cpus");
	sleep_ns(SEC);
	start = worker_usage(victim);
	sleep_ns(3 * SEC);
	CHECK_RANGE("ns queued after",
		    worker_usage_since(victim, start).run_delay_ns, 0,
		    before / 2);
}

SANDBOX_MAIN
