// SPDX-License-Identifier: GPL-2.0
/*
 * Following cgroups through their life.
 *
 * found:   a probe meets the cgroup's first thread, or a snapshot's scan meets
 *          the cgroup. It gets a slot, which holds a reference to it.
 * named:   a review gives the slot a row, and its ancestors theirs.
 * removed: a review finds it offline. The slot lingers, for the last waits of
 *          exiting threads.
 * tidied:  the slot is freed, and in time the row retires.
 *
 * We do not attach to the tracepoints for mkdir and rmdir. For any listener,
 * the kernel builds the path with interrupts off, in time quadratic in a depth
 * that users choose. So there is a review each second, to notice removals.
 *
 * Lock order: tidy_lock, lockstat_rows_lock.
 */
#include "cgroups.h"

#include "buffer.h"
#include "chores.h"
#include "compat.h"
#include "rows.h"
#include "shares.h"

/* Newcomers get their rows first, and others make room afterwards. */
#define MAX_EXCESS_ROWS 128
#define LINGER_NS NSEC_PER_SEC
#define TIDY_PERIOD HZ
/* After a review, users can bring on no other for this many times as long. */
#define REST_PER_REVIEW 32

/* Under lockstat_rows_lock. */
static LIST_HEAD(named_slots); /* parents first */
static LIST_HEAD(unhashed_slots);
static LIST_HEAD(bequests); /* totals that have an heir */
static unsigned int nr_slots_held; /* on either list, or being tidied */
static u64 rested_at;

static DEFINE_MUTEX(tidy_lock);
static unsigned long nr_settles; /* begun; written under tidy_lock */

static void review_workfn(struct work_struct *work);
static DECLARE_DELAYED_WORK(review_after_rest, review_workfn);
static void tidy_workfn(struct work_struct *work);
static DECLARE_DELAYED_WORK(tidy_work, tidy_workfn);

/* Takes over a reference to @row. */
static void attach_row(struct lockstat_slot *slot, struct lockstat_row *row)
{
	slot->row = row;
	WRITE_ONCE(slot->serial, row->serial);
	/* Pairs with lockstat_handle_culprit(). */
	smp_store_release(&slot->blamed_as, row->blamed_as);
	list_add_tail(&slot->link, &named_slots);
	nr_slots_held++;
}

static void mark_used(struct lockstat_row *row)
{
	for (; row && !row->used; row = row->parent)
		row->used = true;
}

/*
 * Gives @cgrp, which has no row, one below @parent's. Returns its slot, or NULL
 * without a free slot or memory. @used says that its subtree has a thread.
 */
struct lockstat_slot *lockstat_cgroup_admit(struct cgroup *cgrp,
					    const struct lockstat_slot *parent,
					    bool used)
{
	struct lockstat_slot *slot = lockstat_slot_get(cgrp);
	struct lockstat_row *row;

	if (!slot)
		return NULL;
	row = lockstat_row_get(parent->row, cgrp);
	if (!row)
		return NULL;

	attach_row(slot, row);
	if (used)
		mark_used(row);
	return slot;
}

static void unhash(struct lockstat_slot *slot)
{
	lockstat_slot_unhash(slot);
	list_move_tail(&slot->link, &unhashed_slots);
}

static void share_out(void)
{
	static bool was_full;
	struct lockstat_slot *slot, *next;

	if (lockstat_shares_full())
		lockstat_shares_reckon();
	else if (!was_full)
		return;
	was_full = lockstat_shares_full();

	/* Parents first, so that whoever loses a slot finds it cannot claim one. */
	list_for_each_entry_safe(slot, next, &named_slots, link) {
		WRITE_ONCE(slot->closed,
			   !lockstat_shares_admit(slot->row, LOCKSTAT_ROW_LIVE));
		if (slot->row->leaving)
			unhash(slot);
		cond_resched();
	}
}

/* Call before each admission. Any slot may lose its row. */
void lockstat_cgroups_make_room(void)
{
	if (lockstat_rows_staying() >= lockstat_max_cgroups + MAX_EXCESS_ROWS)
		share_out();
}

