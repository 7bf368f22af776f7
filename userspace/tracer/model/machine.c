// SPDX-License-Identifier: GPL-2.0
#include "tracer/model/machine.h"

#include <stdlib.h>

#include "tracer/analysis/ranks.h"

/* The threads that a refill lets go first run within this share of a period. */
#define REFILL_ONE_IN 100
/* Less than Linux's 0.75 to 3 ms, since there a wakeup may also preempt. */
#define SLICE_NS (500 * NSEC_PER_USEC)
#define MIN_SLICE_NS (100 * NSEC_PER_USEC)
/* A command runs briefly elsewhere before taskset has pinned it. */
#define SLIGHT_ONE_IN 50

static const struct recorded_cgroup *
tightest_limit(const struct recording *recording,
	       const struct recorded_cgroup *cgroup)
{
	const struct recorded_cgroup *limit = NULL;

	for (; cgroup; cgroup = recording_cgroup(recording, cgroup->parent_row))
		if (cgroup->quota_ns &&
		    (!limit ||
		     ratio(cgroup->quota_ns, cgroup->period_ns) <=
			     ratio(limit->quota_ns, limit->period_ns)))
			limit = cgroup;
	return limit;
}

static bool is_within(const struct recording *recording,
		      const struct recorded_cgroup *cgroup,
		      const struct recorded_cgroup *top)
{
	while (cgroup && cgroup != top)
		cgroup = recording_cgroup(recording, cgroup->parent_row);
	return cgroup;
}

static void find_cgroups(struct machine *machine, struct crew crew,
			 const struct recording *recording)
{
	for (size_t i = 0; i < crew.nr; i++) {
		const struct recorded_cgroup *own = crew.threads[i]->cgroup;
		const struct recorded_cgroup *limit =
			tightest_limit(recording, own);

		machine->limit = !i || limit == machine->limit ? limit : NULL;
		if (own)
			MAP_GET(&machine->cgroups, own->row, char);
	}
	/* Whoever draws on the same quota is part of the load. */
	for (size_t i = 0; machine->limit && i < recording->cgroups.nr; i++) {
		const struct recorded_cgroup *own =
			recording->cgroups.values[i];

		if (is_within(recording, own, machine->limit))
			MAP_GET(&machine->cgroups, own->row, char);
	}
}

static uint64_t usual_wakeup_ns(struct crew crew)
{
	struct readings wakeups = { 0 };

	for (size_t w = 0; w < crew.nr; w++) {
		const struct thread_history *thread = crew.threads[w];

		for (size_t i = 0; i < thread->nr; i++) {
			const struct absence *absence = &thread->absences[i];

			if (absence->cpu_was_idle &&
			    !absence_throttled_ns(thread, i))
				readings_add(&wakeups,
					     absence->end_ns -
						     absence->runnable_ns);
		}
	}
	return readings_finish(&wakeups, 50);
}

/* Workers that are pinned apart have more CPUs than any one's affinity shows. */
static void find_cpus(struct machine *machine, struct crew crew,
		      const struct recording *recording)
{
	for (size_t w = 0; w < crew.nr; w++) {
		const struct thread_history *thread = crew.threads[w];

		machine->nr_cpus =
			max_u64(machine->nr_cpus, thread->thread.cpus);
		for (size_t i = 0; i < thread->nr; i++)
			MAP_GET(&machine->cpus, thread->absences[i].cpu, char);
	}
	machine->nr_cpus =
		max_u64(machine->nr_cpus ?: recording->head.usable_cpus,
			machine->cpus.nr);
}

