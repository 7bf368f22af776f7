// SPDX-License-Identifier: GPL-2.0
/* Locks whose holders do different things. */
#include "catalog.h"
#include "plays.h"

SCENE(busy_holder)
{
	const struct stack *in_commit = IN("commit"), *in_post = IN("post");
	struct wait preempted, other;

	scene_begin((struct scene){ .flags = SAMPLED });
	preempted = scene_wait(1, LOCKSTAT_EVENT_PREEMPT, 7000, 7000, 16000);
	preempted.throttled_ns = 4000000;
	preempted.culprit_ns = 3000000;
	preempted.culprit_row = OTHER_ROW;
	other = scene_woken(1, LOCKSTAT_EVENT_LOCK, 16000, 17000, 3);
	other.place = GLOBAL("inner", "app");
	other.address = 0x2040;
	/* Nobody waits yet, so this is not counted. */
	scene_run(1, 0, 1000, IN("early"));
	play_sleep(1, 1000, 7000, 0, in_commit);
	scene_add(preempted);
	scene_add(other);
	scene_run(1, 17000, 22000, in_post);
	play_lock_wait(2, 1000, 22000, 1);
	scene_end();
}

/* Thread 3 takes the lock at some time while the woken thread 2 has yet to run. */
SCENE(lock_may_be_free)
{
	struct wait first;

	scene_begin((struct scene){ .flags = RECORDING_STACKS });
	scene_thread(1);
	scene_thread(3);
	first = scene_woken(2, LOCKSTAT_EVENT_LOCK, 0, 1000, 1);
	first.end_ns += 3000000;
	first.address = 0x1040;
	scene_add(first);
	first = scene_woken(4, LOCKSTAT_EVENT_LOCK, 500, 9000, 3);
	first.address = 0x1040;
	scene_add(first);
	scene_end();
}

/* MIN_NS */
SCENE(agent_holds_kernel_lock)
{
	const struct stack *in_mmap =
		STACK(KERNEL("down_write"), KERNEL("vm_mmap"));
	const struct thread agent = { 9, 9, .comm = "agent",
				      .process = "agent" };

	scene_begin((struct scene){ .flags = SAMPLED,
				    .min_ns = round_u64(scene_number(0)) });
	/* Thread 2 is queued behind thread 1, which the agent holds up. */
	for (uint32_t tid = 1; tid <= 2; tid++) {
		const double end = tid == 1 ? 9000 : 10000;
		struct wait wait =
			scene_woken(tid, LOCKSTAT_EVENT_SLEEP, 0, end, 1);

		if (tid == 1)
			wait.waker = agent;
		scene_add(wait);
		wait.type = LOCKSTAT_EVENT_KERNEL_SLEEP;
		wait.address = 0xffff0000;
		wait.kernel_stack = in_mmap;
		scene_add(wait);
	}
	scene_end();
}
