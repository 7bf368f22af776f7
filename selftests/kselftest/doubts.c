// SPDX-License-Identifier: GPL-2.0
/*
 * Idle threads that wait for the value 2, as a mutex's waiter does, are no locks,
 * and mutexes still are. doubts32 is this file as 32-bit code.
 */
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef __i386__
#include <asm/ldt.h>
#endif

#include "lib/test.h"

#define CONTENDED 2
#define ROUNDS 5
#define HUGE_PAGE ((size_t)2 << 20)

/* Each test's worker has these to itself. */
static uint32_t *word;
static pthread_mutex_t *mutex;
static atomic_uint nr_begun, nr_ended;
static pid_t sleeper_tid;

/* The module remembers addresses, so take one that no test has used. */
static void *fresh_memory(void)
{
	return (char *)shared_alloc(1 << 22) + (size_t)getpid() % 1024 * 4096;
}

/* The two threads keep step without any other futex. */
static void await_sleeper(void)
{
	MUST(EVENTUALLY(nr_begun > nr_ended));
	wait_asleep(sleeper_tid);
	nr_ended++;
}

static void wait_for(int op, uint32_t value)
{
	*word = value;
	nr_begun++;
	MUST(!futex(word, op, value, 0));
}

static void wait_plainly(void)
{
	wait_for(FUTEX_WAIT, CONTENDED);
}

static void wait_with_bitset(void)
{
	wait_for(FUTEX_WAIT_BITSET, CONTENDED);
}

static void wait_on_own_stack(void)
{
	uint32_t node = CONTENDED, *const before = word;

	word = &node;
	wait_plainly();
	word = before;
}

static void wait_on_counter(void)
{
	wait_for(FUTEX_WAIT, nr_begun);
}

/* As libgomp's barrier does while tasks are left. */
static void wait_for_0_and_then_2(void)
{
	wait_for(FUTEX_WAIT, nr_begun ? CONTENDED : 0);
}

static void time_out(void)
{
	*word = CONTENDED;
	MUST(futex(word, FUTEX_WAIT, CONTENDED, MSEC) && errno == ETIMEDOUT);
}

static void wake_one(void)
{
	MUST(futex_wake_inline(word, 1) == 1);
}

static void wake_all(void)
{
	MUST(futex_wake_inline(word, INT_MAX) == 1);
}

static void wake_through_syscall(void)
{
	MUST(futex(word, FUTEX_WAKE, 1, 0) == 1);
}

static void wake_with_bitset(void)
{
	MUST(syscall(SYS_futex, word, FUTEX_WAKE_BITSET, INT_MAX, NULL, NULL,
		     FUTEX_BITSET_MATCH_ANY) == 1);
}

static void requeue_and_wake(void)
{
	MUST(syscall(SYS_futex, word, FUTEX_REQUEUE, 0, 1L, word + 1) == 1);
	MUST(futex_wake_inline(word + 1, 1) == 1);
}

/* Runs @fn in a thread that libc knows nothing of, and waits for it to exit. */
static void run_bare_thread(int (*fn)(void *), int flags, void *tls)
{
	static char stack[16384] __attribute__((aligned(16)));
	const pid_t tid = clone(fn, stack + sizeof(stack),
				CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | flags,
				word, NULL, tls, word);

	MUST(tid > 0);
	MUST(EVENTUALLY(syscall(SYS_tgkill, getpid(), tid, 0)));
}

static int wake_joiner(void *state)
{
	return (int)futex_wake_inline(state, 1);
}

static void wake_from_descriptor(void)
{
	void *pointer = word - 14;
#ifdef __i386__
	struct user_desc segment = { .base_addr = (uintptr_t)pointer,
				     .limit = 0xfffff,
				     .seg_32bit = 1,
				     .limit_in_pages = 1 };

	/* clone() needs the start of it, to find the vDSO. */
	memcpy(pointer, (const void *)pthread_self(), 32);
	__asm__("mov %%gs, %0" : "=r"(segment.entry_number));
	segment.entry_number = (uint16_t)segment.entry_number >> 3;
	pointer = &segment;
#endif
	run_bare_thread(wake_joiner, CLONE_SETTLS, pointer);
}

static int do_nothing(void *unused)
{
	return 0;
}

static void wake_by_exiting(void)
{
	run_bare_thread(do_nothing, CLONE_CHILD_CLEARTID, NULL);
}

SANDBOX(wake);

FIXTURE_VARIANT(wake)
{
	void (*wait)(void);
	void (*wake)(void);
	unsigned int locks;
};