static int compare_values(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The start of the densest cluster of moments on a circle of @period. */
static uint64_t densest_phase(struct readings *phases, uint64_t period)
{
	const uint64_t *values = phases->values;
	const size_t nr = phases->nr;
	size_t best = 0, most = 0;

	qsort(phases->values, nr, sizeof(*values), compare_values);
	for (size_t first = 0, next = 0; first < nr; first++) {
		while (next < first + nr &&
		       values[next % nr] + next / nr * period <=
			       values[first] + period / REFILL_ONE_IN)
			next++;
		if (next - first > most) {
			most = next - first;
			best = first;
		}
	}
	return values[best];
}

/* No file tells when periods begin, but throttled threads resume just then. */
static void find_refill(struct machine *machine, struct crew crew,
			uint64_t start_ns)
{
	const uint64_t period = machine->limit->period_ns;
	struct readings phases = { 0 };

	for (size_t w = 0; w < crew.nr; w++) {
		const struct thread_history *thread = crew.threads[w];

		for (size_t i = 0; i < thread->nr; i++)
			if (absence_throttled_ns(thread, i))
				readings_add(&phases,
					     (thread->absences[i].end_ns +
					      period - start_ns % period) %
						     period);
	}
	if (phases.nr)
		machine->refill_ns = densest_phase(&phases, period);
	free(phases.values);
}

void machine_of_workers(struct machine *machine, struct crew crew,
			uint64_t start_ns, const struct recording *recording)
{
	*machine = (struct machine){ .wakeup_ns = usual_wakeup_ns(crew),
				     .slice_ns = SLICE_NS };
	find_cgroups(machine, crew, recording);
	find_cpus(machine, crew, recording);
	if (machine->limit)
		find_refill(machine, crew, start_ns);
}

static const struct recorded_cgroup *
harshest_limit(struct crew crew, const struct recording *recording)
{
	const struct recorded_cgroup *worst = NULL;
	struct map totals = { 0 };
	uint64_t most_ns = 0;

	for (size_t i = 0; i < crew.nr; i++) {
		const struct thread_history *thread = crew.threads[i];
		const struct recorded_cgroup *limit =
			tightest_limit(recording, thread->cgroup);
		uint64_t *ns;

		if (!limit)
			continue;
		ns = MAP_GET(&totals, limit->row, uint64_t);
		*ns += throttled_between(thread, 0, UINT64_MAX);
		if (*ns >= most_ns) {
			most_ns = *ns;
			worst = limit;
		}
	}
	map_free(&totals, NULL);
	return worst;
}

/* Adds the thread's time on each CPU to @times, and returns its sum. */
static uint64_t add_cpu_times(struct map *times,
			      const struct thread_history *thread)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < thread->nr; i++) {
		const struct absence *absence = &thread->absences[i];
		const uint64_t ns = (i + 1 < thread->nr ? absence[1].start_ns :
							  thread->end_ns) -
				    absence->end_ns;

		*MAP_GET(times, absence->cpu, uint64_t) += ns;
		sum += ns;
	}
	return sum;
}

/* Like find_cpus(), but what ran only briefly has no say. */
static size_t count_cpus(struct machine *machine, struct crew crew,
			 const struct recording *recording)
{
	uint64_t *sums = xcalloc(crew.nr, sizeof(*sums));
	uint64_t most_ns = 0;
	size_t allowed = 0, used = 0;

	for (size_t i = 0; i < crew.nr; i++) {
		sums[i] = add_cpu_times(&machine->cpus, crew.threads[i]);
		most_ns = max_u64(most_ns, sums[i]);
	}
	for (size_t i = 0; i < crew.nr; i++)
		if (sums[i] >= most_ns / SLIGHT_ONE_IN)
			allowed =
				max_u64(allowed, crew.threads[i]->thread.cpus);
	free(sums);
	most_ns = 0;
	for (size_t i = 0; i < machine->cpus.nr; i++)
		most_ns =
			max_u64(most_ns, *(uint64_t *)machine->cpus.values[i]);
	for (size_t i = 0; i < machine->cpus.nr; i++)
		used += *(uint64_t *)machine->cpus.values[i] >=
			most_ns / SLIGHT_ONE_IN;
	return max_u64(allowed ?: recording->head.usable_cpus, used) ?: 1;
}

/* Where wakeups often preempt, threads run only briefly before they are. */
static uint64_t usual_slice_ns(struct crew crew)
{
	struct readings runs = { 0 };

	for (size_t t = 0; t < crew.nr; t++) {
		const struct absence *absences = crew.threads[t]->absences;

		for (size_t i = 1; i < crew.threads[t]->nr; i++)
			if (absences[i].kind == ABSENCE_PREEMPT)
				readings_add(&runs,
					     absences[i].start_ns -
						     absences[i - 1].end_ns);
	}
	return max_u64(min_u64(readings_finish(&runs, 50) ?: SLICE_NS,
			       SLICE_NS),
		       MIN_SLICE_NS);
}

void machine_of_threads(struct machine *machine, struct crew crew,
			uint64_t start_ns, const struct recording *recording)
{
	*machine = (struct machine){
		.limit = harshest_limit(crew, recording),
		.wakeup_ns = usual_wakeup_ns(crew),
		.slice_ns = usual_slice_ns(crew),
	};
	machine->nr_cpus = count_cpus(machine, crew, recording);
	for (size_t i = 0; i < crew.nr; i++)
		if (crew.threads[i]->cgroup)
			MAP_GET(&machine->cgroups, crew.threads[i]->cgroup->row,
				char);
	if (machine->limit)
		find_refill(machine, crew, start_ns);
}

bool machine_limits(const struct machine *machine,
		    const struct recording *recording,
		    const struct thread_history *thread)
{
	return machine->limit &&
	       is_within(recording, thread->cgroup, machine->limit);
}

uint64_t machine_neighbour_ns(const struct machine *machine,
			      const struct piece *piece)
{
	if ((piece->part != PART_RUNQUEUE && piece->part != PART_HANDOFF) ||
	    machine_owns(machine, piece->absence->culprit))
		return 0;
	return min_u64(piece_ns(piece), piece->absence->culprit_ns);
}

bool machine_owns(const struct machine *machine,
		  const struct recorded_cgroup *cgroup)
{
	return !cgroup || MAP_FIND(&machine->cgroups, cgroup->row);
}

void machine_free(struct machine *machine)
{
	map_free(&machine->cgroups, NULL);
	map_free(&machine->cpus, NULL);
}
