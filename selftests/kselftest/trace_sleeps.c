// SPDX-License-Identifier: GPL-2.0
/* What a sleep was, on each kernel, and the sleeps that have not ended. */
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/trace.h"

#define KEEP_FRAME __attribute__((noinline))

TRACE_SANDBOX(sleeps);

static pid_t record_app(void)
{
	return trace_start(format("record --cgroup %s", cgroup_path("app")),
			   "recording");
}

/* Until a child exits, and so closes the other end. */
static void read_end(const int fds[2])
{
	char byte;

	if (!fork()) {
		sleep_ns(20 * MSEC);
		_exit(0);
	}
	close(fds[1]);
	MUST(!read(fds[0], &byte, 1));
}

static void on_pipe(void)
{
	int fds[2];

	MUST(!pipe(fds));
	read_end(fds);
}

static void on_socket(void)
{
	int fds[2];

	MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	read_end(fds);
}

static void on_timer(void)
{
	sleep_ns(20 * MSEC);
}

static void on_poll(void)
{
	poll(NULL, 0, 20);
}

static int disk;

/* A fast disk may answer before the thread has slept. */
static void on_fsync(void)
{
	const uint64_t before = own_sleeps();

	for (int i = 0; i < 1000 && own_sleeps() == before; i++)
		MUST(!fsync(disk));
}

static void on_fault(void)
{
	const size_t size = 16 << 20;
	const volatile char *bytes =
		mmap(NULL, size, PROT_READ, MAP_SHARED, disk, 0);
	const uint64_t before = own_sleeps();

	MUST(bytes != MAP_FAILED && !madvise((void *)bytes, size, MADV_RANDOM));
	MUST(!posix_fadvise(disk, 0, size, POSIX_FADV_DONTNEED));
	for (size_t at = 0; at < size && own_sleeps() == before; at += 1 << 16)
		(void)bytes[at];
}

struct sleeper {
	const char *name;
	void (*sleep)(void);
};

/* Only the sleep in question ends under the name. */
static void sleep_as(void *argument)
{
	const struct sleeper *sleeper = argument;

	prctl(PR_SET_NAME, sleeper->name);
	sleeper->sleep();
	prctl(PR_SET_NAME, "-");
}

static void record_sleepers(struct sleeper *sleepers, size_t nr)
{
	pid_t recorder;

	cgroup_create("app");
	recorder = record_app();
	for (size_t i = 0; i < nr; i++)
		worker_run(worker_spawn("app", ANY_CPU, FAIR, sleep_as,
					&sleepers[i]));
	trace_stop(recorder);
}

/* The sleepers that met the kind which they are named after. */
#define KINDS_FOUND                                                            \
	"[.waits[] | select(.sleep_kind == .thread.name).sleep_kind] | unique | join(\",\")"

TEST_F(sleeps, kinds)
{
	struct sleeper sleepers[] = { { "pipe", on_pipe },
				      { "poll", on_poll },
				      { "socket", on_socket },
				      { "timer", on_timer } };

	record_sleepers(sleepers, ARRAY_SIZE(sleepers));
	EXPECT_TEXT("pipe,poll,socket,timer",
		    trace_query("slowest --all --top 0", KINDS_FOUND));
}

TEST_F(sleeps, kinds_on_a_disk)
{
	struct sleeper sleepers[] = { { "fsync", on_fsync },
				      { "page fault", on_fault } };
	glob_t disks;

	if (glob("/dev/{nvme0n1,sda,vda}", GLOB_BRACE, NULL, &disks))
		SKIP(return, "no disk");
	disk = open(disks.gl_pathv[0], O_RDONLY);
	MUST(disk >= 0);
	globfree(&disks);
	record_sleepers(sleepers, ARRAY_SIZE(sleepers));
	EXPECT_TEXT("fsync,page fault",
		    trace_query("slowest --all --top 0", KINDS_FOUND));
}

static pthread_mutex_t accounts_lock, journal_lock;
static pthread_barrier_t both_hold;

static KEEP_FRAME void *transfer(void *unused)
{
	pthread_mutex_lock(&accounts_lock);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(&journal_lock);
	abort();
}

static KEEP_FRAME void *audit(void *unused)
{
	pthread_mutex_lock(&journal_lock);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(&accounts_lock);
	abort();
}

static void deadlock(void *unused)
{
	pthread_barrier_init(&both_hold, NULL, 2);
	thread_start(transfer, NULL);
	pthread_join(thread_start(audit, NULL), NULL);
}

static size_t threads_in_futexes(pid_t pid)
{
	size_t nr = 0;
	glob_t stacks;

	MUST(!glob(format("/proc/%d/task/*/stack", pid), 0, NULL, &stacks));
	for (size_t i = 0; i < stacks.gl_pathc; i++)
		nr += !!strstr(file_read(stacks.gl_pathv[i]), "futex");
	globfree(&stacks);
	return nr;
}

/* It began before the recording, and its threads never run again. */
TEST_F(sleeps, deadlock)
{
	const pid_t app = worker_spawn("app", ANY_CPU, FAIR, deadlock, NULL);
	struct usage before;

	worker_start(app);
	MUST(EVENTUALLY(threads_in_futexes(app) == 3));
	sleep_ns(SEC);
	before = worker_usage(app);
	output_of(
		format("lockstat-trace record --pid %d --duration 100ms", app));
	CHECK_EXACT("times that it ran",
		    worker_usage_since(app, before).timeslices, 0);

	TH_LOG("\n%s", output_of("lockstat-trace locks"));
	EXPECT_TEXT(
		"[\"audit accounts_lock true\",\"transfer journal_lock true\"]",
		trace_query(
			"locks",
			".deadlocks[].threads | map(\"\\(.site | sub(\"[+].*\"; \"\")) \\(.lock) \\(.age_ns > 1e9)\") | sort"));
}

SANDBOX_MAIN
