// SPDX-License-Identifier: GPL-2.0
/*
 * A function on the critical path of one thread may have a small share of all CPU
 * time, so the ranking goes by its busiest thread as well. And main() always has the
 * most, but is no advice.
 */
#include "tracer/model/functions.h"

#include <math.h>

#define NEARLY_ALL 0.9

static void count(struct map *counts, const void *key, size_t size, uint64_t nr)
{
	*(uint64_t *)map_get(counts, key, size, sizeof(uint64_t)) += nr;
}

static struct function *function_of(struct functions *functions,
				    const char *name)
{
	struct function *function = map_get(&functions->all, &name,
					    sizeof(name), sizeof(*function));

	function->name = name;
	return function;
}

/* @calls_made is of uint64_t, by callee and caller. */
static void add_thread(struct functions *functions, struct map *calls_made,
		       const struct thread_history *thread)
{
	struct map stacks = { 0 }, own = { 0 };

	for (size_t i = 0; i < thread->nr_samples; i++)
		count(&stacks, &thread->samples[i].calls, sizeof(void *), 1);
	for (size_t s = 0; s < stacks.nr; s++) {
		const uint64_t *nr = stacks.values[s];
		const struct calls *calls =
			*(const struct calls *const *)map_key(nr);

		functions->nr_samples += calls->stack ? *nr : 0;
		functions->nr_spinning += calls->spins ? *nr : 0;
		for (size_t i = 0; i < calls->nr; i++) {
			count(&own, &calls->names[i], sizeof(char *), *nr);
			/* Time in libc, or in nameless code, is its caller's to fix. */
			if (i + 1 < calls->nr && (i || !calls->in_libc) &&
			    *calls->names[i] != '[')
				count(calls_made, &calls->names[i],
				      2 * sizeof(char *), *nr);
		}
	}
	for (size_t i = 0; i < own.nr; i++) {
		const uint64_t *nr = own.values[i];
		struct function *function = function_of(
			functions, *(const char *const *)map_key(nr));

		function->nr_samples += *nr;
		function->reach = fmax(function->reach, (double)*nr);
	}
	map_free(&stacks, NULL);
	map_free(&own, NULL);
}

static void find_own_callees(struct functions *functions,
			     const struct map *calls_made)
{
	for (size_t i = 0; i < calls_made->nr; i++) {
		const uint64_t *nr = calls_made->values[i];
		const char *const *pair = map_key(nr);
		struct function *caller = function_of(functions, pair[1]);

		if (ratio(*nr, function_of(functions, pair[0])->nr_samples) <
		    NEARLY_ALL)
			continue;
		caller->in_callees += *nr;
		caller->in_top_callee = max_u64(caller->in_top_callee, *nr);
	}
}

static int compare_functions(const void *a, const void *b)
{
	const struct function *x = a, *y = b;

	return (x->reach < y->reach) - (x->reach > y->reach) ?:
		       strcmp(x->name, y->name);
}

void functions_find(struct functions *functions,
		    const struct traced_threads *traced, size_t nr_cpus)
{
	struct map calls_made = { 0 };

	*functions = (struct functions){ 0 };
	for (size_t t = 0; t < traced->threads.nr; t++)
		add_thread(functions, &calls_made, traced->threads.values[t]);
	find_own_callees(functions, &calls_made);
	map_free(&calls_made, NULL);
	for (size_t i = 0; i < functions->all.nr; i++) {
		struct function *function = functions->all.values[i];

		function->reach = fmax(function->reach,
				       ratio(function->nr_samples, nr_cpus));
	}
	map_sort(&functions->all, compare_functions);
}

const struct function *functions_get(const struct functions *functions,
				     const char *name)
{
	for (size_t i = 0; i < functions->all.nr; i++) {
		const struct function *function = functions->all.values[i];

		if (streq(function->name, name))
			return function;
	}
	return NULL;
}
