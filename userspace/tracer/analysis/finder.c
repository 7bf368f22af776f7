// SPDX-License-Identifier: GPL-2.0
/*
 * A heap lock has no name, and a program may have a million of one kind. So a
 * first pass finds where each is mostly waited for, and the locks that have the
 * same such call site make one row.
 *
 * A program is the processes of one name. Its rows are its own even for a
 * library's lock, since it is the program's use of it that is to be fixed.
 */
#include "tracer/analysis/finder.h"

#include <stdlib.h>

#include "tracer/analysis/weights.h"

/* If no stack was chosen for more of a program's heap locks, they share a row. */
#define MAX_UNCHOSEN_ROWS 5

struct lock_address {
	uint64_t pid, address;
};

struct heap_lock {
	/* Once finished, the first names the lock. */
	struct shares waiting;
	struct odds odds;
	/* Of the waits that would be known for a lock's even with no stack. */
	uint64_t count, ns;
	struct program *program;
};

struct program {
	/* Its heap locks that got no stack, and where such locks are taken. */
	size_t nr_unchosen;
	struct shares likely;
};

struct lock_key {
	uint64_t kind, pid, address, symbol, pooled;
	const char *name;
	char program[COMM_SIZE];
};

/* A method is compiled many times over, and is still one call site. */
const struct symbol *lock_finder_unify(struct lock_finder *finder,
				       const struct symbol *site)
{
	const void **first;

	if (!site || site->kind != SYMBOL_JIT || !*site->name)
		return site;
	first = map_get(&finder->jit_methods, site->name, strlen(site->name),
			sizeof(*first));
	*first = *first ?: site;
	return *first;
}

const struct symbol *lock_finder_site(struct lock_finder *finder,
				      const struct stack *stack)
{
	return lock_finder_unify(finder,
				 site_of(&finder->words.sites, stack)->frame);
}

static enum lock_kind kind_of(struct lock_finder *finder,
			      const struct wait *wait)
{
	if (wait_is_kernel_lock(wait))
		return LOCK_KERNEL;
	switch (words_wait_meaning(&finder->words, wait)) {
	case MEANING_LOCK:
		return LOCK_PARKED;
	case MEANING_MONITOR:
		return LOCK_MONITOR;
	case MEANING_GIL:
		return LOCK_GIL;
	default:
		break;
	}
	if (!wait->place)
		return LOCK_HEAP;
	return wait->place->kind == SYMBOL_SHARED ? LOCK_SHARED : LOCK_GLOBAL;
}

static struct lock_address address_of(const struct wait *wait)
{
	return (struct lock_address){
		wait_is_kernel_lock(wait) ? 0 : wait->thread.pid,
		LOCK_ALIGN(wait->address),
	};
}

static void add_heap_wait(struct lock_finder *finder, const struct wait *wait)
{
	const struct lock_address address = address_of(wait);
	struct heap_lock *lock =
		MAP_GET(&finder->heap_locks, address, struct heap_lock);
	const double weight = stack_weight(wait);

	if (!lock->program)
		lock->program = MAP_GET(&finder->programs, wait->thread.process,
					struct program);
	odds_add(&lock->odds, wait);
	shares_add(&lock->waiting, lock_finder_site(finder, wait->stack),
		   wait_ns(wait), weight, weight);
	if (wait->type == LOCKSTAT_EVENT_LOCK) {
		lock->count++;
		lock->ns = add_saturating(lock->ns, wait_ns(wait));
	}
}

static const struct symbol *heap_site(const struct heap_lock *lock)
{
	const struct map *tallies = &lock->waiting.tallies;

	return tallies->nr ? ((const struct tally *)tallies->values[0])->site :
			     NULL;
}

static void find_heap_sites(struct lock_finder *finder,
			    struct recording *recording)
{
	struct wait wait;

	recording_rewind(recording);
	while (recording_next(recording, &wait))
		if (means_lock(words_wait_meaning(&finder->words, &wait)) &&
		    kind_of(finder, &wait) == LOCK_HEAP)
			add_heap_wait(finder, &wait);

