// SPDX-License-Identifier: GPL-2.0
/* Blame that is sampled has no bias, and reaches back as far as waits do. */
#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <sched.h>

#include "lib/pair.h"
#include "lib/stream.h"
#include "lib/test.h"

#define RT_RUNTIME "/proc/sys/kernel/sched_rt_runtime_us"

SANDBOX(sampling);

static uint64_t blame_on(const char *cgroup)
{
	return blamed_ns("victim", cgroup_path(cgroup));
}

static double error_of(const char *cgroup)
{
	return sqrt(ldexp((double)blamed_squares("victim", cgroup_path(cgroup)),
			  LOCKSTAT_SQUARES_SHIFT));
}

static void check_whole(struct __test_metadata *_metadata)
{
	CHECK_EXACT("all blame", blamed_ns("victim", NULL),
		    booked_queued_ns("victim"));
	CHECK_RANGE("unknown", blamed_ns("victim", "unknown"), 0,
		    booked_queued_ns("victim") / 50);
}

/* So that a real-time victim waits for real-time neighbours alone. */
static void let_real_time_starve_all(void)
{
	/*
	 * The fair server has replaced the limit. On one CPU, writing the limit
	 * makes 6.12 forget the server's bandwidth, and refuse to stop it later.
	 */
	if (!sandbox_stop_fair_server(0))
		MUST(sandbox_override(RT_RUNTIME, "-1", file_read(RT_RUNTIME)));
}

/*
 * A play: the victim waits while a troupe of cgroups takes turns. The first
 * act differs from the second.
 */
#define ACTORS 3

struct play {
	unsigned int rounds;
	/* The actors take this many turns each, in each act. */
	unsigned int turns[2];
	uint64_t turn_ns[2][ACTORS];
	/* Each round gives every actor the next one's part. */
	bool rotates;
	/* So many more of the victim's threads wait through each round. */
	unsigned int extras;
};

static const char *const actor_names[ACTORS] = { "first", "second", "third" };

static struct stage {
	struct play play;
	_Atomic unsigned int cue;
} *stage;

static void act(void *number)
{
	const struct play *play = &stage->play;

	for (unsigned int round = 0;; round++) {
		const size_t part =
			((size_t)number + (play->rotates ? round : 0)) % ACTORS;

		futex(&stage->cue, FUTEX_WAIT, round, 0);
		for (int half = 0; half < 2; half++) {
			for (unsigned int i = 0; i < play->turns[half]; i++) {
				spin_ns(play->turn_ns[half][part]);
				sched_yield();
			}
		}
	}
}

static void *stand_by(void *unused)
{
	for (;;)
		futex(&stage->cue, FUTEX_WAIT, stage->cue, 0);
	return NULL;
}

/* It cues the actors, and so waits from the end of its own run until theirs. */
static void direct(void *unused)
{
	for (unsigned int i = 0; i < stage->play.extras; i++)
		thread_start(stand_by, NULL);
	for (unsigned int round = 0; round < stage->play.rounds; round++) {
		sched_yield();
		spin_ns(300 * USEC);
		stage->cue++;
		/* Or on a preemptible kernel the first would act before the others woke. */
		MUST(!sched_setparam(0, &(struct sched_param){ 3 }));
		futex(&stage->cue, FUTEX_WAKE, INT_MAX, 0);
		MUST(!sched_setparam(0, &(struct sched_param){ 1 }));
	}
}

static void perform(struct play play, uint64_t used_ns[ACTORS])
{
	pid_t victim, pids[ACTORS];

	let_real_time_starve_all();
	stage = shared_alloc(sizeof(*stage));
	stage->play = play;
	victim = worker_spawn("victim", 0, 1, direct, NULL);
	for (size_t i = 0; i < ACTORS; i++) {
		pids[i] = worker_spawn(actor_names[i], 0, 2, act, (void *)i);
		worker_start(pids[i]);
		wait_asleep(pids[i]);
		used_ns[i] = worker_usage(pids[i]).cpu_ns;
	}
	window_open();
	worker_run(victim);
	window_close();
	for (size_t i = 0; i < ACTORS; i++)
		used_ns[i] = worker_usage(pids[i]).cpu_ns - used_ns[i];
}

