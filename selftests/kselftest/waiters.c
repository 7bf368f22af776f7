// SPDX-License-Identifier: GPL-2.0
/* Asking the module for the waits that are under way. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/user.h>
#include <unistd.h>

#include "lib/stream.h"
#include "lib/test.h"

#define DELAY (3 * MSEC)

SANDBOX(waiters);

/* Returns the errno, or 0. */
static int find_waiter(int fd, pid_t first,
		       struct lockstat_stream_waiter *waiter)
{
	*waiter = (struct lockstat_stream_waiter){ .size = sizeof(*waiter),
						   .first_tid = first };
	return ioctl(fd, LOCKSTAT_STREAM_WAITER, waiter) ? errno : 0;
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

static pthread_mutex_t *held_mutex(void)
{
	pthread_mutex_t *mutex = shared_mutex();

	MUST(!pthread_mutex_lock(mutex));
	return mutex;
}

/* Once it has the mutex, it waits for itself. */
static void wait_for_a_lock(void *mutex)
{
	for (;;)
		pthread_mutex_lock(mutex);
}

static pid_t start_lock_waiter(const char *cgroup, pthread_mutex_t *mutex)
{
	const pid_t pid = worker_spawn(cgroup, 0, 1, wait_for_a_lock, mutex);

	worker_start(pid);
	wait_asleep(pid);
	return pid;
}

/* A sleeper is found with its lock, age and registers, and is left asleep. */
TEST_F(waiters, asleep)
{
	pthread_mutex_t *mutex = held_mutex();
	const uint64_t before = now_ns();
	const pid_t pid = start_lock_waiter("app", mutex);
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
	EXPECT_EQ(event->address, (uintptr_t)mutex);
	EXPECT_STREQ(sp_and_ip(&waiter), worker_sp_and_ip(pid));

	ASSERT_EQ(find_waiter(fd, pid, &again), 0);
	EXPECT_EQ(again.event.start_ns, event->start_ns);
	CHECK_EXACT("turns on a CPU", worker_usage_since(pid, usage).timeslices,
		    0);

	MUST(!pthread_mutex_unlock(mutex));
	wait_asleep(pid);
	ASSERT_EQ(find_waiter(fd, pid, &again), 0);
	EXPECT_GT(again.event.start_ns, event->end_ns);
}

/* A walk meets each waiter in the scope once, and no other thread. */
TEST_F(waiters, in_scope)
{
	pthread_mutex_t *mutex = held_mutex();
	const pid_t first = start_lock_waiter("app/a", mutex);
	struct lockstat_stream_waiter waiter;
	uint64_t nr = 0, nr_right = 0;
	pid_t second;
	int fd;

	start_lock_waiter("other", mutex);
	second = start_lock_waiter("app/b", mutex);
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
	pthread_mutex_t *mutex = held_mutex();
	const pid_t pid = start_lock_waiter("app", mutex);
	const int fd = stream_with_stacks("app", 0, 0);
	struct lockstat_stream_waiter waiter;
	uint64_t before, after;

	worker_pin(0, 0);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &above));
	before = now_ns();
	MUST(!pthread_mutex_unlock(mutex));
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
	pthread_mutex_t *mutex = held_mutex();
	const pid_t pid = start_lock_waiter("app", mutex);
	const uint64_t before = now_ns();
	struct lockstat_stream_waiter waiter;
	uint64_t after;

	module_reload("");
	after = now_ns();
	ASSERT_EQ(find_waiter(stream_with_stacks("app", 0, 0), pid, &waiter),
		  0);
	EXPECT_EQ(waiter.event.type, LOCKSTAT_EVENT_LOCK);
	EXPECT_EQ(waiter.event.address, (uintptr_t)mutex);
	EXPECT_EQ(waiter.event.flags, LOCKSTAT_EVENT_UNFINISHED |
					      LOCKSTAT_EVENT_SHARED |
					      LOCKSTAT_EVENT_NO_START);
	CHECK_RANGE("start", waiter.event.start_ns, before, after);
}

SANDBOX_MAIN
