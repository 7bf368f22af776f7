// SPDX-License-Identifier: GPL-2.0
/* The module's part in taking stacks: trace events, cues, weights and waiters. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/handoff.h"
#include "lib/stream.h"
#include "lib/test.h"

#define TRACEFS "/sys/kernel/tracing"
#define INSTANCE TRACEFS "/instances/lockstat-test"
#define HEALTH "/sys/kernel/debug/lockstat/health"

#define ROUNDS 20
#define ASLEEP (20 * MSEC)
#define DELAY (3 * MSEC)

SANDBOX(events);
SANDBOX(cues);
SANDBOX(waiters);

static uint64_t delay_of(unsigned int round)
{
	return DELAY;
}

static const struct handoffs *spawn_handoffs(void)
{
	return handoffs_spawn((struct handoffs){ ROUNDS, ASLEEP, delay_of });
}

/* Turns on lockstat:@event, or all if that is "", for the cgroup's waits. */
static void trace_start(const char *event, const char *cgroup)
{
	rmdir(INSTANCE);
	MUST(!mkdir(INSTANCE, 0700));
	file_write(format(INSTANCE "/events/lockstat/%s/filter", event),
		   format("cgroup_id == %" PRIu64, cgroup_id(cgroup)));
	file_write(format(INSTANCE "/events/lockstat/%s/enable", event), "1");
}

/* Returns the trace's lines, each like "comm-tid [cpu] ...: event: a=1 b=2". */
static char *trace_stop(void)
{
	char *text;

	file_write(INSTANCE "/tracing_on", "0");
	MUST(!shell("sed /^#/d " INSTANCE "/trace", &text));
	MUST(!rmdir(INSTANCE));
	return text;
}

/* Returns NULL after the last. */
static char *next_line(char **rest)
{
	return **rest ? strsep(rest, "\n") : NULL;
}

/* The thread that the event was fired in. */
static pid_t thread_of(const char *line)
{
	const char *dash = memrchr(line, '-', strcspn(line, "["));

	MUST(dash);
	return (pid_t)strtol(dash + 1, NULL, 10);
}

static bool is_event(const char *line, const char *event)
{
	return strstr(line, format(": %s: ", event));
}

static uint64_t field(const char *line, const char *name)
{
	const char *key = format(" %s=", name), *at = strstr(line, key);

	if (!at)
		die("no %s in: %s", name, line);
	return strtoull(at + strlen(key), NULL, 0);
}

/* An event names the lock and the waker, and fires in the thread that waited. */
TEST_F(events, describe_a_handoff)
{
	const struct handoffs *handoff = spawn_handoffs();
	uint64_t nr = 0, asleep = 0, queued = 0;
	char *trace;

	trace_start("lock_wait", "waiter");
	handoffs_run(handoff);
	trace = trace_stop();

	for (char *rest = trace, *line; (line = next_line(&rest));) {
		ASSERT_TRUE(is_event(line, "lock_wait"));
		ASSERT_EQ(thread_of(line), handoff->waiter);
		ASSERT_EQ(field(line, "address"), (uintptr_t)&handoff->word);
		ASSERT_EQ(field(line, "waker_tid"), (uint64_t)handoff->waker);
		ASSERT_EQ(field(line, "wait_ns"),
			  field(line, "asleep_ns") + field(line, "queued_ns"));
		nr++;
		asleep += field(line, "asleep_ns");
		queued += field(line, "queued_ns");
	}
	CHECK_EXACT("events", nr, ROUNDS);
	CHECK_NEAR("asleep ns", asleep, ROUNDS * ASLEEP, 5);
	CHECK_NEAR("queued ns", queued, ROUNDS * DELAY, 5);
	EXPECT_NE(strstr(file_read(HEALTH), "\ntrace missed=0\n"), NULL);
	free(trace);
}

static void work_and_rest(void *unused)
{
	for (int i = 0; i < 5; i++) {
		spin_ns(15 * MSEC);
		sleep_ns(5 * MSEC);
	}
	take_naps(NULL);
}

