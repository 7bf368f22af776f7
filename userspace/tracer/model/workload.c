// SPDX-License-Identifier: GPL-2.0
#include "tracer/model/workload.h"

#include <stdlib.h>

void workload_add_step(struct workload *workload, struct step step)
{
	*APPEND(workload->steps, workload->nr_steps) = step;
}

void workload_add_cpu(struct workload *workload, struct step step)
{
	struct step *last = workload->nr_steps ?
				    &workload->steps[workload->nr_steps - 1] :
				    NULL;

	workload->cpu_ns = add_saturating(workload->cpu_ns, step.value);
	/* Where the thread was preempted is the scheduler's doing, not its own. */
	if (last && last->kind == step.kind && last->stage == step.stage &&
	    last->hold == step.hold && last->other == step.other)
		last->value += step.value;
	else if (step.value)
		workload_add_step(workload, step);
}

struct subject *subject_of(struct map *subjects, const char *name)
{
	struct subject *subject =
		map_get(subjects, name, strlen(name), sizeof(*subject));

	subject->name = map_key(subject);
	subject->number = subject->number ?: subjects->nr;
	return subject;
}

static int compare_subjects(const void *a, const void *b)
{
	const struct subject *x = a, *y = b;

	return compare_u64(y->ns, x->ns) ?: strcmp(x->name, y->name);
}

void subjects_sort(struct map *subjects)
{
	map_sort(subjects, compare_subjects);
}

static int compare_arrivals(const void *a, const void *b)
{
	const struct arrival *x = a, *y = b;

	return compare_u64(x->ns, y->ns) ?: compare_u64(x->job, y->job);
}

void workload_sort_arrivals(struct workload *workload)
{
	qsort(workload->arrivals, workload->nr_arrivals, sizeof(struct arrival),
	      compare_arrivals);
}

void workload_free(struct workload *workload)
{
	machine_free(&workload->machine);
	mixes_free(&workload->mixes);
	free(workload->steps);
	free(workload->jobs);
	free(workload->arrivals);
	free(workload->pools);
	free(workload->locks);
	free(workload->demands);
	free(workload->requests);
	free(workload->measured_ns);
	map_free(&workload->unmarked_locks, NULL);
	map_free(&workload->sleeps, NULL);
	map_free(&workload->held, NULL);
}
