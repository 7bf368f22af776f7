// SPDX-License-Identifier: GPL-2.0
/*
 * Every kind of futex wait is seen, as a lock or a park, with a handoff only if
 * another thread's futex call ended it. futex32 is this file as 32-bit code.
 */
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>

#include "lib/test.h"

#define ROUNDS 10
#define ASLEEP_NS (5 * MSEC)
/* Long beside the switch that ends it, even on the debug kernel. */
#define DELAY_NS (10 * MSEC)

/* Newer than some of the headers that this builds with. */
#define OP_LOCK_PI2 13
#define NR_FUTEX_WAITV 449
#define NR_FUTEX_WAKE 454
#define NR_FUTEX_WAIT 455
#define NR_FUTEX_REQUEUE 456
#define SIZE_U32 2
#define ANY_BIT ((unsigned long)FUTEX_BITSET_MATCH_ANY)

#ifndef SYS_futex_time64
#define SYS_futex_time64 SYS_futex
#endif

struct waitv {
	uint64_t value;
	uint64_t address;
	uint32_t flags;
	uint32_t reserved;
};

static struct {
	uint32_t *word;
	uint32_t *other;
	uint32_t value;
	pid_t waiter;
	uint64_t waited_ns;
} *state;

static void wait_plain(void)
{
	MUST(!futex(state->word, FUTEX_WAIT, state->value, 0));
}

static void wait_bitset(void)
{
	MUST(!futex(state->word, FUTEX_WAIT_BITSET, state->value, 0));
}

static void wait_timed(void)
{
	MUST(!futex(state->word, FUTEX_WAIT, state->value, 100 * SEC));
}

static void wait_time64(void)
{
	const int64_t timeout[] = { 100, 0 };

	MUST(!syscall(SYS_futex_time64, state->word, FUTEX_WAIT, state->value,
		      timeout));
}

static void wait_timeout(void)
{
	MUST(futex(state->word, FUTEX_WAIT | FUTEX_PRIVATE_FLAG, state->value,
		   ASLEEP_NS) &&
	     errno == ETIMEDOUT);
}

static void ignore_signal(int number)
{
}

static void wait_interrupted(void)
{
	const struct sigaction action = { .sa_handler = ignore_signal };

	MUST(!sigaction(SIGUSR1, &action, NULL));
	MUST(futex(state->word, FUTEX_WAIT, state->value, 0) && errno == EINTR);
}

static void wait_stale(void)
{
	MUST(futex(state->word, FUTEX_WAIT, state->value + 1, 0) &&
	     errno == EAGAIN);
}

static void wait_nanosleep(void)
{
	sleep_ns(4 * ASLEEP_NS);
}

static void unlock_pi(void)
{
	MUST(!futex(state->word, FUTEX_UNLOCK_PI, 0, 0));
}

static void wait_pi(void)
{
	MUST(!futex(state->word, FUTEX_LOCK_PI, 0, 0));
	unlock_pi();
}

static void wait_pi2(void)
{
	MUST(!futex(state->word, OP_LOCK_PI2, 0, 0));
	unlock_pi();
}

static void wait_requeue_pi(void)
{
	MUST(!syscall(SYS_futex, state->word, FUTEX_WAIT_REQUEUE_PI,
		      state->value, NULL, state->other));
	MUST(!futex(state->other, FUTEX_UNLOCK_PI, 0, 0));
}

static void wait_vector(void)
{
	const struct waitv words[] = {
		{ 0, (uintptr_t)state->other, SIZE_U32, 0 },
		{ state->value, (uintptr_t)state->word, SIZE_U32, 0 },
	};

	MUST(syscall(NR_FUTEX_WAITV, words, 2, 0, NULL, 0) == 1);
}

static void wait_futex2(void)
{
	MUST(!syscall(NR_FUTEX_WAIT, state->word, (unsigned long)state->value,
		      ANY_BIT, SIZE_U32, NULL, 0));
}

static void wake_plain(void)
{
	MUST(futex(state->word, FUTEX_WAKE, 1, 0) == 1);
}

static void wake_bitset(void)
{
	MUST(futex(state->word, FUTEX_WAKE_BITSET, 1, 0) == 1);
}

static void wake_time64(void)
{
	MUST(syscall(SYS_futex_time64, state->word, FUTEX_WAKE, 1) == 1);
}

