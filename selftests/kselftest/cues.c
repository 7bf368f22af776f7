// SPDX-License-Identifier: GPL-2.0
/* Which waits the module chooses for a stack: their cues and their weights. */
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/handoff.h"
#include "lib/stream.h"
#include "lib/test.h"
#include "lib/tracefs.h"

#define ROUNDS 20
#define ASLEEP (20 * MSEC)
#define DELAY (3 * MSEC)

SANDBOX(cues);

static uint64_t delay_of(unsigned int round)
{
	return DELAY;
}

/* A cue, and the thread that perf sampled it in. */
struct heard {
	pid_t tid;
	struct lockstat_cue cue;
};

#define SAMPLE_BYTES (256 * 1024)

/* perf's samples of the cues on the workers' CPU. */
struct ear {
	struct lockstat_stream_stacks stacks;
	const struct perf_event_mmap_page *page;
};

static struct ear listen_to(int stream)
{
	struct ear ear = { .stacks.size = sizeof(ear.stacks) };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW,
	};
	int fd;

	MUST(!ioctl(stream, LOCKSTAT_STREAM_STACKS, &ear.stacks));
	attr.config = ear.stacks.tracepoint;
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	MUST(fd >= 0);
	ear.page = mmap(NULL, getpagesize() + SAMPLE_BYTES,
			PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	MUST(ear.page != MAP_FAILED);
	close(fd);
	return ear;
}

/* The ring is never consumed, so it does not wrap. *@at starts at 0. */
static bool next_cue(const struct ear *ear, size_t *at, struct heard *heard)
{
	const struct {
		struct perf_event_header header;
		uint32_t pid, tid, raw_size;
		char raw[];
	} *sample =
		(const void *)((const char *)ear->page + getpagesize() + *at);

	if (*at == __atomic_load_n(&ear->page->data_head, __ATOMIC_ACQUIRE))
		return false;
	MUST(sample->header.type == PERF_RECORD_SAMPLE);
	heard->tid = (pid_t)sample->tid;
	memcpy(&heard->cue, sample->raw + ear->stacks.offset,
	       sizeof(heard->cue));
	*at += sample->header.size;
	return true;
}

static uint64_t count_cues(const struct ear *ear, enum lockstat_cue_role role)
{
	struct heard heard;
	uint64_t nr = 0;

	for (size_t at = 0; next_cue(ear, &at, &heard);)
		nr += heard.cue.streams & ear->stacks.stream &&
		      heard.cue.role == role;
	return nr;
}

/* The thread in which the wait's cue of that role was fired, or 0. */
static pid_t cued(const struct ear *ear, const struct lockstat_event *event,
		  enum lockstat_cue_role role)
{
	const uint64_t at_ns = role == LOCKSTAT_CUE_WAKER ? event->runnable_ns :
							    event->end_ns;
	struct heard heard;

	for (size_t at = 0; next_cue(ear, &at, &heard);) {
		if (heard.cue.streams & ear->stacks.stream &&
		    heard.cue.role == role && heard.cue.tid == event->tid &&
		    heard.cue.at_ns == at_ns)
			return heard.tid;
	}
	return 0;
}

