// SPDX-License-Identifier: GPL-2.0
/*
 * 'requests' recovers delays that were injected, and 'whatif' sees through the
 * example. Run as "requests --serve WHAT", this program is the workload too.
 */
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <semaphore.h>

#include "lib/trace.h"

#define DELAY (10 * MSEC)
#define ROUNDS 5
#define BLOCK_BYTES 4096
#define SPANS "--spans spans.csv"

static pthread_mutex_t plain_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t rival_turn, worker_turn;
static void (*rival_task)(void);
static uint64_t queued_ns;
static int request;
static const char *subject;

static void print_row(const char *stage, uint64_t queued, uint64_t start,
		      uint64_t end)
{
	printf("%d,%s,%d,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", request, stage,
	       gettid(), queued, start, end);
}

/* Each stage is queued as the one before it ends. */
static void stage(const char *name, void (*work)(void))
{
	const uint64_t queued = queued_ns, start = now_ns();

	work();
	queued_ns = now_ns();
	print_row(name, queued, start, queued_ns);
}

static void become_realtime(int priority)
{
	MUST(!sched_setscheduler(0, SCHED_FIFO,
				 &(struct sched_param){ priority }));
}

/*
 * Keeps the recorder off the CPU while the others sleep. Once in the kernel it
 * may not be preempted for milliseconds, and they would wake late.
 */
static void *fill_idle_time(void *unused)
{
	become_realtime(1);
	spin_forever(NULL);
	return NULL;
}

static void *be_rival(void *unused)
{
	become_realtime(3);
	for (;;) {
		sem_post(&worker_turn);
		sem_wait(&rival_turn);
		rival_task();
	}
	return NULL;
}

/* The rival has the only CPU until its task sleeps or ends. */
static void start_rival(void (*task)(void))
{
	sem_wait(&worker_turn);
	rival_task = task;
	sem_post(&rival_turn);
}

static void do_nothing(void)
{
}

static void do_sleep(void)
{
	sleep_ns(DELAY);
}

static void do_spin(void)
{
	spin_ns(DELAY);
}

static void hold_lock(void)
{
	pthread_mutex_lock(&plain_lock);
	do_sleep();
	pthread_mutex_unlock(&plain_lock);
}

static void hold_lock_then_cpu(void)
{
	hold_lock();
	do_spin();
}

static void suffer_lock(void)
{
	start_rival(hold_lock);
	pthread_mutex_lock(&plain_lock);
	pthread_mutex_unlock(&plain_lock);
}

static void suffer_handoff(void)
{
	uint64_t asked, got;

	start_rival(hold_lock_then_cpu);
	asked = now_ns();
	pthread_mutex_lock(&plain_lock);
	got = now_ns();
	pthread_mutex_unlock(&plain_lock);
	print_row("lock:marked", asked, got, got);
}

static void suffer_preemption(void)
{
	start_rival(do_spin);
}

static void serve_delays(void)
{
	MUST(!sem_init(&rival_turn, 0, 0) && !sem_init(&worker_turn, 0, 0));
	worker_pin(0, 0);
	become_realtime(2);
	thread_start(be_rival, NULL);
	thread_start(fill_idle_time, NULL);
	do_sleep();
	for (request = 0; request < ROUNDS; request++) {
		queued_ns = now_ns();
		stage("cpu", do_spin);
		do_sleep();
		stage("queue", do_nothing);
		do_sleep();
		queued_ns = now_ns();
		stage("gap", do_nothing);
		stage("sleep", do_sleep);
		stage("lock", suffer_lock);
		stage("handoff", suffer_handoff);
		stage("runqueue", suffer_preemption);
	}
}

static uint64_t throttled_ns(void)
{
	return keyed_number(file_read(subject), "throttled_usec") * USEC;
}

static uint64_t run_delay_ns(void)
{
	const char *fields = file_read("/proc/thread-self/schedstat");

	return strtoull(strchr(fields, ' '), NULL, 10);
}

/* What the clocks and a counter of the kernel's showed at one moment. */
struct moment {
	uint64_t ns, cpu_ns, counter;
};

static struct moment moment_of(uint64_t (*counter)(void))
{
	struct moment moment;

	do {
		moment.counter = counter();
		moment.cpu_ns = clock() * (SEC / CLOCKS_PER_SEC);
		moment.ns = now_ns();
	} while (counter() != moment.counter);
	return moment;
}

/*
 * The kernel sets the next two delays, so the truth comes from its counters.
 * Time off the CPU will not do: the recorder takes the CPU now and then.
 */
static uint64_t serve_throttled(void)
{
	const struct moment start = moment_of(throttled_ns);
	struct moment end;

	burn_cpu(10 * DELAY);
	end = moment_of(throttled_ns);
	print_row("throttled", start.ns, start.ns, end.ns);
	return end.counter - start.counter;
}

