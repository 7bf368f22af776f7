// SPDX-License-Identifier: GPL-2.0
/* kernel_spin and kernel_sleep, against what ftrace saw of the same threads. */
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/stream.h"
#include "lib/test.h"

#define INSTANCE "/sys/kernel/tracing/instances/lockstat-test"
#define NR_THREADS 4
#define ROUNDS 400
#define AREA (64 * 1024)
#define MAX_DEPTH 8

SANDBOX(kernel_locks);

struct fight {
	void (*round)(struct fight *fight);
	int fd;
};

static void remap(struct fight *fight)
{
	char *area = mmap(NULL, AREA, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	MUST(area != MAP_FAILED && !munmap(area, AREA));
}

static void overwrite(struct fight *fight)
{
	static const char data[AREA];

	MUST(pwrite(fight->fd, data, sizeof(data), 0) == sizeof(data));
}

FIXTURE_VARIANT(kernel_locks)
{
	void (*round)(struct fight *fight);
};

FIXTURE_VARIANT_ADD(kernel_locks, address_space){ remap };
FIXTURE_VARIANT_ADD(kernel_locks, inode){ overwrite };

/* The threads outlive the window, so that ftrace keeps following them. */
static pthread_barrier_t line;

static void *fight_in_thread(void *arg)
{
	struct fight *fight = arg;

	pthread_barrier_wait(&line);
	for (int i = 0; i < ROUNDS; i++)
		fight->round(fight);
	pthread_barrier_wait(&line);
	for (;;)
		pause();
	return NULL;
}

static void fight_in_threads(void *fight)
{
	pthread_barrier_init(&line, NULL, NR_THREADS + 1);
	for (int i = 0; i < NR_THREADS; i++)
		thread_start(fight_in_thread, fight);
	worker_yield();
	pthread_barrier_wait(&line);
	pthread_barrier_wait(&line);
}

/* Returns a stopped process whose threads are ready to fight. */
static pid_t spawn_fight(void (*round)(struct fight *))
{
	struct fight fight = { round, memfd_create("fight", 0) };
	const pid_t pid =
		worker_spawn("busy", ANY_CPU, FAIR, fight_in_threads, &fight);

	worker_run(pid);
	return pid;
}

/* An ftrace filter. */
static const char *any_thread_of(pid_t pid)
{
	const char *filter = "";
	glob_t threads;

	MUST(!glob(format("/proc/%d/task/*", pid), 0, NULL, &threads));
	for (size_t i = 0; i < threads.gl_pathc; i++)
		filter = format("%s%scommon_pid == %s", filter, i ? " || " : "",
				strrchr(threads.gl_pathv[i], '/') + 1);
	globfree(&threads);
	return filter;
}

static void trace_start(pid_t pid)
{
	rmdir(INSTANCE);
	MUST(!mkdir(INSTANCE, 0700));
	file_write(INSTANCE "/buffer_size_kb", "4096");
	file_write(INSTANCE "/trace_clock", "global");
	/* set_event_pid would let in other tasks' events, around a switch. */
	file_write(INSTANCE "/events/lock/filter", any_thread_of(pid));
	file_write(INSTANCE "/events/lock/contention_begin/enable", "1");
	file_write(INSTANCE "/events/lock/contention_end/enable", "1");
}

/* One thread's open waits, outermost first. */
struct nest {
	long tid;
	unsigned int depth;
	bool spins;
	char locks[MAX_DEPTH][32];
};

static struct nest *nest_of(struct nest *nests, long tid)
{
	for (int i = 0; i <= NR_THREADS; i++) {
		if (!nests[i].tid || nests[i].tid == tid) {
			nests[i].tid = tid;
			return &nests[i];
		}
	}
	die("ftrace shows a stranger, %ld", tid);
}

struct pairs {
	uint64_t spins;
	uint64_t sleeps;
};

static void follow(struct nest *nest, const char *event, const char *lock,
		   const char *detail, struct pairs *pairs)
{
	if (!strcmp(event, "end")) {
		MUST(nest->depth);
		if (!--nest->depth)
			++*(nest->spins ? &pairs->spins : &pairs->sleeps);
		return;
	}

	/* A mutex begins again when it turns from spinning to sleeping. */
	if (nest->depth && strstr(detail, "MUTEX") &&
	    !strcmp(nest->locks[nest->depth - 1], lock))
		return;
	if (!nest->depth)
		nest->spins = strstr(detail, "SPIN") &&
			      !strstr(detail, "MUTEX");
	MUST(nest->depth < MAX_DEPTH);
	snprintf(nest->locks[nest->depth++], sizeof(nest->locks[0]), "%s",
		 lock);
}

/* Ends the trace, and counts its outermost pairs in task context. */
static struct pairs trace_finish(void)
{
	struct nest nests[NR_THREADS + 1] = {};
	char text[256], context[16], event[8], lock[32], detail[64];
	struct pairs pairs = {};
	FILE *trace;

	file_write(INSTANCE "/tracing_on", "0");
	trace = fopen(INSTANCE "/trace", "re");
	MUST(trace);
	while (fgets(text, sizeof(text), trace)) {
		const char *dash = strchr(text, '-');
		char *rest;
		long tid;

		if (text[0] == '#')
			continue;
		MUST(dash);
		tid = strtol(dash + 1, &rest, 10);
		MUST(sscanf(rest, "%*s %15s %*s contention_%7[a-z]: %31s %63s",
			    context, event, lock, detail) == 4);
		/* These mark interrupts. RHEL 9 has one more column before theirs. */
		if (!strpbrk(context, "hHszZ"))
			follow(nest_of(nests, tid), event, lock, detail,
			       &pairs);
	}
	fclose(trace);
	MUST(!rmdir(INSTANCE));
	return pairs;
}

/* The fighters' cgroup has each of their waits once, and a quiet one none. */
TEST_F(kernel_locks, agree_with_ftrace)
{
	struct pairs truth;
	pid_t pid;

	NEED_CPUS(2);
	NEED_METRIC("kernel_sleep");
	pid = spawn_fight(variant->round);
	worker_start(worker_spawn("quiet", 0, FAIR, spin_forever, NULL));
	MUST(EVENTUALLY(cgroup_usage_ns("quiet") > 200 * MSEC));

	trace_start(pid);
	window_open();
	worker_run(pid);
	window_close();
	truth = trace_finish();

	CHECK_AT_LEAST("ftrace's sleeps", truth.sleeps, 1);
	CHECK_EXACT("sleeps", booked("busy", LOCKSTAT_KERNEL_SLEEP).count,
		    truth.sleeps);
	CHECK_EXACT("spins", booked("busy", LOCKSTAT_KERNEL_SPIN).count,
		    truth.spins);
	CHECK_EXACT("the quiet cgroup's sleeps",
		    booked("quiet", LOCKSTAT_KERNEL_SLEEP).count, 0);
}

/* Each is an event too, with the lock and the stack that wanted it. */
TEST_F(kernel_locks, are_events)
{
	struct lockstat_event event;
	uint64_t nr = 0, ns = 0;
	pid_t pid;
	int fd;

	NEED_CPUS(2);
	NEED_METRIC("kernel_sleep");
	pid = spawn_fight(variant->round);
	fd = stream_of_cgroup(
		"busy", (struct lockstat_stream_open){ .ring_bytes = 1 << 22 });
	window_open();
	worker_run(pid);
	window_close();

	while (stream_next(fd, &event)) {
		if (event.type != LOCKSTAT_EVENT_KERNEL_SLEEP)
			continue;
		MUST(event.address && event.frames[2]);
		nr++;
		ns += event.end_ns - event.start_ns;
	}
	CHECK_AT_LEAST("events", nr, 1);
	CHECK_EXACT("events", nr, booked("busy", LOCKSTAT_KERNEL_SLEEP).count);
	CHECK_EXACT("ns", ns, booked("busy", LOCKSTAT_KERNEL_SLEEP).sum_ns);
}

/* Turned off, they are unavailable, which is not the same as zero. */
TEST_F(kernel_locks, can_be_turned_off)
{
	pid_t pid;

	NEED_METRIC("kernel_sleep");
	module_reload("kernel_locks=0");
	pid = spawn_fight(variant->round);
	window_open();
	worker_run(pid);
	window_close();

	EXPECT_STREQ(metric_unavailable("kernel_spin"), "disabled");
	EXPECT_STREQ(metric_unavailable("kernel_sleep"), "disabled");
	CHECK_EXACT("sleeps", booked("busy", LOCKSTAT_KERNEL_SLEEP).count, 0);
}

SANDBOX_MAIN
