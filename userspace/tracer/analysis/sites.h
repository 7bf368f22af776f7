/* SPDX-License-Identifier: GPL-2.0 */
/* What a stack says about a wait: whose code it was, and whether a lock. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_SITES_H
#define LOCKSTAT_TRACER_ANALYSIS_SITES_H

#include "tracer/analysis/runtimes.h"
#include "tracer/map.h"

/* @cache starts empty, and is for map_free(). @stack may be NULL. */
const struct reading *site_of(struct map *cache, const struct stack *stack);
/* The waiting call site: the kernel's for a kernel lock. */
const struct reading *wait_site(struct map *cache, const struct wait *wait);

/* No rule applies to I/O, or to a thread that only lost its CPU. */
static inline bool wait_may_have_meaning(const struct wait *wait)
{
	return wait_is_futex(wait) || wait->type == LOCKSTAT_EVENT_SLEEP;
}

/* A rule that fits the stack overrules the module. */
enum meaning wait_meaning(const struct wait *wait, const struct reading *site);
/* The name of the type that the module would have given it, had it known. */
const char *meaning_label(const struct wait *wait, enum meaning meaning);
/* Whether the thread was kept from its work, and did not sleep by choice. */
bool sleep_is_delay(const struct wait *wait, enum meaning meaning);

/* These go by the wait's own stack. */
bool wait_is_lock(struct map *cache, const struct wait *wait);
const char *wait_label(struct map *cache, const struct wait *wait);
/* The time for which it was runnable, and asleep if that is a delay. */
uint64_t wait_delay_ns(struct map *cache, const struct wait *wait);

/* The caller frees these. "name", or else "file+0xaddress". */
char *symbol_label(const struct symbol *symbol);
/* The same, but "name+0xoffset". */
char *symbol_exact_label(const struct symbol *symbol);
/* A lock's name, or NULL if only its call site can name it. */
char *place_label(const struct symbol *place);

#endif
