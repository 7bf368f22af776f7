// SPDX-License-Identifier: GPL-2.0
#include "worker.h"

#include <glob.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cgroup.h"
#include "util.h"

static cpu_set_t allowed_cpus;

__attribute__((constructor)) static void find_allowed_cpus(void)
{
	MUST(!sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus));
}

int nr_cpus(void)
{
	return CPU_COUNT(&allowed_cpus);
}

void worker_pin(pid_t pid, int cpu)
{
	cpu_set_t set = allowed_cpus;

	for (int id = 0, seen = 0; cpu != ANY_CPU && id < CPU_SETSIZE; id++) {
		if (CPU_ISSET(id, &set) && seen++ != cpu)
			CPU_CLR(id, &set);
	}
	MUST(!sched_setaffinity(pid, sizeof(set), &set));
}

static void set_priority(pid_t pid, int priority)
{
	struct sched_param param = { 0 };
	int policy = priority == BATCH ? SCHED_BATCH : SCHED_OTHER;

	if (priority > 0) {
		policy = SCHED_FIFO;
		param.sched_priority = priority;
	}
	MUST(!sched_setscheduler(pid, policy, &param));
}

pid_t worker_spawn(const char *cgroup, int cpu, int priority, worker_fn *fn,
		   void *arg)
{
	const pid_t pid = fork();

	MUST(pid >= 0);
	if (!pid) {
		MUST(!prctl(PR_SET_PDEATHSIG, SIGKILL));
		MUST(!prctl(PR_SET_TIMERSLACK, 1));
		worker_yield();
		fn(arg);
		worker_yield();
		_exit(0);
	}
	worker_wait(pid);
	worker_pin(pid, cpu);
	set_priority(pid, priority);
	cgroup_create(cgroup);
	cgroup_move(cgroup, pid);
	return pid;
}

void worker_start(pid_t pid)
{
	MUST(!kill(pid, SIGCONT));
}

void worker_yield(void)
{
	MUST(!kill(getpid(), SIGSTOP));
}

/* Free the result with globfree(). */
static glob_t list_threads(pid_t pid)
{
	glob_t threads;

	MUST(!glob(format("/proc/%d/task/*", pid), 0, NULL, &threads));
	return threads;
}

/* This file waits for a thread that is about to block to leave its CPU. */
static void wait_inactive(const char *thread)
{
	char *path = strdup(format("%s/syscall", thread));

	MUST(path);
	MUST(EVENTUALLY(strcmp(file_read(path), "running") != 0));
	free(path);
}

void wait_asleep(pid_t tid)
{
	wait_inactive(format("/proc/%d", tid));
}

void worker_wait(pid_t pid)
{
	glob_t threads;
	int status;

	MUST(waitpid(pid, &status, WUNTRACED) == pid);
	if (!WIFSTOPPED(status))
		die("a worker ended early, with status %#x", status);
	threads = list_threads(pid);
	for (size_t i = 0; i < threads.gl_pathc; i++)
		wait_inactive(threads.gl_pathv[i]);
	globfree(&threads);
}

void worker_run(pid_t pid)
{
	worker_start(pid);
	worker_wait(pid);
}

void worker_stop(pid_t pid)
{
	MUST(!kill(pid, SIGSTOP));
	worker_wait(pid);
}

void worker_kill(pid_t pid)
{
	MUST(!kill(pid, SIGKILL));
	MUST(waitpid(pid, NULL, 0) == pid);
}

void spin_forever(void *unused)
{
	for (;;)
		spin_ns(SEC);
}

uint64_t own_sleeps(void)
{
	struct rusage usage;

	MUST(!getrusage(RUSAGE_THREAD, &usage));
	return (uint64_t)usage.ru_nvcsw;
}

const char *worker_sp_and_ip(pid_t pid)
{
	const char *text = file_read(format("/proc/%d/syscall", pid));
	const char *ip = strrchr(text, ' ');

	MUST(ip);
	return memrchr(text, ' ', ip - text);
}

/* On a slow guest the time can be up before the thread has left its CPU. */
void park_times(int times, uint64_t ns)
{
	uint32_t word = 0;

	while (times) {
		const uint64_t before = own_sleeps();

		futex(&word, FUTEX_WAIT, 0, ns);
		times -= own_sleeps() != before;
	}
}

