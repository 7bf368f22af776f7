// SPDX-License-Identifier: GPL-2.0
/*
 * With spans, each stage is a pool of workers on one first-come queue, and each marked
 * lock is a single server. Sleeps are fixed delays. A child span on another thread is a
 * job for that thread's pool, and its parent waits for the children that had ended by
 * the time it woke. Other threads keep their CPU time, at its recorded moments.
 */
#include "tracer/model/workload.h"

#include <stdlib.h>

#include "tracer/model/marks.h"
#include "tracer/progress.h"
#include "tracer/spans/critical.h"

/* What a span cost its worker beyond its own start and end. */
struct overhead {
	uint64_t cpu_before_ns, neighbour_before_ns, cpu_after_ns;
};

struct builder {
	struct workload *workload;
	struct topology topology;
	/* By span. */
	struct overhead *overheads;
	uint32_t request;
	/* The request's, the first that is yet to be passed, and each span's job. */
	struct marks marks;
	size_t next_mark;
	uint32_t *jobs;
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
	builder->workload->requests[builder->request].unmodelled_ns += ns;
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

static void add_link(struct builder *builder, enum step_kind kind,
		     const struct mark *mark)
{
	const struct span *span = mark->span;

	workload_add_step(
		builder->workload,
		(struct step){
			mark->value, kind, .stage = NO_STAGE,
			.other =
				kind == STEP_FORWARD ?
					builder->jobs[span -
						      span->request->spans] :
					span - builder->workload->log->spans });
}

/* Where a job's thread has come to. */
struct cursor {
	/* The innermost span that is open. */
	const struct span *span;
	uint64_t ns;
	size_t asking, held;
	bool joining;
};

static void pass_time(struct builder *builder, struct cursor *cursor,
		      uint64_t until)
{
	const struct span *span = cursor->span;

	builder->stage = cursor->held ? NO_STAGE : span->stage->index;
	if (until <= cursor->ns)
		return;
	if (!cursor->joining) {
		builder->mix =
			mixes_add(&builder->workload->mixes, span_thread(span),
				  cursor->ns, until,
				  (struct stretch_kind){ span->stage, NULL,
							 !!cursor->held });
		walk_worker(span, cursor->ns, until,
			    cursor->asking ? add_asking_piece : add_piece,
			    builder);
	}
	cursor->ns = until;
}

static void pass_mark(struct builder *builder, struct cursor *cursor,
		      const struct mark *mark)
{
	switch (mark->kind) {
	case MARK_ASK:
		cursor->asking++;
		break;
	case MARK_GET:
		cursor->asking--;
		cursor->held++;
		add_step(builder, STEP_ACQUIRE, mark->value);
		break;
	case MARK_RELEASE:
		cursor->held--;
		add_step(builder, STEP_RELEASE, mark->value);
		break;
	case MARK_ENTER:
		cursor->span = mark->span;
		break;
	case MARK_LEAVE:
		while (cursor->span->parent && is_nested(cursor->span) &&
		       cursor->span->end_ns <= mark->ns)
			cursor->span = cursor->span->parent;
		break;
	case MARK_JOIN:
	case MARK_RESUME:
		cursor->joining = mark->kind == MARK_JOIN;
		break;
	case MARK_SIGNAL:
		add_link(builder, STEP_SIGNAL, mark);
		break;
	case MARK_AWAIT:
		add_link(builder, STEP_AWAIT, mark);
		break;
	case MARK_FORK:
	case MARK_FOLLOW:
		add_link(builder, STEP_FORWARD, mark);
		break;
	}
}

/* NULL after the span's last. */
static const struct mark *peek_mark(const struct builder *builder,
				    const struct span *span)
{
	const struct marks *marks = &builder->marks;

	return builder->next_mark < marks->nr &&
			       marks->list[builder->next_mark].owner == span ?
		       &marks->list[builder->next_mark] :
		       NULL;
}

static void add_span(struct builder *builder, const struct span *span)
{
	struct cursor cursor = { span, span->start_ns };
	const struct mark *mark;

	add_step(builder, STEP_START, 0);
	for (; (mark = peek_mark(builder, span)) && mark->kind != MARK_FOLLOW;
	     builder->next_mark++) {
		pass_time(builder, &cursor, min_u64(mark->ns, span->end_ns));
		pass_mark(builder, &cursor, mark);
	}
	pass_time(builder, &cursor, span->end_ns);
	builder->stage = NO_STAGE;
	builder->mix = NO_MIX;
	if (!span->parent) {
		add_step(builder, STEP_END, 0);
		builder->workload->requests[builder->request].nr_ends++;
	}
	for (; (mark = peek_mark(builder, span)); builder->next_mark++)
		pass_mark(builder, &cursor, mark);
}

static struct job *add_job(struct builder *builder, uint32_t pool)
{
	struct workload *workload = builder->workload;
	struct job *job = APPEND(workload->jobs, workload->nr_jobs);