/* Each switch-in has one event of its kind, with the histograms' times. */
TEST_F(events, match_the_histograms)
{
	uint64_t preemptions = 0, parks = 0, sleeps = 0;
	uint64_t queued = 0, throttled = 0;
	struct usage usage;
	char *trace;
	pid_t pid;

	NEED_METRIC("throttle");
	pid = worker_spawn("app", 0, FAIR, work_and_rest, NULL);
	cgroup_limit("app", 10 * MSEC, 50 * MSEC);
	usage = worker_usage(pid);
	trace_start("", "app");
	window_open();
	worker_run(pid);
	window_close();
	trace = trace_stop();
	usage = worker_usage_since(pid, usage);

	for (char *rest = trace, *line; (line = next_line(&rest));) {
		ASSERT_EQ(thread_of(line), pid);
		if (is_event(line, "kernel_lock_wait"))
			continue;
		preemptions += is_event(line, "preempt_wait");
		parks += is_event(line, "park_wait");
		sleeps += is_event(line, "sleep_wait");
		queued += field(line, "queued_ns");
		throttled += field(line, "throttled_ns");
	}
	CHECK_EXACT("preemptions", preemptions, usage.preemptions);
	CHECK_EXACT("parks", parks, NAPS);
	CHECK_EXACT("other sleeps", sleeps, usage.sleeps - NAPS);
	CHECK_EXACT("queued ns", queued,
		    booked("app", LOCKSTAT_WAKEUP).sum_ns +
			    booked("app", LOCKSTAT_PREEMPT).sum_ns);
	CHECK_AT_LEAST("throttled ns", throttled, 50 * MSEC);
	CHECK_EXACT("throttled ns", throttled,
		    booked("app", LOCKSTAT_THROTTLE).sum_ns);
	free(trace);
}

/* A fast disk may answer before the thread has slept. */
static void wait_for_the_disk(void *path)
{
	static char block[4096] __attribute__((aligned(4096)));
	const int fd = open(path, O_RDONLY | O_DIRECT);
	const uint64_t before = own_sleeps();

	MUST(fd >= 0);
	while (own_sleeps() - before < ROUNDS)
		MUST(pread(fd, block, sizeof(block), 0) == sizeof(block));
}

TEST_F(events, tell_io_from_sleep)
{
	uint64_t nr = 0;
	glob_t disks;
	char *trace;
	pid_t pid;

	if (glob("/dev/{nvme0n1,sda,vda}", GLOB_BRACE, NULL, &disks))
		SKIP(return, "no disk");
	pid = worker_spawn("app", 0, 1, wait_for_the_disk, disks.gl_pathv[0]);
	globfree(&disks);
	trace_start("io_wait", "app");
	worker_run(pid);
	trace = trace_stop();

	for (char *rest = trace, *line; (line = next_line(&rest));)
		nr += is_event(line, "io_wait") && thread_of(line) == pid;
	CHECK_EXACT("waits for the disk", nr, ROUNDS);
	free(trace);
}

/* A sleep from before the load does not pass for one of no length. */
TEST_F(events, admit_an_unknown_start)
{
	const pid_t pid = worker_spawn("app", 0, 1, take_naps, NULL);
	uint64_t nr = 0;
	char *trace;

	module_reload("");
	trace_start("", "app");
	worker_run(pid);
	trace = trace_stop();

	for (char *rest = trace, *line; (line = next_line(&rest));) {
		if (!is_event(line, "kernel_lock_wait"))
			ASSERT_EQ(field(line, "no_start"), (uint64_t)!nr++);
	}
	CHECK_AT_LEAST("events", nr, 1 + NAPS);
	free(trace);
}

/* Returns the errno, or 0. The event stays open, and children inherit it. */
static int count_own(const char *id)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = strtoull(id, NULL, 10),
		.exclude_kernel = 1,
		.inherit = 1,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0 ? errno :
								       0;
}

