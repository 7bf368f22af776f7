// SPDX-License-Identifier: GPL-2.0
#include "storms.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kselftest/lib/cgroup.h"
#include "../kselftest/lib/sandbox.h"
#include "../kselftest/lib/stream.h"
#include "../kselftest/lib/util.h"
#include "../kselftest/lib/worker.h"
#include "load.h"

#define MAX_PROCESSES 32
#define TRACER "/sys/kernel/tracing/instances/lockstat-storm"
#define OWN_TRACER "/sys/kernel/tracing/instances/lockstat-events"

/* One process of a storm. */
struct gust {
	void (*round)(struct gust *gust);
	unsigned int index;
	pid_t pid;
	_Atomic uint64_t rounds;
};

static struct {
	atomic_bool stop;
	atomic_bool held;
	struct gust gusts[NR_STORMS][MAX_PROCESSES];
} *sky;

static void reap(pid_t pid)
{
	MUST(waitpid(pid, NULL, 0) == pid);
}

static pthread_mutex_t mutexes[2];

static void *contend(void *unused)
{
	uint32_t word = 0;

	for (unsigned int i = 0; i < 40; i++) {
		pthread_mutex_lock(&mutexes[i % 2]);
		futex(&word, FUTEX_WAIT_PRIVATE, 0, 20 * USEC);
		pthread_mutex_unlock(&mutexes[i % 2]);
	}
	return NULL;
}

