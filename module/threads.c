// SPDX-License-Identifier: GPL-2.0
/*
 * The task table: chained, read without a lock, and grown ahead of need, so
 * that nobody's threads can leave others' without room.
 *
 * An entry that a task gives up goes to a free list, and stays an entry until
 * the module is unloaded. So any old pointer to one is safe to test.
 */
#include "threads.h"

#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "chores.h"
#include "params.h"
#include "tasks.h"

#define MOST_TASKS 4194304
#define MAX_STRIPES 64
#define SPARE_ENTRIES 64

/* A thread's kernel stack alone takes this much, so most chains are empty. */
#define RAM_PER_CHAIN (16UL * 1024)
/* Four times the mean length with every pid in use. */
#define MAX_CHAIN_LENGTH 32

/* A power of two, so that kmalloc() aligns the entries to cache lines. */
#define BATCH_SIZE SZ_4K

/* Entries are never freed singly, so they are not allocated singly. */
struct batch {
	struct batch *next;
	struct lockstat_thread entries[];
};

#define BATCH_ENTRIES ((BATCH_SIZE - sizeof(struct batch)) / sizeof(struct lockstat_thread))

/**
 * struct stripe - The writers' side of some of the chains
 * @lock: Guards the rest, and changes to those chains
 * @free: Entries that no task has
 * @nr_free: How many those are
 * @nr_made: How many there are in all
 */
struct stripe {
	raw_spinlock_t lock;
	struct list_head free;
	unsigned int nr_free;
	unsigned int nr_made;
} ____cacheline_aligned;

static unsigned int max_tasks;
module_param(max_tasks, uint, 0444);
MODULE_PARM_DESC(max_tasks,
		 "Threads that the table may grow to hold, 16 to 4194304 (default 0: as many as the kernel can have)");

struct hlist_nulls_head *lockstat_thread_chains __read_mostly;
unsigned long lockstat_thread_chain_mask __read_mostly;
struct lockstat_thread lockstat_no_thread;
static size_t nr_chains __read_mostly;
static bool overflowed __read_mostly;

static struct stripe stripes[MAX_STRIPES];
static unsigned int nr_stripes __read_mostly;
static unsigned int stripe_limit __read_mostly;

/* Only the chore adds to these, once the module is loaded. */
static struct batch *batches;
static unsigned int nr_batches;
static struct lockstat_chore grow_chore;

static size_t home_of(const struct task_struct *p)
{
	return lockstat_thread_chain(p) - lockstat_thread_chains;
}

static struct stripe *stripe_of(size_t home)
{
	return &stripes[home & (nr_stripes - 1)];
}

struct lockstat_thread *lockstat_thread_search(const struct task_struct *p)
{
	const size_t home = home_of(p);
	struct hlist_nulls_node *node;
	struct lockstat_thread *t;

	/* An entry that is used again under our feet leads to another chain. */
	do {
		hlist_nulls_for_each_entry_rcu(t, node, &lockstat_thread_chains[home], by_task)
			if (lockstat_thread_is(t, p))
				return t;
	} while (get_nulls_value(node) != home);
	return NULL;
}

void lockstat_thread_reset(struct lockstat_thread *t, enum lockstat_state state)
{
	t->slot = lockstat_slots;
	t->out_at = 0;
	t->woken_at = 0;
	t->leg_at = 0;
	t->stalled_until = 0;
	t->futex_guess.flag = 0;
	t->stalls.nr = 0;
	t->stalls.nr_mergeable = 0;
	t->stalls.nr_sealed = 0;
	t->contention.lock = NULL;
	t->state = state;
	t->futex = LOCKSTAT_FUTEX_NONE;
}

static struct lockstat_thread *find_or_insert(const struct task_struct *p,
					      enum lockstat_state initial,
					      size_t home)
{
	struct hlist_nulls_head *chain = &lockstat_thread_chains[home];
	struct stripe *stripe = stripe_of(home);
	struct hlist_nulls_node *node;
	struct lockstat_thread *t;
	unsigned int length = 0;

	hlist_nulls_for_each_entry(t, node, chain, by_task) {
		if (t->task == p)
			return t;
		length++;
	}
	if (!stripe->nr_free || length == MAX_CHAIN_LENGTH) {
		if (!READ_ONCE(overflowed))
			WRITE_ONCE(overflowed, true);
		return NULL;
	}

	t = list_first_entry(&stripe->free, struct lockstat_thread, free);
	list_del(&t->free);
	WRITE_ONCE(stripe->nr_free, stripe->nr_free - 1);
	if (stripe->nr_free < SPARE_ENTRIES * 3 / 4 && stripe->nr_made < stripe_limit)
		lockstat_chore_ask(&grow_chore);

	lockstat_thread_reset(t, initial);
	/* Pairs with lockstat_thread_is(). */
	smp_store_release(&t->task, p);
	hlist_nulls_add_head_rcu(&t->by_task, chain);
	return t;
}

/*
 * Finds @p's entry, or makes one in the state @initial. NULL if no room. A
 * task's waker and its own CPU may both set out to make its first.
 */