/* A light load has every stack, each asked for in its own thread. */
TEST_F(cues, come_in_waiter_and_waker)
{
	const struct handoffs *handoff =
		handoffs_spawn((struct handoffs){ ROUNDS, ASLEEP, delay_of });
	const struct usage usage = worker_usage(handoff->waiter);
	const struct ear plain = listen_to(stream_with_stacks("waiter", 0, 0));
	const int fd = stream_with_stacks("waiter", 200, 0);
	const struct ear ear = listen_to(fd);
	uint64_t locks = 0, sleeps = 0;
	struct lockstat_event event;

	handoffs_run(handoff);
	while (stream_next(fd, &event)) {
		const bool sleep = event.type == LOCKSTAT_EVENT_SLEEP;

		ASSERT_EQ(event.chance, LOCKSTAT_CERTAIN);
		ASSERT_EQ(cued(&ear, &event,
			       sleep ? LOCKSTAT_CUE_SLEEPER :
				       LOCKSTAT_CUE_WAITER),
			  handoff->waiter);
		sleeps += sleep;
		if (event.type != LOCKSTAT_EVENT_LOCK)
			continue;
		ASSERT_EQ(event.waker_chance, LOCKSTAT_CERTAIN);
		ASSERT_EQ(cued(&ear, &event, LOCKSTAT_CUE_WAKER),
			  handoff->waker);
		locks++;
	}
	CHECK_EXACT("lock waits", locks, ROUNDS);
	CHECK_EXACT("other sleeps", sleeps,
		    worker_usage_since(handoff->waiter, usage).sleeps - ROUNDS);
	CHECK_EXACT("cues for a stream that takes no stacks",
		    count_cues(&plain, LOCKSTAT_CUE_WAITER) +
			    count_cues(&plain, LOCKSTAT_CUE_WAKER),
		    0);
}

#define RATE 200
#define BURSTS 10
#define SHORT_NAPS 400
#define LONG_NAP (20 * MSEC)

static void take_short_naps_and_long_ones(void *unused)
{
	for (int i = 0; i < BURSTS; i++) {
		park_times(SHORT_NAPS / 2, 100 * USEC);
		park_times(SHORT_NAPS / 2, 500 * USEC);
		park_times(1, LONG_NAP);
	}
}

struct estimate {
	uint64_t nr, nr_chosen, nr_long_and_certain;
	uint64_t ns, weighted_ns;
};

/* Of the parks in a stream. Dies unless the chosen ones, and no other, have a cue. */
static struct estimate estimate(int fd, const struct ear *ear)
{
	struct lockstat_event event;
	struct estimate sum = {};

	while (stream_next(fd, &event)) {
		const uint64_t ns = event.end_ns - event.start_ns;

		if (event.type != LOCKSTAT_EVENT_PARK)
			continue;
		MUST(cued(ear, &event, LOCKSTAT_CUE_WAITER) ==
		     (event.chance ? (pid_t)event.tid : 0));
		sum.nr++;
		sum.ns += ns;
		if (!event.chance)
			continue;
		sum.nr_chosen++;
		/* A nap's timer starts before its wait, which may be shorter. */
		sum.nr_long_and_certain += ns >= LONG_NAP / 2 &&
					   event.chance == LOCKSTAT_CERTAIN;
		sum.weighted_ns += ns * LOCKSTAT_CERTAIN / event.chance;
	}
	return sum;
}

/* Under ten times their rate, streams keep to it, and the weights make up for that. */
TEST_F(cues, have_weights_that_add_up)
{
	const pid_t pid =
		worker_spawn("app", 0, 1, take_short_naps_and_long_ones, NULL);
	const int fds[] = {
		stream_with_stacks("app", RATE, 0),
		stream_with_stacks("app", RATE, LOCKSTAT_STREAM_CHOSEN_ONLY),
	};
	const struct ear ears[] = { listen_to(fds[0]), listen_to(fds[1]) };
	uint64_t truth, paid, elapsed;

	window_open();
	elapsed = now_ns();
	worker_run(pid);
	elapsed = now_ns() - elapsed;
	window_close();
	truth = booked("app", LOCKSTAT_PARK_WAIT).sum_ns;
	/* A stream starts with one second's worth. */
	paid = RATE * (SEC + elapsed) / SEC;

	for (int only = 0; only <= 1; only++) {
		const struct estimate sum = estimate(fds[only], &ears[only]);

		CHECK_EXACT("parks", sum.nr,
			    only ? sum.nr_chosen : BURSTS * (SHORT_NAPS + 1));
		/* The debts that hold the thresholds up come on top. */
		CHECK_RANGE("chosen", sum.nr_chosen, paid * 9 / 10, paid + 250);
		CHECK_EXACT("long ones, for certain", sum.nr_long_and_certain,
			    BURSTS);
		CHECK_NEAR("weighted ns", sum.weighted_ns, truth, 10);
	}
}