static void wake_op(void)
{
	MUST(syscall(SYS_futex, state->other, FUTEX_WAKE_OP, 1, 1L, state->word,
		     FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_GE, 0)) == 1);
}

static void requeue(int op, int nr_woken)
{
	MUST(syscall(SYS_futex, state->word, op, nr_woken, 1L, state->other,
		     state->value) == 1);
}

static void wake_by_requeue(void)
{
	requeue(FUTEX_CMP_REQUEUE, 1);
}

static void wake_after_requeue(void)
{
	requeue(FUTEX_CMP_REQUEUE, 0);
	MUST(futex(state->other, FUTEX_WAKE, 1, 0) == 1);
}

static void wake_requeue_pi(void)
{
	requeue(FUTEX_CMP_REQUEUE_PI, 1);
}

static void wake_futex2(void)
{
	MUST(syscall(NR_FUTEX_WAKE, state->word, ANY_BIT, 1, SIZE_U32) == 1);
}

static void wake_requeue2(void)
{
	const struct waitv words[] = {
		{ state->value, (uintptr_t)state->word, SIZE_U32, 0 },
		{ 0, (uintptr_t)state->other, SIZE_U32, 0 },
	};

	MUST(syscall(NR_FUTEX_REQUEUE, words, 0, 1, 0) == 1);
}

static void interrupt(void)
{
	MUST(!kill(state->waiter, SIGUSR1));
}

/* The time that the waiter spends stopped is no futex wait. */
static void stop_and_continue(void)
{
	const uint64_t start = now_ns();

	MUST(!kill(state->waiter, SIGSTOP));
	sleep_ns(ASLEEP_NS);
	MUST(!kill(state->waiter, SIGCONT));
	state->waited_ns -= now_ns() - start;
}

static void wake_after_restart(void)
{
	stop_and_continue();
	sleep_ns(ASLEEP_NS);
	wait_asleep(state->waiter);
	wake_plain();
}

static void wake_after_freeze(void)
{
	const uint64_t start = now_ns();

	cgroup_write("waiter", "cgroup.freeze", "1");
	sleep_ns(ASLEEP_NS);
	cgroup_write("waiter", "cgroup.freeze", "0");
	state->waited_ns -= now_ns() - start;
	sleep_ns(4 * ASLEEP_NS);
	wait_asleep(state->waiter);
	wake_plain();
}

static bool has_lock_pi2(void)
{
	return !futex(NULL, OP_LOCK_PI2, 0, 0) || errno != ENOSYS;
}

static bool has_waitv(void)
{
	return !syscall(NR_FUTEX_WAITV, NULL, 0, 0, NULL, 0) || errno != ENOSYS;
}

static bool has_futex2(void)
{
	return !syscall(NR_FUTEX_WAKE, NULL, 0L, 0, 0) || errno != ENOSYS;
}

SANDBOX(futex);

FIXTURE_VARIANT(futex)
{
	void (*wait)(void);
	void (*wake)(void);
	uint32_t value;
	unsigned int locks, parks, handoffs;
	bool (*supported)(void);
};

/* Stands for the waker's thread id: it owns the word as each round starts. */
#define OWNED 0xffffffff

#define LOCKS ROUNDS, 0, ROUNDS
#define PARKS 0, ROUNDS, ROUNDS
#define LOCKS_ONCE_LEARNT (ROUNDS - 1), 1, ROUNDS
#define UNSEEN 0, 0, 0

#define KIND(name, wait_fn, ...)                                               \
	FIXTURE_VARIANT_ADD(futex, name)                                       \
	{                                                                      \
		.wait = wait_fn, __VA_ARGS__                                   \
	}