struct lockstat_thread *lockstat_thread_get(const struct task_struct *p,
					    enum lockstat_state initial)
{
	const size_t home = home_of(p);
	struct lockstat_thread *t;

	lockdep_assert_irqs_disabled();

	raw_spin_lock(&stripe_of(home)->lock);
	t = find_or_insert(p, initial, home);
	raw_spin_unlock(&stripe_of(home)->lock);
	return t;
}

static void add_free(struct stripe *stripe, struct lockstat_thread *t)
{
	list_add(&t->free, &stripe->free);
	WRITE_ONCE(stripe->nr_free, stripe->nr_free + 1);
}

/* For a task that can be neither woken nor scheduled. */
void lockstat_thread_forget(struct lockstat_thread *t)
{
	struct stripe *stripe = stripe_of(home_of(t->task));

	raw_spin_lock(&stripe->lock);
	WRITE_ONCE(t->task, NULL);
	hlist_nulls_del_rcu(&t->by_task);
	add_free(stripe, t);
	raw_spin_unlock(&stripe->lock);
}

static int grow_stripe(struct stripe *stripe, unsigned int nr_free)
{
	while (READ_ONCE(stripe->nr_free) < nr_free && stripe->nr_made < stripe_limit) {
		const unsigned int nr = min_t(unsigned int, BATCH_ENTRIES,
					      stripe_limit - stripe->nr_made);
		struct batch *batch = kzalloc(BATCH_SIZE, GFP_KERNEL);
		unsigned int i;

		if (!batch)
			return -ENOMEM;
		batch->next = batches;
		batches = batch;
		WRITE_ONCE(nr_batches, nr_batches + 1);

		raw_spin_lock_irq(&stripe->lock);
		for (i = 0; i < nr; i++)
			add_free(stripe, &batch->entries[i]);
		WRITE_ONCE(stripe->nr_made, stripe->nr_made + nr);
		raw_spin_unlock_irq(&stripe->lock);
		cond_resched();
	}
	return 0;
}

static int grow_table(unsigned int nr_free)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < nr_stripes && !err; i++)
		err = grow_stripe(&stripes[i], nr_free);
	return err;
}

static void grow_workfn(struct work_struct *work)
{
	grow_table(SPARE_ENTRIES);
}

bool lockstat_threads_overflowed(void)
{
	return READ_ONCE(overflowed);
}

unsigned int lockstat_threads_used(void)
{
	unsigned int i;
	int used = 0;

	for (i = 0; i < nr_stripes; i++)
		used += READ_ONCE(stripes[i].nr_made) - READ_ONCE(stripes[i].nr_free);
	return max(used, 0);
}

unsigned int lockstat_threads_limit(void)
{
	return max_tasks;
}

size_t lockstat_threads_bytes(void)
{
	return nr_chains * sizeof(*lockstat_thread_chains) +
	       (size_t)READ_ONCE(nr_batches) * BATCH_SIZE;
}

static bool count_task(struct task_struct *p, void *nr)
{
	++*(unsigned int *)nr;
	return false;
}

int lockstat_threads_init(void)
{
	unsigned int i, nr_tasks = 0;

	BUILD_BUG_ON(offsetofend(struct lockstat_thread, handoff) > 64);

	max_tasks = max_tasks ?: MOST_TASKS;
	if (!lockstat_param_in_range("max_tasks", max_tasks, 16, MOST_TASKS))
		return -EINVAL;

	nr_chains = roundup_pow_of_two(min3(totalram_pages() * PAGE_SIZE / RAM_PER_CHAIN,
					    2UL * max_tasks, BIT(LOCKSTAT_MAX_CHAIN_BITS)));
	lockstat_thread_chain_mask = (nr_chains - 1) * sizeof(*lockstat_thread_chains);

	/* Each has room for twice its share, which chance does not exceed. */
	nr_stripes = rounddown_pow_of_two(clamp_t(unsigned int, max_tasks / 64, 1, MAX_STRIPES));
	stripe_limit = 2 * max_tasks / nr_stripes;
	for (i = 0; i < nr_stripes; i++) {
		raw_spin_lock_init(&stripes[i].lock);
		INIT_LIST_HEAD(&stripes[i].free);
	}
	lockstat_chore_init(&grow_chore, grow_workfn);

	lockstat_thread_chains = vmalloc(nr_chains * sizeof(*lockstat_thread_chains));
	if (!lockstat_thread_chains)
		return -ENOMEM;
	for (i = 0; i < nr_chains; i++)
		INIT_HLIST_NULLS_HEAD(&lockstat_thread_chains[i], i);

	/* Those that sleep now may all be woken at once. */
	lockstat_tasks_visit(1, count_task, &nr_tasks);
	if (grow_table(SPARE_ENTRIES + nr_tasks * 5 / 4 / nr_stripes)) {
		lockstat_threads_exit();
		return -ENOMEM;
	}
	return 0;
}

void lockstat_threads_exit(void)
{
	lockstat_chore_cancel(&grow_chore);

	while (batches) {
		struct batch *next = batches->next;

		kfree(batches);
		batches = next;
		cond_resched();
	}
	vfree(lockstat_thread_chains);
}
