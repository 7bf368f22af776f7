/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CHORES_H
#define _LOCKSTAT_CHORES_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#define LOCKSTAT_RESERVE 64

/* Work that a probe may ask for, although it can wake nobody. */
struct lockstat_chore {
	struct irq_work ask;
	struct work_struct work;
};

/* Objects that a chore has made, for probes on any CPU to take. */
struct lockstat_reserve {
	void *objects[LOCKSTAT_RESERVE];
};

extern struct workqueue_struct *lockstat_wq;

int lockstat_chores_init(void);
void lockstat_chores_exit(void);

void lockstat_chore_init(struct lockstat_chore *chore, work_func_t func);
void lockstat_chore_cancel(struct lockstat_chore *chore);

void *lockstat_reserve_take(struct lockstat_reserve *reserve);
int lockstat_reserve_fill(struct lockstat_reserve *reserve,
			  void *(*make)(void));

/*
 * 5.10 unthrottles a dying CPU's groups after its last irq_work has run. One
 * queued then would stay pending, and hold up both the chore and our unloading.
 */
static inline void lockstat_chore_ask(struct lockstat_chore *chore)
{
	if (cpu_online(raw_smp_processor_id()))
		irq_work_queue(&chore->ask);
}

#endif /* _LOCKSTAT_CHORES_H */
