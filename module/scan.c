// SPDX-License-Identifier: GPL-2.0
/*
 * Walking the hierarchy, at load and for each snapshot, to find the cgroups
 * that no probe has met: those that are empty, and those whose threads have
 * not had a CPU. It also counts the cgroups that are left without a row.
 *
 * The walk holds a reference to its place and is otherwise preemptible. It does
 * not enter a cgroup that has no row.
 */
#include "scan.h"

#include "cgroups.h"
#include "compat.h"
#include "rows.h"
#include "shares.h"

/* Siblings that are being freed offer no place to pause at. */
#define MAX_SKIPPED 1024

static unsigned int nr_folded;

unsigned int lockstat_scan_nr_folded(void)
{
	return READ_ONCE(nr_folded);
}

/* Returns a reference to @parent's child after @pos, which is held or NULL. */
static struct cgroup *get_next_child(struct cgroup *parent, struct cgroup *pos)
{
	struct list_head *head = &parent->self.children;
	struct list_head *at = pos ? &pos->self.sibling : head;
	struct cgroup *child = NULL;
	unsigned int i;

	preempt_disable();
	rcu_read_lock();
	for (i = 0; i < MAX_SKIPPED; i++) {
		at = rcu_dereference(list_next_rcu(at));
		if (at == head)
			break;
		child = container_of(at, struct cgroup, self.sibling);
		if (cgroup_tryget(child))
			break;
		child = NULL;
	}
	rcu_read_unlock();
	preempt_enable();
	cond_resched();
	return child;
}

static struct lockstat_slot *admit_child(struct cgroup *cgrp,
					 const struct lockstat_slot *parent)
{
	const enum lockstat_row_kind kind =
		cgroup_is_populated(cgrp) ? LOCKSTAT_ROW_LIVE : LOCKSTAT_ROW_UNUSED;

	if (parent->cgroup != cgroup_parent(cgrp) ||
	    !lockstat_shares_admit(parent->row, kind))
		return NULL;
	return lockstat_cgroup_admit(cgrp, parent, kind == LOCKSTAT_ROW_LIVE);
}

/*
 * The visitors return whether to go on to the cgroup's children. Threads are
 * given totals, so that ongoing.c has somewhere to count them.
 */
static bool admit_any(struct cgroup *cgrp)
{
	const bool had_room = !lockstat_shares_full();
	struct lockstat_slot *nearest, *slot;

	lockstat_cgroups_make_room();
	nearest = lockstat_slot_nearest(cgrp);
	slot = nearest->cgroup == cgrp ? nearest : admit_child(cgrp, nearest);
	if (slot ? lockstat_cgroup_has_tasks(cgrp) : cgroup_is_populated(cgrp))
		lockstat_slot_furnish(slot ?: nearest);

	if (had_room && lockstat_shares_full())
		lockstat_cgroups_review();
	return slot;
}

static bool admit_populated(struct cgroup *cgrp)
{
	return cgroup_is_populated(cgrp) && admit_any(cgrp);
}

static bool count_folded(struct cgroup *cgrp)
{
	const struct lockstat_slot *nearest = lockstat_slot_nearest(cgrp);

	if (nearest->cgroup == cgrp)
		return true;
	nearest->row->nr_folded += 1 + READ_ONCE(cgrp->nr_descendants);
	return false;
}

/* Parents first. A reference to a cgroup keeps its ancestors too. */
static void walk_cgroups(bool (*visit)(struct cgroup *))
{
	struct cgroup *cgrp = &cgrp_dfl_root.cgrp;

	cgroup_get(cgrp);
	while (cgrp) {
		struct cgroup *next = NULL, *pos;

		if (lockstat_css_is_online(&cgrp->self) && visit(cgrp))
			next = get_next_child(cgrp, NULL);

		for (pos = cgrp; !next && cgroup_parent(pos); pos = cgroup_parent(pos))
			next = get_next_child(cgroup_parent(pos), pos);
		cgroup_put(cgrp);
		cgrp = next;
	}
}

void lockstat_scan(void)
{
	struct lockstat_row *row;
	unsigned int sum = 0;

	mutex_lock(&lockstat_rows_lock);
	lockstat_cgroups_review();

	/* Those with threads first, or the empty ones would take their places. */
	walk_cgroups(admit_populated);
	lockstat_cgroups_review();
	walk_cgroups(admit_any);
	lockstat_cgroups_review();

	lockstat_for_each_row(row)
		row->nr_folded = 0;
	if (lockstat_shares_full())
		walk_cgroups(count_folded);
	lockstat_for_each_row(row)
		sum += row->nr_folded;
	WRITE_ONCE(nr_folded, sum);
	mutex_unlock(&lockstat_rows_lock);
}

/* The probes' reserves would not last for all the threads that run already. */
int lockstat_scan_init(void)
{
	lockstat_scan();
	return 0;
}
