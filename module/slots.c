// SPDX-License-Identifier: GPL-2.0
/*
 * The table that takes a probe from a cgroup to its counters, without a lock.
 *
 * The first probe to meet a cgroup gives it a slot and totals from two reserves,
 * so that its samples count from that moment. The slot is then news, for
 * cgroups.c to find it a row.
 *
 * A cgroup gets a row only after its parent has, and loses it before. One that
 * is refused is folded: it books to its nearest ancestor that has a row.
 */
#include "slots.h"

#include <linux/random.h>
#include <linux/rculist.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "rows.h"

#define NR_CHAIN_LOCKS 64
/* Slots are cheap. A cgroup that gets one has its totals made for it. */
#define NR_SLOT_RESERVES 4

struct lockstat_slot *lockstat_slots __read_mostly;
unsigned int lockstat_nr_slots;
u64 lockstat_id_salt __read_mostly;
struct lockstat_chore lockstat_review_chore;

static struct hlist_head *slots_by_id __read_mostly;
static unsigned int id_bits __read_mostly;
/* Each guards changes to some chains, and to their slots' totals and news. */
static raw_spinlock_t chain_locks[NR_CHAIN_LOCKS];
static LLIST_HEAD(slot_news);
static DEFINE_PER_CPU(u64, folded_waits);

/* Not lockstat_rows_lock, which a reader that is starved of CPU may hold. */
static DEFINE_SPINLOCK(free_slots_lock);
static LIST_HEAD(free_slots);
static struct lockstat_reserve spare_slots[NR_SLOT_RESERVES], spare_totals;
static struct lockstat_chore restock_chore;

static struct hlist_head *chain_of(u64 id)
{
	return &slots_by_id[lockstat_id_hash(id, id_bits)];
}

static raw_spinlock_t *chain_lock_of(u64 id)
{
	return &chain_locks[lockstat_id_hash(id, id_bits) % NR_CHAIN_LOCKS];
}

static struct lockstat_slot *find_slot(u64 id)
{
	struct lockstat_slot *slot;

	hlist_for_each_entry_rcu(slot, chain_of(id), by_id,
				 lockdep_is_held(&lockstat_rows_lock)) {
		if (slot->id == id)
			return slot;
	}
	return NULL;
}

/*
 * The slot of @cgrp or of its nearest ancestor that has a row. Users choose how
 * deep their cgroups lie, so this halves the levels rather than climb them.
 */
struct lockstat_slot *lockstat_slot_nearest(struct cgroup *cgrp)
{
	struct lockstat_slot *nearest = lockstat_slots;
	int low = 0, high = cgrp->level;

	while (low <= high) {
		const int level = (low + high + 1) / 2;
		struct lockstat_slot *slot =
			find_slot(lockstat_ancestor_id(cgrp, level));

		if (slot && READ_ONCE(slot->serial)) {
			nearest = slot;
			low = level + 1;
		} else {
			high = level - 1;
		}
	}
	return nearest;
}

/* Whether @cgrp has a slot of its own, or would be given one. */
bool lockstat_slot_is_due(struct cgroup *cgrp)
{
	return find_slot(cgroup_id(cgrp)) ||
	       !READ_ONCE(lockstat_slot_nearest(cgrp)->closed);
}

static void post_news(struct lockstat_slot *slot)
{
	if (slot->is_news)
		return;
	slot->is_news = true;
	llist_add(&slot->news, &slot_news);
	lockstat_chore_ask(&lockstat_review_chore);
}

/* Takes over a reference to @cgrp. */
static void bind_slot(struct lockstat_slot *slot, struct cgroup *cgrp)
{
	slot->id = cgroup_id(cgrp);
	slot->cgroup = cgrp;
	hlist_add_head_rcu(&slot->by_id, chain_of(slot->id));
	post_news(slot);
}

static void give_totals(struct lockstat_slot *slot,
			struct lockstat_totals *totals)
{
	rcu_assign_pointer(slot->totals, totals);
	/* A thread that last used the slot may find it without the table. */
	smp_store_release(&slot->owner, slot->cgroup);
	post_news(slot);
}

static void *take_spare(struct lockstat_reserve *reserve)
{
	void *spare = lockstat_reserve_take(reserve);

	if (spare)
		lockstat_chore_ask(&restock_chore);
	return spare;
}

/* In order, since the per-CPU caches spread consecutive slots best. */
static struct lockstat_slot *take_spare_slot(void)
{
	struct lockstat_slot *slot = NULL;
	unsigned int i;

	for (i = 0; i < NR_SLOT_RESERVES && !slot; i++)
		slot = take_spare(&spare_slots[i]);
	return slot;
}