/* If that fails, the samples that it has taken go to the nearest ancestor. */
static void name_slot(struct lockstat_slot *slot)
{
	while (!slot->row) {
		struct lockstat_slot *nearest;
		struct cgroup *next;

		lockstat_cgroups_make_room();
		nearest = lockstat_slot_nearest(slot->cgroup);
		next = cgroup_ancestor(slot->cgroup, nearest->cgroup->level + 1);
		if (nearest->closed || !lockstat_cgroup_admit(next, nearest, true)) {
			lockstat_row_hold(nearest->row);
			attach_row(slot, nearest->row);
			unhash(slot);
		}
		cond_resched();
	}
}

/* Makes the totals that @slot was given a part of its row. */
static void adopt_totals(struct lockstat_slot *slot)
{
	/* Once set, the pointer changes only here. */
	struct lockstat_totals *totals = rcu_dereference_raw(slot->totals);
	struct lockstat_row *row = slot->row;

	if (!totals || totals == row->own)
		return;

	if (row->own) {
		/* Probes may be adding to them yet; tidy() will move that. */
		rcu_assign_pointer(slot->totals, row->own);
		totals->heir = row->own;
		list_add(&totals->link, &bequests);
		return;
	}

	row->own = totals;
	mark_used(row);
}

/* Returns whether there was any. */
static bool take_news(void)
{
	struct llist_node *news = lockstat_slots_take_news();
	struct lockstat_slot *slot, *next;

	llist_for_each_entry_safe(slot, next, news, news) {
		lockstat_slot_heed(slot);
		if (!slot->row) {
			/* The probe may have found the reserve of totals empty. */
			if (lockstat_cgroup_has_tasks(slot->cgroup))
				lockstat_slot_furnish(slot);
			name_slot(slot);
		}
		adopt_totals(slot);
		cond_resched();
	}
	return news;
}

/* A path that is made and removed over and over has one row, but many slots. */
static bool slots_run_short(void)
{
	return nr_slots_held > lockstat_max_cgroups + MAX_EXCESS_ROWS;
}

static void note_removals(void)
{
	const u64 linger = slots_run_short() ? 0 : LINGER_NS;
	const u64 now = ktime_get_ns();
	struct lockstat_slot *slot, *next;

	list_for_each_entry_safe(slot, next, &named_slots, link) {
		if (!slot->removed_at && !lockstat_css_is_online(&slot->cgroup->self)) {
			slot->removed_at = now;
			lockstat_row_mark_removed(slot->row, slot->id, now);
		}
		if (slot->removed_at && now >= slot->removed_at + linger)
			unhash(slot);
		cond_resched();
	}
}

/* Brings the rows up to date with the slots, and within max_cgroups. */
void lockstat_cgroups_review(void)
{
	const u64 began_at = ktime_get_ns();
	u64 now;

	lockdep_assert_held(&lockstat_rows_lock);

	take_news();
	note_removals();
	share_out();

	now = ktime_get_ns();
	rested_at = now + min_t(u64, (now - began_at) * REST_PER_REVIEW, NSEC_PER_SEC);
}

/* A review takes time for each row, at nobody's expense, and so is rationed. */
static void review_workfn(struct work_struct *work)
{
	s64 rest_ns;

	mutex_lock(&lockstat_rows_lock);
	take_news();
	rest_ns = rested_at - ktime_get_ns();
	if (slots_run_short())
		mod_delayed_work(lockstat_wq, &tidy_work, 0);
	else if (lockstat_shares_full() && rest_ns > 0)
		queue_delayed_work(lockstat_wq, &review_after_rest, nsecs_to_jiffies(rest_ns) + 1);
	else if (lockstat_shares_full())
		lockstat_cgroups_review();
	mutex_unlock(&lockstat_rows_lock);
}

