/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_THROTTLE_H
#define _LOCKSTAT_THROTTLE_H

#include "clocks.h"
#include "compat.h"

/**
 * struct lockstat_throttle_mark - A group's limits on one CPU, as a leg began
 * @group: The serial number of its css; 0 means that there is no mark
 * @innermost: The id of the lowest limit that had a clock, or 0
 * @reading: For how long any of them had held it
 * @levels: A bit for each level, from 1, whose ancestor may have a clock
 * @stamp: The lockstat_limits_stamp() for which @levels holds. The two outlast
 *	the leg, to save the next a search.
 */
struct lockstat_throttle_mark {
	u64 group;
	u64 innermost;
	u64 reading;
	u32 levels;
	u32 stamp;
};

/**
 * struct lockstat_throttled - How a quota held a task during one leg
 * @ns: For how long
 * @known_from: @episodes is complete from this time on
 * @nr: How many @episodes there are
 * @episodes: When, latest first
 */
struct lockstat_throttled {
	u64 ns;
	u64 known_from;
	unsigned int nr;
	struct lockstat_span episodes[LOCKSTAT_EPISODES];
};

const char *lockstat_throttle_lacks(void);
void lockstat_throttle_give_up(const char *reason);

void lockstat_throttle_change(struct cgroup_subsys_state *css, unsigned int cpu,
			      bool throttled);

void lockstat_throttle_mark(struct lockstat_throttle_mark *mark, u32 *unlimited,
			    const struct task_struct *p, unsigned int cpu,
			    u64 now);
void lockstat_throttle_measure(const struct lockstat_throttle_mark *mark,
			       const struct task_struct *p, unsigned int cpu,
			       struct lockstat_span leg,
			       struct lockstat_throttled *throttled);
void lockstat_throttle_saw_running(const struct lockstat_throttle_mark *mark,
				   const struct task_struct *p, struct lockstat_span leg);

static inline u64 lockstat_overlap(struct lockstat_span a,
				   struct lockstat_span b)
{
	const u64 from = max(a.from, b.from), to = min(a.to, b.to);

	return to > from ? to - from : 0;
}

static inline void lockstat_throttled_clear(struct lockstat_throttled *throttled)
{
	throttled->ns = 0;
	throttled->known_from = 0;
	throttled->nr = 0;
}

/* Differs for each group, and after a clock has come or gone. */
static __always_inline u32 lockstat_limits_stamp(const struct cgroup_subsys_state *css,
						 u32 epoch)
{
	return css->serial_nr + epoch;
}

/*
 * False for most tasks that no quota has ever held, and for no other.
 *
 * @unlimited is a stamp at which none of a group's ancestors had a clock.
 * lockstat_throttle_mark() renews it.
 */
static __always_inline bool
lockstat_throttle_may_hold(const u32 *unlimited, const struct task_struct *p)
{
	if (LOCKSTAT_THROTTLE_PER_TASK || !LOCKSTAT_HAS_QUOTAS)
		return lockstat_task_throttled(p);

	/* Each word is read once, and marked reads would cost instructions. */
	return data_race(lockstat_limits_stamp(lockstat_task_group(p),
					       lockstat_limits_epoch.counter) != *unlimited);
}

#endif /* _LOCKSTAT_THROTTLE_H */
