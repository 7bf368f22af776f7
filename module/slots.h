/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_SLOTS_H
#define _LOCKSTAT_SLOTS_H

#include <linux/cgroup.h>
#include <linux/hash.h>
#include <linux/llist.h>

#include "chores.h"
#include "totals.h"

/*
 * A handle is a slot's index below a generation count, so that one which is
 * kept too long names nobody rather than the slot's next cgroup.
 */
#define LOCKSTAT_HANDLE_GENERATION (1U << 17)

/* The first slot is never reused, so its generations name other culprits. */
#define LOCKSTAT_HANDLE(culprit)                                               \
	(LOCKSTAT_CULPRIT_##culprit * LOCKSTAT_HANDLE_GENERATION)

/*
 * Each slot numbers its counters from a multiple of this. Modulo the
 * size of the per-CPU cache, it is that size over the golden ratio, which
 * spreads different cgroups' busy buckets evenly.
 */
#define LOCKSTAT_COUNTER_STRIDE (4096 + 2531)

/**
 * struct lockstat_slot - How probes reach one cgroup's totals
 * @owner: @cgroup, while the slot is in the table and has @totals
 * @first_counter: The number of its first counter
 * @handle: Names the cgroup in blame
 * @totals: Where its samples go, or NULL until a thread needs them
 * @serial: Its row's serial, or 0 until it has one
 * @blamed_as: Likewise, of the row that stands for it as a culprit
 * @id: The cgroup's id
 * @by_id: In the lookup table
 * @cgroup: A reference, dropped a grace period after the slot leaves the table
 * @news: On the list of those that cgroups.c has yet to look at
 * @is_news: It is on that list
 * @closed: Descendants that have no slot are to get none, and book here
 * @link: On the free list, or on one of cgroups.c's
 * @row: Its row, or NULL while it is news
 * @removed_at: When its cgroup was found to be removed, or 0
 *
 * @serial, @blamed_as and the fields from @closed on are written by cgroups.c.
 */
struct lockstat_slot {
	const struct cgroup *owner;
	u32 first_counter;
	u32 handle;
	struct lockstat_totals __rcu *totals;
	u64 serial;
	u64 blamed_as;
	u64 id;
	struct hlist_node by_id;

	struct cgroup *cgroup;
	struct llist_node news;
	bool is_news;
	bool closed;
	struct list_head link;
	struct lockstat_row *row;
	u64 removed_at;
} ____cacheline_aligned;

/* The first slot takes the samples that find the reserves empty. */
extern struct lockstat_slot *lockstat_slots;
extern unsigned int lockstat_nr_slots;
extern u64 lockstat_id_salt;
/* For when there is news, or may be room. cgroups.c sets it up before it binds a slot. */
extern struct lockstat_chore lockstat_review_chore;

int lockstat_slots_init(void);
void lockstat_slots_exit(void);
size_t lockstat_slots_bytes(void);
u64 lockstat_slots_folded_waits(void);

/* These need lockstat_rows_lock. */
struct lockstat_slot *lockstat_slot_get(struct cgroup *cgrp);
int lockstat_slot_furnish(struct lockstat_slot *slot);
struct llist_node *lockstat_slots_take_news(void);
void lockstat_slot_heed(struct lockstat_slot *slot);
void lockstat_slot_unhash(struct lockstat_slot *slot);
void lockstat_slot_free(struct lockstat_slot *slot);

/* These need that lock or RCU. */
struct lockstat_slot *lockstat_slot_nearest(struct cgroup *cgrp);
bool lockstat_slot_is_due(struct cgroup *cgrp);

/* These need preemption off, and the last needs interrupts off. */
u64 lockstat_handle_culprit(u32 handle);
const struct lockstat_slot *lockstat_slot_lookup(struct cgroup *cgrp);
const struct lockstat_slot *lockstat_slot_resolve(struct cgroup *cgrp);

static inline const struct lockstat_slot *lockstat_slot_of_handle(u32 handle)
{
	return &lockstat_slots[handle % LOCKSTAT_HANDLE_GENERATION];
}

static inline struct cgroup *lockstat_task_cgroup(const struct task_struct *p)
{
	return rcu_dereference_sched(p->cgroups)->dfl_cgrp;
}

static inline bool lockstat_css_is_online(const struct cgroup_subsys_state *css)
{
	return READ_ONCE(css->flags) & CSS_ONLINE;
}

/* Users see cgroups' ids, and must not be able to pick those that collide. */
static inline u32 lockstat_id_hash(u64 id, unsigned int bits)
{
	return hash_64(id ^ lockstat_id_salt, bits);
}

/* Slots are never unmapped, so any old guess is safe to test. */
static inline bool lockstat_slot_is_for(const struct lockstat_slot *slot,
					const struct cgroup *cgrp)
{
	/* Pairs with the release that gives the slot its owner. */
	return smp_load_acquire(&slot->owner) == cgrp;
}

#endif /* _LOCKSTAT_SLOTS_H */