static void release_slots(struct list_head *slots)
{
	struct lockstat_slot *slot, *next;

	list_for_each_entry_safe(slot, next, slots, link) {
		lockstat_row_put(slot->row);
		lockstat_slot_free(slot);
		nr_slots_held--;
		cond_resched();
	}
}

/*
 * An heir's row cannot have retired: the slot that left the bequest holds it,
 * and is freed in this round at the earliest.
 */
static void fold_bequests(struct list_head *list)
{
	struct lockstat_totals *totals, *next;

	list_for_each_entry_safe(totals, next, list, link) {
		lockstat_totals_fold(totals->heir, totals);
		lockstat_totals_free(totals);
		cond_resched();
	}
}

static void tidy(bool must_flush)
{
	LIST_HEAD(slots);
	LIST_HEAD(totals);

	lockdep_assert_held(&tidy_lock);

	mutex_lock(&lockstat_rows_lock);
	lockstat_cgroups_review();
	/* A slot may have become news just before it was unhashed. */
	list_splice_init(&unhashed_slots, &slots);
	take_news();
	list_splice_init(&bequests, &totals);
	mutex_unlock(&lockstat_rows_lock);

	/*
	 * A probe that found a slot just before it was unhashed may book to
	 * either cache, so let those finish before the flush begins.
	 */
	if (!list_empty(&slots))
		synchronize_rcu();
	if (must_flush || !list_empty(&slots) || !list_empty(&totals))
		lockstat_buffer_flush();

	mutex_lock(&lockstat_rows_lock);
	fold_bequests(&totals);
	release_slots(&slots);
	lockstat_rows_retire();
	if (!lockstat_shares_full())
		share_out();
	mutex_unlock(&lockstat_rows_lock);
}

/* Readers tidy too, and may be starved of CPU: do not queue behind them. */
static void tidy_workfn(struct work_struct *work)
{
	queue_delayed_work(lockstat_wq, &tidy_work, TIDY_PERIOD);
	if (mutex_trylock(&tidy_lock)) {
		tidy(false);
		mutex_unlock(&tidy_lock);
	}
}

/*
 * Brings every wait that has ended so far into the totals of a named row. Any
 * settling that begins after we arrive will do, so a queue of readers shares
 * one grace period.
 */
int lockstat_cgroups_settle(void)
{
	unsigned long on_arrival;

	/* Whoever we do not see begin sees all that we have seen. */
	smp_mb();
	on_arrival = READ_ONCE(nr_settles);

	if (mutex_lock_killable(&tidy_lock))
		return -EINTR;
	if (nr_settles == on_arrival) {
		/* Pairs with the barrier above. */
		smp_store_mb(nr_settles, on_arrival + 1);
		tidy(true);
	}
	mutex_unlock(&tidy_lock);
	return 0;
}

int lockstat_cgroups_init(void)
{
	struct cgroup *root = &cgrp_dfl_root.cgrp;
	struct lockstat_row *row;

	lockstat_chore_init(&lockstat_review_chore, review_workfn);

	/* The row first: a slot without one would have no ancestor to turn to. */
	mutex_lock(&lockstat_rows_lock);
	row = lockstat_row_get(NULL, root);
	if (row)
		attach_row(lockstat_slot_get(root), row);
	mutex_unlock(&lockstat_rows_lock);
	if (!row)
		return -ENOMEM;

	queue_delayed_work(lockstat_wq, &tidy_work, TIDY_PERIOD);
	return 0;
}

void lockstat_cgroups_exit(void)
{
	/* Naming a slot can make news of its ancestors. */
	mutex_lock(&lockstat_rows_lock);
	while (take_news())
		;
	mutex_unlock(&lockstat_rows_lock);

	lockstat_chore_cancel(&lockstat_review_chore);
	cancel_delayed_work_sync(&review_after_rest);
	cancel_delayed_work_sync(&tidy_work);

	mutex_lock(&lockstat_rows_lock);
	fold_bequests(&bequests);
	release_slots(&unhashed_slots);
	release_slots(&named_slots);
	mutex_unlock(&lockstat_rows_lock);
}
