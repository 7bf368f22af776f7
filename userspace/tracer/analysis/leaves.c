// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel lock waits are left out: the sleeps in them are counted already, and
 * their spinning is time on the CPU.
 */
#include "tracer/analysis/leaves.h"

#include "tracer/analysis/sites.h"
#include "tracer/analysis/sleeps.h"
#include "tracer/analysis/weights.h"

/* One wait, as it is dealt out to the leaves. */
struct split {
	struct map *leaves;
	struct leaf_key key;
	double weight;
	bool counted;
};

static void add_part(struct split *split, const char *reason, uint64_t ns)
{
	struct leaf *leaf;

	if (!ns)
		return;
	split->key.reason = reason;
	leaf = MAP_GET(split->leaves, split->key, struct leaf);
	leaf->key = map_key(leaf);
	leaf->ns = add_saturating(leaf->ns, weigh_ns(ns, split->weight));
	if (!split->counted)
		leaf->waits += split->weight;
	split->counted = true;
}

static void add_asleep(struct split *split, struct map *sites,
		       const struct wait *wait)
{
	split->key.lock = wait_is_lock(sites, wait) ? wait->place : NULL;
	split->key.sleep_kind = wait_sleep_kind(sites, wait);
	add_part(split, wait_label(sites, wait), wait_asleep_ns(wait));
	split->key.lock = NULL;
	split->key.sleep_kind = NULL;
}

static void add_runnable(struct split *split, const struct wait *wait)
{
	const bool preempted = wait->type == LOCKSTAT_EVENT_PREEMPT;

	/* How much of it a quota caused is known only when it ends. */
	if (wait_is_unfinished(wait)) {
		add_part(split, "runnable", wait->end_ns - wait->runnable_ns);
		return;
	}
	add_part(split, preempted ? "preempt" : "wakeup",
		 less_cue(wait_queued_ns(wait), wait, split->weight));
	add_part(split, "throttle", wait->throttled_ns);
}

static int longest_first(const void *a, const void *b)
{
	const struct leaf *x = a, *y = b;

	return compare_u64(y->ns, x->ns);
}

void leaves_build(struct leaves *leaves, struct recording *recording, bool all)
{
	struct map sites = { 0 };
	struct wait wait;

	/* Such a file has no trace of the waits that were passed over. */
	*leaves = (struct leaves){ .estimated = is_chosen_only(recording) };
	recording_rewind(recording);
	while (recording_next(recording, &wait)) {
		struct split split = { &leaves->map,
				       .weight = stack_weight(&wait) };

		if (wait_is_kernel_lock(&wait))
			continue;
		leaves->estimated |= split.weight != 1;
		if (!split.weight)
			continue;

		recording_clip(recording, &wait);
		memcpy(split.key.process, wait.thread.process, COMM_SIZE);
		split.key.stack = wait.stack;
		split.key.cgroup = recording_cgroup(recording, wait.cgroup_row);
		if (all ||
		    sleep_is_delay(&wait,
				   wait_meaning(&wait,
						wait_site(&sites, &wait))))
			add_asleep(&split, &sites, &wait);
		add_runnable(&split, &wait);
	}
	map_free(&sites, NULL);
	map_sort(&leaves->map, longest_first);
}

void leaves_free(struct leaves *leaves)
{
	map_free(&leaves->map, NULL);
}
