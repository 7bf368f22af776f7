// SPDX-License-Identifier: GPL-2.0
/*
 * A wait whose row can be told without its stack counts once. Where it cannot,
 * the chosen waits count with their weights, and the others not at all.
 */
#include "tracer/analysis/locks.h"

#include <stdlib.h>

#include "tracer/analysis/sleeps.h"
#include "tracer/analysis/weights.h"

struct builder {
	struct lock_report *report;
	const struct recording *recording;
	struct lock_finder *finder;
	/* Of struct function_waits *, by frame: labels are slow to make. */
	struct map functions;
	/* Some may be missing from a sum that goes by their stacks. */
	bool parks_sampled, sleeps_sampled;
	/* Some of the stackless parks are in a lock's estimate. */
	bool parks_divided;
	/* The parks that are no known waits for a lock, each counted once. */
	struct wait_sum other_parks;
};

static struct function_waits *function_of(struct builder *builder,
					  const struct symbol *site)
{
	void **kept = map_get(&builder->functions, &site, sizeof(void *),
			      sizeof(*kept));
	struct function_waits *function;
	char *name;

	if (*kept)
		return *kept;
	name = site ? symbol_label(site) : xstrdup("[unknown]");
	function = map_get(&builder->report->functions, name, strlen(name),
			   sizeof(*function));
	function->name = map_key(function);
	free(name);
	*kept = function;
	return function;
}

static const struct symbol *waiting_site(struct builder *builder,
					 const struct wait *wait)
{
	return lock_finder_site(builder->finder, wait_is_kernel_lock(wait) ?
							 wait->kernel_stack :
							 wait->stack);
}

/* Whether some waits of its type are missing from a sum that goes by stacks. */
static bool is_sampled(const struct builder *builder, const struct wait *wait)
{
	if (wait->type == LOCKSTAT_EVENT_PARK)
		return builder->parks_sampled;
	if (wait->type == LOCKSTAT_EVENT_SLEEP)
		return builder->sleeps_sampled;
	return is_chosen_only(builder->recording);
}

/* If no draw failed there is nothing to undo, however slim the chances were. */
static double weight_by_stack(const struct builder *builder,
			      const struct wait *wait)
{
	return is_sampled(builder, wait) ? stack_weight(wait) : 1;
}

static void add_to_site(struct builder *builder, struct lock *lock,
			const struct wait *wait, double row_weight)
{
	const struct symbol *site = waiting_site(builder, wait);
	const bool sampled = wait_is_futex(wait) ? builder->report->sampled :
						   is_sampled(builder, wait);
	const double weight = sampled ? stack_weight(wait) : 1;
	struct wait_sum *sum;

	shares_add(&lock->waiting, site, less_cue(wait_ns(wait), wait, weight),
		   row_weight, weight);
	if (!weight)
		return;
	sum = &function_of(builder, site)->waits;
	sum_add(sum, wait, weight);
	sum->estimated |= sampled;
}

static void add_weighted(uint64_t *total, uint64_t ns, double weight)
{
	*total = add_saturating(*total, weigh_ns(ns, weight));
}

static void add_stranger(struct lock *lock, const struct wait *wait,
			 double weight)
{
	struct stranger *stranger;

	if (!wait->waker.tid || wait->waker.pid == wait->thread.pid ||
	    lock->kind != LOCK_KERNEL)
		return;
	stranger =
		MAP_GET(&lock->strangers, wait->waker.process, struct stranger);
	stranger->process = map_key(stranger);
	MAP_GET(&stranger->pids, wait->waker.pid, char);
	add_weighted(&stranger->ns, wait_ns(wait), weight);
}

static void add_ending(struct builder *builder, struct lock *lock,
		       const struct wait *wait, double weight)
{
	const double waker_weight = chance_weight(wait->waker_chance);

	add_stranger(lock, wait, weight);
	lock->has_convoy |= wait->type == LOCKSTAT_EVENT_LOCK;
	add_weighted(&lock->convoy_throttled_ns, wait->convoy_throttled_ns,
		     weight);
	add_weighted(&lock->convoy_preempted_ns, wait->convoy_preempted_ns,
		     weight);
	if (!(wait->flags & LOCKSTAT_EVENT_HANDOFF))
		return;
	sum_add_length(&lock->handoffs,
		       less_cue(wait->end_ns - wait->runnable_ns, wait, weight),
		       weight);
	shares_add(&lock->releasing,
		   lock_finder_site(builder->finder, wait->waker_stack),
		   less_cue(wait_ns(wait), wait, waker_weight), weight,
		   waker_weight);
}

static void add_lock_wait(struct builder *builder, const struct wait *wait,
			  struct lock *lock)
{
	const bool park = wait->type == LOCKSTAT_EVENT_PARK;
	const bool by_stack =
		wait->type == LOCKSTAT_EVENT_SLEEP ||
		(park && !word_is_lock(&builder->finder->words, wait));
	const double weight = by_stack ? weight_by_stack(builder, wait) :
					 plain_weight(builder->recording, wait);

