// SPDX-License-Identifier: GPL-2.0
/*
 * What a reader of stacks has told us about the sites of futex waits.
 *
 * A JVM or PostgreSQL gives each thread one word for all of its waits, so only a
 * stack tells a lock from an idle wait. A thread that sleeps at the same depth of
 * its stack is nearly always in the same place, so one stack serves for many.
 *
 * The table is a cache. A hint is a single word, so the probes read it with no
 * lock, and it carries its own end, so nothing has to sweep.
 */
#include "hints.h"

#include <linux/bitfield.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "futex.h"

#define HINT_SET_BITS 14
#define HINT_WAYS 4

/* Ticks are 0.27 s long, and HINT_END holds 18 years of them. An empty way has ended. */
#define HINT_TICK_SHIFT 28
#define HINT_TAG GENMASK_ULL(31, 0)
#define HINT_END GENMASK_ULL(62, 32)
#define HINT_IS_LOCK BIT_ULL(63)

struct hint_table {
	u64 sets[1 << HINT_SET_BITS][HINT_WAYS];
};

DEFINE_STATIC_KEY_FALSE(lockstat_hinting);

/* Guards @hint_giver and all writes to the table. */
static DEFINE_MUTEX(hints_lock);
static const struct lockstat_listener *hint_giver;
static struct hint_table __rcu *hint_table __read_mostly;

/*
 * Hints have been in force for @past_ns, and are so again from @from until @to.
 * The lock is not hints_lock, so that a giver starved of CPU holds up no snapshot.
 */
static DEFINE_SPINLOCK(term_lock);
static struct {
	u64 past_ns;
	u64 from;
	u64 to;
} term;

/* A site is a hash already, whose high bits are the best. */
static __always_inline u64 *hint_set(struct hint_table *table, u64 site)
{
	return table->sets[site >> (64 - HINT_SET_BITS)];
}

static __always_inline bool hint_is_for(u64 hint, u64 site)
{
	return (u32)hint == (u32)(site >> (32 - HINT_SET_BITS));
}

__always_inline u8 lockstat_hints_apply(u8 futex, u64 site, u64 now)
{
	struct hint_table *table = rcu_dereference_sched(hint_table);
	unsigned int way;

	if (unlikely(!table))
		return futex;

	for (way = 0; way < HINT_WAYS; way++) {
		const u64 hint = READ_ONCE(hint_set(table, site)[way]);
		s64 ticks_left;

		if (!hint_is_for(hint, site))
			continue;
		ticks_left = FIELD_GET(HINT_END, hint) - (now >> HINT_TICK_SHIFT);
		if (ticks_left <= 0)
			break;

		futex = lockstat_futex_hinted(futex, hint & HINT_IS_LOCK);
		if (ticks_left > (LOCKSTAT_HINT_LIFE_NS / 2) >> HINT_TICK_SHIFT)
			return futex;
		break;
	}
	return futex | LOCKSTAT_FUTEX_WANTS_HINT;
}

/* It replaces its site's last hint, or else the one that ends first. */
static void store_hint(struct hint_table *table, const struct lockstat_hint *hint, u64 end)
{
	u64 *set = hint_set(table, hint->site);
	unsigned int way, chosen = 0;

	for (way = 0; way < HINT_WAYS; way++) {
		if (hint_is_for(set[way], hint->site)) {
			chosen = way;
			break;
		}
		if ((set[way] & HINT_END) < (set[chosen] & HINT_END))
			chosen = way;
	}
	WRITE_ONCE(set[chosen], (hint->site >> (32 - HINT_SET_BITS) & HINT_TAG) |
					FIELD_PREP(HINT_END, end >> HINT_TICK_SHIFT) |
					(hint->type == LOCKSTAT_EVENT_LOCK ? HINT_IS_LOCK : 0));
}

static u64 term_total(u64 now)
{
	return term.past_ns + min(now, term.to) - term.from;
}

/* Hints are in force for @ns from now. Returns the end of that. */
static u64 renew_term(u64 ns)
{
	u64 now;

	spin_lock(&term_lock);
	now = ktime_get_ns();
	term.past_ns = term_total(now);
	term.from = now;
	term.to = now + ns;
	spin_unlock(&term_lock);
	return now + ns;
}

/*
 * For how long hints have been in force, up to *@now, which this sets. With one
 * reading of the clock for both, a window that they cover shows its exact length.
 */
u64 lockstat_hinted_ns(u64 *now)
{
	u64 ns;

	spin_lock(&term_lock);
	*now = ktime_get_ns();
	ns = term_total(*now);
	spin_unlock(&term_lock);
	return ns;
}

static bool hints_are_valid(const struct lockstat_stream_hints *args)
{
	unsigned int i;

	if (args->nr > LOCKSTAT_MAX_HINTS)
		return false;
	for (i = 0; i < args->nr; i++) {
		const struct lockstat_hint *hint = &args->hints[i];

		if (!hint->site || hint->reserved ||
		    (hint->type != LOCKSTAT_EVENT_LOCK && hint->type != LOCKSTAT_EVENT_PARK))
			return false;
	}
	return true;
}

static struct hint_table *locked_hint_table(void)
{
	return rcu_dereference_protected(hint_table, lockdep_is_held(&hints_lock));
}

static int become_giver(const struct lockstat_listener *giver)
{
	struct hint_table *table;

	if (hint_giver)
		return hint_giver == giver ? 0 : -EBUSY;

	table = kvzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!table)
		return -ENOMEM;
	hint_giver = giver;
	rcu_assign_pointer(hint_table, table);
	static_branch_enable(&lockstat_hinting);
	return 0;
}

int lockstat_hints_give(const struct lockstat_listener *giver,
			const struct lockstat_stream_hints *args)
{
	unsigned int i;
	int err;

	if (!hints_are_valid(args))
		return -EINVAL;

	mutex_lock(&hints_lock);
	err = become_giver(giver);
	if (!err) {
		const u64 end = renew_term(LOCKSTAT_HINT_LIFE_NS);

		for (i = 0; i < args->nr; i++)
			store_hint(locked_hint_table(), &args->hints[i], end);
	}
	mutex_unlock(&hints_lock);
	return err;
}

void lockstat_hints_withdraw(const struct lockstat_listener *giver)
{
	struct hint_table *table = NULL;

	mutex_lock(&hints_lock);
	if (hint_giver == giver) {
		table = locked_hint_table();
		renew_term(0);
		RCU_INIT_POINTER(hint_table, NULL);
		static_branch_disable(&lockstat_hinting);
		hint_giver = NULL;
	}
	mutex_unlock(&hints_lock);

	if (table) {
		synchronize_rcu();
		kvfree(table);
	}
}

size_t lockstat_hints_bytes(void)
{
	return rcu_access_pointer(hint_table) ? sizeof(struct hint_table) : 0;
}
