// SPDX-License-Identifier: GPL-2.0
/*
 * The module's times are within 2 µs of CLOCK_MONOTONIC, whatever is done to it.
 *
 * One thread wakes another between two readings of the clock, and the stream
 * gives the module's time for that wakeup. The true time lies between the two
 * readings. So the module is ahead by at most its distance from the first, and
 * behind by at most its distance from the second. Both distances must be under
 * 2 µs, which takes a guest that runs an instruction in 1 ns.
 */
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

#include "lib/stream.h"
#include "lib/test.h"

#define TOLERANCE (2 * USEC)
#define ROUNDS 24
#define MAX_WAKEUPS (16 * ROUNDS)

#define SOURCES "/sys/devices/system/clocksource/clocksource0/"

/* See selftests/rig/timestop. */
#define TIMESTOP_MODULE "/usr/local/lib/timestop.ko"
#define TIMESTOP "/sys/kernel/debug/timestop"
#define STOPPED_NS (20 * MSEC)

static struct {
	uint32_t word;
	_Atomic pid_t tid;
	/* It reads the clock once between each two waits. */
	_Atomic uint64_t ran_at;
	int stream;
} sleeper;

/* The most by which the module's clock can have been off at each wakeup. */
static struct bound {
	int64_t ahead, behind;
} bounds[MAX_WAKEUPS];
static unsigned int nr_bounds;
/* The furthest that any time in any event lay outside the readings around it. */
static uint64_t worst_stray;

static void *sleep_forever(void *unused)
{
	sleeper.tid = gettid();
	for (;;) {
		sleeper.word = 0;
		sleeper.ran_at = now_ns();
		futex(&sleeper.word, FUTEX_WAIT_PRIVATE, 0, 0);
	}
	return NULL;
}

static void open_stream(void)
{
	sleeper.stream = stream_open((struct lockstat_stream_open){
		.flags = LOCKSTAT_STREAM_PROCESS,
		.pid = getpid(),
	});
}

/* The caller outranks the sleeper on their one CPU, so a wake returns at once. */
static void start_sleeper(void)
{
	worker_pin(0, 0);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	thread_start(sleep_forever, NULL);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 2 }));
	MUST(EVENTUALLY(sleeper.ran_at));
	wait_asleep(sleeper.tid);
	open_stream();
}

/* Lets the sleeper run, and returns the wait that it ended. */
static struct lockstat_event finish_wait(void)
{
	struct lockstat_event event, wait = {};

	/* The module notes the time of a wakeup even if nobody listens. */
	if (sleeper.stream < 0)
		open_stream();
	wait_asleep(sleeper.tid);
	while (stream_next(sleeper.stream, &event)) {
		if (event.tid == (uint32_t)sleeper.tid &&
		    event.address == (uintptr_t)&sleeper.word)
			wait = event;
	}
	if (!wait.size)
		die("the module reported no wait");
	return wait;
}

static void note_stray(uint64_t time, uint64_t earliest, uint64_t latest)
{
	if (time < earliest && earliest - time > worst_stray)
		worst_stray = earliest - time;
	if (time > latest && time - latest > worst_stray)
		worst_stray = time - latest;
}

/* The sleeper last ran at @ran_at, and was woken between @before and @after. */
static struct lockstat_event judge_wait(uint64_t ran_at, uint64_t before,
					uint64_t after)
{
	const struct lockstat_event wait = finish_wait();

	note_stray(wait.start_ns, ran_at, before);
	note_stray(wait.runnable_ns, before, after);
	note_stray(wait.end_ns, after, sleeper.ran_at);
	return wait;
}

static void time_wakeup(void)
{
	const uint64_t ran_at = sleeper.ran_at;
	const uint64_t before = now_ns();
	const long nr_woken = futex(&sleeper.word, FUTEX_WAKE_PRIVATE, 1, 0);
	const uint64_t after = now_ns();
	uint64_t woken_at;

	MUST(nr_woken == 1 && nr_bounds < MAX_WAKEUPS);
	woken_at = judge_wait(ran_at, before, after).runnable_ns;
	bounds[nr_bounds++] = (struct bound){ (int64_t)(woken_at - before),
					      (int64_t)(after - woken_at) };
}