FIXTURE_VARIANT_ADD(wake, inlined_unlock){ wait_plainly, wake_one, ROUNDS };
FIXTURE_VARIANT_ADD(wake, musl_condvar){ wait_on_own_stack, wake_one };
FIXTURE_VARIANT_ADD(wake, musl_broadcast){ wait_plainly, requeue_and_wake };
FIXTURE_VARIANT_ADD(wake, musl_join){ wait_plainly, wake_from_descriptor };
FIXTURE_VARIANT_ADD(wake, glibc_join){ wait_with_bitset, wake_by_exiting };
FIXTURE_VARIANT_ADD(wake, tbb_worker){ wait_plainly, wake_through_syscall };
FIXTURE_VARIANT_ADD(wake, folly_worker){ wait_with_bitset, wake_with_bitset };
FIXTURE_VARIANT_ADD(wake, openmp_worker){ wait_for_0_and_then_2, wake_one };
FIXTURE_VARIANT_ADD(wake, barrier){ wait_plainly, wake_all };
FIXTURE_VARIANT_ADD(wake, counter){ wait_on_counter, wake_one };
FIXTURE_VARIANT_ADD(wake, timer){ time_out };

static void *wake_each_round(void *arg)
{
	const FIXTURE_VARIANT(wake) *kind = arg;

	for (int i = 0; i < ROUNDS; i++) {
		await_sleeper();
		kind->wake();
	}
	return NULL;
}

static void wait_each_round(void *arg)
{
	const FIXTURE_VARIANT(wake) *kind = arg;

	word = (uint32_t *)fresh_memory() + 64;
	sleeper_tid = gettid();
	if (kind->wake)
		thread_start(wake_each_round, arg);
	for (int i = 0; i < ROUNDS; i++)
		kind->wait();
}

static void check_waits(struct __test_metadata *_metadata, worker_fn *fn,
			const void *arg, uint64_t locks, uint64_t parks)
{
	window_open();
	worker_run(worker_spawn("app", 0, 1, fn, (void *)arg));
	window_close();
	CHECK_EXACT("lock waits", booked("app", LOCKSTAT_LOCK_WAIT).count,
		    locks);
	CHECK_EXACT("parks", booked("app", LOCKSTAT_PARK_WAIT).count, parks);
}

/* Each idle wait differs from the unlock in the one way that gives it away. */
TEST_F(wake, is_judged)
{
	check_waits(_metadata, wait_each_round, variant, variant->locks,
		    ROUNDS - variant->locks);
}

SANDBOX(mutex);

static void *take_turns(void *first)
{
	if (!first)
		await_sleeper();
	for (int i = 0; i < ROUNDS; i++) {
		if (!first || i)
			wake_through_syscall();
		MUST(!futex(word, FUTEX_WAIT, CONTENDED, 0));
	}
	return NULL;
}

/* On one CPU at one real-time priority, each sleeps before the other runs. */
static void share_a_word(void *unused)
{
	word = fresh_memory();
	*word = CONTENDED;
	sleeper_tid = gettid();
	thread_start(take_turns, NULL);
	nr_begun++;
	take_turns(word);
}

/* A mutex that is all syscall() is known once a waker has itself waited for it. */
TEST_F(mutex, hand_written)
{
	check_waits(_metadata, share_a_word, NULL, 2 * ROUNDS - 1, 1);
}

/* 32-bit glibc makes all its calls from one instruction, so it is as above. */
#if UINTPTR_MAX > UINT32_MAX
static void *hold_until_wanted(void *then_idle)
{
	MUST(!pthread_mutex_lock(mutex));
	await_sleeper();
	MUST(!pthread_mutex_unlock(mutex));
	if (then_idle) {
		await_sleeper();
		wake_through_syscall();
	}
	return NULL;
}

static void wait_for_mutex(pthread_mutex_t *new, bool then_idle)
{
	mutex = new;
	*mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	sleeper_tid = gettid();
	thread_start(hold_until_wanted, then_idle ? mutex : NULL);
	sleep_ns(10 * MSEC);
	nr_begun++;
	MUST(!pthread_mutex_lock(mutex));
	MUST(!pthread_mutex_unlock(mutex));
}

static void wait_for_local_mutex(void *unused)
{
	pthread_mutex_t local;

	wait_for_mutex(&local, false);
	mutex = NULL;
}

/* glibc's own is known at its first wait, even where musl's condvar would be. */
TEST_F(mutex, on_the_sleepers_stack)
{
	check_waits(_metadata, wait_for_local_mutex, NULL, 1, 0);
}

