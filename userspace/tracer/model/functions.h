/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions are worth a replay. */
#ifndef LOCKSTAT_TRACER_MODEL_FUNCTIONS_H
#define LOCKSTAT_TRACER_MODEL_FUNCTIONS_H

#include "tracer/threads/traced.h"

struct function {
	const char *name;
	/* The samples in it and its callees. */
	uint64_t nr_samples;
	/* The most of the run, in samples, that it could account for. */
	double reach;
	/* Of the callees that nothing else calls much: in all, and in the busiest. */
	uint64_t in_callees, in_top_callee;
};

/* One of its callees is the better advice than all the rest of it. */
static inline bool is_mere_caller(const struct function *function)
{
	return function->nr_samples - function->in_callees <
	       function->in_top_callee;
}

struct functions {
	/* Of struct function, by the name's address; the furthest reach first. */
	struct map all;
	uint64_t nr_samples, nr_spinning;
};

void functions_find(struct functions *functions,
		    const struct traced_threads *traced, size_t nr_cpus);
/* NULL if no sample has it. */
const struct function *functions_get(const struct functions *functions,
				     const char *name);

#endif
