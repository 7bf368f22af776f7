// SPDX-License-Identifier: GPL-2.0
#include "handoff.h"

#include <linux/futex.h>

#include "util.h"
#include "worker.h"

/* The value on which glibc's mutexes sleep. */
#define CONTENDED 2

static void wait_for_handoffs(void *arg)
{
	struct handoffs *handoffs = arg;

	for (unsigned int i = 0; i < handoffs->rounds; i++)
		MUST(!futex(&handoffs->word, FUTEX_WAIT, CONTENDED, 0));
}

static void hand_off_and_linger(void *arg)
{
	struct handoffs *handoffs = arg;

	for (unsigned int i = 0; i < handoffs->rounds; i++) {
		sleep_ns(handoffs->asleep_ns);
		wait_asleep(handoffs->waiter);
		MUST(futex_wake_inline(&handoffs->word, 1) == 1);
		spin_ns(handoffs->delay_of(i));
	}
}

struct handoffs *handoffs_spawn(struct handoffs plan)
{
	struct handoffs *handoffs = shared_alloc(sizeof(*handoffs));

	*handoffs = plan;
	handoffs->word = CONTENDED;
	handoffs->waiter =
		worker_spawn("waiter", 0, 1, wait_for_handoffs, handoffs);
	handoffs->waker =
		worker_spawn("waker", 0, 2, hand_off_and_linger, handoffs);
	return handoffs;
}

void handoffs_run(const struct handoffs *handoffs)
{
	worker_start(handoffs->waiter);
	worker_run(handoffs->waker);
	worker_wait(handoffs->waiter);
}