static void fight(void)
{
	pthread_mutexattr_t inherit;
	pthread_t threads[4];

	pthread_mutexattr_init(&inherit);
	pthread_mutexattr_setprotocol(&inherit, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&mutexes[0], NULL);
	pthread_mutex_init(&mutexes[1], &inherit);

	for (int i = 0; i < 4; i++)
		threads[i] = thread_start(contend, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

/*
 * The kernel prints under its own lock when a period's timer overruns three times,
 * and lockdep objects. A loaded host can stall a CPU for that long if it is short.
 */
static void locks_round(struct gust *gust)
{
	cgroup_write("locks", "cpu.max",
		     gust->rounds % 4 == 3 ? "max" : "20000 200000");
	fight();
}

/* Every other path is one that was used before. */
static void cgroups_round(struct gust *gust)
{
	const uint64_t round = gust->rounds;
	const char *name = format("churn%u-%llu", gust->index,
				  round % 2 ? 0ULL : (unsigned long long)round);
	siginfo_t info;
	pid_t pid;

	MUST(!mkdir(cgroup_file(name, ""), 0755));
	pid = fork();
	MUST(pid >= 0);
	if (!pid) {
		cgroup_move(name, 0);
		sleep_ns(10 * USEC);
		_exit(0);
	}
	MUST(!waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT));
	MUST(!info.si_status);
	cgroup_remove(name);
	reap(pid);
}

static void *exec_true(void *unused)
{
	execl("/bin/true", "true", NULL);
	_exit(1);
}

static void forks_round(struct gust *gust)
{
	pid_t pids[8];

	for (int i = 0; i < 8; i++) {
		pids[i] = fork();
		MUST(pids[i] >= 0);
		if (!pids[i] && !i)
			pthread_join(thread_start(exec_true, NULL), NULL);
		if (!pids[i])
			_exit(0);
	}
	for (int i = 0; i < 8; i++)
		reap(pids[i]);
}

static void ignore(int signal)
{
}

static void *wait_in_futexes(void *timeout)
{
	uint32_t word = 2;

	for (;;)
		futex(&word, FUTEX_WAIT_PRIVATE, 2, timeout ? SEC : 0);
	return NULL;
}

static void signals_round(struct gust *gust)
{
	pid_t pid;

	signal(SIGUSR1, ignore);
	cgroup_create("frozen");
	pid = fork();
	MUST(pid >= 0);
	if (!pid) {
		thread_start(wait_in_futexes, &pid);
		wait_in_futexes(NULL);
	}
	cgroup_move("frozen", pid);

	for (int i = 0; i < 10; i++) {
		for (int j = 0; j < 20; j++)
			MUST(!kill(pid, SIGUSR1));
		MUST(!kill(pid, SIGSTOP));
		sleep_ns(MSEC);
		MUST(!kill(pid, SIGCONT));
		cgroup_write("frozen", "cgroup.freeze", "1");
		sleep_ns(MSEC);
		cgroup_write("frozen", "cgroup.freeze", "0");
	}
	MUST(!kill(pid, SIGKILL));
	reap(pid);
}

static void hotplug_round(struct gust *gust)
{
	const int cpu = 1 + (int)(gust->rounds % (uint64_t)(nr_cpus() - 1));
	const char *online =
		format("/sys/devices/system/cpu/cpu%d/online", cpu);

	file_write(online, "0");
	sleep_ns(100 * MSEC);
	file_write(online, "1");
	sleep_ns(300 * MSEC);
}

static void tracer_round(struct gust *gust)
{
	static const char *const events[] = {
		"sched/sched_switch",  "sched/sched_waking",
		"cgroup/cgroup_mkdir", "cgroup/cgroup_rmdir",
		"lock/contention_end",
	};

	MUST(!mkdir(TRACER, 0700) || errno == EEXIST);
	for (size_t i = 0; i < 2 * sizeof(events) / sizeof(*events); i++) {
		/* Older kernels lack the last. */
		file_try_write(format(TRACER "/events/%s/enable",
				      events[i / 2]),
			       i % 2 ? "0" : "1");
		sleep_ns(50 * MSEC);
	}
	MUST(!rmdir(TRACER));
}

/* Waits for the module, and returns -1 only if the storm is over. */
static int open_snapshot(const char *path)
{
	while (!sky->stop) {
		const int fd = sky->held ? -1 :
					   open(path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0)
			return fd;
		sleep_ns(200 * MSEC);
	}
	return -1;
}

static void die_reading(int fd)
{
	const pid_t pid = fork();
	char chunk[64];

	MUST(pid >= 0);
	if (!pid) {
		while (read(fd, chunk, sizeof(chunk)) > 0)
			sleep_ns(MSEC);
		_exit(0);
	}
	sleep_ns((uint64_t)random() % (50 * MSEC));
	MUST(!kill(pid, SIGKILL));
	reap(pid);
}

/* Reads the start of a snapshot in @steps of @size, with a pause after each. */
static void dawdle(int fd, char *text, size_t steps, size_t size,
		   uint64_t pause)
{
	for (size_t i = 0; i < steps && !sky->held; i++) {
		const ssize_t length = read(fd, text, size);

		MUST(length >= 0);
		text += length;
		if (pause)
			sleep_ns(pause);
	}
	*text = '\0';
}

static void readers_round(struct gust *gust)
{
	static struct snapshot *last;
	const int fd = open_snapshot(
		gust->index % 3 ? LOCKSTAT_DEVICE :
				  "/sys/kernel/debug/lockstat/snapshot");
	struct snapshot *snapshot;
	char start[8192 + 1] = "";

	if (fd < 0)
		return;
	if (gust->index % 4 == 0) {
		die_reading(fd);
		close(fd);
		return;
	}

	if (gust->index % 4 == 1)
		dawdle(fd, start, 8, 1024, 300 * MSEC);
	else if (gust->index % 4 == 2)
		dawdle(fd, start, scaled(8192), 1, 0);
	snapshot = snapshot_finish(fd, start);
	MUST(snapshot);
	close(fd);

	require_sane(last, snapshot);
	snapshot_free(last);
	last = snapshot;
	sleep_ns(SEC);
}

/* Returns -1 only if the storm is over. */
static int open_stream(struct lockstat_stream_open args)
{
	const int device = open_snapshot(LOCKSTAT_DEVICE);
	int fd;

	if (device < 0)
		return -1;
	args.size = sizeof(args);
	args.ring_bytes = 4 * LOCKSTAT_MIN_RING_BYTES;
	fd = ioctl(device, LOCKSTAT_OPEN_STREAM, &args);
	MUST(fd >= 0);
	close(device);
	return fd;
}

static void require_sane_times(const struct lockstat_event *event)
{
	MUST(event->start_ns <= event->runnable_ns &&
	     event->runnable_ns + event->throttled_ns + event->culprit_ns <=
		     event->end_ns);
}

static void read_events(int fd, const struct lockstat_stream_open *args)
{
	const size_t size = args->stack_rate ? sizeof(struct lockstat_event) :
					       PLAIN_EVENT_BYTES;
	char bytes[16 * sizeof(struct lockstat_event)];
	const ssize_t length = read(fd, bytes, sizeof(bytes));

	MUST(length > 0 && length % size == 0);
	for (const char *at = bytes; at < bytes + length; at += size) {
		struct lockstat_event event = {};

		memcpy(&event, at, size);
		require_sane_times(&event);
		MUST(event.size == size && event.chance <= LOCKSTAT_CERTAIN &&
		     event.waker_chance <= event.chance);
		MUST(event.chance ||
		     !(args->flags & LOCKSTAT_STREAM_CHOSEN_ONLY));
	}
}

/* Half the streams are never read, so their rings overflow. */
static void streams_round(struct gust *gust)
{
	const struct lockstat_stream_open args = {
		.flags = gust->index ? LOCKSTAT_STREAM_PROCESS |
					       LOCKSTAT_STREAM_CHILDREN :
				       0,
		.pid = getppid(),
		.stack_rate = gust->rounds % 4 < 2 ? 0 : 100,
	};
	const int fd = open_stream(args);

	if (fd < 0)
		return;
	sleep_ns(100 * MSEC);
	for (int i = 0; gust->rounds % 2 && i < 20; i++) {
		read_events(fd, &args);
		sleep_ns(MSEC);
	}
	close(fd);
}

#define SAMPLER_BYTES (17 * (size_t)getpagesize())

/*
 * Has perf copy both stacks at each of the stream's cues on @cpu, until the result
 * is unmapped. A ring that is read-only never fills. Returns NULL if @cpu is offline.
 */
static struct perf_event_mmap_page *start_sampler(int stream, int cpu)
{
	struct lockstat_stream_stacks stacks = { .size = sizeof(stacks) };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_STACK_USER,
		.sample_stack_user = 2048,
	};
	void *ring;
	int fd;

	MUST(!ioctl(stream, LOCKSTAT_STREAM_STACKS, &stacks));
	attr.config = stacks.tracepoint;
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
	if (fd < 0 && errno == ENODEV)
		return NULL;
	MUST(fd >= 0);
	ring = mmap(NULL, SAMPLER_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	MUST(ring != MAP_FAILED);
	close(fd);
	return ring;
}

/* As a recorder, at rates from the least to all. Either of its halves may go first. */
static void stacks_round(struct gust *gust)
{
	static const uint32_t rates[] = { LOCKSTAT_ALL_STACKS, 1, 300 };
	const struct lockstat_stream_open args = {
		.flags = LOCKSTAT_STREAM_CHOSEN_ONLY,
		.stack_rate = rates[gust->rounds % 3],
		.sample_period = gust->rounds % 5,
	};
	struct pollfd stream = { .fd = open_stream(args), .events = POLLIN };
	const bool stream_first = gust->rounds % 2;
	const int nr_rings = nr_cpus();
	struct perf_event_mmap_page *rings[nr_rings];

	if (stream.fd < 0)
		return;
	for (int cpu = 0; cpu < nr_rings; cpu++)
		rings[cpu] = start_sampler(stream.fd, cpu);
	fight();
	for (int i = 0; i < 20 && poll(&stream, 1, 0) == 1; i++)
		read_events(stream.fd, &args);

	/* The first CPU is never offline. */
	if (args.stack_rate == LOCKSTAT_ALL_STACKS)
		MUST(EVENTUALLY(__atomic_load_n(&rings[0]->data_head,
						__ATOMIC_RELAXED)));

	if (stream_first)
		close(stream.fd);
	for (int cpu = 0; cpu < nr_rings; cpu++)
		MUST(!rings[cpu] || !munmap(rings[cpu], SAMPLER_BYTES));
	if (!stream_first)
		close(stream.fd);
}

static void *nap_and_exit(void *unused)
{
	sleep_ns((uint64_t)random() % MSEC);
	return NULL;
}

/* Returns how many threads wait, from @tid on. */
static unsigned int walk_waiters(int fd, uint32_t tid)
{
	struct lockstat_stream_waiter waiter = { sizeof(waiter), tid };
	unsigned int nr = 0;

	for (; !ioctl(fd, LOCKSTAT_STREAM_WAITER, &waiter); nr++) {
		require_sane_times(&waiter.event);
		MUST(waiter.event.flags & LOCKSTAT_EVENT_UNFINISHED &&
		     waiter.event.end_ns <= now_ns());
		waiter.first_tid = waiter.event.tid + 1;
	}
	MUST(errno == ESRCH);
	return nr;
}

static void name_frames(int fd)
{
	char bytes[64 * PLAIN_EVENT_BYTES];
	const ssize_t length = read(fd, bytes, sizeof(bytes));

	MUST(length > 0);
	for (const char *at = bytes; at < bytes + length;
	     at += PLAIN_EVENT_BYTES) {
		struct lockstat_stream_symbol symbol = { sizeof(symbol) };

		memcpy(&symbol.address,
		       at + offsetof(struct lockstat_event, frames),
		       sizeof(symbol.address));
		MUST(!ioctl(fd, LOCKSTAT_STREAM_SYMBOL, &symbol));
		MUST(!symbol.address || strstr(symbol.text, "+0x"));
	}
}

/* Asks after threads as they wake and exit, and for the frames of kernel locks. */
static void queries_round(struct gust *gust)
{
	const int fd = open_stream((struct lockstat_stream_open){});

	if (fd < 0)
		return;
	for (int i = 0; i < 20; i++) {
		const pthread_t thread = thread_start(nap_and_exit, NULL);

		while (pthread_tryjoin_np(thread, NULL))
			walk_waiters(fd, gettid());
	}
	MUST(walk_waiters(fd, 0));
	MUST(stream_stats(fd).events);
	name_frames(fd);
	close(fd);
}

/* The files come and go with the module. */
static void switch_event(const char *event, bool on)
{
	file_try_write(format(OWN_TRACER "/events/%s/enable", event),
		       on ? "1" : "0");
}

static bool has_traced_a_park(void)
{
	fight();
	return strstr(file_read(OWN_TRACER "/trace"), "park_wait: ");
}

/* Only the first part pins the module, so it is unloaded with events on. */
static void events_round(struct gust *gust)
{
	static const char *const events[] = {
		"lockstat/preempt_wait", "lockstat/lock_wait",
		"lockstat/park_wait",	 "lockstat/io_wait",
		"lockstat/sleep_wait",	 "lockstat/kernel_lock_wait",
		"lockstat_stream",
	};
	const int device = open_snapshot(LOCKSTAT_DEVICE);

	if (device < 0)
		return;
	MUST(!mkdir(OWN_TRACER, 0700) || errno == EEXIST);
	file_write(OWN_TRACER "/events/lockstat/park_wait/enable", "1");
	MUST(EVENTUALLY(has_traced_a_park()));
	close(device);

	for (size_t i = 0; i < 2 * sizeof(events) / sizeof(*events); i++) {
		switch_event(
			events[random() % (sizeof(events) / sizeof(*events))],
			i % 3);
		sleep_ns(20 * MSEC);
	}
	switch_event("lockstat", true);
	fight();
	MUST(!rmdir(OWN_TRACER));
}

static const struct {
	const char *name;
	void (*round)(struct gust *gust);
	unsigned int nr_processes;
} storms[NR_STORMS] = {
	[STORM_LOCKS] = { "locks", locks_round, 2 },
	[STORM_CGROUPS] = { "cgroups", cgroups_round, 2 },
	[STORM_FORKS] = { "forks", forks_round, 2 },
	[STORM_SIGNALS] = { "signals", signals_round, 1 },
	[STORM_HOTPLUG] = { "hotplug", hotplug_round, 1 },
	[STORM_TRACER] = { "tracer", tracer_round, 1 },
	[STORM_READERS] = { "readers", readers_round, MAX_PROCESSES },
	[STORM_STREAMS] = { "streams", streams_round, 2 },
	[STORM_STACKS] = { "stacks", stacks_round, 1 },
	[STORM_QUERIES] = { "queries", queries_round, 1 },
	[STORM_EVENTS] = { "events", events_round, 1 },
};

/* However short the stress, there is a reader of each kind. */
static unsigned int nr_processes(enum storm storm)
{
	const unsigned int full = storms[storm].nr_processes, kinds = 4;

	return full <= kinds ? full : kinds + scaled(full - kinds);
}

static void blow(void *arg)
{
	struct gust *gust = arg;

	while (!sky->stop) {
		gust->round(gust);
		gust->rounds++;
	}
	_exit(0);
}

void storm_start(enum storm storm)
{
	const char *pid_max = "/proc/sys/kernel/pid_max";

	if (!sky)
		sky = shared_alloc(sizeof(*sky));
	if (storm == STORM_FORKS)
		MUST(sandbox_override(pid_max, "512", file_read(pid_max)));
	/*
	 * 6.12 counts its fair server as a task, and stops it only after checking
	 * that a dying CPU has none left. The server runs when tasks have starved
	 * for a second, as they can under an emulator's stop_machine().
	 */
	for (int cpu = 1; storm == STORM_HOTPLUG && cpu < nr_cpus(); cpu++)
		sandbox_stop_fair_server(cpu);

	for (unsigned int i = 0; i < nr_processes(storm); i++) {
		struct gust *gust = &sky->gusts[storm][i];

		gust->round = storms[storm].round;
		gust->index = i;
		gust->pid = worker_spawn(storms[storm].name, ANY_CPU, FAIR,
					 blow, gust);
	}
	for (unsigned int i = 0; i < nr_processes(storm); i++)
		worker_start(sky->gusts[storm][i].pid);
}

const char *storm_name(enum storm storm)
{
	return storms[storm].name;
}

static void require_alive(const struct gust *gust)
{
	if (gust->pid && waitpid(gust->pid, NULL, WNOHANG))
		die("a storm has failed");
}

uint64_t storm_rounds(enum storm storm)
{
	uint64_t fewest = UINT64_MAX;

	for (unsigned int i = 0; i < nr_processes(storm); i++) {
		const struct gust *gust = &sky->gusts[storm][i];

		require_alive(gust);
		if (gust->rounds < fewest)
			fewest = gust->rounds;
	}
	return fewest;
}

void storms_hold(bool held)
{
	sky->held = held;
}

void storms_stop(void)
{
	sky->stop = true;
	for (int storm = 0; storm < NR_STORMS; storm++) {
		for (unsigned int i = 0; i < MAX_PROCESSES; i++) {
			struct gust *gust = &sky->gusts[storm][i];
			int status;

			if (!gust->pid)
				continue;
			MUST(waitpid(gust->pid, &status, 0) == gust->pid);
			if (status)
				die("the %s storm failed", storms[storm].name);
			gust->pid = 0;
		}
	}
}
