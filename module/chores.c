// SPDX-License-Identifier: GPL-2.0
/*
 * How tables grow although probes cannot allocate. A probe takes an object that
 * was made ahead of need, and asks for a chore that makes the next one.
 */
#include "chores.h"

#include "compat.h"

struct workqueue_struct *lockstat_wq;

static void queue_chore(struct irq_work *ask)
{
	queue_work(lockstat_wq, &container_of(ask, struct lockstat_chore, ask)->work);
}

void lockstat_chore_init(struct lockstat_chore *chore, work_func_t func)
{
	lockstat_init_hard_irq_work(&chore->ask, queue_chore);
	INIT_WORK(&chore->work, func);
}

/* Nobody may ask for it any more. */
void lockstat_chore_cancel(struct lockstat_chore *chore)
{
	irq_work_sync(&chore->ask);
	cancel_work_sync(&chore->work);
}

/* Returns NULL if the reserve is empty. */
void *lockstat_reserve_take(struct lockstat_reserve *reserve)
{
	unsigned int i;

	for (i = 0; i < LOCKSTAT_RESERVE; i++) {
		void *object = READ_ONCE(reserve->objects[i]);

		if (object)
			object = xchg(&reserve->objects[i], NULL);
		if (object)
			return object;
	}
	return NULL;
}

/* The caller serialises the fills of one reserve. */
int lockstat_reserve_fill(struct lockstat_reserve *reserve,
			  void *(*make)(void))
{
	unsigned int i;

	for (i = 0; i < LOCKSTAT_RESERVE; i++) {
		void *object;

		if (READ_ONCE(reserve->objects[i]))
			continue;
		object = make();
		if (!object)
			return -ENOMEM;
		/* Pairs with the xchg() that takes it. */
		smp_store_release(&reserve->objects[i], object);
	}
	return 0;
}

/* A reserve must be refilled ahead of the threads that are draining it. */
int lockstat_chores_init(void)
{
	lockstat_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	return lockstat_wq ? 0 : -ENOMEM;
}

void lockstat_chores_exit(void)
{
	destroy_workqueue(lockstat_wq);
}
