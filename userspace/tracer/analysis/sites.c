// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/sites.h"

#include <fnmatch.h>

static const char *const kernel_lock_functions[] = {
	"*trace*_contention_*",
	"*spin_lock*",
	"*mutex_lock*",
	"*rt_mutex_*",
	"*rwsem_*",
	"*rwbase_*",
	"*rtlock_*",
	"*read_lock*",
	"*write_lock*",
	"*down_read*",
	"*down_write*",
	"__down*",
	"down",
	"down_interruptible",
	"down_killable",
	"down_timeout",
};

static bool is_kernel_lock_code(const struct symbol *frame)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernel_lock_functions); i++)
		if (!fnmatch(kernel_lock_functions[i], frame->name, 0))
			return true;
	return false;
}

static struct reading read_stack(struct map *cache, const struct stack *stack)
{
	if (!stack->nr_frames || stack->frames[0]->kind != SYMBOL_KERNEL)
		return runtimes_read(cache, stack);
	for (size_t i = 0; i < stack->nr_frames; i++)
		if (!is_kernel_lock_code(stack->frames[i]))
			return (struct reading){ .frame = stack->frames[i] };
	return (struct reading){ MEANING_NONE };
}

const struct reading *site_of(struct map *cache, const struct stack *stack)
{
	const size_t known = cache->nr;
	struct reading *site =
		map_get(cache, &stack, sizeof(void *), sizeof(*site));

	if (stack && cache->nr != known)
		*site = read_stack(cache, stack);
	return site;
}

const struct reading *wait_site(struct map *cache, const struct wait *wait)
{
	return site_of(cache, wait_is_kernel_lock(wait) ? wait->kernel_stack :
							  wait->stack);
}

enum meaning wait_meaning(const struct wait *wait, const struct reading *site)
{
	if (wait_is_futex(wait) && site->meaning)
		return site->meaning;
	if (wait->type == LOCKSTAT_EVENT_LOCK || wait_is_kernel_lock(wait))
		return MEANING_MUTEX;
	if (wait->type != LOCKSTAT_EVENT_SLEEP)
		return MEANING_NONE;
	/* There is no word to go by. */
	return site->meaning == MEANING_MUTEX ? MEANING_LOCK : site->meaning;
}

bool wait_is_lock(struct map *cache, const struct wait *wait)
{
	return means_lock(wait_meaning(wait, wait_site(cache, wait)));
}

const char *meaning_label(const struct wait *wait, enum meaning meaning)
{
	if (means_lock(meaning) && !wait_is_kernel_lock(wait))
		return wait_type_name(LOCKSTAT_EVENT_LOCK);
	return wait_type_name(wait_is_futex(wait) ? LOCKSTAT_EVENT_PARK :
						    wait->type);
}

const char *wait_label(struct map *cache, const struct wait *wait)
{
	return meaning_label(wait, wait_meaning(wait, wait_site(cache, wait)));
}

bool sleep_is_delay(const struct wait *wait, enum meaning meaning)
{
	return wait->type == LOCKSTAT_EVENT_IO ||
	       (meaning != MEANING_NONE && meaning != MEANING_IDLE);
}

uint64_t wait_delay_ns(struct map *cache, const struct wait *wait)
{
	if (sleep_is_delay(wait, wait_meaning(wait, wait_site(cache, wait))))
		return wait_ns(wait);
	return wait->end_ns - wait->runnable_ns;
}

char *symbol_label(const struct symbol *symbol)
{
	if (*symbol->name)
		return xstrdup(symbol->name);
	if (symbol->kind == SYMBOL_KERNEL)
		return xstrdup("[kernel]");
	return xasprintf("%s+0x%" PRIx64,
			 symbol->kind == SYMBOL_JIT ? "[jit]" :
						      basename(symbol->file),
			 symbol->address);
}

char *symbol_exact_label(const struct symbol *symbol)
{
	if (!*symbol->name || symbol->kind == SYMBOL_JIT)
		return symbol_label(symbol);
	return xasprintf("%s+0x%" PRIx64, symbol->name, symbol->offset);
}

char *place_label(const struct symbol *place)
{
	if (!place)
		return NULL;
	if (place->kind == SYMBOL_SHARED)
		return xasprintf("%s+0x%" PRIx64, place->file, place->address);
	return place->size <= ONE_LOCK_BYTES ? symbol_label(place) :
					       symbol_exact_label(place);
}