/* Gives @cgrp a slot with totals, as far as the reserves go. */
static void claim_slot(struct cgroup *cgrp)
{
	raw_spinlock_t *lock = chain_lock_of(cgroup_id(cgrp));
	struct lockstat_totals *totals;
	struct lockstat_slot *slot;

	raw_spin_lock(lock);
	slot = find_slot(cgroup_id(cgrp));
	/* An online cgroup keeps its base reference for another grace period. */
	if (!slot && lockstat_css_is_online(&cgrp->self)) {
		slot = take_spare_slot();
		if (slot) {
			cgroup_get(cgrp);
			bind_slot(slot, cgrp);
		}
	}
	if (slot && !rcu_access_pointer(slot->totals)) {
		totals = take_spare(&spare_totals);
		if (totals)
			give_totals(slot, totals);
	}
	raw_spin_unlock(lock);
}

static const struct lockstat_slot *if_furnished(const struct lockstat_slot *slot)
{
	/* Pairs with give_totals(). */
	return slot && smp_load_acquire(&slot->owner) ? slot : NULL;
}

/* Returns the slot that takes @cgrp's samples, or NULL if it must be claimed. */
const struct lockstat_slot *lockstat_slot_lookup(struct cgroup *cgrp)
{
	const struct lockstat_slot *slot = find_slot(cgroup_id(cgrp));

	if (!slot && lockstat_css_is_online(&cgrp->self)) {
		slot = lockstat_slot_nearest(cgrp);
		if (!READ_ONCE(slot->closed))
			return NULL;
	}
	return if_furnished(slot);
}

static const struct lockstat_slot *claim_nearest(struct cgroup *cgrp)
{
	const struct lockstat_slot *slot;

	if (lockstat_slot_is_due(cgrp)) {
		claim_slot(cgrp);
		slot = if_furnished(find_slot(cgroup_id(cgrp)));
		if (slot)
			return slot;
	}
	if (!lockstat_css_is_online(&cgrp->self))
		return NULL;

	slot = lockstat_slot_nearest(cgrp);
	if (slot != lockstat_slots && !if_furnished(slot))
		claim_slot(slot->cgroup);
	return if_furnished(slot) ?: lockstat_slots;
}

/* A cgroup is being refused. A removal that we have missed may let it in. */
static void hope_for_room(void)
{
	static int nr_dying_seen __read_mostly;
	const int nr_dying = READ_ONCE(cgrp_dfl_root.cgrp.nr_dying_descendants);

	if (nr_dying != READ_ONCE(nr_dying_seen)) {
		WRITE_ONCE(nr_dying_seen, nr_dying);
		lockstat_chore_ask(&lockstat_review_chore);
	}
}

/*
 * Returns the slot that takes the wait which a thread of @cgrp is ending, or
 * NULL if the cgroup was removed and its slot has gone: exiting threads stay in
 * a removed cgroup.
 */
const struct lockstat_slot *lockstat_slot_resolve(struct cgroup *cgrp)
{
	const struct lockstat_slot *slot;

	lockdep_assert_irqs_disabled();

	slot = lockstat_slot_lookup(cgrp) ?: claim_nearest(cgrp);
	if (slot && slot->id != cgroup_id(cgrp)) {
		__this_cpu_inc(folded_waits);
		hope_for_room();
	}
	return slot;
}

u64 lockstat_slots_folded_waits(void)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(folded_waits, cpu));
	return sum;
}

/*
 * Returns a row's serial, or an enum lockstat_culprit. A cgroup that has gone, or
 * has no row yet, is among the others.
 */
u64 lockstat_handle_culprit(u32 handle)
{
	const struct lockstat_slot *slot = lockstat_slot_of_handle(handle);
	u64 serial;

	if (slot == lockstat_slots)
		return handle / LOCKSTAT_HANDLE_GENERATION;

	/* If this is a later cgroup's serial, the handle has changed too. */
	serial = smp_load_acquire(&slot->blamed_as);
	if (!serial || READ_ONCE(slot->handle) != handle)
		return LOCKSTAT_CULPRIT_OTHERS;
	return serial;
}

static void *take_free_slot(void)
{
	struct lockstat_slot *slot;

	spin_lock(&free_slots_lock);
	slot = list_first_entry_or_null(&free_slots, struct lockstat_slot, link);
	if (slot)
		list_del(&slot->link);
	spin_unlock(&free_slots_lock);
	return slot;
}

static void put_free_slot(struct lockstat_slot *slot)
{
	spin_lock(&free_slots_lock);
	list_add_tail(&slot->link, &free_slots);
	spin_unlock(&free_slots_lock);
}

/* Finds @cgrp's slot, or binds one without totals. NULL if none is free. */
struct lockstat_slot *lockstat_slot_get(struct cgroup *cgrp)
{
	raw_spinlock_t *lock = chain_lock_of(cgroup_id(cgrp));
	struct lockstat_slot *slot, *fresh = take_free_slot();

