// SPDX-License-Identifier: GPL-2.0
#include "tracer/threads/names.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "tracer/analysis/sites.h"
#include "tracer/analysis/sleeps.h"

#define LIBC_FILES "@(libc.so*|libc-[0-9]*|libpthread*|ld-*.so*|\\[vdso])"
#define STARTERS "@(_start*|*libc_start*|start_thread|*clone?(3))"
#define SENDERS "@(*pipe_write|*_sendmsg*)"
#define STORAGE_KINDS "@(fsync|file|page fault|memory reclaim)"

/* Frees @text. */
static const char *intern(struct names *names, char *text)
{
	const char *name =
		map_key(map_get(&names->texts, text, strlen(text), 0));

	free(text);
	return name;
}

static bool fits(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

static bool is_libc(const struct symbol *frame)
{
	return fits(LIBC_FILES, basename(frame->file));
}

static void add_call(struct calls *calls, const char *name)
{
	if (!calls_have(calls, name))
		calls->names[calls->nr++] = name;
}

/* A stripped file's own code counts as one function, unless it has a better name. */
static const char *name_of_first(struct names *names, const struct stack *stack,
				 size_t first)
{
	const struct symbol *frame = stack->frames[first];

	for (size_t i = first;
	     i < stack->nr_frames && streq(stack->frames[i]->file, frame->file);
	     i++)
		if (*stack->frames[i]->name)
			return intern(names, xstrdup(stack->frames[i]->name));
	return intern(names,
		      xasprintf("[%s]", *frame->file ? basename(frame->file) :
						       "unknown"));
}

static void read_calls(struct names *names, struct calls *calls)
{
	const struct stack *stack = calls->stack;
	const char *entry = NULL;
	size_t own = 0;

	for (; own < stack->nr_frames && is_libc(stack->frames[own]); own++)
		if (*stack->frames[own]->name &&
		    !fits(STARTERS, stack->frames[own]->name))
			entry = stack->frames[own]->name;
	if (entry) {
		add_call(calls, intern(names, xstrdup(entry)));
		calls->function = calls->names[0];
		calls->in_libc = true;
	}
	if (own < stack->nr_frames) {
		calls->function = name_of_first(names, stack, own);
		add_call(calls, calls->function);
	}
	for (size_t i = 0; i < stack->nr_frames; i++) {
		const struct symbol *frame = stack->frames[i];

		calls->spins |= i <= own &&
				runtimes_is_spin(&names->frames, frame);
		if (i > own && *frame->name && !fits(STARTERS, frame->name))
			add_call(calls, intern(names, xstrdup(frame->name)));
	}
}

const struct calls *names_calls(struct names *names, const struct stack *stack)
{
	const size_t room = stack ? stack->nr_frames : 0;
	struct calls *calls = map_get(&names->calls, &stack, sizeof(void *),
				      sizeof(*calls) + room * sizeof(char *));

	if (stack && !calls->stack) {
		calls->stack = stack;
		read_calls(names, calls);
	}
	return calls;
}

const struct sleep_site *names_site(struct names *names, struct map *cache,
				    const struct wait *wait)
{
	const uint64_t key[] = { (uintptr_t)wait->stack,
				 (uintptr_t)wait->kernel_stack, wait->type };
	struct sleep_site *site =
		MAP_GET(&names->sites, key, struct sleep_site);
	const struct reading *reading;

	if (site->name)
		return site;
	reading = wait_site(cache, wait);
	site->stack = wait->stack;
	site->kind = wait_is_futex(wait) ? "futex" :
					   wait_sleep_kind(cache, wait);
	site->meaning = wait_meaning(wait, reading);
	site->is_storage = wait->type == LOCKSTAT_EVENT_IO ||
			   (site->kind && fits(STORAGE_KINDS, site->kind));
	if (reading->frame && !reading->name)
		site->name = intern(names, symbol_label(reading->frame));
	else
		site->name = intern(names, xstrdup(reading->name ?:
							   wait->stack ?
							   "[no call site]" :
							   "[no stack]"));
	for (size_t i = 0; wait->stack && i < wait->stack->nr_frames; i++) {
		const struct symbol *frame = wait->stack->frames[i];

		site->is_barrier |= !!strcasestr(frame->name, "barrier");
		if (frame == reading->frame)
			break;
	}
	for (size_t i = 0;
	     wait->kernel_stack && i < wait->kernel_stack->nr_frames; i++)
		site->is_sending |=
			fits(SENDERS, wait->kernel_stack->frames[i]->name);
	return site;
}

void names_free(struct names *names)
{
	map_free(&names->texts, NULL);
	map_free(&names->calls, NULL);
	map_free(&names->sites, NULL);
	map_free(&names->frames, NULL);
}