#define TURNS 40
#define NAPS_ON_A_WORD 300

struct words {
	uint32_t all[4096];
	unsigned int twin;
};

/* Its first wait is there to show the stack pointer of the others. */
static void nap_on_two_words(void *arg)
{
	struct words *words = arg;

	futex(words->all, FUTEX_WAIT, 0, 0);
	for (int turn = 0; turn < TURNS; turn++) {
		worker_yield();
		for (unsigned int i = 0; i < 2 * NAPS_ON_A_WORD; i++)
			futex(&words->all[i % 2 ? words->twin : 0], FUTEX_WAIT,
			      0, 100 * USEC);
	}
}

/* The top bits of the module's hash of a call site. */
static uint32_t hash_of(uintptr_t sp, const uint32_t *word)
{
	return (uint32_t)(sp ^ (uintptr_t)word << 3) * 0x61c88647U >> 24;
}

static void choose_twin(pid_t pid, struct words *words)
{
	const uintptr_t sp = strtoull(worker_sp_and_ip(pid), NULL, 0);

	do
		MUST(++words->twin < sizeof(words->all) / sizeof(*words->all));
	while (hash_of(sp, &words->all[words->twin]) !=
	       hash_of(sp, words->all));
}

/* Two sites that shared their draws would take stacks from each other at random. */
TEST_F(cues, have_weights_that_add_up_at_sites_with_one_hash)
{
	struct words *words = shared_alloc(sizeof(*words));
	const pid_t pid = worker_spawn("app", 0, 1, nap_on_two_words, words);
	uint64_t nr = 0, nr_chosen = 0;
	double squares = 0;
	int fd;

	worker_start(pid);
	wait_asleep(pid);
	choose_twin(pid, words);
	MUST(futex(words->all, FUTEX_WAKE, 1, 0) == 1);
	worker_wait(pid);

	fd = stream_with_stacks("app", 2000, 0);
	for (int turn = 0; turn < TURNS; turn++) {
		double truth[2] = {}, weighted[2] = {};
		struct lockstat_event event;

		worker_run(pid);
		while (stream_next(fd, &event)) {
			const uint64_t ns = event.end_ns - event.start_ns;
			const bool twin = event.address !=
					  (uintptr_t)words->all;

			if (event.type != LOCKSTAT_EVENT_PARK)
				continue;
			nr++;
			truth[twin] += (double)ns;
			if (!event.chance)
				continue;
			nr_chosen++;
			weighted[twin] +=
				(double)ns * LOCKSTAT_CERTAIN / event.chance;
		}
		for (int i = 0; i < 2; i++)
			squares += pow(weighted[i] / truth[i] - 1, 2);
	}
	CHECK_RANGE("chosen", nr_chosen, nr / 8, nr / 2);
	CHECK_RANGE("typical error, in thousandths",
		    (uint64_t)(1000 * sqrt(squares / (2 * TURNS))), 0, 48);
}

#define BRIEF_NAPS 60000

static void take_brief_naps(void *unused)
{
	park_times(BRIEF_NAPS, 100 * USEC);
}

/* With no other listener, most of these do not even get a draw. */
TEST_F(cues, have_weights_that_add_up_in_a_lone_profile)
{
	const pid_t pid = worker_spawn("app", 0, 1, take_brief_naps, NULL);
	const int fd =
		stream_with_stacks("app", 20, LOCKSTAT_STREAM_CHOSEN_ONLY);
	const struct ear ear = listen_to(fd);

	window_open();
	worker_run(pid);
	window_close();
	CHECK_NEAR("weighted ns", estimate(fd, &ear).weighted_ns,
		   booked("app", LOCKSTAT_PARK_WAIT).sum_ns, 20);
}

/* Enough to raise a threshold far above a nap. */
#define NAPS_IN_A_TURN 4000

static void take_naps_in_three_turns(void *unused)
{
	for (int turn = 0; turn < 3; turn++) {
		park_times(NAPS_IN_A_TURN, 100 * USEC);
		worker_yield();
	}
}