/* A user may count the kernel's events, but not turn these on for the host. */
TEST_F(events, need_privilege_in_perf)
{
	const char *paranoid = "/proc/sys/kernel/perf_event_paranoid";
	glob_t ids;
	pid_t child;

	MUST(sandbox_override(paranoid, "2", file_read(paranoid)));
	MUST(!glob(TRACEFS "/events/{sched/sched_switch,lockstat*/*}/id",
		   GLOB_BRACE, NULL, &ids));
	CHECK_EXACT("the module's events", ids.gl_pathc - 1, 7);
	for (size_t i = 0; i < ids.gl_pathc; i++) {
		const char *id = file_read(ids.gl_pathv[i]);

		MUST(!seteuid(65534));
		EXPECT_EQ(count_own(id), i ? EPERM : 0)
		TH_LOG("%s", ids.gl_pathv[i]);
		MUST(!seteuid(0));
		EXPECT_EQ(count_own(id), 0);
	}
	globfree(&ids);

	/* As when root traces a user's process. */
	MUST(!seteuid(65534));
	child = fork();
	if (!child)
		_exit(0);
	ASSERT_GT(child, 0);
	MUST(waitpid(child, NULL, 0) == child);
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

static int stream_with_stacks(const char *cgroup, uint32_t rate, uint32_t flags)
{
	return stream_of_cgroup(cgroup,
				(struct lockstat_stream_open){
					.flags = flags, .stack_rate = rate });
}

/* A light load has every stack, each asked for in its own thread. */
TEST_F(cues, come_in_waiter_and_waker)
{
	const struct handoffs *handoff = spawn_handoffs();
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

	trace_start("park_wait", "app");
	worker_run(pid);
	trace = trace_stop();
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
	trace_start("kernel_lock_wait", "app");

	worker_start(holder);
	wait_asleep(holder);
	worker_start(pid);
	wait_asleep(pid);
	sleep_ns(10 * ASLEEP);
	MUST(write(slave, "ab", 2) == 2);
	worker_wait(pid);
	trace = trace_stop();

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

/* Returns the errno, or 0. */
static int find_waiter(int fd, pid_t first,
		       struct lockstat_stream_waiter *waiter)
{
	*waiter = (struct lockstat_stream_waiter){ .size = sizeof(*waiter),
						   .first_tid = first };
	return ioctl(fd, LOCKSTAT_STREAM_WAITER, waiter) ? errno : 0;
}

/* The file's last two words. */
static const char *sp_and_ip_in_proc(pid_t pid)
{
	const char *text = file_read(format("/proc/%d/syscall", pid));
	const char *ip = strrchr(text, ' ');

	MUST(ip);
	return memrchr(text, ' ', ip - text);
}

static const char *sp_and_ip(const struct lockstat_stream_waiter *waiter)
{
	const struct user_regs_struct *regs = (const void *)waiter->regs;

#ifdef __x86_64__
	return format(" 0x%llx 0x%llx", regs->rsp, regs->rip);
#else
	return format(" 0x%llx 0x%llx", regs->sp, regs->pc);
#endif
}

static void wait_for_a_lock(void *word)
{
	for (;;)
		futex(word, FUTEX_WAIT, 2, 0);
}

static pid_t start_lock_waiter(const char *cgroup, uint32_t *word)
{
	const pid_t pid = worker_spawn(cgroup, 0, 1, wait_for_a_lock, word);

	*word = 2;
	worker_start(pid);
	wait_asleep(pid);
	return pid;
}

/* A sleeper is found with its lock, age and registers, and is left asleep. */
TEST_F(waiters, asleep)
{
	uint32_t *word = shared_alloc(sizeof(*word));
	const uint64_t before = now_ns();
	const pid_t pid = start_lock_waiter("app", word);
	const uint64_t after = now_ns();
	const struct usage usage = worker_usage(pid);
	const int fd = stream_with_stacks("app", 0, 0);
	struct lockstat_stream_waiter waiter, again;
	const struct lockstat_event *event = &waiter.event;
	const uint64_t asked = now_ns();

	ASSERT_EQ(find_waiter(fd, 0, &waiter), 0);
	CHECK_RANGE("start", event->start_ns, before, after);
	CHECK_RANGE("end", event->end_ns, asked, now_ns());
	EXPECT_EQ(event->runnable_ns, event->end_ns);
	EXPECT_EQ(event->tid, (uint32_t)pid);
	EXPECT_EQ(event->cgroup_id, cgroup_id("app"));
	EXPECT_EQ(event->type, LOCKSTAT_EVENT_LOCK);
	EXPECT_EQ(event->flags,
		  LOCKSTAT_EVENT_UNFINISHED | LOCKSTAT_EVENT_SHARED);
	EXPECT_EQ(event->address, (uintptr_t)word);
	EXPECT_STREQ(sp_and_ip(&waiter), sp_and_ip_in_proc(pid));

	ASSERT_EQ(find_waiter(fd, pid, &again), 0);
	EXPECT_EQ(again.event.start_ns, event->start_ns);
	CHECK_EXACT("turns on a CPU", worker_usage_since(pid, usage).timeslices,
		    0);

	MUST(futex(word, FUTEX_WAKE, 1, 0) == 1);
	wait_asleep(pid);
	ASSERT_EQ(find_waiter(fd, pid, &again), 0);
	EXPECT_GT(again.event.start_ns, event->end_ns);
}

/* A walk meets each waiter in the scope once, and no other thread. */
TEST_F(waiters, in_scope)
{
	uint32_t *word = shared_alloc(sizeof(*word));
	const pid_t first = start_lock_waiter("app/a", word);
	struct lockstat_stream_waiter waiter;
	uint64_t nr = 0, nr_right = 0;
	pid_t second;
	int fd;

	start_lock_waiter("other", word);
	second = start_lock_waiter("app/b", word);
	fd = stream_with_stacks("app", 0, 0);
	for (pid_t tid = 0; !find_waiter(fd, tid, &waiter); tid++) {
		ASSERT_GE((pid_t)waiter.event.tid, tid);
		tid = (pid_t)waiter.event.tid;
		nr++;
		nr_right += tid == first || tid == second;
	}
	EXPECT_EQ(errno, ESRCH);
	CHECK_EXACT("waiters", nr, 2);
	CHECK_EXACT("of the subtree", nr_right, 2);
}

/* A thread that is woken, but has no CPU yet, has slept and is now queued. */
TEST_F(waiters, queued)
{
	const struct sched_param above = { .sched_priority = 2 };
	uint32_t *word = shared_alloc(sizeof(*word));
	const pid_t pid = start_lock_waiter("app", word);
	const int fd = stream_with_stacks("app", 0, 0);
	struct lockstat_stream_waiter waiter;
	uint64_t before, after;

	worker_pin(0, 0);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &above));
	before = now_ns();
	MUST(futex(word, FUTEX_WAKE, 1, 0) == 1);
	after = now_ns();
	spin_ns(DELAY);

	ASSERT_EQ(find_waiter(fd, pid, &waiter), 0);
	EXPECT_EQ(waiter.event.type, LOCKSTAT_EVENT_LOCK);
	EXPECT_LT(waiter.event.start_ns, before);
	CHECK_RANGE("woken", waiter.event.runnable_ns, before, after);
	CHECK_RANGE("end", waiter.event.end_ns, after + DELAY, now_ns());
}

/* A deadlock that is older than the module is found, and says so. */
TEST_F(waiters, asleep_since_before_the_load)
{
	uint32_t *word = shared_alloc(sizeof(*word));
	const pid_t pid = start_lock_waiter("app", word);
	const uint64_t before = now_ns();
	struct lockstat_stream_waiter waiter;
	uint64_t after;

	module_reload("");
	after = now_ns();
	ASSERT_EQ(find_waiter(stream_with_stacks("app", 0, 0), pid, &waiter),
		  0);
	EXPECT_EQ(waiter.event.type, LOCKSTAT_EVENT_LOCK);
	EXPECT_EQ(waiter.event.address, (uintptr_t)word);
	EXPECT_EQ(waiter.event.flags, LOCKSTAT_EVENT_UNFINISHED |
					      LOCKSTAT_EVENT_SHARED |
					      LOCKSTAT_EVENT_NO_START);
	CHECK_RANGE("start", waiter.event.start_ns, before, after);
}

SANDBOX_MAIN
