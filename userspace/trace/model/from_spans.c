// SPDX-License-Identifier: GPL-2.0
#include "trace/model/workload.h"

#include <stdlib.h>

#include "trace/model/shape.h"
#include "trace/progress.h"
#include "trace/spans/pieces.h"

/* What a span cost its worker beyond its own start and end. */
struct overhead {
	uint64_t cpu_before_ns, neighbour_before_ns, cpu_after_ns;
};

/* A moment within a span at which something other than time is asked for. */
struct mark {
	uint64_t ns;
	/* Keeps the order of marks at the same moment. */
	size_t order;
	enum mark_kind {
		MARK_ASK,
		MARK_GET,
		MARK_RELEASE,
		MARK_FORWARD
	} kind;
	uint32_t lock;
};

struct builder {
	struct workload *workload;
	struct shape shape;
	/* By span. */
	struct overhead *overheads;
	uint32_t request;
	/* What the steps being added belong to. */
	uint16_t stage;
	uint32_t mix;
};

static void add_step(struct builder *builder, enum step_kind kind,
		     uint64_t value)
{
	workload_add_step(builder->workload,
			  (struct step){ value, kind,
					 .stage = builder->stage });
}

static void add_cpu(struct builder *builder, uint64_t ns)
{
	struct workload *workload = builder->workload;

	if (builder->stage != NO_STAGE)
		workload->demands[builder->stage].cpu_ns += ns;
	workload_add_cpu(workload,
			 (struct step){ ns, STEP_CPU, .stage = builder->stage,
					.other = builder->mix });
}

static void add_delay(struct builder *builder, enum step_kind kind, uint64_t ns)
{
	if (builder->stage != NO_STAGE && kind == STEP_SLEEP)
		builder->workload->demands[builder->stage].sleep_ns += ns;
	if (ns)
		add_step(builder, kind, ns);
}

static void count_unmodelled(struct builder *builder, enum unmodelled why,
			     uint64_t ns)
{
	builder->workload->unmodelled_ns[why] += ns;
	builder->workload->request_unmodelled_ns[builder->request] += ns;
}

static void add_unmodelled(struct builder *builder, enum unmodelled why,
			   uint64_t ns)
{
	count_unmodelled(builder, why, ns);
	add_delay(builder, STEP_UNMODELLED, ns);
}

/* A sleep is a demand only if nothing in the service decides its length. */
static void add_sleep(struct builder *builder, const struct piece *piece)
{
	const uint64_t ns = piece_ns(piece);

	if (piece->part == PART_LOCK) {
		*(uint64_t *)map_get(&builder->workload->unmarked_locks,
				     piece->lock, strlen(piece->lock),
				     sizeof(uint64_t)) += ns;
		add_unmodelled(builder, UNMODELLED_LOCK, ns);
	} else if (piece->absence->for_kernel_lock) {
		add_unmodelled(builder, UNMODELLED_KERNEL_LOCK, ns);
	} else if (piece->part == PART_SLEEP && piece->absence->woken_by_peer) {
		add_unmodelled(builder, UNMODELLED_PEER, ns);
	} else {
		add_delay(builder, STEP_SLEEP, ns);
	}
}

static void add_piece(const struct piece *piece, void *context)
{
	struct builder *builder = context;
	const struct machine *machine = &builder->workload->machine;

	switch (piece->part) {
	case PART_CPU:
		add_cpu(builder, piece_ns(piece));
		break;
	case PART_RUNQUEUE:
	case PART_HANDOFF:
		add_unmodelled(builder, UNMODELLED_NEIGHBOUR,
			       machine_neighbour_ns(machine, piece));
		break;
	case PART_THROTTLED:
		if (!machine->limit)
			add_unmodelled(builder, UNMODELLED_QUOTA,
				       piece_ns(piece));
		break;
	default:
		add_sleep(builder, piece);
		break;
	}
}

/* Sleeping or spinning for a marked lock is the model's to work out. */
static void add_asking_piece(const struct piece *piece, void *context)
{
	if (piece->part != PART_LOCK && piece->part != PART_CPU)
		add_piece(piece, context);
}

static int compare_marks(const void *a, const void *b)
{
	const struct mark *x = a, *y = b;

	return compare_u64(x->ns, y->ns) ?: compare_u64(x->order, y->order);
}

/* @next is the request's next span, if that is queued before this one ends. */
static struct mark *list_marks(const struct builder *builder,
			       const struct span *span, const struct span *next,
			       size_t *nr)
{
	const struct section *all = builder->workload->log->sections;
	struct mark *marks = xcalloc(3 * span->nr_sections + 1, sizeof(*marks));
	size_t n = 0;

	for (size_t i = 0; i < span->nr_sections; i++) {
		const struct section *section = &span->sections[i];
		const uint64_t times[] = {
			[MARK_ASK] = section->queued_ns,
			[MARK_GET] = section->start_ns,
			[MARK_RELEASE] =
				builder->shape.released_ns[section - all],
		};

		for (size_t kind = 0; kind < ARRAY_SIZE(times); kind++, n++)
			marks[n] = (struct mark){ times[kind], n, kind,
						  section->lock->index };
	}
	if (next) {
		marks[n] = (struct mark){ next->queued_ns, n, MARK_FORWARD };
		n++;
	}
	qsort(marks, n, sizeof(*marks), compare_marks);
	*nr = n;
	return marks;
}