/* The first is at once. The rest come at all distances from a tick. */
static void time_wakeups(void)
{
	for (unsigned int i = 0; i < ROUNDS; i++) {
		time_wakeup();
		sleep_ns(100 * USEC * i);
	}
}

static int64_t width_of(struct bound bound)
{
	return bound.ahead + bound.behind;
}

/*
 * Judges the wakeups since the last call. An interrupt between two readings
 * loosens their bounds, so those pairs are left out. They are picked by the
 * readings alone, in which the module's clock has no say.
 */
static void check_wakeups(struct __test_metadata *_metadata, const char *when)
{
	int64_t narrowest = INT64_MAX, ahead = 0, behind = 0;
	unsigned int nr = 0;

	for (unsigned int i = 0; i < nr_bounds; i++) {
		if (width_of(bounds[i]) < narrowest)
			narrowest = width_of(bounds[i]);
	}
	for (unsigned int i = 0; i < nr_bounds; i++) {
		if (width_of(bounds[i]) > narrowest * 5 / 4)
			continue;
		nr++;
		if (bounds[i].ahead > ahead)
			ahead = bounds[i].ahead;
		if (bounds[i].behind > behind)
			behind = bounds[i].behind;
	}

	fprintf(TH_LOG_STREAM, "#  %s, on %s\n", when,
		file_read(SOURCES "current_clocksource"));
	CHECK_RANGE("undisturbed wakeups", nr, ROUNDS / 2, nr_bounds);
	CHECK_RANGE("ns ahead, at most", ahead, 0, TOLERANCE);
	CHECK_RANGE("ns behind, at most", behind, 0, TOLERANCE);
	CHECK_RANGE("ns outside the readings", worst_stray, 0, TOLERANCE);
	window_close();
	CHECK_EXACT("clock_step drops", dropped("clock_step"), 0);

	nr_bounds = 0;
	worst_stray = 0;
}

/* @direction is 1 or -1 for the most that adjtimex() allows: 10% and 500 ppm. */
static void slew(long direction)
{
	const long tick = 1000000 / sysconf(_SC_CLK_TCK);
	struct timex timex = {
		.modes = ADJ_TICK | ADJ_FREQUENCY,
		.tick = tick + direction * tick / 10,
		.freq = direction * (500 << 16),
	};

	MUST(adjtimex(&timex) >= 0);
}

static void step_wall_clock(long seconds)
{
	struct timex timex = { .modes = ADJ_SETOFFSET, .time.tv_sec = seconds };

	MUST(adjtimex(&timex) >= 0);
}

static uint64_t read_clock(clockid_t id)
{
	struct timespec now;

	MUST(!clock_gettime(id, &now));
	return (uint64_t)now.tv_sec * SEC + (uint64_t)now.tv_nsec;
}

FIXTURE(clock)
{
	struct timex timex;
	long stepped;
};

FIXTURE_SETUP(clock)
{
	if (!strstr(file_read("/proc/cmdline"), "rig_settle="))
		SKIP(return, "changes the clocks, so it runs only in a guest");
	/* The debug kernel's checkers put the readings too far apart. */
	if (IS_DEBUG_KERNEL())
		SKIP(return, "a wakeup takes over 2 us on this kernel");

	MUST(adjtimex(&self->timex) >= 0);
	sandbox_enter();
	start_sleeper();
	window_open();
}

FIXTURE_TEARDOWN_PARENT(clock)
{
	if (self->stepped)
		step_wall_clock(-self->stepped);
	self->timex.modes = ADJ_TICK | ADJ_FREQUENCY | ADJ_STATUS |
			    ADJ_MAXERROR | ADJ_ESTERROR;
	MUST(adjtimex(&self->timex) >= 0);
	if (!access(TIMESTOP, F_OK))
		MUST(!status_of("rmmod timestop"));
	sandbox_leave();
}

TEST_F(clock, steady)
{
	/* Or the "unstable" profile would only repeat the other. */
	if (strstr(file_read("/proc/cmdline"), "tsc=unstable"))
		ASSERT_STRNE("tsc", file_read(SOURCES "current_clocksource"));

	time_wakeups();
	check_wakeups(_metadata, "left alone");
}

