// SPDX-License-Identifier: GPL-2.0
/*
 * For how long CFS bandwidth control has held a task group on a CPU.
 *
 * Each limit has a clock, and an episode touches that clock alone, however many
 * descendants the limit holds. A group is held while any of its ancestors'
 * limits is, and time in which two are must count once. So a clock keeps only
 * the time in which it ran and none above it did:
 *
 *   outer    ----#########-----------####----
 *   inner    --------#########--####---------
 *   alone    -------------####--####---------
 *
 * A group's reading is the sum of its ancestors' clocks, from the root down. A
 * wait's throttled part is what that reading gained meanwhile.
 */
#include "throttle.h"

#include "drops.h"
#include "now.h"

/* Bounds the work for each wait. Limits that lie deeper are not timed. */
#define DEEPEST_LIMIT 32
/* So do these: if more limits than this hold one wait, it keeps fewer episodes. */
#define FEW_LIMITS 3
#define FEW_EPISODES 4

static const char *lacks = LOCKSTAT_THROTTLE_LACKS;

/* Returns why this kernel's throttling cannot be measured, or NULL if it can. */
const char *lockstat_throttle_lacks(void)
{
	return READ_ONCE(lacks);
}

void lockstat_throttle_give_up(const char *reason)
{
	WRITE_ONCE(lacks, reason);
}

/**
 * struct descent - A walk down the limits of a cgroup's ancestors on one CPU
 * @clocks: That CPU's
 * @cgrp: The cgroup
 * @levels: Those that are left to look at, as in a mark
 * @or_offline: The task has left the group, which may be gone by now
 */
struct descent {
	struct lockstat_clocks *clocks;
	const struct cgroup *cgrp;
	u32 levels;
	bool or_offline;
};

/* An autogroup has no cgroup. On a kernel that we cannot read, @css is no css. */
static noinline u32 limited_levels(const struct cgroup_subsys_state *css)
{
	const struct cgroup *cgrp = lockstat_throttle_lacks() ? NULL : css->cgroup;
	int level = cgrp ? min(cgrp->level, DEEPEST_LIMIT) : 0;
	u32 levels = 0;

	for (; level; level--)
		if (atomic_read(lockstat_limits_filter_of(lockstat_ancestor_id(cgrp, level))))
			levels |= BIT(level - 1);
	return levels;
}

static __always_inline struct descent
descent_by(const struct cgroup_subsys_state *css, unsigned int cpu, u32 levels)
{
	return (struct descent){ per_cpu(lockstat_clocks, cpu), css->cgroup, levels };
}

static struct descent descent_to(const struct cgroup_subsys_state *css,
				 unsigned int cpu)
{
	return descent_by(css, cpu, limited_levels(css));
}

static __always_inline u32 stamp_of(const struct cgroup_subsys_state *css)
{
	/* Pairs with lockstat_clock_get(). */
	return lockstat_limits_stamp(css, atomic_read_acquire(&lockstat_limits_epoch));
}

static __always_inline struct lockstat_clock *next_clock(struct descent *descent)
{
	while (descent->levels) {
		const u64 id = lockstat_ancestor_id(descent->cgrp, __ffs(descent->levels) + 1);
		struct lockstat_clock *clock = lockstat_clock_find(descent->clocks, id);

		descent->levels &= descent->levels - 1;
		if (clock && (descent->or_offline || lockstat_css_is_online(clock->css)))
			return clock;
	}
	return NULL;
}

static bool is_running(const struct lockstat_clock *clock)
{
	return clock->episodes[0].to == U64_MAX;
}

static u64 gain(u64 from, u64 to)
{
	return to > from ? to - from : 0;
}

/* What @clock adds to the reading of those @above it. */
static u64 read_clock(const struct lockstat_clock *clock, u64 above, u64 now)
{
	if (!is_running(clock))
		return clock->alone;
	return clock->alone + gain(gain(clock->above, above),
				   gain(clock->episodes[0].from, now));
}

static void start_clock(struct lockstat_clock *clock, u64 above, u64 now)
{
	memmove(&clock->episodes[1], &clock->episodes[0],
		sizeof(clock->episodes) - sizeof(clock->episodes[0]));
	clock->episodes[0] = (struct lockstat_span){ now, U64_MAX };
	clock->above = above;
	if (clock->nr_episodes <= LOCKSTAT_EPISODES)
		clock->nr_episodes++;
}

static void stop_clock(struct lockstat_clock *clock, u64 above, u64 now)
{
	clock->alone = read_clock(clock, above, now);
	clock->episodes[0].to = now;
	clock->above = above;
}