static void idle_where_a_mutex_was(void *unused)
{
	word = fresh_memory();
	wait_for_mutex((pthread_mutex_t *)word, true);
	wait_plainly();
}

TEST_F(mutex, leaves_nothing_to_the_next_user_of_its_memory)
{
	check_waits(_metadata, idle_where_a_mutex_was, NULL, 1, 1);
}
#endif

static void *lock_twice(void *unused)
{
	pthread_mutex_lock(mutex);
	pthread_mutex_lock(mutex);
	return NULL;
}

static void *lock_once(void *unused)
{
	pthread_mutex_lock(mutex);
	return NULL;
}

static void lock_against_itself(void)
{
	lock_twice(NULL);
}

static void lock_recursive(void)
{
	*mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	lock_twice(NULL);
	thread_start(lock_once, NULL);
}

static void lock_across_pages(void)
{
	mutex = (void *)((char *)mutex + getpagesize() - 8);
	lock_against_itself();
}

static void lock_in_huge_page(void)
{
	char *memory = aligned_alloc(HUGE_PAGE, HUGE_PAGE);

	MUST(memory);
	/* A kernel without huge pages makes it an ordinary case. */
	madvise(memory, HUGE_PAGE, MADV_HUGEPAGE);
	mutex = (void *)(memory + HUGE_PAGE / 2);
	memset(mutex, 0, sizeof(*mutex));
	lock_against_itself();
}

static void lock_across_fork(void)
{
	lock_once(NULL);
	if (!fork())
		lock_once(NULL);
}

static void lock_in_pid_namespace(void)
{
	MUST(!unshare(CLONE_NEWPID));
	if (!fork()) {
		/* Not as 1, which is a live thread in any namespace. */
		thread_start(lock_twice, NULL);
		pause();
	}
}

static void lock_and_lose_page(void)
{
	lock_once(NULL);
	thread_start(lock_once, NULL);
	sleep_ns(10 * MSEC);
	MUST(!madvise(mutex, sizeof(*mutex), MADV_DONTNEED));
}

static void idle_on_lookalike(void)
{
	mutex->__data.__lock = CONTENDED;
	futex(mutex, FUTEX_WAIT_PRIVATE, CONTENDED, 0);
}

static void idle_beside_own_id(void)
{
	mutex->__data.__owner = gettid();
	idle_on_lookalike();
}

static void idle_beside_other_id(void)
{
	mutex->__data.__owner = 1;
	mutex->__data.__nusers = 1;
	idle_on_lookalike();
}

static void idle_beside_pointer(void)
{
	mutex->__data.__nusers = 1;
	mutex->__data.__kind = 0x7f00;
	idle_beside_own_id();
}

SANDBOX(hang);

FIXTURE_VARIANT(hang)
{
	void (*hang)(void);
	unsigned int on_locks;
};

FIXTURE_VARIANT_ADD(hang, plain){ lock_against_itself, 1 };
FIXTURE_VARIANT_ADD(hang, recursive){ lock_recursive, 1 };
FIXTURE_VARIANT_ADD(hang, across_pages){ lock_across_pages, 1 };
FIXTURE_VARIANT_ADD(hang, huge_page){ lock_in_huge_page, 1 };
FIXTURE_VARIANT_ADD(hang, forked){ lock_across_fork, 1 };
FIXTURE_VARIANT_ADD(hang, pid_namespace){ lock_in_pid_namespace, 1 };
/* Faulting the page in would show the mutex. */
FIXTURE_VARIANT_ADD(hang, page_not_mapped){ lock_and_lose_page };
FIXTURE_VARIANT_ADD(hang, no_owner){ idle_on_lookalike };
FIXTURE_VARIANT_ADD(hang, no_users){ idle_beside_own_id };
FIXTURE_VARIANT_ADD(hang, foreign_owner){ idle_beside_other_id };
FIXTURE_VARIANT_ADD(hang, unknown_kind){ idle_beside_pointer };

static void hang_for_good(void *arg)
{
	const FIXTURE_VARIANT(hang) *kind = arg;

	mutex = fresh_memory();
	kind->hang();
	pause();
}

/* With no waker to ask, the first snapshot goes by the word's memory. */
TEST_F(hang, is_judged)
{
	worker_start(worker_spawn("app", 0, 1, hang_for_good, (void *)variant));
	sleep_ns(200 * MSEC);
	CHECK_EXACT("threads on locks", threads_on_locks("app"),
		    variant->on_locks);
}

SANDBOX_MAIN