/* The rate swings from one limit to the other at once, as chrony can have it. */
static void check_slews(struct __test_metadata *_metadata)
{
	for (long direction = 1; direction >= -1; direction -= 2) {
		uint64_t raw, monotonic;

		slew(direction);
		raw = read_clock(CLOCK_MONOTONIC_RAW);
		monotonic = now_ns();
		time_wakeups();
		raw = read_clock(CLOCK_MONOTONIC_RAW) - raw;
		monotonic = now_ns() - monotonic;

		check_wakeups(_metadata, direction > 0 ? "fast" : "slow");
		CHECK_NEAR("ns that passed", monotonic,
			   raw * (100 + 10 * direction) / 100, 1);
	}
}

TEST_F(clock, slews)
{
	check_slews(_metadata);

	for (int i = 0; i < 4 * ROUNDS; i++) {
		slew(i % 2 ? 1 : -1);
		sleep_ns(i % 4 * 300 * USEC);
		time_wakeup();
	}
	check_wakeups(_metadata, "with a swing before each wakeup");
}

TEST_F(clock, step_of_the_wall_clock)
{
	const uint64_t began_at = read_clock(CLOCK_REALTIME);

	step_wall_clock(3600);
	self->stepped = 3600;
	time_wakeups();
	check_wakeups(_metadata, "an hour forward");
	CHECK_AT_LEAST("s on the wall clock",
		       (read_clock(CLOCK_REALTIME) - began_at) / SEC, 3600);

	step_wall_clock(-3600);
	self->stepped = 0;
	time_wakeups();
	check_wakeups(_metadata, "and back");
}

/*
 * An idle CPU takes no ticks, and so the timekeeper makes no updates. The
 * kernel's own timers limit the gaps, and the sleeps vary to end anywhere in one.
 */
TEST_F(clock, long_idle)
{
	for (int i = 0; i < ROUNDS; i++) {
		slew(i % 2 ? 1 : -1);
		/* An open stream has a timer, which would end the idleness. */
		close(sleeper.stream);
		sleeper.stream = -1;
		sleep_ns(SEC + 20 * MSEC * i);
		time_wakeup();
	}
	check_wakeups(_metadata, "each after a second or more");
}

static bool select_source(const char *name)
{
	file_write(SOURCES "current_clocksource", name);
	return !strcmp(file_read(SOURCES "current_clocksource"), name);
}

/* The slews would show a module that stayed with the source that it had. */
TEST_F(clock, change_of_source)
{
	char first[32], other[32];

	/* The list has the best first. */
	if (sscanf(file_read(SOURCES "available_clocksource"), "%31s %31s",
		   first, other) < 2)
		SKIP(return, "there is only one clock source");
	ASSERT_TRUE(sandbox_override(SOURCES "current_clocksource", first,
				     file_read(SOURCES "current_clocksource")));

	ASSERT_TRUE(select_source(other));
	check_slews(_metadata);
	ASSERT_TRUE(select_source(first));
	check_slews(_metadata);
}

/* The sleeper's wait spans the suspend, and it is woken in the middle of it. */
TEST_F(clock, suspend)
{
	uint64_t ran_at, before, after;
	struct lockstat_event wait;

	ASSERT_EQ(status_of("insmod " TIMESTOP_MODULE), 0);

	time_wakeup();
	/* Or the kernel would take the wakeup for a spurious one, and wait again. */
	sleeper.word = 1;
	ran_at = sleeper.ran_at;
	before = now_ns();
	file_write(TIMESTOP, format("%d", sleeper.tid));
	after = now_ns();
	wait = judge_wait(ran_at, before, after);
	time_wakeups();
	check_wakeups(_metadata, "across a suspend");

	CHECK_RANGE("ns that the clock counted of it", after - before, 0,
		    STOPPED_NS / 4);
	CHECK_RANGE("ns of the wait", wait.end_ns - wait.start_ns,
		    after - before, STOPPED_NS / 4);
}

SANDBOX_MAIN