static uint64_t serve_io(void)
{
	static char block[BLOCK_BYTES] __attribute__((aligned(BLOCK_BYTES)));
	const int fd = open(subject, O_RDONLY | O_DIRECT);
	const struct moment start = moment_of(run_delay_ns);
	struct moment end;

	for (int i = 0; i < 30; i++)
		MUST(pread(fd, block, BLOCK_BYTES, 0) == BLOCK_BYTES);
	end = moment_of(run_delay_ns);
	close(fd);
	print_row("io", start.ns, start.ns, end.ns);
	return end.ns - start.ns - (end.cpu_ns - start.cpu_ns) -
	       (end.counter - start.counter);
}

/* @what is "delays", "throttled CPU.STAT" or "io DISK". */
static int serve(char **what)
{
	puts("request,stage,tid,queued_ns,start_ns,end_ns");
	subject = what[1];
	if (!strcmp(*what, "delays")) {
		serve_delays();
		return 0;
	}
	do_sleep();
	fprintf(stderr, "%" PRIu64 "\n",
		strcmp(*what, "io") ? serve_throttled() : serve_io());
	return 0;
}

TRACE_SANDBOX(requests);

/* Returns the number that the command printed, if any. */
static uint64_t record_app(const char *command)
{
	cgroup_write("", "cpu.weight", "10000");
	cgroup_create("app");
	return record(format("--no-stacks --cgroup %s", cgroup_path("app")),
		      command);
}

static uint64_t record_serving(const char *what)
{
	return record_app(
		format("unshare -pf sh -c 'exec %s --serve %s 2>&1 >spans.csv'",
		       sibling_program("requests"), what));
}

/* Each stage is named after the part that was injected into it. */
static const char *recovered(void)
{
	return trace_query(
		"requests " SPANS,
		".all.stages[] | \"\\(.name) \\(.parts[.name + \"_ns\"])\", "
		"(.locks[] | \"\\(.name) \\(.asleep_ns)\")");
}

/* The workload is in a pid namespace, where its thread is number 1. */
TEST_F(requests, injected_delays)
{
	static const char *const parts[] = {
		"cpu",	   "queue",    "gap",	     "sleep",  "lock",
		"handoff", "runqueue", "plain_lock", "marked",
	};
	const char *found;

	/* It would let the recorder in after all. */
	sandbox_stop_fair_server(0);
	record_serving("delays");
	EXPECT_TEXT("1", output_of("sed -n 2p spans.csv | cut -d, -f3"));
	found = strdupa(recovered());
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		CHECK_NEAR(parts[i], keyed_number(found, parts[i]), DELAY, 5);
}

TEST_F(requests, throttling)
{
	uint64_t truth;

	NEED_METRIC("throttle");
	cgroup_limit("app", 2 * DELAY, 10 * DELAY);
	truth = record_serving(
		format("throttled %s", cgroup_file("app", "cpu.stat")));
	CHECK_AT_LEAST("delay", truth, 20 * DELAY);
	CHECK_NEAR("throttled", keyed_number(recovered(), "throttled"), truth,
		   5);
}

/* The program logs its own CLOCK_MONOTONIC, which is a day ahead. */
TEST_F(requests, log_from_a_time_namespace)
{
	output_of(format(
		"unshare -Tf --monotonic 86400 lockstat-trace record --no-stacks -- %s requests=20 >spans.csv",
		sibling_program("pipeline")));
	EXPECT_TEXT("20", trace_query("requests " SPANS, ".spans.requests"));
}

static bool enable_io(void)
{
	const char *root = CGROUP_MOUNT "/cgroup.subtree_control";

	return (strstr(file_read(root), "io") ||
		sandbox_override(root, "+io", "-io")) &&
	       file_try_write(cgroup_file("", "cgroup.subtree_control"), "+io");
}

TEST_F(requests, io)
{
	uint64_t truth;
	glob_t disks;
	char *disk;

	if (!enable_io() ||
	    glob("/sys/block/{nvme,sd,vd}*", GLOB_BRACE, NULL, &disks))
		SKIP(return, "no disk or io controller");
	disk = strdupa(disks.gl_pathv[0]);
	globfree(&disks);
	/* A slow disk, whatever the real one is. */
	cgroup_create("app");
	cgroup_write("app", "io.max",
		     format("%s riops=50", file_read(format("%s/dev", disk))));
	truth = record_serving(format("io /dev%s", strrchr(disk, '/')));
	CHECK_AT_LEAST("delay", truth, 20 * DELAY);
	CHECK_NEAR("io", keyed_number(recovered(), "io"), truth, 5);
}

/* parse is the top of any CPU profile, but the lock is what holds requests up. */
TEST_F(requests, example_is_limited_by_its_lock)
{
	record_app(format("%s requests=300 parse.cpu=400 >spans.csv",
			  sibling_program("pipeline")));
	EXPECT_TEXT(
		"lock:journal helps flat",
		trace_query(
			"whatif " SPANS,
			".candidates | [.[0].name, .[0].verdict, "
			"(.[] | select(.name == \"cpu:parse\").verdict)] | join(\" \")"));
}

int main(int argc, char **argv)
{
	if (argc >= 3 && !strcmp(argv[1], "--serve"))
		return serve(argv + 2);
	sandbox_init();
	return test_harness_run(argc, argv);
}