static void add_span(struct builder *builder, const struct span *span,
		     const struct span *next)
{
	size_t nr, asking = 0, held = 0;
	struct mark *marks = list_marks(builder, span, next, &nr);
	uint64_t ns = span->start_ns;

	add_step(builder, STEP_START, 0);
	for (size_t i = 0; i <= nr; i++) {
		const uint64_t until = i < nr ? marks[i].ns : span->end_ns;

		builder->stage = held ? NO_STAGE : span->stage->index;
		builder->mix = mixes_add(&builder->workload->mixes,
					 span->worker->history, ns, until,
					 (struct stretch_kind){ span->stage,
								NULL, !!held });
		walk_worker(span, ns, until,
			    asking ? add_asking_piece : add_piece, builder);
		ns = until;
		if (i == nr)
			break;
		switch (marks[i].kind) {
		case MARK_ASK:
			asking++;
			break;
		case MARK_GET:
			asking--;
			held++;
			add_step(builder, STEP_ACQUIRE, marks[i].lock);
			break;
		case MARK_RELEASE:
			held--;
			add_step(builder, STEP_RELEASE, marks[i].lock);
			break;
		case MARK_FORWARD:
			add_step(builder, STEP_FORWARD, 0);
			break;
		}
	}
	builder->stage = NO_STAGE;
	builder->mix = NO_MIX;
	add_step(builder, STEP_END, 0);
	free(marks);
}

static void add_job(struct builder *builder, uint32_t pool)
{
	struct workload *workload = builder->workload;

	*APPEND(workload->jobs, workload->nr_jobs) =
		(struct job){ workload->nr_steps, pool, builder->request };
}

/* The job that is added next arrives at @ns. */
static void add_arrival(struct workload *workload, uint64_t ns)
{
	*APPEND(workload->arrivals, workload->nr_arrivals) =
		(struct arrival){ ns - workload->log->start_ns,
				  workload->nr_jobs };
}

static bool continues(const struct builder *builder, const struct span *span)
{
	return span != span->request->spans &&
	       builder->shape.continues[span->stage->index];
}

static struct overhead *overhead_of(const struct builder *builder,
				    const struct span *span)
{
	return &builder->overheads[span - builder->workload->log->spans];
}

static void begin_span(struct builder *builder, const struct span *span)
{
	const struct overhead *overhead = overhead_of(builder, span);

	if (continues(builder, span)) {
		walk_worker(span, span[-1].end_ns, span->queued_ns, add_piece,
			    builder);
		add_step(builder, STEP_QUEUED, 0);
		walk_worker(span, span->queued_ns, span->start_ns, add_piece,
			    builder);
	} else {
		add_job(builder, builder->shape.pools[span->stage->index]);
		add_unmodelled(builder, UNMODELLED_NEIGHBOUR,
			       overhead->neighbour_before_ns);
		add_cpu(builder, overhead->cpu_before_ns);
	}
}

static void add_request(struct builder *builder, const struct request *request)
{
	add_arrival(builder->workload, request->arrival_ns);
	for (size_t i = 0; i < request->nr_spans; i++) {
		const struct span *span = &request->spans[i];
		const struct span *next = span + 1;
		const bool last = i + 1 == request->nr_spans;
		const bool early = !last && next->queued_ns < span->end_ns;

		begin_span(builder, span);
		add_span(builder, span, early ? next : NULL);
		if (!last && continues(builder, next))
			continue;
		if (!last && !early) {
			const uint64_t gap_ns = next->queued_ns - span->end_ns;

			count_unmodelled(builder, UNMODELLED_GAP, gap_ns);
			add_step(builder, STEP_FORWARD, gap_ns);
		}
		add_cpu(builder, overhead_of(builder, span)->cpu_after_ns);
		add_step(builder, STEP_DONE, 0);
	}
}

/* A worker's time from one span's end to its next one's start. */
struct interlude {
	const struct machine *machine;
	bool slept;
	/* Once there was work for it; before and after its first sleep. */
	uint64_t neighbour_ns, needed_cpu_ns[2];
	uint64_t first_cpu_ns;
};

static void add_interlude_piece(const struct piece *piece, void *context)
{
	struct interlude *interlude = context;
	const uint64_t needed_ns =
		min_u64(piece_ns(piece),
			sub_saturating(piece->end_ns, piece->span->queued_ns));

	interlude->slept |= piece->part == PART_SLEEP || piece->part == PART_IO;
	interlude->neighbour_ns += min_u64(
		needed_ns, machine_neighbour_ns(interlude->machine, piece));
	if (piece->part != PART_CPU)
		return;
	interlude->needed_cpu_ns[interlude->slept] += needed_ns;
	interlude->first_cpu_ns += interlude->slept ? 0 : piece_ns(piece);
}