	*job = (struct job){ workload->nr_steps, pool, builder->request };
	return job;
}

/* The job that is added next arrives at @ns. */
static void add_arrival(struct workload *workload, uint64_t ns)
{
	*APPEND(workload->arrivals, workload->nr_arrivals) =
		(struct arrival){ ns - workload->log->start_ns,
				  workload->nr_jobs };
}

static struct overhead *overhead_of(const struct builder *builder,
				    const struct span *span)
{
	return &builder->overheads[span - builder->workload->log->spans];
}

static void begin_span(struct builder *builder, const struct span *span)
{
	const struct overhead *overhead = overhead_of(builder, span);
	const struct tie *tie = tie_of(&builder->marks, span);

	if (continues(&builder->topology, span)) {
		walk_worker(span, span[-1].end_ns, span->queued_ns, add_piece,
			    builder);
		add_step(builder, STEP_QUEUED, 0);
		walk_worker(span, span->queued_ns, span->start_ns, add_piece,
			    builder);
	} else {
		struct job *job = add_job(
			builder, builder->topology.pools[span->stage->index]);

		job->nr_inputs = tie->nr_inputs;
		job->delay_ns = span->queued_ns - span->request->arrival_ns;
		count_unmodelled(builder, UNMODELLED_GAP, tie->gap_ns);
		add_unmodelled(builder, UNMODELLED_NEIGHBOUR,
			       overhead->neighbour_before_ns);
		add_cpu(builder, overhead->cpu_before_ns);
	}
}

static void number_jobs(struct builder *builder, const struct request *request)
{
	struct model_request *own =
		&builder->workload->requests[builder->request];

	own->first_job = builder->workload->nr_jobs;
	builder->jobs = xcalloc(request->nr_spans, sizeof(*builder->jobs));
	for (size_t i = 0; i < request->nr_spans; i++)
		if (!is_nested(&request->spans[i]) &&
		    !continues(&builder->topology, &request->spans[i]))
			builder->jobs[i] = own->first_job + own->nr_jobs++;
}

static void add_request(struct builder *builder, const struct request *request)
{
	const struct span *const end = request->spans + request->nr_spans;

	marks_find(&builder->marks, request, &builder->topology,
		   builder->workload->log);
	builder->next_mark = 0;
	number_jobs(builder, request);
	add_arrival(builder->workload, request->arrival_ns);
	for (const struct span *span = request->spans; span < end; span++) {
		if (is_nested(span))
			continue;
		begin_span(builder, span);
		add_span(builder, span);
		if (span + 1 < end && continues(&builder->topology, span + 1))
			continue;
		add_cpu(builder, overhead_of(builder, span)->cpu_after_ns);
		add_step(builder, STEP_DONE, 0);
	}
	free(builder->jobs);
	marks_free(&builder->marks);
}

/* A worker's time from one span's end to its next one's start. */
struct interlude {
	const struct machine *machine;
	bool slept;
	/* Once there was work for it; before and after its first sleep. */
	uint64_t neighbour_ns, needed_cpu_ns[2];
	uint64_t first_cpu_ns, cpu_ns;
};

static void add_interlude_piece(const struct piece *piece, void *context)
{
	struct interlude *interlude = context;
	const uint64_t needed_ns =
		min_u64(piece_ns(piece),
			sub_saturating(piece->end_ns, piece->span->queued_ns));

	interlude->slept |= piece->part == PART_SLEEP ||
			    piece->part == PART_IO ||
			    piece->part == PART_REMOTE;
	interlude->neighbour_ns += min_u64(
		needed_ns, machine_neighbour_ns(interlude->machine, piece));
	if (piece->part != PART_CPU)
		return;
	interlude->needed_cpu_ns[interlude->slept] += needed_ns;
	interlude->cpu_ns += piece_ns(piece);
	interlude->first_cpu_ns += interlude->slept ? 0 : piece_ns(piece);
}

static void find_overheads(struct builder *builder, const struct shift *shift)
{
	for (size_t i = 1; i < shift->nr; i++) {
		const struct span *before = shift->spans[i - 1];
		const struct span *span = shift->spans[i];
		struct interlude interlude = { &builder->workload->machine };
		struct overhead *overhead = overhead_of(builder, span);

		walk_worker(span, before->end_ns, span->start_ns,
			    add_interlude_piece, &interlude);
		overhead->neighbour_before_ns = interlude.neighbour_ns;
		overhead->cpu_before_ns = interlude.needed_cpu_ns[1];
		/*
		 * A trace hides when there was work, so all of the time is a demand.
		 * Elsewhere, one that neither slept nor had work was polling.
		 */
		if (builder->workload->log->has_trees)
			overhead_of(builder, before)->cpu_after_ns =
				interlude.cpu_ns - overhead->cpu_before_ns;
		else if (interlude.slept || span->queued_ns <= before->end_ns)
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
			   const struct traced_threads *traced,
			   size_t host_cpus)
{
	const struct workload *workload = builder->workload;
	const struct machine *machine = &workload->machine;
	struct map workers = { 0 };

	for (size_t i = 0; i < workload->log->workers.nr; i++) {
		const struct worker *worker = workload->log->workers.values[i];

		MAP_GET(&workers, worker->history->thread.tid, char);
	}
	builder->request = NO_REQUEST;
	for (size_t i = 0; i < traced->threads.nr; i++) {
		const struct thread_history *thread = traced->threads.values[i];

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
	for (size_t i = 0; i < builder->topology.nr_shifts; i++)
		find_overheads(builder, &builder->topology.shifts[i]);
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
			   workload->traced->recording);
	free(crew.threads);
}

int workload_from_spans(struct workload *workload, const struct span_log *log,
			const struct traced_threads *traced)
{
	struct builder builder = { workload, .stage = NO_STAGE };
	int err;

	progress_begin("building the model");
	*workload = (struct workload){
		.traced = traced,
		.log = log,
		.mixes = { traced->recording->head.flags & RECORDING_CPU },
		.nr_locks = log->locks.nr,
		.nr_clocked = log->requests.nr,
		.demands = xcalloc(log->stages.nr, sizeof(struct stage_demand)),
		.nr_signals = log->nr_spans,
		.requests =
			xcalloc(log->requests.nr, sizeof(struct model_request)),
	};
	err = topology_infer(&builder.topology, workload);
	if (!err) {
		infer_machine(workload);
		add_requests(&builder);
		add_bystanders(&builder, traced,
			       traced->recording->head.host_cpus);
		workload_sort_arrivals(workload);
	}
	topology_free(&builder.topology);
	return err;
}