static __always_inline void read_limits(struct lockstat_throttle_mark *mark,
					struct descent descent, u64 now)
{
	const struct lockstat_clock *clock;

	mark->innermost = 0;
	mark->reading = 0;
	while ((clock = next_clock(&descent))) {
		mark->innermost = clock->id;
		mark->reading += read_clock(clock, mark->reading, now);
	}
}

/* The limit of @css has begun or ceased to hold on @cpu, whose rq is locked. */
void lockstat_throttle_change(struct cgroup_subsys_state *css, unsigned int cpu,
			      bool throttled)
{
	struct descent descent = descent_to(css, cpu);
	const u64 now = lockstat_now();
	struct lockstat_clock *clock = NULL;
	struct lockstat_throttle_mark above;

	if (css->cgroup->level <= DEEPEST_LIMIT)
		clock = lockstat_clock_get(descent.clocks, css, now);
	if (!clock) {
		if (!throttled && lockstat_css_is_online(css))
			lockstat_drop(LOCKSTAT_DROP_THROTTLE_TABLE_FULL);
		return;
	}

	/* Only those above it. */
	descent.levels &= BIT_ULL(css->cgroup->level) / 2 - 1;
	read_limits(&above, descent, now);

	raw_write_seqcount_begin(&descent.clocks->seq);
	/*
	 * An end without a start: the limit has held the group since before we
	 * were loaded, and so for all of any wait that we know of.
	 */
	if (!is_running(clock) && throttled)
		start_clock(clock, above.reading, now);
	else if (!is_running(clock))
		start_clock(clock, clock->above, clock->episodes[0].to);
	if (!throttled)
		stop_clock(clock, above.reading, now);
	raw_write_seqcount_end(&descent.clocks->seq);
}

static bool is_bound(const struct task_struct *p)
{
	return p->prio >= MAX_RT_PRIO;
}

/* Returns NULL for a task that quotas do not bind. */
static const struct cgroup_subsys_state *group_of(const struct task_struct *p)
{
	return is_bound(p) ? lockstat_task_group(p) : NULL;
}

/*
 * Reads @p's limits on @cpu, whose run queue need not be locked, and renews
 * @unlimited. Only for a task that lockstat_throttle_may_hold().
 */
void lockstat_throttle_mark(struct lockstat_throttle_mark *mark, u32 *unlimited,
			    const struct task_struct *p, unsigned int cpu,
			    u64 now)
{
	const struct cgroup_subsys_state *css = lockstat_task_group(p);
	const u32 stamp = stamp_of(css);
	struct descent descent;
	unsigned int seq;

	if (unlikely(mark->stamp != stamp)) {
		mark->stamp = stamp;
		mark->levels = limited_levels(css);
	}
	if (!mark->levels)
		WRITE_ONCE(*unlimited, stamp);

	mark->group = 0;
	if (!is_bound(p))
		return;
	descent = descent_by(css, cpu, mark->levels);

	/* Writers are brief, and have interrupts off. */
	do {
		seq = raw_read_seqcount_begin(&descent.clocks->seq);
		read_limits(mark, descent, now);
	} while (read_seqcount_retry(&descent.clocks->seq, seq));
	mark->group = css->serial_nr;
}

/*
 * Makes @held the union of its episodes and those of @clock that end after
 * @since, as far back as @room of them go.
 */
static noinline void add_episodes(struct lockstat_throttled *held,
				  const struct lockstat_clock *clock, u64 since,
				  unsigned int room)
{
	struct lockstat_span ours[LOCKSTAT_EPISODES], *out = held->episodes;
	const struct lockstat_span *theirs = clock->episodes;
	const unsigned int nr_ours = held->nr;
	unsigned int i, j = 0, nr = 0;

	if (clock->nr_episodes > LOCKSTAT_EPISODES)
		held->known_from = max(held->known_from,
				       theirs[LOCKSTAT_EPISODES - 1].from);

	for (i = 0; i < nr_ours; i++)
		ours[i] = out[i];
	for (i = 0;;) {
		const bool more = j < LOCKSTAT_EPISODES && theirs[j].to > since;
		struct lockstat_span next;
		bool joins;

		if (i < nr_ours && (!more || ours[i].to > theirs[j].to))
			next = ours[i++];
		else if (more)
			next = theirs[j++];
		else
			break;

		joins = nr && next.to >= out[nr - 1].from;
		/* Episodes that join take no room, but must not go on for long. */
		if (i + j > 2 * room || (!joins && nr == room)) {
			held->known_from = max(held->known_from, next.to);
			break;
		}
		if (joins)
			out[nr - 1].from = min(out[nr - 1].from, next.from);
		else
			out[nr++] = next;
	}
	held->nr = nr;
}