	for (size_t i = 0; i < finder->heap_locks.nr; i++) {
		struct heap_lock *lock = finder->heap_locks.values[i];

		shares_finish(&lock->waiting);
		lock->program->nr_unchosen += !lock->odds.nr_chosen;
		/* One that got its stack by luck stands for those that had none. */
		if (lock->count)
			shares_hint(&lock->program->likely, heap_site(lock),
				    lock->count, lock->ns,
				    odds_weight(&lock->odds));
	}
}

static char *lock_name(const struct lock_key *key, const struct symbol *symbol)
{
	if (key->name)
		return xstrdup(key->name);
	if (key->kind == LOCK_GLOBAL || key->kind == LOCK_SHARED)
		return place_label(symbol);
	if (symbol)
		return symbol_exact_label(symbol);
	if (key->pooled)
		return xstrdup("[no stack chosen]");
	return key->address ? xasprintf("0x%" PRIx64, key->address) :
			      xstrdup("[unknown]");
}

/* @key is that of the row within the waiter's process. */
static struct lock *row_of(struct lock_finder *finder, struct lock_key key,
			   const struct symbol *symbol, const struct wait *wait)
{
	const bool comparable = symbol || key.pooled || key.name;
	struct lock *lock;

	if (!lock_is_private(key.kind)) {
		key.pid = 0;
	} else if (comparable && *wait->thread.process) {
		key.pid = 0;
		memcpy(key.program, wait->thread.process, COMM_SIZE);
	}
	lock = MAP_GET(&finder->report->locks, key, struct lock);
	if (!lock->name) {
		lock->kind = key.kind;
		lock->name = lock_name(&key, symbol);
		lock->waiter = wait->thread;
	}
	MAP_GET(&lock->processes, wait->thread.pid, char);
	return lock;
}

static struct lock *lock_of(struct lock_finder *finder, const struct wait *wait)
{
	const struct lock_address address = address_of(wait);
	struct lock_key key = { kind_of(finder, wait), wait->thread.pid };
	const struct heap_lock *heap = NULL;
	const struct symbol *symbol = NULL;
	struct lock **kept, *lock;

	if (key.kind == LOCK_GLOBAL || key.kind == LOCK_SHARED) {
		symbol = wait->place;
	} else if (key.kind == LOCK_HEAP) {
		heap = MAP_FIND(&finder->heap_locks, address);
		symbol = heap ? heap_site(heap) : NULL;
		key.pooled = heap && !heap->odds.nr_chosen &&
			     heap->program->nr_unchosen > MAX_UNCHOSEN_ROWS;
		key.address = symbol || key.pooled ? 0 : address.address;
	} else {
		const struct reading *site =
			words_wait_site(&finder->words, wait);

		key.name = site->name;
		symbol = site->name ? NULL :
				      lock_finder_unify(finder, site->frame);
	}
	key.symbol = (uintptr_t)symbol;

	/* A process that renames itself keeps its rows. */
	kept = map_get(&finder->process_rows, &key, sizeof(key),
		       sizeof(void *));
	lock = *kept = *kept ?: row_of(finder, key, symbol, wait);
	if (heap && key.pooled && !lock->instances.nr) {
		lock->waiting = heap->program->likely;
		heap->program->likely = (struct shares){ 0 };
	}
	if (key.kind == LOCK_HEAP || key.kind == LOCK_KERNEL)
		MAP_GET(&lock->instances, address, char);
	return lock;
}

struct lock_finder *lock_finder_new(struct lock_report *report,
				    struct recording *recording)
{
	struct lock_finder *finder = xcalloc(1, sizeof(*finder));

	*report = (struct lock_report){ 0 };
	finder->report = report;
	words_learn(&finder->words, recording);
	find_heap_sites(finder, recording);
	return finder;
}

struct lock *lock_finder_find(struct lock_finder *finder,
			      const struct wait *wait)
{
	return means_lock(words_wait_meaning(&finder->words, wait)) ?
		       lock_of(finder, wait) :
		       NULL;
}

static void release_heap_lock(void *value)
{
	shares_free(&((struct heap_lock *)value)->waiting);
}

static void release_program(void *value)
{
	shares_free(&((struct program *)value)->likely);
}

void lock_finder_free(struct lock_finder *finder)
{
	words_free(&finder->words);
	map_free(&finder->heap_locks, release_heap_lock);
	map_free(&finder->programs, release_program);
	map_free(&finder->process_rows, NULL);
	map_free(&finder->jit_methods, NULL);
	free(finder);
}