	if (!weight)
		return;
	sum_add(&lock->waits, wait, weight);
	lock->waits.estimated |= by_stack ? is_sampled(builder, wait) :
					    is_chosen_only(builder->recording);
	builder->parks_divided |= park && by_stack && weight > 1;
	add_to_site(builder, lock, wait, weight);
	if (!wait_is_unfinished(wait))
		add_ending(builder, lock, wait, weight);
}

static void add_park(struct builder *builder, const struct wait *wait)
{
	struct lock_report *report = builder->report;
	const double weight = weight_by_stack(builder, wait);
	struct parks *parks;

	sum_add(&builder->other_parks, wait, 1);
	if (!weight)
		return;
	parks = map_get(&report->parks, &wait->stack, sizeof(void *),
			sizeof(*parks));
	parks->stack = wait->stack;
	sum_add(&parks->waits, wait, weight);
	parks->waits.estimated = builder->parks_sampled;
	sum_add(&report->all_parks, wait, weight);
}

static void add_other(struct builder *builder, const struct wait *wait)
{
	struct words *words = &builder->finder->words;
	struct reading site = *words_wait_site(words, wait);

	/* A kernel thread has no code of the user's to name. */
	if (!wait_may_have_meaning(wait) || !wait_ns(wait) ||
	    (!wait->stack && !wait_is_futex(wait) && wait->kernel_stack))
		return;
	site.meaning = words_wait_meaning(words, wait);
	site.frame = lock_finder_unify(builder->finder, site.frame);
	others_add(&builder->report->others, wait, &site,
		   wait_sleep_kind(&words->sites, wait),
		   weight_by_stack(builder, wait), is_sampled(builder, wait));
}

static void add_waiter(struct builder *builder, const struct wait *wait,
		       const struct lock *lock)
{
	struct waiter *waiter = waiters_add(&builder->report->waiters, wait,
					    lock,
					    builder->recording->head.start_ns);

	if (waiter)
		waiter->site = waiting_site(builder, wait);
}

static void add_wait(struct builder *builder, const struct wait *whole)
{
	struct lock *lock = lock_finder_find(builder->finder, whole);
	struct lock_report *report = builder->report;
	struct wait wait = *whole;

	recording_clip(builder->recording, &wait);
	report->has_go |= wait.thread.flags & THREAD_GO;
	if (lock)
		add_lock_wait(builder, &wait, lock);
	else
		add_other(builder, &wait);
	if (!lock && wait_is_futex(&wait))
		add_park(builder, &wait);
	if (lock)
		add_waiter(builder, whole, lock);
}

static int compare_locks(const void *a, const void *b)
{
	const struct lock *x = a, *y = b;

	return compare_u64(sum_ns(&y->waits), sum_ns(&x->waits));
}

static int compare_parks(const void *a, const void *b)
{
	const struct parks *x = a, *y = b;

	return compare_u64(sum_ns(&y->waits), sum_ns(&x->waits));
}

static int compare_strangers(const void *a, const void *b)
{
	const struct stranger *x = a, *y = b;

	return compare_u64(y->ns, x->ns);
}

static void finish_locks(struct lock_report *report)
{
	map_sort(&report->locks, compare_locks);
	for (size_t i = 0; i < report->locks.nr; i++) {
		struct lock *lock = report->locks.values[i];

		shares_finish(&lock->waiting);
		shares_finish(&lock->releasing);
		map_sort(&lock->strangers, compare_strangers);
		lock->handoffs.estimated |= lock->waits.estimated;
		lock->waiting.estimated |= lock->waits.estimated;
		lock->releasing.estimated |= lock->waits.estimated;
	}
}

static void finish_parks(struct builder *builder)
{
	struct lock_report *report = builder->report;

	map_sort(&report->parks, compare_parks);
	if (builder->parks_divided || is_chosen_only(builder->recording)) {
		report->all_parks.estimated = true;
		sum_free(&builder->other_parks);
	} else {
		sum_free(&report->all_parks);
		report->all_parks = builder->other_parks;
	}
}

void lock_report_fill(struct lock_finder *finder, struct recording *recording)
{
	struct lock_report *report = finder->report;
	struct builder builder = { report, recording, finder };
	const struct words *words = &builder.finder->words;
	struct wait wait;

	report->nr_unexplained = words->nr_unexplained;
	report->hidden_ns = words->hidden_ns;
	report->sampled = is_chosen_only(recording) || words->nr_unchosen;
	builder.parks_sampled = is_chosen_only(recording) ||
				words->nr_unexplained;
	builder.sleeps_sampled = is_chosen_only(recording) ||
				 words->nr_unchosen_sleeps;

	recording_rewind(recording);
	while (recording_next(recording, &wait))
		add_wait(&builder, &wait);

	finish_locks(report);
	finish_parks(&builder);
	others_finish(&report->others);
	waiters_finish(&report->waiters);
	map_free(&builder.functions, NULL);
}

void lock_report_build(struct lock_report *report, struct recording *recording)
{
	struct lock_finder *finder = lock_finder_new(report, recording);

	lock_report_fill(finder, recording);
	lock_finder_free(finder);
}