KIND(plain_lock, wait_plain, wake_plain, 2, LOCKS);
KIND(plain_park, wait_plain, wake_plain, 0, PARKS);
KIND(bitset_lock, wait_bitset, wake_plain, 2, LOCKS_ONCE_LEARNT);
KIND(bitset_park, wait_bitset, wake_bitset, 0, PARKS);
KIND(timed, wait_timed, wake_plain, 2, LOCKS);
KIND(time64, wait_time64, wake_time64, 2, LOCKS);
KIND(timed_out_lock, wait_timeout, NULL, 2, ROUNDS, 0, 0);
/* This is how an idle Go program sleeps. */
KIND(timed_out_park, wait_timeout, NULL, 0, 0, ROUNDS, 0);
KIND(signalled, wait_interrupted, interrupt, 2, ROUNDS, 0, 0);
KIND(restarted, wait_timed, wake_after_restart, 2, 2 * ROUNDS, 0, ROUNDS);
KIND(frozen, wait_plain, wake_after_freeze, 2, 2 * ROUNDS, 0, ROUNDS);
KIND(restarted_nanosleep, wait_nanosleep, stop_and_continue, 0, UNSEEN);
KIND(never_slept, wait_stale, NULL, 1, UNSEEN);
KIND(pi, wait_pi, unlock_pi, OWNED, LOCKS);
KIND(pi2, wait_pi2, unlock_pi, OWNED, LOCKS, has_lock_pi2);
KIND(wake_op, wait_plain, wake_op, 2, LOCKS);
KIND(woken_by_requeue, wait_plain, wake_by_requeue, 0, PARKS);
KIND(requeued, wait_plain, wake_after_requeue, 0, PARKS);
KIND(requeued_pi, wait_requeue_pi, wake_requeue_pi, 2, PARKS);
KIND(waitv, wait_vector, wake_plain, 2, PARKS, has_waitv);
KIND(futex2_lock, wait_futex2, wake_futex2, 2, LOCKS_ONCE_LEARNT, has_futex2);
KIND(futex2_requeue, wait_futex2, wake_requeue2, 0, PARKS, has_futex2);

/* These kinds wait for a word that one release has already shown to be a mutex. */
static bool is_known_mutex(const FIXTURE_VARIANT(futex) * kind)
{
	return kind->value == 2 && kind->locks >= ROUNDS;
}

static void release_once(void)
{
	*state->word = 2;
	worker_start(state->waiter);
	MUST(EVENTUALLY(futex_wake_inline(state->word, 1) == 1));
	worker_wait(state->waiter);
}

static void waiter(void *arg)
{
	const FIXTURE_VARIANT(futex) *kind = arg;

	if (is_known_mutex(kind)) {
		wait_plain();
		worker_yield();
	}
	for (;;) {
		const uint64_t start = now_ns();

		kind->wait();
		state->waited_ns += now_ns() - start;
		worker_yield();
	}
}

static void waker(void *arg)
{
	const FIXTURE_VARIANT(futex) *kind = arg;

	for (;;) {
		*state->word = kind->value == OWNED ? (uint32_t)getpid() :
						      kind->value;
		worker_start(state->waiter);
		if (kind->wake) {
			sleep_ns(ASLEEP_NS);
			wait_asleep(state->waiter);
			kind->wake();
			spin_ns(DELAY_NS);
		}
		worker_yield();
	}
}

/* The samples are as many as the real sleeps, and as long as the waiter saw. */
TEST_F(futex, is_booked)
{
	struct hist lock, park;
	pid_t pid;

	if (variant->supported && !variant->supported())
		SKIP(return, "this kernel lacks the call");
	state = shared_alloc(sizeof(*state));
	/* The module remembers addresses, so take one that no test has used. */
	state->word = shared_alloc(1 << 20);
	state->word += getpid() % (1 << 17);
	state->other = state->word + 1;
	state->value = variant->value;
	state->waiter = worker_spawn("waiter", 0, 1, waiter, (void *)variant);
	pid = worker_spawn("waker", 0, 2, waker, (void *)variant);
	if (is_known_mutex(variant))
		release_once();

	window_open();
	for (int i = 0; i < ROUNDS; i++) {
		worker_run(pid);
		worker_wait(state->waiter);
	}
	window_close();

	lock = booked("waiter", LOCKSTAT_LOCK_WAIT);
	park = booked("waiter", LOCKSTAT_PARK_WAIT);
	CHECK_EXACT("lock waits", lock.count, variant->locks);
	CHECK_EXACT("park waits", park.count, variant->parks);
	if (variant->locks || variant->parks)
		CHECK_NEAR("wait ns", lock.sum_ns + park.sum_ns,
			   state->waited_ns, 5);

	lock = booked("waiter", LOCKSTAT_LOCK_HANDOFF);
	park = booked("waiter", LOCKSTAT_PARK_HANDOFF);
	CHECK_EXACT("handoffs", lock.count + park.count, variant->handoffs);
	CHECK_EXACT("of them, from parks", park.count,
		    variant->handoffs ? variant->parks : 0);
	CHECK_NEAR("handoff ns", lock.sum_ns + park.sum_ns,
		   variant->handoffs * DELAY_NS, 5);
}

SANDBOX_MAIN
