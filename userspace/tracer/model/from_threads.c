// SPDX-License-Identifier: GPL-2.0
/* With no span log, each thread is one job: its time between the cues of its role. */
#include <stdlib.h>

#include "tracer/model/plot.h"
#include "tracer/progress.h"

struct builder {
	struct workload *workload;
	uint64_t start_ns;
	const struct thread_history *thread;
	const struct role *role;
	bool is_limited;
	/* The cue by which it took the lock that it has, or NULL. */
	const struct cue *taken;
	uint32_t mix;
};

static void add_step(struct builder *builder, enum step_kind kind,
		     uint64_t value, uint32_t other)
{
	workload_add_step(builder->workload,
			  (struct step){ value, kind, 0, NO_STAGE, other });
}

static uint8_t hold_of(const struct builder *builder)
{
	return builder->taken ? builder->taken->hold : 0;
}

static void add_unmodelled(struct builder *builder, enum unmodelled why,
			   uint64_t ns)
{
	builder->workload->unmodelled_ns[why] += ns;
	if (ns)
		add_step(builder, STEP_UNMODELLED, ns, 0);
}

static void add_demand(struct builder *builder, const struct piece *piece)
{
	const struct sleep_site *site = piece->absence->site;
	struct step step = { piece_ns(piece), STEP_SLEEP, hold_of(builder),
			     NO_STAGE };

	if (site && site->meaning != MEANING_IDLE &&
	    !builder->role->is_open_ended) {
		struct subject *subject =
			subject_of(&builder->workload->sleeps, site->name);

		subject->ns += step.value;
		step.stage = min_u64(subject->number, NO_STAGE);
	}
	workload_add_step(builder->workload, step);
}

static void add_sleep(struct builder *builder, const struct piece *piece)
{
	const struct absence *absence = piece->absence;
	const uint32_t fate =
		builder->role->sleeps[absence - builder->thread->absences];

	if (fate == SLEEP_DROPPED || absence->is_unfinished)
		return;
	if (fate != SLEEP_AS_RECORDED)
		add_step(builder, STEP_DOZE, piece_ns(piece), fate);
	else if (!absence_awaited(absence))
		add_demand(builder, piece);
	else if (absence->for_kernel_lock)
		add_unmodelled(builder, UNMODELLED_KERNEL_LOCK,
			       piece_ns(piece));
	else
		add_unmodelled(builder, UNMODELLED_PEER, piece_ns(piece));
}

static void add_piece(const struct piece *piece, void *context)
{
	struct builder *builder = context;

	if (piece->part == PART_CPU)
		workload_add_cpu(builder->workload,
				 (struct step){ piece_ns(piece), STEP_CPU,
						hold_of(builder), NO_STAGE,
						builder->mix });
	else if (piece->part == PART_RUNQUEUE || piece->part == PART_HANDOFF)
		add_unmodelled(builder, UNMODELLED_NEIGHBOUR,
			       machine_neighbour_ns(&builder->workload->machine,
						    piece));
	else if (piece->part != PART_THROTTLED)
		add_sleep(builder, piece);
	else if (!builder->is_limited)
		add_unmodelled(builder, UNMODELLED_QUOTA, piece_ns(piece));
}

static void use_lock(struct builder *builder, enum step_kind kind)
{
	if (builder->taken && builder->taken->number != NO_LOCK)
		add_step(builder, kind, builder->taken->number, 0);
}

/* A task has one lock at most, and none while it awaits, so no order can deadlock. */
static void add_cue(struct builder *builder, const struct cue *cue)
{
	const struct cue *taken = builder->taken;

	switch ((enum cue_kind)cue->kind) {
	case CUE_TAKE:
		if (taken)
			break;
		builder->taken = cue;
		use_lock(builder, STEP_ACQUIRE);
		break;
	case CUE_LET_GO:
		if (!taken || taken->number != cue->number ||
		    taken->hold != cue->hold)
			break;
		use_lock(builder, STEP_RELEASE);
		builder->taken = NULL;
		break;
	case CUE_SIGNAL:
		add_step(builder, STEP_SIGNAL, 0, cue->number);
		break;
	case CUE_AWAIT:
		use_lock(builder, STEP_RELEASE);
		add_step(builder, STEP_AWAIT, 0, cue->number);
		use_lock(builder, STEP_ACQUIRE);
		break;
	case CUE_CLOCK_IN:
		add_step(builder, STEP_CLOCK_IN, cue->number, 0);
		break;
	case CUE_CLOCK_OUT:
		add_step(builder, STEP_CLOCK_OUT, cue->number, 0);
		break;
	}
}

/* The call site of the sleep that a stretch begins or ends in, or else its cue's kind. */
static const void *landmark(const struct builder *builder,
			    const struct cue *cue)
{
	static const char kinds[CUE_TAKE + 1];
	const struct thread_history *thread = builder->thread;
	size_t i;

	if (!cue)
		return NULL;
	i = cue->kind == CUE_AWAIT ? absence_after(thread, cue->ns - 1) :
				     thread->nr;
	if (i < thread->nr && thread->absences[i].site &&
	    thread->absences[i].start_ns <= cue->ns)
		return thread->absences[i].site->name;
	return &kinds[cue->kind];
}

