// SPDX-License-Identifier: GPL-2.0
/* Blame goes to whoever held the CPU, and adds up to the time that was lost. */
#include <sched.h>
#include <sys/stat.h>

#include "lib/test.h"

#define ROUNDS 50
#define TURNS 10

SANDBOX(blame);

static void check_adds_up(struct __test_metadata *_metadata)
{
	CHECK_EXACT("all blame", blamed_ns("victim", NULL),
		    booked_queued_ns("victim"));
}

static uint64_t blame_on(const char *cgroup)
{
	return blamed_ns("victim", cgroup_path(cgroup));
}

static pid_t start_hog(const char *cgroup)
{
	const pid_t pid = worker_spawn(cgroup, 0, FAIR, spin_forever, NULL);

	worker_start(pid);
	return pid;
}

static void suffer(uint64_t ns)
{
	const pid_t pid = worker_spawn("victim", 0, FAIR, spin_forever, NULL);

	window_open();
	worker_start(pid);
	sleep_ns(ns);
	worker_stop(pid);
	window_close();
}

/* Two hogs share the blame as they shared the CPU. */
TEST_F(blame, weighted_hogs)
{
	uint64_t heavy, light;

	start_hog("heavy");
	start_hog("light");
	cgroup_write("heavy", "cpu.weight", "300");
	heavy = cgroup_usage_ns("heavy");
	light = cgroup_usage_ns("light");
	suffer(3 * SEC);
	heavy = cgroup_usage_ns("heavy") - heavy;
	light = cgroup_usage_ns("light") - light;

	CHECK_NEAR("the heavy hog's blame", blame_on("heavy"), heavy, 10);
	CHECK_NEAR("the light hog's blame", blame_on("light"), light, 10);
	CHECK_NEAR("their ratio in thousandths",
		   1000 * blame_on("heavy") / (blame_on("light") + 1),
		   1000 * heavy / light, 10);
	check_adds_up(_metadata);
}

static void spin_when_started(void *ns)
{
	for (;;) {
		spin_ns(*(uint64_t *)ns);
		worker_yield();
	}
}

/* Wakes three workers, which cannot run until it has had its own turn. */
static void lead_rounds(void *arg)
{
	const pid_t *pids = arg;

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 3; i++)
			worker_start(pids[i]);
		spin_ns(18 * MSEC);
		sleep_ns(30 * MSEC);
		wait_asleep(pids[0]);
	}
}

/* A wait is split among all who ran during it, the victim's own threads too. */
TEST_F(blame, not_just_the_last_runner)
{
	uint64_t lengths[] = { 0, 9 * MSEC, 12 * MSEC };
	pid_t pids[] = {
		worker_spawn("victim", 0, 1, spin_when_started, &lengths[0]),
		worker_spawn("last", 0, 2, spin_when_started, &lengths[1]),
		worker_spawn("victim", 0, 3, spin_when_started, &lengths[2]),
	};

	window_open();
	worker_run(worker_spawn("first", 0, 4, lead_rounds, pids));
	window_close();

	/* Both of the victim's threads wait for the first. */
	CHECK_NEAR("the first's blame", blame_on("first"), 36 * MSEC * ROUNDS,
		   5);
	CHECK_NEAR("its own", blamed_ns("victim", "self"), ROUNDS * lengths[2],
		   5);
	CHECK_NEAR("the last's", blame_on("last"), ROUNDS * lengths[1], 5);
	check_adds_up(_metadata);
}

static void take_turns(void *ns)
{
	for (int turn = 0; turn < TURNS; turn++) {
		spin_ns(*(uint64_t *)ns);
		sched_yield();
	}
}

/* Starts three workers, and has its own turn before any of them. */
static void lead_once(void *pids)
{
	for (int i = 0; i < 3; i++)
		worker_start(((const pid_t *)pids)[i]);
	spin_ns(20 * MSEC);
	sleep_ns(SEC);
}

/* Two neighbours that take many turns in one wait each get their own share. */
TEST_F(blame, neighbours_taking_turns)
{
	uint64_t lengths[] = { 0, 4 * MSEC, 12 * MSEC };
	pid_t pids[] = {
		worker_spawn("victim", 0, 1, spin_when_started, &lengths[0]),
		worker_spawn("brief", 0, 2, take_turns, &lengths[1]),
		worker_spawn("long", 0, 2, take_turns, &lengths[2]),
	};

	window_open();
	worker_run(worker_spawn("first", 0, 3, lead_once, pids));
	window_close();

	CHECK_NEAR("the first's blame", blame_on("first"), 20 * MSEC, 5);
	CHECK_NEAR("the brief's", blame_on("brief"), TURNS * lengths[1], 5);
	CHECK_NEAR("the long's", blame_on("long"), TURNS * lengths[2], 5);
	check_adds_up(_metadata);
}

/* So many that its start, which does wait for the test, hardly counts. */
static void take_many_naps(void *unused)
{
	park_times(1000, 2 * MSEC);
}

