// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that notes its end just after it has passed on a request or a lock
 * leaves an overlap in the log, and a long one if it is preempted. So it is not
 * an overlap's length that counts, but how much the thread did in it.
 */
#include "tracer/model/topology.h"

#include <stdlib.h>

#include "tracer/analysis/ranks.h"
#include "tracer/spans/critical.h"

/* What is rarer than this is put down to interrupts and the hypervisor. */
#define RARE_ONE_IN 1000

static void add_activity(const struct piece *piece, void *sum)
{
	if (piece->part == PART_CPU || piece->part == PART_IO ||
	    piece->part == PART_SLEEP || piece->part == PART_REMOTE)
		*(uint64_t *)sum += piece_ns(piece);
}

uint64_t activity_ns(const struct span *span, uint64_t from, uint64_t to)
{
	uint64_t sum = 0;

	walk_worker(span, from, to, add_activity, &sum);
	return sum;
}

bool works_on(const struct span *span, uint64_t start, uint64_t handover,
	      uint64_t end)
{
	const uint64_t after = activity_ns(span, handover, end);

	return after > HANDOVER_NS &&
	       after > activity_ns(span, start, handover) / 2;
}

static int check_worker(const struct span_log *log, const struct worker *worker)
{
	const struct span *first = worker->overlap[0];
	const struct span *second = worker->overlap[1];

	if (!first)
		return 0;
	return span_log_fail(
		log, second->place,
		"stages overlap on thread %" PRIu32
		": %s of request %s starts before %s of request %s, on %s, has ended; %s",
		worker->tid, second->stage->name, second->request->id,
		first->stage->name, first->request->id,
		format_place(first->place).text,
		first->request == second->request && !log->has_trees ?
			"the model cannot nest rows, so log only the inner ones" :
			"the model has no asynchronous workers, but 'requests' shows where their time goes");
}

static int check_log(const struct span_log *log)
{
	for (size_t i = 0; i < log->nr_spans; i++) {
		const struct span *span = &log->spans[i];

		if (span->stage->index >= MAX_STAGES)
			return span_log_fail(
				log, span->place,
				"there are over %d stages; keep ids out of their names",
				MAX_STAGES);
		if (span->finding == FOUND_NONE)
			return span_log_fail(
				log, span->place,
				"the model needs every span's thread, and none fits %s of request %s; set the attribute thread.os_id, and end each span on the thread that began it",
				span->stage->name, span->request->id);
	}
	for (size_t i = 0; i < log->workers.nr; i++)
		if (check_worker(log, log->workers.values[i]))
			return -1;
	if (span_log_is_coarse(log))
		return fail(
			"%s has its times in whole milliseconds, which is too coarse for the model; use 'requests', or log finer times",
			log->name);
	return 0;
}

static int compare_holds(const void *a, const void *b)
{
	const struct section *x = *(const struct section *const *)a;
	const struct section *y = *(const struct section *const *)b;

	if (x->lock != y->lock)
		return compare_u64(x->lock->index, y->lock->index);
	return compare_u64(x->start_ns, y->start_ns) ?:
		       compare_u64(x->end_ns, y->end_ns);
}

/* @holds are all those of one lock, in order. */
static int examine_lock(struct topology *topology, struct workload *workload,
			const struct section *const *holds, size_t nr)
{
	struct model_lock *lock = &workload->locks[holds[0]->lock->index];
	const struct span_log *log = workload->log;
	size_t nr_shared = 0, nr_overtaken = 0, first_shared = 0;

	for (size_t i = 0; i < nr; i++) {
		const struct section *own = holds[i];
		const struct section *next = i + 1 < nr ? holds[i + 1] : NULL;
		const uint64_t end =
			next ? min_u64(own->end_ns, next->start_ns) :
			       own->end_ns;

		topology->released_ns[own - log->sections] = end;
		lock->held_ns += end - own->start_ns;
		nr_overtaken += next &&
				next->queued_ns + HANDOVER_NS < own->queued_ns;
		if (works_on(own->span, own->start_ns, end, own->end_ns) &&
		    !nr_shared++)
			first_shared = i;
	}
	lock->unfair = nr_overtaken > nr / RARE_ONE_IN;
	if (nr_shared <= nr / RARE_ONE_IN)
		return 0;
	return span_log_fail(
		log, holds[first_shared + 1]->place,
		"shared lock: " LOCK_PREFIX
		"%s is still held on %s, and the model's locks have one holder; give each lock its own name, and mark no readers",
		holds[0]->lock->name,
		format_place(holds[first_shared]->place).text);
}

static int examine_locks(struct topology *topology, struct workload *workload)
{
	const struct span_log *log = workload->log;
	const size_t nr = log->nr_sections;
	const struct section **holds = xcalloc(nr, sizeof(void *));
	int err = 0;

	for (size_t i = 0; i < nr; i++)
		holds[i] = &log->sections[i];
	qsort(holds, nr, sizeof(void *), compare_holds);
	for (size_t first = 0, next = 0; !err && first < nr; first = next) {
		while (next < nr && holds[next]->lock == holds[first]->lock)
			next++;
		err = examine_lock(topology, workload, holds + first,
				   next - first);
	}
	free(holds);
	return err;
}