/*
 * The episodes that we keep are exact, but a long wait outlasts them. The
 * reading's gain covers those too, given the reading at the start.
 */
static void time_held(struct descent descent, const u64 *start_reading,
		      struct lockstat_span leg, struct lockstat_throttled *held)
{
	const struct lockstat_clock *clock;
	bool began_at_zero = true;
	u64 reading = 0;
	unsigned int i, nr_limits = 0;

	lockstat_throttled_clear(held);
	while ((clock = next_clock(&descent))) {
		reading += read_clock(clock, reading, leg.to);
		began_at_zero &= clock->created_at >= leg.from;
		if (clock->episodes[0].to > leg.from)
			add_episodes(held, clock, leg.from,
				     ++nr_limits > FEW_LIMITS ? FEW_EPISODES : LOCKSTAT_EPISODES);
	}

	for (i = 0; i < held->nr; i++)
		held->ns += lockstat_overlap(held->episodes[i], leg);

	if (held->known_from > leg.from && (began_at_zero || start_reading))
		held->ns = clamp(gain(began_at_zero ? 0 : *start_reading, reading),
				 held->ns, leg.to - leg.from);
}

/* Whether none of these limits has held since @since. */
static __always_inline bool is_quiet(struct descent descent, u64 since)
{
	const struct lockstat_clock *clock;

	while ((clock = next_clock(&descent)))
		if (clock->episodes[0].to > since)
			return false;
	return true;
}

static noinline void time_leg(const struct lockstat_throttle_mark *mark,
			      const struct cgroup_subsys_state *css, unsigned int cpu,
			      struct lockstat_span leg,
			      struct lockstat_throttled *throttled)
{
	const struct lockstat_clock *left = NULL;
	struct lockstat_throttled formerly;
	struct descent descent;

	if (css && mark->group && mark->group == css->serial_nr) {
		time_held(descent_to(css, cpu), &mark->reading, leg, throttled);
		return;
	}

	/*
	 * The task has changed groups at a time that we do not know, or its
	 * group had never been throttled. Take whichever held it for longer.
	 */
	lockstat_throttled_clear(throttled);
	if (css && !LOCKSTAT_THROTTLE_PER_TASK)
		time_held(descent_to(css, cpu), NULL, leg, throttled);

	if (mark->group)
		left = lockstat_clock_find(per_cpu(lockstat_clocks, cpu), mark->innermost);
	if (!left)
		return;
	descent = descent_to(left->css, cpu);
	descent.or_offline = true;
	time_held(descent, &mark->reading, leg, &formerly);
	if (formerly.ns > throttled->ns)
		*throttled = formerly;
}

/* Finds the throttled part of @leg, which @p spent on @cpu's locked run queue. */
void lockstat_throttle_measure(const struct lockstat_throttle_mark *mark,
			       const struct task_struct *p, unsigned int cpu,
			       struct lockstat_span leg,
			       struct lockstat_throttled *throttled)
{
	const struct cgroup_subsys_state *css = group_of(p);

	if (likely(css && mark->group == css->serial_nr && mark->stamp == stamp_of(css) &&
		   is_quiet(descent_by(css, cpu, mark->levels), leg.from)))
		lockstat_throttled_clear(throttled);
	else
		time_leg(mark, css, cpu, leg, throttled);
}

/*
 * @p has been held during @leg, and now runs. This makes up for a missed end.
 *
 * Where a throttled group's tasks cannot run, no limit holds now. Where they stop
 * one by one, a limit may hold again already. But @p had stopped when @mark was
 * made, and so there was a moment in @leg at which none did.
 */
void lockstat_throttle_saw_running(const struct lockstat_throttle_mark *mark,
				   const struct task_struct *p, struct lockstat_span leg)
{
	const u64 began_by = LOCKSTAT_THROTTLE_PER_TASK ? leg.from : U64_MAX;
	const struct cgroup_subsys_state *css = group_of(p);
	struct lockstat_clock *clock;
	struct descent descent;
	u64 above = 0;

	if (!css || (LOCKSTAT_THROTTLE_PER_TASK && mark->group != css->serial_nr))
		return;

	descent = descent_to(css, smp_processor_id());
	while ((clock = next_clock(&descent))) {
		if (unlikely(is_running(clock) && clock->episodes[0].from <= began_by)) {
			raw_write_seqcount_begin(&descent.clocks->seq);
			stop_clock(clock, above, leg.to);
			raw_write_seqcount_end(&descent.clocks->seq);
		}
		above += read_clock(clock, above, leg.to);
	}
}