/* A thread that wakes on an idle CPU has no neighbour to blame. */
TEST_F(blame, idle_cpu)
{
	/* On PREEMPT_RT a fair thread's timer runs in a thread, not in idle. */
	const pid_t pid = worker_spawn("victim", 0, 1, take_many_naps, NULL);

	window_open();
	worker_run(pid);
	window_close();

	CHECK_AT_LEAST("ns queued", booked_queued_ns("victim"), 1);
	CHECK_NEAR("idle's blame", blamed_ns("victim", "idle"),
		   booked_queued_ns("victim"), 2);
	check_adds_up(_metadata);
}

static void check_new_hog_is_named(struct __test_metadata *_metadata)
{
	start_hog("newcomer");
	suffer(SEC);
	CHECK_AT_LEAST("the new hog's share in percent",
		       100 * blame_on("newcomer") / blamed_ns("victim", NULL),
		       90);
	check_adds_up(_metadata);
}

#define CROWD 100
#define SEATS 56
#define TURN (8 * MSEC)

static uint64_t blame_without_a_seat(void)
{
	return blamed_ns("victim", "others") + blamed_ns("victim", "expired");
}

/* The victim, which comes last in @arg, waits for each of the crowd in turn. */
static void lead_crowd(void *arg)
{
	const pid_t *pids = arg;

	for (int i = 0; i < CROWD; i++) {
		worker_start(pids[i]);
		worker_start(pids[CROWD]);
		sleep_ns(2 * TURN);
		wait_asleep(pids[CROWD]);
	}
}

/* Waits with so few culprits each are divided exactly. */
TEST_F(blame, more_neighbours_than_seats)
{
	uint64_t lengths[] = { 0, TURN }, seated = 0;
	pid_t pids[CROWD + 1];

	for (int i = 0; i < CROWD; i++)
		pids[i] = worker_spawn(format("hog%d", i), 0, 2,
				       spin_when_started, &lengths[1]);
	pids[CROWD] =
		worker_spawn("victim", 0, 1, spin_when_started, &lengths[0]);
	window_open();
	/* In the victim's own cgroup, the leader needs no seat. */
	worker_run(worker_spawn("victim", 0, 3, lead_crowd, pids));
	window_close();

	for (int i = 0; i < CROWD; i++)
		seated += !!blame_on(format("hog%d", i));
	/* The kernel's threads, and this test, may have one each. */
	CHECK_RANGE("those with a seat", seated, SEATS - 2, SEATS);
	CHECK_NEAR("those without a seat", blame_without_a_seat(),
		   (CROWD - seated) * TURN, 5);
	check_adds_up(_metadata);
}

/* Past what the module can name, blame goes to others; quiet culprits make way. */
TEST_F(blame, crowd_that_falls_quiet)
{
	pid_t hogs[CROWD];

	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		hogs[i] = worker_spawn(format("hog%zu", i), 0, FAIR,
				       spin_forever, NULL);
	cgroup_create("victim");
	cgroup_write("victim", "cpu.weight", "1000");
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		worker_start(hogs[i]);
	suffer(2 * SEC);
	/* These hogs draw lots for a few long waits, so how much is up to chance. */
	CHECK_AT_LEAST("the seats ran out", blame_without_a_seat(), 1);
	CHECK_EXACT("unknown", blamed_ns("victim", "unknown"), 0);
	check_adds_up(_metadata);

	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		worker_kill(hogs[i]);
	cgroup_write("victim", "cpu.weight", "100");
	sleep_ns(20 * SEC);
	check_new_hog_is_named(_metadata);
}

#define NEIGHBOURS 10000

static int pings[2], pongs[2];

static void answer_pings(void *unused)
{
	char byte;

	while (read(pings[0], &byte, 1) == 1)
		MUST(write(pongs[1], &byte, 1) == 1);
}

/* Each neighbour holds the CPU once while the victim waits for it. */
static void be_many_neighbours(void *unused)
{
	char byte = 0;

	for (int i = 0; i < NEIGHBOURS; i++) {
		const char *name = format("jobs/%d", i);

		MUST(!mkdir(cgroup_file(name, ""), 0755));
		cgroup_move(name, 0);
		for (int j = 0; j < 2; j++) {
			MUST(write(pings[1], &byte, 1) == 1);
			MUST(read(pongs[0], &byte, 1) == 1);
		}
		if (i)
			cgroup_remove(format("jobs/%d", i - 1));
	}
}

/* Culprits that have come and gone do not use up the room to name new ones. */
TEST_F(blame, after_short_lived_neighbours)
{
	pid_t victim;

	/* Afresh, so that the rows that this leaves go away with the test. */
	module_reload("");
	MUST(!pipe(pings) && !pipe(pongs));
	victim = worker_spawn("victim", 0, BATCH, answer_pings, NULL);
	window_open();
	worker_start(victim);
	worker_run(worker_spawn("jobs", 0, BATCH, be_many_neighbours, NULL));
	worker_stop(victim);
	window_close();
	CHECK_AT_LEAST("the victim's waits", booked_switches("victim"),
		       NEIGHBOURS);
	check_adds_up(_metadata);

	check_new_hog_is_named(_metadata);
}

SANDBOX_MAIN