	raw_spin_lock_irq(lock);
	slot = find_slot(cgroup_id(cgrp));
	if (!slot && fresh) {
		cgroup_get(cgrp);
		bind_slot(fresh, cgrp);
		swap(slot, fresh);
	}
	raw_spin_unlock_irq(lock);

	if (fresh)
		put_free_slot(fresh);
	return slot;
}

/* Gives totals to a slot that is in the table, and spares the reserve. */
int lockstat_slot_furnish(struct lockstat_slot *slot)
{
	struct lockstat_totals *totals;

	if (rcu_access_pointer(slot->totals))
		return 0;
	totals = lockstat_totals_alloc();
	if (!totals)
		return -ENOMEM;

	raw_spin_lock_irq(chain_lock_of(slot->id));
	if (!rcu_access_pointer(slot->totals)) {
		give_totals(slot, totals);
		totals = NULL;
	}
	raw_spin_unlock_irq(chain_lock_of(slot->id));

	lockstat_totals_free(totals);
	return 0;
}

/* The slots that were bound or given totals, oldest first. Heed each. */
struct llist_node *lockstat_slots_take_news(void)
{
	return llist_reverse_order(llist_del_all(&slot_news));
}

/* From here on @slot can be news again, so read its link first. */
void lockstat_slot_heed(struct lockstat_slot *slot)
{
	raw_spin_lock_irq(chain_lock_of(slot->id));
	slot->is_news = false;
	raw_spin_unlock_irq(chain_lock_of(slot->id));
}

/* It may be news already, but cannot become so afterwards. */
void lockstat_slot_unhash(struct lockstat_slot *slot)
{
	raw_spin_lock_irq(chain_lock_of(slot->id));
	WRITE_ONCE(slot->owner, NULL);
	hlist_del_rcu(&slot->by_id);
	raw_spin_unlock_irq(chain_lock_of(slot->id));
}

/* No probe may be using @slot, and no per-CPU buffer may hold its samples. */
void lockstat_slot_free(struct lockstat_slot *slot)
{
	WRITE_ONCE(slot->handle, slot->handle + LOCKSTAT_HANDLE_GENERATION);
	/* Pairs with lockstat_handle_culprit(). */
	smp_store_release(&slot->blamed_as, 0);
	RCU_INIT_POINTER(slot->totals, NULL);
	cgroup_put(slot->cgroup);
	slot->serial = 0;
	slot->closed = false;
	slot->row = NULL;
	slot->removed_at = 0;

	put_free_slot(slot);
	queue_work(lockstat_wq, &restock_chore.work);
}

static void *make_totals(void)
{
	return lockstat_totals_alloc();
}

static int restock_slots(void)
{
	unsigned int i;

	/* If no slot is free, the next to be freed brings us back. */
	for (i = 0; i < NR_SLOT_RESERVES; i++)
		lockstat_reserve_fill(&spare_slots[i], take_free_slot);
	return lockstat_reserve_fill(&spare_totals, make_totals);
}

static void restock_slots_workfn(struct work_struct *work)
{
	restock_slots();
}

size_t lockstat_slots_bytes(void)
{
	return lockstat_nr_slots * sizeof(*lockstat_slots) +
	       (sizeof(*slots_by_id) << id_bits);
}

int lockstat_slots_init(void)
{
	unsigned int i;

	/* Newcomers get their slots before others have given theirs up. */
	lockstat_nr_slots = lockstat_max_cgroups + max(lockstat_max_cgroups / 4, 768U);
	id_bits = order_base_2(lockstat_nr_slots);
	lockstat_id_salt = get_random_u64();
	for (i = 0; i < NR_CHAIN_LOCKS; i++)
		raw_spin_lock_init(&chain_locks[i]);
	lockstat_chore_init(&restock_chore, restock_slots_workfn);

	lockstat_slots = vzalloc(array_size(lockstat_nr_slots, sizeof(*lockstat_slots)));
	slots_by_id = vzalloc(sizeof(*slots_by_id) << id_bits);
	if (!lockstat_slots || !slots_by_id)
		goto fail;

	RCU_INIT_POINTER(lockstat_slots->totals, lockstat_overflow);
	for (i = 1; i < lockstat_nr_slots; i++) {
		lockstat_slots[i].first_counter = i * LOCKSTAT_COUNTER_STRIDE;
		lockstat_slots[i].handle = i;
		put_free_slot(&lockstat_slots[i]);
	}
	if (!restock_slots())
		return 0;
fail:
	lockstat_slots_exit();
	return -ENOMEM;
}

void lockstat_slots_exit(void)
{
	struct lockstat_totals *totals;

	lockstat_chore_cancel(&restock_chore);
	while ((totals = lockstat_reserve_take(&spare_totals)))
		lockstat_totals_free(totals);
	vfree(slots_by_id);
	vfree(lockstat_slots);
}
