// SPDX-License-Identifier: GPL-2.0
/* "lockstat diagnose" names the cause that each workload was built to have. */
#include <fcntl.h>
#include <glob.h>
#include <linux/futex.h>
#include <sys/mman.h>

#include "lib/pool.h"
#include "lib/reader.h"
#include "lib/test.h"

#define PERIOD (50 * MSEC)
#define MIB (1 << 20)
#define BLOCK_SIZE 4096

SANDBOX(diagnose);

static void start(const char *cgroup, worker_fn *fn, const void *arg)
{
	worker_start(worker_spawn(cgroup, 0, FAIR, fn, (void *)arg));
}

/* By way of a saved window, which must hold all that the verdict needs. */
static const char *diagnosis_over(int seconds, const char *filter)
{
	const char *window = scratch_file();

	sleep_ns(200 * MSEC);
	output_of(format("lockstat snapshot --interval %ds >%s 2>/dev/null",
			 seconds, window));
	return json_query(format("lockstat diagnose --input %s --cgroup %s",
				 window, cgroup_path("app")),
			  format("[.verdict, [.findings[1:][].verdict], %s]",
				 filter));
}

static const char *diagnosis(const char *filter)
{
	return diagnosis_over(1, filter);
}

/*
 * The reader is a neighbour too, as are the kernel's own threads. On the debug
 * kernel they hold a workload up for tens of milliseconds in all.
 */
static const char *patient_diagnosis(const char *filter)
{
	return diagnosis_over(10, filter);
}

static bool enable(const char *controller)
{
	const char *file = CGROUP_MOUNT "/cgroup.subtree_control";

	if (access(CGROUP_MOUNT "/io.pressure", F_OK) ||
	    (!strstr(file_read(file), controller) &&
	     !sandbox_override(file, format("+%s", controller),
			       format("-%s", controller))))
		return false;
	cgroup_write("", "cgroup.subtree_control", format("+%s", controller));
	cgroup_create("app");
	return true;
}

TEST_F(diagnose, quota)
{
	cgroup_limit("app", PERIOD / 10, PERIOD);
	start("app", spin_forever, NULL);
	EXPECT_STREQ(
		"[\"quota-bound\",[],10,10]",
		diagnosis(
			"(.quota.utilization * 10 | round), (.quota.cpus * 100 | round)"));
}

TEST_F(diagnose, neighbour)
{
	start("app", spin_forever, NULL);
	start("hog", spin_forever, NULL);
	EXPECT_STREQ("[\"neighbour-bound\",[],5]",
		     diagnosis("(.findings[0].mean_threads * 10 | round)"));
}

TEST_F(diagnose, own_threads)
{
	for (int i = 0; i < 3; i++)
		start("app", spin_forever, NULL);
	/* Of three threads, one runs and two queue. */
	EXPECT_STREQ(
		"[\"cpu-bound\",[],10,20]",
		patient_diagnosis(
			"(.mean_threads | .running, .preempt | . * 10 | round)"));
}

static const struct pool contended = { 4, sleep_ns, 10 * MSEC, MSEC };

TEST_F(diagnose, lock)
{
	start("app", run_pool, &contended);
	/* Of four threads, one holds the lock, and a tenth of one pauses. */
	EXPECT_STREQ(
		"[\"lock-bound\",[],3,false]",
		diagnosis(
			"(.mean_threads.lock_wait | round), .locks.busy_parks"));
}

TEST_F(diagnose, convoy)
{
	/*
	 * Each hold spans four periods, time for the others to reach the lock. A
	 * thread that is preempted as it unlocks waits for the quota instead.
	 */
	static const struct pool pool = { 4, burn_cpu, 20 * MSEC, MSEC };

	NEED_METRIC("throttle");
	cgroup_limit("app", PERIOD / 10, PERIOD);
	start("app", run_pool, &pool);
	EXPECT_STREQ(
		"[\"lock-convoy\",[\"quota-bound\"],true]",
		diagnosis(
			"(.next_command | startswith(\"lockstat throttle\"))"));
}

/* One chain of handoffs goes on for twenty times the length of a wait. */
TEST_F(diagnose, lasting_convoy)
{
	static const struct pool pool = { 4, burn_cpu, 6 * MSEC, MSEC };

	NEED_METRIC("throttle");
	cgroup_limit("app", MSEC, 10 * MSEC);
	start("app", run_pool, &pool);
	sleep_ns(3 * SEC);
	EXPECT_STREQ("[\"lock-convoy\",[\"quota-bound\"],true]",
		     diagnosis(".locks.convoy_share > 0.7"));
}