static void find_overheads(struct builder *builder, const struct worker *worker)
{
	for (size_t i = 1; i < worker->nr_spans; i++) {
		const struct span *before = worker->spans[i - 1];
		const struct span *span = worker->spans[i];
		struct interlude interlude = { &builder->workload->machine };
		struct overhead *overhead = overhead_of(builder, span);

		walk_worker(span, before->end_ns, span->start_ns,
			    add_interlude_piece, &interlude);
		overhead->neighbour_before_ns = interlude.neighbour_ns;
		overhead->cpu_before_ns = interlude.needed_cpu_ns[1];
		/* One that neither slept nor had work was polling, which is no demand. */
		if (interlude.slept || span->queued_ns <= before->end_ns)
			overhead_of(builder, before)->cpu_after_ns =
				interlude.first_cpu_ns;
		else
			overhead->cpu_before_ns = interlude.needed_cpu_ns[0];
	}
}

/* Each stretch from a wakeup to a sleep is a job for a pool of that one thread. */
static void add_bystander(struct builder *builder,
			  const struct thread_history *thread, bool any_cpu)
{
	struct workload *workload = builder->workload;
	const struct span_log *log = workload->log;
	const size_t nr_jobs = workload->nr_jobs;
	bool awake = false;

	for (size_t i = 1; i < thread->nr; i++) {
		const struct absence *before = &thread->absences[i - 1];
		const struct absence *after = before + 1;
		const uint64_t from = max_u64(before->end_ns, log->start_ns);
		const uint64_t to = min_u64(after->start_ns, log->end_ns);

		if (from < to && (any_cpu || MAP_FIND(&workload->machine.cpus,
						      before->cpu))) {
			if (!awake) {
				add_arrival(workload,
					    max_u64(before->runnable_ns,
						    log->start_ns));
				add_job(builder, workload->nr_pools);
			}
			builder->mix = mixes_add(
				&workload->mixes, thread, from, to,
				(struct stretch_kind){ before->site });
			add_cpu(builder, to - from);
			awake = true;
		}
		if (awake &&
		    (after->kind != ABSENCE_PREEMPT || i + 1 == thread->nr)) {
			add_step(builder, STEP_DONE, 0);
			awake = false;
		}
	}
	if (workload->nr_jobs != nr_jobs)
		APPEND(workload->pools, workload->nr_pools)->nr_workers = 1;
}

/* The service's other threads use its CPUs and its quota too. */
static void add_bystanders(struct builder *builder,
			   const struct history *history, size_t host_cpus)
{
	const struct workload *workload = builder->workload;
	const struct machine *machine = &workload->machine;
	struct map workers = { 0 };

	for (size_t i = 0; i < workload->log->workers.nr; i++) {
		const struct worker *worker = workload->log->workers.values[i];

		MAP_GET(&workers, worker->history->thread.tid, char);
	}
	builder->request = NO_REQUEST;
	for (size_t i = 0; i < history->threads.nr; i++) {
		const struct thread_history *thread =
			history->threads.values[i];

		if (thread->nr && !MAP_FIND(&workers, thread->thread.tid) &&
		    machine_owns(machine, thread->cgroup))
			add_bystander(builder, thread,
				      machine->nr_cpus >= host_cpus);
	}
	map_free(&workers, NULL);
}

static void add_requests(struct builder *builder)
{
	const struct span_log *log = builder->workload->log;

	builder->overheads = xcalloc(log->nr_spans, sizeof(struct overhead));
	for (size_t i = 0; i < log->workers.nr; i++)
		find_overheads(builder, log->workers.values[i]);
	for (size_t i = 0; i < log->requests.nr; i++) {
		progress_tick(i, log->requests.nr);
		builder->request = i;
		add_request(builder, log->requests.values[i]);
	}
	free(builder->overheads);
}

static void infer_machine(struct workload *workload)
{
	const struct map *workers = &workload->log->workers;
	struct crew crew = { xcalloc(workers->nr, sizeof(void *)),
			     workers->nr };

	for (size_t i = 0; i < crew.nr; i++)
		crew.threads[i] =
			((const struct worker *)workers->values[i])->history;
	machine_of_workers(&workload->machine, crew, workload->log->start_ns,
			   workload->history->recording);
	free(crew.threads);
}

int workload_from_spans(struct workload *workload, const struct span_log *log,
			const struct history *history)
{
	struct builder builder = { workload, .stage = NO_STAGE };
	int err;

	progress_begin("building the model");
	*workload = (struct workload){
		.history = history,
		.log = log,
		.mixes = { history->recording->head.flags & RECORDING_CPU },
		.nr_locks = log->locks.nr,
		.nr_clocked = log->requests.nr,
		.demands = xcalloc(log->stages.nr, sizeof(struct stage_demand)),
		.request_unmodelled_ns =
			xcalloc(log->requests.nr, sizeof(uint64_t)),
	};
	err = shape_infer(&builder.shape, workload);
	if (!err) {
		infer_machine(workload);
		add_requests(&builder);
		add_bystanders(&builder, history,
			       history->recording->head.host_cpus);
		workload_sort_arrivals(workload);
	}
	free(builder.shape.released_ns);
	return err;
}