/* Each actor's blame is its use, within the small error that it claims. */
static void check_play(struct __test_metadata *_metadata, struct play play)
{
	uint64_t used_ns[ACTORS];

	perform(play, used_ns);
	for (size_t i = 0; i < ACTORS; i++) {
		const char *name = actor_names[i];
		const double error = error_of(name);
		/* The scheduler reads its clock a little before the probe does. */
		const uint64_t allowed =
			(uint64_t)(5 * error) + used_ns[i] / 100;

		CHECK_RANGE(format("the %s's blame", name), blame_on(name),
			    used_ns[i] - allowed, used_ns[i] + allowed);
		CHECK_RANGE("that error", (uint64_t)error, 1, used_ns[i] / 10);
	}
	CHECK_EXACT("the victim's own, which ran just before each wait",
		    blamed_ns("victim", "self"), 0);
	check_whole(_metadata);
}

/* Each wait gets one sample. Neither its start nor its end is favoured. */
TEST_F(sampling, short_waits)
{
	check_play(_metadata, (struct play){ 12000,
					     { 1, 1 },
					     { { 60 * USEC },
					       { 0, 50 * USEC, 70 * USEC } } });
}

/* These outlast the exact ring, and begin inside a cell of a grid. */
TEST_F(sampling, waits_of_many_runs)
{
	check_play(_metadata, (struct play){ 60,
					     { 200, 200 },
					     { { 50 * USEC },
					       { 0, 40 * USEC, 60 * USEC } } });
}

/*
 * About one wait in a thousand hashes all three actors to one pair of places. The
 * first then goes by lots, with an error of some 350 ms. Six rounds have room for that.
 */
TEST_F(sampling, waits_of_seconds)
{
	check_play(_metadata,
		   (struct play){
			   6,
			   { 3000, 3000 },
			   { { 200 * USEC }, { 0, 100 * USEC, 100 * USEC } } });
}

/*
 * Threads that wait side by side share their samples, so twenty are no surer of a
 * share than one. Its error is that of the cells which the second actor held.
 */
TEST_F(sampling, waits_side_by_side)
{
	const double cell_ns = 1 << 18;
	uint64_t used_ns[ACTORS];

	perform((struct play){ 10,
			       { 0, 400 },
			       { {}, { 0, 40 * USEC, 40 * USEC } },
			       .extras = 19 },
		used_ns);
	CHECK_NEAR("the second's blame", blame_on("second"), 20 * used_ns[1],
		   20);
	CHECK_AT_LEAST(
		"its error", (uint64_t)error_of("second"),
		(uint64_t)(20 * sqrt((double)used_ns[1] * cell_ns) * 0.8));
}

/* The longest holder, with 45% against 30%, has left well before the end. */
TEST_F(sampling, an_events_main_culprit)
{
	const struct play play = {
		30,
		{ 300, 300 },
		{ { 200 * USEC }, { 0, 130 * USEC, 100 * USEC } },
		true,
	};
	uint64_t used_ns[ACTORS], nr = 0, nr_right = 0;
	struct lockstat_event event;
	int fd;

	cgroup_create("victim");
	fd = stream_of_cgroup("victim", (struct lockstat_stream_open){});
	perform(play, used_ns);

	while (stream_next(fd, &event)) {
		if (event.end_ns - event.runnable_ns < 100 * MSEC)
			continue;
		nr_right +=
			event.culprit_row ==
			row_number_of(
				actor_names[(ACTORS - nr % ACTORS) % ACTORS]);
		nr++;
	}
	CHECK_EXACT("long waits", nr, play.rounds);
	CHECK_AT_LEAST("those with the right culprit", nr_right, nr * 9 / 10);
}

#define THREADS 24

/*
 * Each wait spans about ten periods. While one of the victim's threads runs, all
 * the others wait for it unthrottled; and the pair runs on while they are held.
 */
TEST_F(sampling, waits_over_many_periods)
{
	uint64_t own_ns;
	pid_t pids[THREADS];

	NEED_METRIC("throttle");
	cgroup_limit("victim", 10 * MSEC, 100 * MSEC);
	for (int i = 0; i < THREADS; i++)
		pids[i] = worker_spawn("victim", 0, FAIR, spin_forever, NULL);
	pair_start("client", "server", 0, FAIR)->server_ns = 90 * USEC;
	for (int i = 0; i < THREADS; i++)
		worker_start(pids[i]);
	sleep_ns(2 * SEC);

	window_open();
	own_ns = cgroup_usage_ns("victim");
	sleep_ns(10 * SEC);
	own_ns = cgroup_usage_ns("victim") - own_ns;
	window_close();

	CHECK_NEAR("its own", blamed_ns("victim", "self"),
		   (THREADS - 1) * own_ns, 10);
	CHECK_RANGE("unknown", blamed_ns("victim", "unknown"), 0,
		    booked_queued_ns("victim") / 50);
	CHECK_NEAR("all blame", blamed_ns("victim", NULL),
		   booked_queued_ns("victim"), 1);
}

SANDBOX_MAIN