static void touch_memory(void *unused)
{
	for (;;) {
		char *block = mmap(NULL, 12 * MIB, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		MUST(block != MAP_FAILED);
		memset(block, 1, 12 * MIB);
		munmap(block, 12 * MIB);
	}
}

TEST_F(diagnose, memory)
{
	if (!enable("memory"))
		SKIP(return, "no memory controller, or no pressure files");
	cgroup_write("app", "memory.high", "4M");
	start("app", touch_memory, NULL);
	EXPECT_STREQ("[\"memory-pressure\",[],4194304,0]",
		     diagnosis(".memory.limit_bytes, .memory.oom_kills"));
}

/* The folder in sysfs of a disk that has something to read, or NULL. */
static const char *find_disk(void)
{
	const char *found = NULL;
	glob_t disks;

	if (glob("/sys/block/*", 0, NULL, &disks))
		return NULL;
	for (size_t i = 0; !found && i < disks.gl_pathc; i++)
		if (strtoull(file_read(format("%s/size", disks.gl_pathv[i])),
			     NULL, 10) >= MIB / 512)
			found = format("%s", disks.gl_pathv[i]);
	globfree(&disks);
	return found;
}

static void read_disk(void *device)
{
	static char block[BLOCK_SIZE] __attribute__((aligned(BLOCK_SIZE)));
	const int fd = open(device, O_RDONLY | O_DIRECT);

	for (;;)
		MUST(pread(fd, block, BLOCK_SIZE, 0) == BLOCK_SIZE);
}

TEST_F(diagnose, io)
{
	const char *disk = find_disk();
	char device[64];

	if (!disk || !enable("io"))
		SKIP(return, "no disk, io controller or pressure files");
	snprintf(device, sizeof(device), "/dev%s", strrchr(disk, '/'));
	/* A slow disk, whatever the real one is. */
	cgroup_write("app", "io.max",
		     format("%s riops=50", file_read(format("%s/dev", disk))));
	start("app", read_disk, device);
	EXPECT_STREQ(
		"[\"io-bound\",[],true,\"number\"]",
		diagnosis(
			"(.io | .stalled_share > 0.5, (.operations_per_second | type))"));
}

static void nap_forever(void *unused)
{
	uint32_t word = 0;

	for (;;)
		futex(&word, FUTEX_WAIT, 0, 100 * MSEC);
}

TEST_F(diagnose, idle_service)
{
	for (int i = 0; i < 4; i++)
		start("app", nap_forever, NULL);
	EXPECT_STREQ("[\"nothing-found\",[],true,false]",
		     diagnosis(".idle, .locks.busy_parks"));
}

TEST_F(diagnose, busy_but_unhindered)
{
	static const struct pool pool = { 1, burn_cpu, MSEC, 9 * MSEC };

	start("app", run_pool, &pool);
	EXPECT_STREQ("[\"nothing-found\",[],false,\"network\"]",
		     patient_diagnosis(".idle, .not_examined[0]"));
}

TEST_F(diagnose, busy_parks)
{
	struct pool pool = contended;

	pool.guard = POOL_SEMAPHORE;
	start("app", run_pool, &pool);
	EXPECT_STREQ(
		"[\"nothing-found\",[],true,true]",
		patient_diagnosis(
			"(.not_examined | contains([\"locks\"])), (.next_command | startswith(\"lockstat-trace\"))"));
}

TEST_F(diagnose, two_causes)
{
	cgroup_create("app");
	cgroup_write("app", "cgroup.subtree_control", "+cpu");
	cgroup_limit("app/batch", PERIOD / 10, PERIOD);
	start("app/batch", spin_forever, NULL);
	start("app/pool", run_pool, &contended);
	NEED_METRIC("throttle");
	EXPECT_STREQ("[\"lock-bound\",[\"quota-bound\"],3,1]",
		     diagnosis("(.findings[].mean_threads | round)"));
}

static pthread_mutex_t forks[2] = { PTHREAD_MUTEX_INITIALIZER,
				    PTHREAD_MUTEX_INITIALIZER };

static void *dine(void *first)
{
	static unsigned int nr_seated;

	pthread_mutex_lock(first);
	__atomic_add_fetch(&nr_seated, 1, __ATOMIC_RELAXED);
	MUST(EVENTUALLY(__atomic_load_n(&nr_seated, __ATOMIC_RELAXED) == 2));
	pthread_mutex_lock(&forks[first == forks]);
	die("both locks were taken");
}

static void deadlock(void *unused)
{
	thread_start(dine, &forks[0]);
	dine(&forks[1]);
}

TEST_F(diagnose, deadlock)
{
	start("app", deadlock, NULL);
	EXPECT_STREQ("[\"lock-bound\",[],true,2]",
		     diagnosis(".locks.deadlocked, .waiting.lock.threads"));
	/* It books nothing, and is still what a bare command points at. */
	EXPECT_STREQ(cgroup_path("app"),
		     json_query("lockstat diagnose --interval 1s", ".root"));
}

SANDBOX_MAIN