/* A union-find in which the earliest stage is the root. */
static uint32_t root_of(const uint32_t *parents, uint32_t stage)
{
	while (parents[stage] != stage)
		stage = parents[stage];
	return stage;
}

static void list_shifts(struct topology *topology, const struct span_log *log)
{
	topology->shifts = xcalloc(log->workers.nr, sizeof(*topology->shifts));
	topology->nr_shifts = log->workers.nr;
	for (size_t w = 0; w < log->workers.nr; w++) {
		const struct worker *worker = log->workers.values[w];
		struct shift *shift = &topology->shifts[w];

		shift->spans = xcalloc(worker->nr_spans, sizeof(void *));
		for (size_t i = 0; i < worker->nr_spans; i++)
			if (!is_nested(worker->spans[i]))
				shift->spans[shift->nr++] = worker->spans[i];
	}
}

static void join_stages(struct topology *topology, uint32_t *parents,
			bool *is_served, const struct shift *shift)
{
	for (size_t i = 0; i < shift->nr; i++) {
		const struct span *span = shift->spans[i];
		const uint32_t a = root_of(parents, span->stage->index);
		const uint32_t b =
			root_of(parents, shift->spans[0]->stage->index);

		parents[max_u64(a, b)] = min_u64(a, b);
		is_served[span->stage->index] = true;
		if (span != span->request->spans &&
		    (!i || shift->spans[i - 1] != span - 1 ||
		     span->queued_ns < span[-1].end_ns))
			topology->continues[span->stage->index] = false;
	}
}

static uint32_t pool_of(const struct topology *topology,
			const struct shift *shift)
{
	return topology->pools[shift->spans[0]->stage->index];
}

static void find_pools(struct topology *topology, struct workload *workload)
{
	const struct span_log *log = workload->log;
	bool is_served[MAX_STAGES] = { false };
	uint32_t parents[MAX_STAGES];

	for (uint32_t s = 0; s < MAX_STAGES; s++) {
		parents[s] = s;
		topology->continues[s] = true;
	}
	for (size_t w = 0; w < topology->nr_shifts; w++)
		join_stages(topology, parents, is_served, &topology->shifts[w]);
	for (uint32_t s = 0; s < log->stages.nr; s++) {
		const uint32_t root = root_of(parents, s);

		topology->pools[s] = root == s ? workload->nr_pools :
						 topology->pools[root];
		if (root == s && is_served[s])
			APPEND(workload->pools, workload->nr_pools)->stage =
				log->stages.values[s];
	}
	for (size_t w = 0; w < topology->nr_shifts; w++)
		workload->pools[pool_of(topology, &topology->shifts[w])]
			.nr_workers++;
}

/* Only a span whose worker slept for want of it says how long that takes. */
static void sample_notices(struct readings *readings, const struct shift *shift)
{
	const struct thread_history *thread = span_thread(shift->spans[0]);

	for (size_t s = 0; s < shift->nr; s++) {
		const struct span *span = shift->spans[s];
		const uint64_t idle_ns = s ? shift->spans[s - 1]->end_ns : 0;
		const size_t i = absence_after(thread, span->queued_ns);
		const struct absence *sleep = &thread->absences[i];

		if (i < thread->nr && sleep->start_ns >= idle_ns &&
		    sleep->start_ns <= span->queued_ns &&
		    sleep->runnable_ns >= span->queued_ns &&
		    sleep->runnable_ns <= span->queued_ns + MAX_NOTICE_NS &&
		    absence_after(thread, span->start_ns) == i + 1)
			readings_add(readings,
				     sleep->runnable_ns - span->queued_ns);
	}
}

/* A low quantile, since the larger samples hold waits that the model adds. */
static void find_notices(const struct topology *topology,
			 struct workload *workload)
{
	struct readings readings[MAX_STAGES] = { 0 };

	for (size_t w = 0; w < topology->nr_shifts; w++)
		sample_notices(
			&readings[pool_of(topology, &topology->shifts[w])],
			&topology->shifts[w]);
	for (size_t p = 0; p < workload->nr_pools; p++)
		workload->pools[p].notice_ns =
			readings_finish(&readings[p], 25);
}

int topology_infer(struct topology *topology, struct workload *workload)
{
	const struct span_log *log = workload->log;

	*topology = (struct topology){
		.released_ns = xcalloc(log->nr_sections, sizeof(uint64_t)),
	};
	workload->locks = xcalloc(log->locks.nr, sizeof(*workload->locks));
	if (check_log(log) || examine_locks(topology, workload))
		return -1;
	list_shifts(topology, log);
	find_pools(topology, workload);
	find_notices(topology, workload);
	return 0;
}

void topology_free(struct topology *topology)
{
	for (size_t w = 0; w < topology->nr_shifts; w++)
		free(topology->shifts[w].spans);
	free(topology->shifts);
	free(topology->released_ns);
}
