/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the model replays: what each request, or else each thread, asked of the
 * machine and of the others. No wait for a worker, a lock, another thread, a CPU or
 * the quota is in here. Those come out of the replay, and so change when the demands do.
 */
#ifndef LOCKSTAT_TRACER_MODEL_WORKLOAD_H
#define LOCKSTAT_TRACER_MODEL_WORKLOAD_H

#include "tracer/model/machine.h"
#include "tracer/model/mixes.h"
#include "tracer/spans/log.h"
#include "tracer/threads/choice.h"

#define NO_STAGE UINT16_MAX
#define NO_REQUEST UINT32_MAX

/* Why the model cannot say how a wait would change. */
enum unmodelled {
	UNMODELLED_LOCK,
	UNMODELLED_KERNEL_LOCK,
	UNMODELLED_PEER,
	UNMODELLED_NEIGHBOUR,
	UNMODELLED_QUOTA,
	UNMODELLED_GAP,
	NR_UNMODELLED
};

enum step_kind {
	/* The value is a time. */
	STEP_CPU,
	STEP_SLEEP,
	STEP_UNMODELLED,
	/* The value is a lock's index. */
	STEP_ACQUIRE,
	STEP_RELEASE,
	/* A span's three times. The first of a job's is implied. */
	STEP_QUEUED,
	STEP_START,
	STEP_END,
	/* One of the other job's inputs is there, after a gap as long as the value. */
	STEP_FORWARD,
	STEP_DONE,
	/* The step's other number is a signal's. One task sends it, and one awaits it. */
	STEP_SIGNAL,
	STEP_AWAIT,
	/* A sleep as long as the value, which that signal cuts short. */
	STEP_DOZE,
	/* Around a wait at the progress site. The value is its index. */
	STEP_CLOCK_IN,
	STEP_CLOCK_OUT,
};

struct step {
	uint64_t value;
	uint8_t kind;
	/* The number of the subject in @held whose lock the thread has, or 0. */
	uint8_t hold;
	/*
	 * Whose own time this is: NO_STAGE in a critical section or between spans.
	 * With no span log, a sleep has the number of its subject in @sleeps.
	 */
	uint16_t stage;
	/* For STEP_CPU, its mix; otherwise a job or a signal. */
	uint32_t other;
};

/* What one worker does for a request in one go. */
struct job {
	size_t first_step;
	uint32_t pool, request;
	/* It is queued once it has them all; with none, so long after its request came. */
	uint32_t nr_inputs;
	uint64_t delay_ns;
};

struct model_request {
	uint32_t first_job, nr_jobs;
	/* It is answered once it has passed so many of STEP_END. */
	uint32_t nr_ends;
	uint64_t unmodelled_ns;
};

struct arrival {
	/* From the log's start. */
	uint64_t ns;
	/* For a request, its first. */
	size_t job;
};

/* Threads that take jobs from one queue. Stages that share a thread share one. */
struct pool {
	/* The first that it serves; NULL for a thread that serves no request. */
	const struct stage *stage;
	size_t nr_workers;
	/* From queuing a job to waking an idle worker for it. */
	uint64_t notice_ns;
	/* The quota does not apply to it. */
	bool is_exempt;
	/* With no span log: the run is not over until it is. */
	bool ends_run;
	/* Its waits at the progress site, and when the last ended. */
	size_t nr_clocked;
	uint64_t clocked_until_ns;
};

struct model_lock {
	/* A thread that is running can take it ahead of those that sleep. */
	bool unfair;
	uint64_t held_ns;
};

struct stage_demand {
	uint64_t cpu_ns, sleep_ns;
};

/* A call site that sleeps, or a lock. */
struct subject {
	const char *name;
	/* From 1. */
	uint32_t number;
	uint64_t ns;
};

struct workload {
	const struct traced_threads *traced;
	/* NULL if each thread is one job, in a pool of its own. */
	const struct span_log *log;
	struct machine machine;
	struct step *steps;
	struct job *jobs;
	/* In order of time. */
	struct arrival *arrivals;
	struct pool *pools;
	size_t nr_steps, nr_jobs, nr_arrivals, nr_pools, nr_locks, nr_signals;
	/* Of requests, or of waits at the progress site. */
	size_t nr_clocked;
	uint64_t cpu_ns;
	struct mixes mixes;
	/* By the log's indexes. */
	struct model_lock *locks;
	struct stage_demand *demands;
	struct model_request *requests;
	uint64_t unmodelled_ns[NR_UNMODELLED];
	/* Of uint64_t, by name: the locks that make up UNMODELLED_LOCK. */
	struct map unmarked_locks;

	/* The rest is for a workload with no span log. Both of struct subject, by name. */
	struct map sleeps, held;
	/* As the user wrote it, or NULL. */
	const char *progress_site;
	/* As recorded: the whole run, and each wait at that site. */
	uint64_t run_ns, *measured_ns;
	/* Threads that ran until they were told to stop. */
	size_t nr_open_ended;
};

/* Fails for a service that is not made of pools and plain locks. Call workload_free() either way. */
int workload_from_spans(struct workload *workload, const struct span_log *log,
			const struct traced_threads *traced);
/* Likewise. @traced is linked. With no @progress_site, it needs a whole command. */
int workload_from_threads(struct workload *workload,
			  const struct traced_threads *traced,
			  const char *progress_site);
void workload_free(struct workload *workload);

/* For those two. */
void workload_add_step(struct workload *workload, struct step step);
void workload_add_cpu(struct workload *workload, struct step step);
struct subject *subject_of(struct map *subjects, const char *name);
/* Most time first. Their numbers stay. */
void subjects_sort(struct map *subjects);
void workload_sort_arrivals(struct workload *workload);

#endif
