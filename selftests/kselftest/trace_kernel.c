// SPDX-License-Identifier: GPL-2.0
/* lockstat-trace names a kernel lock and who freed it, on several CPUs at once. */
#include <fcntl.h>
#include <sys/mman.h>

#include "lib/trace.h"

TRACE_SANDBOX(kernel);

static void overwrite(void *unused)
{
	static const char data[4 << 20];
	const int fd = open("/dev/shm/trace_kernel", O_WRONLY | O_CREAT, 0600);

	for (;;)
		MUST(pwrite(fd, data, sizeof(data), 0) == sizeof(data));
}

TEST_F(kernel, inode_lock)
{
	pid_t writers[3];

	NEED_CPUS(2);
	NEED_METRIC("kernel_sleep");
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		writers[i] = worker_spawn("app", i % 2, FAIR, overwrite, NULL);
		worker_start(writers[i]);
	}
	output_of(format("lockstat-trace record --cgroup %s --duration 2s",
			 cgroup_path("app")));
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		worker_kill(writers[i]);
	unlink("/dev/shm/trace_kernel");

	/* Before Linux 6.6, tmpfs used the generic function. */
	EXPECT_TEXT(
		"kernel 1 true",
		trace_query(
			"locks",
			".locks[0] | \"\\(.kind) \\(.instances) \\(.name | test(\"^(shmem|generic)_file_write_iter\"))\""));
}

static void map_and_unmap(void *unused)
{
	const size_t size = 64 << 20;
	char *heap =
		mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(heap != MAP_FAILED && !madvise(heap, size, MADV_NOHUGEPAGE));
	for (size_t at = 0; at < size; at += (size_t)getpagesize())
		MUST(!*(volatile char *)&heap[at]);
	for (worker_yield();; sleep_ns(2 * MSEC))
		MUST(!munmap(mmap(NULL, 1, PROT_READ,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			     1));
}

static void read_smaps(void *pid)
{
	prctl(PR_SET_NAME, "agent");
	for (;;)
		file_read(format("/proc/%d/smaps_rollup", *(pid_t *)pid));
}

/* The agent is in another cgroup, and so not in the recording. */
TEST_F(kernel, an_agent_holds_the_mmap_lock)
{
	pid_t app, agent;

	NEED_CPUS(2);
	NEED_METRIC("kernel_sleep");
	app = worker_spawn("app", 0, FAIR, map_and_unmap, NULL);
	worker_run(app);
	agent = worker_spawn("agent", 1, FAIR, read_smaps, &app);
	worker_start(app);
	worker_start(agent);
	output_of(format("lockstat-trace record --cgroup %s --duration 1s",
			 cgroup_path("app")));
	worker_kill(agent);
	worker_kill(app);
	EXPECT_TEXT(
		format("kernel agent %d agent", agent),
		trace_query(
			"locks",
			"first(.locks[] | select(.holder)) | [.kind, .freed_by[0].process, .freed_by[0].pids[0], .holder[0].process] | join(\" \")"));
}

SANDBOX_MAIN