void take_naps(void *unused)
{
	park_times(NAPS, 2 * MSEC);
}

void wait_once(void *word)
{
	MUST(!futex(word, FUTEX_WAIT, 0, 0));
}

void nap_in(const char *cgroup)
{
	const pid_t pid = worker_spawn(cgroup, 0, FAIR, take_naps, NULL);

	worker_run(pid);
	worker_kill(pid);
}

struct usage worker_usage(pid_t pid)
{
	glob_t threads = list_threads(pid);
	struct usage sum = { 0 };

	for (size_t i = 0; i < threads.gl_pathc; i++) {
		const char *thread = threads.gl_pathv[i];
		const char *status = file_read(format("%s/status", thread));
		const char *times = file_read(format("%s/schedstat", thread));
		char *next;

		sum.cpu_ns += strtoull(times, &next, 10);
		sum.run_delay_ns += strtoull(next, &next, 10);
		sum.timeslices += strtoull(next, &next, 10);
		sum.sleeps += keyed_number(status, "voluntary_ctxt_switches:");
		sum.preemptions +=
			keyed_number(status, "nonvoluntary_ctxt_switches:");
	}
	globfree(&threads);
	return sum;
}

struct usage worker_usage_since(pid_t pid, struct usage start)
{
	struct usage usage = worker_usage(pid);

	usage.cpu_ns -= start.cpu_ns;
	usage.run_delay_ns -= start.run_delay_ns;
	usage.timeslices -= start.timeslices;
	usage.sleeps -= start.sleeps;
	usage.preemptions -= start.preemptions;
	return usage;
}

static bool makes_no_progress(pid_t pid)
{
	const struct usage start = worker_usage(pid);

	sleep_ns(20 * MSEC);
	return !worker_usage_since(pid, start).cpu_ns;
}

void wait_throttled(pid_t pid)
{
	MUST(EVENTUALLY(makes_no_progress(pid)));
}

pthread_t thread_start(void *(*fn)(void *), void *arg)
{
	pthread_attr_t attr;
	pthread_t thread;

	MUST(!pthread_attr_init(&attr));
	MUST(!pthread_attr_setstacksize(&attr, (size_t)256 * 1024));
	MUST(!pthread_create(&thread, &attr, fn, arg));
	pthread_attr_destroy(&attr);
	return thread;
}

pthread_mutex_t *shared_mutex(void)
{
	pthread_mutex_t *mutex = shared_alloc(sizeof(*mutex));
	pthread_mutexattr_t attr;

	MUST(!pthread_mutexattr_init(&attr));
	MUST(!pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED));
	MUST(!pthread_mutex_init(mutex, &attr));
	return mutex;
}

long futex(void *word, int op, uint32_t value, uint64_t timeout_ns)
{
	const long timeout[] = { (long)(timeout_ns / SEC),
				 (long)(timeout_ns % SEC) };

	return syscall(SYS_futex, word, op, value, timeout_ns ? timeout : NULL,
		       NULL, FUTEX_BITSET_MATCH_ANY);
}

long futex_wake_inline(void *word, int nr)
{
#if defined(__x86_64__)
	long result = SYS_futex;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(word), "S"(FUTEX_WAKE), "d"(nr)
			 : "rcx", "r11", "memory");
#elif defined(__i386__)
	long result = SYS_futex;

	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(word), "c"(FUTEX_WAKE), "d"(nr)
			 : "memory");
#elif defined(__aarch64__)
	register long result __asm__("x0") = (long)word;
	register long op __asm__("x1") = FUTEX_WAKE;
	register long count __asm__("x2") = nr;
	register long call __asm__("x8") = SYS_futex;

	__asm__ volatile("svc 0"
			 : "+r"(result)
			 : "r"(op), "r"(count), "r"(call)
			 : "memory");
#else
	register long result __asm__("r0") = (long)word;
	register long op __asm__("r1") = FUTEX_WAKE;
	register long count __asm__("r2") = nr;

	/* r7 may be the frame pointer, which the compiler will not give up. */
	__asm__ volatile("push {r7}; mov r7, %3; svc 0; pop {r7}"
			 : "+r"(result)
			 : "r"(op), "r"(count), "r"(SYS_futex)
			 : "memory");
#endif
	return result;
}