static void add_stretch(struct builder *builder, uint64_t from, uint64_t to,
			struct stretch_kind kind)
{
	builder->mix = builder->role->is_open_ended ?
			       NO_MIX :
			       mixes_add(&builder->workload->mixes,
					 builder->thread, from, to, kind);
	walk_thread(builder->thread, NULL, from, to, add_piece, builder);
}

static void add_thread(struct builder *builder)
{
	struct workload *workload = builder->workload;
	const struct thread_history *thread = builder->thread;
	const struct thread_history *parent = thread_parent(thread);
	const struct role *role = builder->role;
	uint64_t ns = max_u64(thread->begin_ns, builder->start_ns);
	struct stretch_kind kind = { 0 };

	/* A child's first cue is to await its parent. */
	*APPEND(workload->arrivals, workload->nr_arrivals) = (struct arrival){
		parent && parent->is_recorded ? 0 : ns - builder->start_ns,
		workload->nr_jobs
	};
	*APPEND(workload->jobs, workload->nr_jobs) =
		(struct job){ workload->nr_steps, workload->nr_pools,
			      NO_REQUEST };
	*APPEND(workload->pools, workload->nr_pools) = (struct pool){
		.nr_workers = 1,
		.is_exempt = !builder->is_limited,
		.ends_run = role->ends_run,
	};
	for (size_t i = 0; i <= role->nr_cues; i++) {
		const struct cue *cue = i < role->nr_cues ? &role->cues[i] :
							    NULL;
		const uint64_t until =
			max_u64(cue ? cue->ns : thread->end_ns, ns);

		kind = (struct stretch_kind){ kind.to, landmark(builder, cue),
					      hold_of(builder) };
		add_stretch(builder, ns, until, kind);
		ns = until;
		if (cue)
			add_cue(builder, cue);
		if (cue && cue->kind == CUE_CLOCK_OUT) {
			struct pool *pool =
				&workload->pools[workload->nr_pools - 1];

			pool->nr_clocked++;
			pool->clocked_until_ns = ns - builder->start_ns;
		}
	}
	use_lock(builder, STEP_RELEASE);
	add_step(builder, STEP_DONE, 0, 0);
}

static struct crew list_recorded(const struct traced_threads *traced)
{
	struct crew crew = { xcalloc(traced->threads.nr, sizeof(void *)) };

	for (size_t t = 0; t < traced->threads.nr; t++) {
		const struct thread_history *thread = traced->threads.values[t];

		if (thread->is_recorded)
			crew.threads[crew.nr++] = thread;
	}
	return crew;
}

static void add_threads(struct workload *workload, uint64_t start_ns,
			const struct chosen_waits *progress)
{
	const struct traced_threads *traced = workload->traced;
	const struct crew crew = list_recorded(traced);
	struct role *roles = plot_find(workload, progress);

	progress_begin("building the model");
	machine_of_threads(&workload->machine, crew, start_ns,
			   traced->recording);
	for (size_t i = 0; i < crew.nr; i++) {
		const struct thread_history *thread = crew.threads[i];

		progress_show(i, crew.nr);
		workload->nr_open_ended += roles[thread->index].is_open_ended;
		add_thread(&(struct builder){
			workload, start_ns, thread, &roles[thread->index],
			machine_limits(&workload->machine, traced->recording,
				       thread) });
	}
	workload_sort_arrivals(workload);
	subjects_sort(&workload->sleeps);
	plot_free(roles, traced->threads.nr);
	free(crew.threads);
}

int workload_from_threads(struct workload *workload,
			  const struct traced_threads *traced,
			  const char *progress_site)
{
	const struct recording *recording = traced->recording;
	struct chosen_waits progress = { 0 };
	uint64_t start_ns = recording->head.start_ns;

	*workload = (struct workload){
		.traced = traced,
		.mixes = { recording->head.flags & RECORDING_CPU },
		.progress_site = progress_site,
		.run_ns = recording_ns(recording),
	};
	if (progress_site &&
	    choose_site(&progress, traced, progress_site, false))
		return -1;
	if (traced_has_whole_command(traced)) {
		start_ns = traced->command->begin_ns;
		workload->run_ns = traced->command->end_ns - start_ns;
	} else if (!progress_site) {
		return fail(
			"no command ran from start to end in %s, so there is no run time to lower; add --progress SITE or --spans FILE, or record a whole command",
			recording->name);
	}
	workload->nr_clocked = progress.nr;
	workload->measured_ns = xcalloc(progress.nr, sizeof(uint64_t));
	for (size_t i = 0; i < progress.nr; i++)
		workload->measured_ns[i] = progress.list[i].absence->end_ns -
					   progress.list[i].absence->start_ns;
	add_threads(workload, start_ns, &progress);
	free(progress.list);
	return 0;
}