/* What a profile passes over still reaches those who asked for every wait. */
TEST_F(cues, of_a_profile_take_nothing_from_others)
{
	const pid_t pid =
		worker_spawn("app", 0, 1, take_naps_in_three_turns, NULL);
	uint64_t traced = 0, certain = 0;
	struct lockstat_event event;
	char *trace;
	int fd;

	stream_with_stacks("app", 10, LOCKSTAT_STREAM_CHOSEN_ONLY);
	worker_run(pid);

	tracefs_start("park_wait", "app");
	worker_run(pid);
	trace = tracefs_stop();
	for (char *rest = trace; next_line(&rest);)
		traced++;
	CHECK_EXACT("trace events", traced, NAPS_IN_A_TURN);
	free(trace);

	fd = stream_with_stacks("app", LOCKSTAT_ALL_STACKS,
				LOCKSTAT_STREAM_CHOSEN_ONLY);
	worker_run(pid);
	while (stream_next(fd, &event))
		certain += event.type == LOCKSTAT_EVENT_PARK &&
			   event.chance == LOCKSTAT_CERTAIN;
	CHECK_EXACT("with all stacks", certain, NAPS_IN_A_TURN);
}

/* The reader of a terminal holds a mutex for as long as it waits for input. */
static void read_a_byte(void *fd)
{
	char byte;

	MUST(read(*(int *)fd, &byte, 1) == 1);
}

static bool names_a_frame(int fd, const struct lockstat_event *event,
			  const char *function)
{
	for (size_t i = 0; i < LOCKSTAT_EVENT_FRAMES; i++) {
		struct lockstat_stream_symbol symbol = {
			.size = sizeof(symbol),
			.address = event->frames[i],
		};

		MUST(!ioctl(fd, LOCKSTAT_STREAM_SYMBOL, &symbol));
		if (strstr(symbol.text, format("%s+0x", function)) ==
		    symbol.text)
			return true;
	}
	return false;
}

/* A wait for a kernel mutex has an event, a cue and frames that have names. */
TEST_F(cues, come_for_a_kernel_lock)
{
	struct lockstat_event event, longest = {};
	int master, slave, fd;
	uint64_t traced = 0;
	pid_t holder, pid;
	struct ear ear;
	char *trace;

	NEED_METRIC("kernel_sleep");
	master = posix_openpt(O_RDWR | O_NOCTTY);
	MUST(master >= 0 && !unlockpt(master));
	slave = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY);
	MUST(slave >= 0);
	holder = worker_spawn("holder", 0, 1, read_a_byte, &master);
	pid = worker_spawn("app", 0, 1, read_a_byte, &master);
	fd = stream_with_stacks("app", LOCKSTAT_ALL_STACKS, 0);
	ear = listen_to(fd);
	tracefs_start("kernel_lock_wait", "app");

	worker_start(holder);
	wait_asleep(holder);
	worker_start(pid);
	wait_asleep(pid);
	sleep_ns(10 * ASLEEP);
	MUST(write(slave, "ab", 2) == 2);
	worker_wait(pid);
	trace = tracefs_stop();

	while (stream_next(fd, &event)) {
		if (event.type == LOCKSTAT_EVENT_KERNEL_SLEEP &&
		    event.end_ns - event.start_ns >
			    longest.end_ns - longest.start_ns)
			longest = event;
	}
	CHECK_NEAR("ns", longest.end_ns - longest.start_ns, 10 * ASLEEP, 10);
	EXPECT_EQ(cued(&ear, &longest, LOCKSTAT_CUE_WAITER), pid);
	EXPECT_TRUE(names_a_frame(fd, &longest, "n_tty_read"));
	for (char *rest = trace, *line; (line = next_line(&rest));) {
		traced += thread_of(line) == pid && !field(line, "spun") &&
			  field(line, "wait_ns") ==
				  longest.end_ns - longest.start_ns;
	}
	CHECK_EXACT("trace events of that length", traced, 1);
	free(trace);
}

SANDBOX_MAIN
