// SPDX-License-Identifier: GPL-2.0
/*
 * A discrete-event simulation. A task is a worker thread: it takes jobs from its
 * pool's queue in order, and needs a CPU for every step.
 *
 *  - The CPUs share one run queue. The task that has run least goes next, and
 *    keeps its CPU until it blocks or its slice ends.
 *  - A lock has one holder, and wakes its waiters in order.
 *  - A signal is sent once, and is kept for the one task that awaits it.
 *  - Each try of a request has its own copy of the request's jobs and signals.
 *  - The quota is a budget that the running tasks under it drain. When it is gone,
 *    their lane's clock stands still until the next period, while sleeps, arrivals
 *    and the other lane go on.
 *
 * Times are nanoseconds from the start, which a double holds exactly for
 * 104 days.
 */
#include "tracer/model/replay.h"

#include <stdlib.h>

/* Hours of CPU time with few waits are cut more coarsely. */
#define MAX_SLICES(workload) ((workload)->nr_steps + 1000000)
/* Years of CPU time or a quota of nanoseconds must not hang the program. */
#define MAX_EVENTS(workload) (100 * (uint64_t)(workload)->nr_steps + 100000000)

#define SENT UINT32_MAX

struct link {
	struct link *next;
};

struct fifo {
	struct link *head, *tail;
};

struct job_state {
	struct link link;
	double queued;
	uint32_t nr_inputs;
};

struct pool_state {
	struct fifo jobs, idle;
	double notice;
};

/* The tasks that the quota applies to, or those that it does not. */
struct lane {
	/* By @clock, and by vruntime. */
	struct heap running, ready;
	double clock;
};

struct task {
	struct link link;
	struct lane *lane;
	struct pool_state *pool;
	/* NULL between jobs. */
	const struct step *step;
	size_t job;
	uint32_t try;
	/* What is left of the current step's CPU time, and of the slice. */
	double cpu_left, slice_left;
	double vruntime;
	/* When its sleep ends. An entry in the heap with another time is stale. */
	double alarm;
	double clocked_in, clocked_out;
};

struct lock_state {
	struct task *owner;
	struct fifo waiters;
	/* A waiter has been woken, and has yet to try again. */
	struct task *woken;
};

struct replay {
	const struct workload *workload;
	struct tweak tweak;
	struct latencies *latencies;
	struct task *tasks;
	struct job_state *jobs;
	struct pool_state *pools;
	struct lock_state *locks;
	/* By signal: 0, SENT, or one more than the index of the task that waits. */
	uint32_t *signals;
	/* Tasks and jobs, by the time. */
	struct heap sleeping, in_gap;
	struct lane limited, exempt;
	struct clients clients;
	size_t nr_arrived, nr_begun, nr_done;
	double now, min_vruntime, slice, cpu_used;
	/* With no quota, the first three are infinite. */
	double quota, budget, next_refill, period, burst;
};

static void fifo_push(struct fifo *fifo, struct link *link)
{
	link->next = NULL;
	*(fifo->head ? &fifo->tail->next : &fifo->head) = link;
	fifo->tail = link;
}

/* Each link is the first member of what it links. */
static void *fifo_pop(struct fifo *fifo)
{
	struct link *link = fifo->head;

	fifo->head = link ? link->next : NULL;
	return link;
}

static double factor_of(const struct replay *replay, enum knob knob,
			uint32_t target)
{
	const struct tweak *tweak = &replay->tweak;

	return tweak->knob == knob && tweak->target == target ? tweak->factor :
								1;
}

static double demand(const struct replay *replay, const struct task *task,
		     const struct step *step, enum knob knob)
{
	const struct tweak *tweak = &replay->tweak;

	if (tweak->knob == KNOB_LOCK &&
	    replay->locks[tweak->target].owner == task)
		return (double)step->value * tweak->factor;
	if (tweak->knob == KNOB_FUNCTION && knob == KNOB_CPU)
		return (double)step->value *
		       (1 - tweak->shares[step->other] * (1 - tweak->factor));
	if (tweak->knob == KNOB_HOLD)
		return (double)step->value *
		       factor_of(replay, KNOB_HOLD, step->hold);
	return (double)step->value * factor_of(replay, knob, step->stage);
}

static double unmodelled(const struct replay *replay, const struct step *step)
{
	return (double)step->value * factor_of(replay, KNOB_UNMODELLED, 0);
}

static struct job_state *job_of(const struct replay *replay, size_t job,
				uint32_t try)
{
	return &replay->jobs[try * replay->workload->nr_jobs + job];
}

static uint32_t *signal_of(const struct replay *replay, const struct task *task,
			   const struct step *step)
{
	return &replay->signals[task->try * replay->workload->nr_signals +
				step->other];
}

static void wake_after(struct replay *replay, struct task *task, double ns)
{
	task->alarm = replay->now + ns;
	heap_push(&replay->sleeping, task->alarm, task);
}

static double wakeup_ns(const struct replay *replay)
{
	return (double)replay->workload->machine.wakeup_ns;
}

static void make_ready(struct replay *replay, struct task *task)
{
	/* Sleep earns no credit beyond going next. */
	task->vruntime = fmax(task->vruntime, replay->min_vruntime);
	heap_push(&task->lane->ready, task->vruntime, task);
}

static void end_sleep(struct replay *replay)
{
	const double alarm = heap_least(&replay->sleeping);
	struct task *task = heap_pop(&replay->sleeping);

	if (alarm != task->alarm)
		return;
	task->alarm = NAN;
	/* It was dozing, and is deaf until it dozes again. */
	if (task->step && task->step[-1].kind == STEP_DOZE &&
	    *signal_of(replay, task, task->step - 1) != SENT)
		*signal_of(replay, task, task->step - 1) = 0;
	make_ready(replay, task);
}

static void send(struct replay *replay, uint32_t *signal)
{
	if (*signal)
		wake_after(replay, &replay->tasks[*signal - 1],
			   wakeup_ns(replay));
	*signal = SENT;
}

/* Returns false if the task has to wait. */
static bool await(struct replay *replay, struct task *task,
		  const struct step *step)
{
	uint32_t *signal = signal_of(replay, task, step);

	if (*signal == SENT)
		return true;
	*signal = task - replay->tasks + 1;
	if (step->kind == STEP_DOZE)
		wake_after(replay, task, (double)step->value);
	return false;
}

static void enqueue(struct replay *replay, struct job_state *state)
{
	const struct workload *workload = replay->workload;
	const struct job *job =
		&workload->jobs[(state - replay->jobs) % workload->nr_jobs];
	struct pool_state *pool = &replay->pools[job->pool];
	struct task *idle;

	if (++state->nr_inputs < job->nr_inputs)
		return;
	idle = fifo_pop(&pool->idle);
	state->queued = replay->now;
	fifo_push(&pool->jobs, &state->link);
	if (idle)
		wake_after(replay, idle, pool->notice + wakeup_ns(replay));
}

static void begin_request(struct replay *replay, uint32_t index, uint32_t try)
{
	const struct model_request *request =
		&replay->workload->requests[index];

	replay->nr_begun += request->nr_jobs;
	for (size_t i = 0; i < request->nr_jobs; i++) {
		const size_t number = request->first_job + i;
		const struct job *job = &replay->workload->jobs[number];

		if (!job->nr_inputs)
			heap_push(&replay->in_gap,
				  replay->now + (double)job->delay_ns,
				  job_of(replay, number, try));
	}
}

static void arrive(struct replay *replay)
{
	const size_t job = replay->workload->arrivals[replay->nr_arrived++].job;
	const uint32_t request = replay->workload->jobs[job].request;

	if (request == NO_REQUEST) {
		replay->nr_begun++;
		enqueue(replay, job_of(replay, job, 0));
	} else {
		clients_send(&replay->clients, request, replay->now);
		begin_request(replay, request, 0);
	}
}

static void note_latency(struct replay *replay, uint32_t request)
{
	replay->latencies->total_ns[request] = round_u64(
		replay->now - replay->clients.all[request].first_sent);
	replay->latencies->run_ns = replay->now;
}

static void time_out(struct replay *replay)
{
	struct clients *clients = &replay->clients;
	struct client *client = clients_time_out(clients);

	if (!client)
		return;
	if (clients_resend(clients, client, replay->now))
		begin_request(replay, client - clients->all, client->try);
	else
		note_latency(replay, client - clients->all);
}

static bool take_job(struct replay *replay, struct task *task)
{
	const struct workload *workload = replay->workload;
	const struct job_state *job = fifo_pop(&task->pool->jobs);

	if (!job) {
		fifo_push(&task->pool->idle, &task->link);
		return false;
	}
	task->job = (job - replay->jobs) % workload->nr_jobs;
	task->try = (job - replay->jobs) / workload->nr_jobs;
	task->step = &workload->steps[workload->jobs[task->job].first_step];
	return true;
}

static bool acquire(struct lock_state *lock, struct task *task)
{
	lock->woken = lock->woken == task ? NULL : lock->woken;
	lock->owner = lock->owner ?: task;
	if (lock->owner != task)
		fifo_push(&lock->waiters, &task->link);
	return lock->owner == task;
}

/* An unfair lock is free meanwhile, and a waiter that loses it goes last. */
static void release(struct replay *replay, size_t index)
{
	struct lock_state *lock = &replay->locks[index];

	lock->owner = NULL;
	if (lock->woken || !lock->waiters.head)
		return;
	lock->woken = fifo_pop(&lock->waiters);
	if (!replay->workload->locks[index].unfair)
		lock->owner = lock->woken;
	wake_after(replay, lock->woken, wakeup_ns(replay));
}

static void note_time(struct replay *replay, const struct task *task,
		      enum step_kind kind)
{
	const uint32_t index = replay->workload->jobs[task->job].request;
	struct job_state *job = job_of(replay, task->job, task->try);

	if (kind == STEP_QUEUED)
		job->queued = replay->now;
	else if (!clients_await(&replay->clients, index, task->try))
		return;
	else if (kind == STEP_START)
		replay->latencies->queue_ns[index] +=
			round_u64(replay->now - job->queued);
	else if (!--replay->clients.all[index].ends_left)
		note_latency(replay, index);
}

/* Returns false if the task has left its CPU. */
static bool take_step(struct replay *replay, struct task *task)
{
	const struct step *step = task->step++;

	switch ((enum step_kind)step->kind) {
	case STEP_CPU:
		task->cpu_left = demand(replay, task, step, KNOB_CPU);
		break;
	case STEP_SLEEP:
		wake_after(replay, task,
			   demand(replay, task, step, KNOB_SLEEP) +
				   wakeup_ns(replay));
		return false;
	case STEP_UNMODELLED:
		if (!unmodelled(replay, step))
			break;
		wake_after(replay, task, unmodelled(replay, step));
		return false;
	case STEP_ACQUIRE:
		if (acquire(&replay->locks[step->value], task))
			break;
		task->step = step;
		return false;
	case STEP_RELEASE:
		release(replay, step->value);
		break;
	case STEP_QUEUED:
	case STEP_START:
	case STEP_END:
		note_time(replay, task, step->kind);
		break;
	case STEP_FORWARD:
		heap_push(&replay->in_gap,
			  replay->now + unmodelled(replay, step),
			  job_of(replay, step->other, task->try));
		break;
	case STEP_DONE:
		replay->nr_done++;
		task->step = NULL;
		if (replay->workload->pools[task->pool - replay->pools].ends_run)
			replay->latencies->run_ns = replay->now;
		break;
	case STEP_SIGNAL:
		send(replay, signal_of(replay, task, step));
		break;
	case STEP_AWAIT:
	case STEP_DOZE:
		return await(replay, task, step);
	case STEP_CLOCK_IN:
		task->clocked_in = replay->now;
		break;
	case STEP_CLOCK_OUT:
		task->clocked_out = replay->now;
		replay->latencies->total_ns[step->value] =
			round_u64(replay->now - task->clocked_in);
		break;
	}
	return true;
}

/* The task has a CPU. It goes on until it needs time on it, or gives it up. */
static void run(struct replay *replay, struct task *task)
{
	double stretch;

	while (task->cpu_left <= 0)
		if (!(task->step ? take_step : take_job)(replay, task))
			return;
	if (task->slice_left <= 0) {
		make_ready(replay, task);
		return;
	}
	stretch = fmin(task->cpu_left, task->slice_left);
	task->cpu_left -= stretch;
	task->slice_left -= stretch;
	task->vruntime += stretch;
	replay->cpu_used += stretch;
	heap_push(&task->lane->running, task->lane->clock + stretch, task);
}

static void fill_cpus(struct replay *replay)
{
	const bool throttled = replay->budget <= 0;
	struct lane *limited = &replay->limited, *exempt = &replay->exempt;

	while (exempt->running.nr + (throttled ? 0 : limited->running.nr) <
	       replay->workload->machine.nr_cpus) {
		struct lane *lane =
			throttled || heap_least(&exempt->ready) <
						heap_least(&limited->ready) ?
				exempt :
				limited;
		struct task *task;

		if (!lane->ready.nr)
			break;
		task = heap_pop(&lane->ready);
		replay->min_vruntime = task->vruntime;
		task->slice_left = replay->slice;
		run(replay, task);
	}
}

/* Moves the clocks on, and hands out the quota of each period that began. */
static void pass_time(struct replay *replay, double until)
{
	const double ns = until - replay->now;

	replay->exempt.clock = until;
	if (replay->budget > 0) {
		replay->limited.clock += ns;
		replay->budget -= ns * (double)replay->limited.running.nr;
	}
	replay->now = until;
	if (until >= replay->next_refill) {
		const double periods = 1 + floor((until - replay->next_refill) /
						 replay->period);

		replay->budget = fmin(replay->budget + periods * replay->quota,
				      replay->quota + replay->burst);
		replay->next_refill += periods * replay->period;
	}
}

enum event {
	EVENT_STRETCH_ENDS,
	EVENT_EXEMPT_STRETCH_ENDS,
	EVENT_GAP_ENDS,
	EVENT_ARRIVAL,
	EVENT_WAKEUP,
	EVENT_TIMEOUT,
	EVENT_REFILL,
	EVENT_QUOTA_SPENT,
	NR_EVENTS
};

/* When each kind of event is next due; infinity if it is not. */
static void foresee(const struct replay *replay, double due[NR_EVENTS])
{
	const struct workload *workload = replay->workload;
	const struct lane *limited = &replay->limited;
	const bool draining = replay->budget > 0 && limited->running.nr;

	for (size_t event = 0; event < NR_EVENTS; event++)
		due[event] = INFINITY;
	due[EVENT_EXEMPT_STRETCH_ENDS] = heap_least(&replay->exempt.running);
	due[EVENT_GAP_ENDS] = heap_least(&replay->in_gap);
	due[EVENT_WAKEUP] = heap_least(&replay->sleeping);
	due[EVENT_TIMEOUT] = heap_least(&replay->clients.waiting);
	if (replay->nr_arrived < workload->nr_arrivals)
		due[EVENT_ARRIVAL] =
			(double)workload->arrivals[replay->nr_arrived].ns *
			factor_of(replay, KNOB_PACE, 0);
	if (limited->running.nr || limited->ready.nr)
		due[EVENT_REFILL] = replay->next_refill;
	if (!draining)
		return;
	due[EVENT_STRETCH_ENDS] =
		replay->now + (heap_least(&limited->running) - limited->clock);
	due[EVENT_QUOTA_SPENT] =
		replay->now + replay->budget / (double)limited->running.nr;
}

/* Returns false if nothing is left to happen. */
static bool take_event(struct replay *replay)
{
	enum event next = EVENT_STRETCH_ENDS;
	double due[NR_EVENTS];

	foresee(replay, due);
	for (size_t event = 1; event < NR_EVENTS; event++)
		next = due[event] < due[next] ? event : next;
	if (isinf(due[next]))
		return false;
	pass_time(replay, fmax(due[next], replay->now));

	if (next == EVENT_STRETCH_ENDS)
		run(replay, heap_pop(&replay->limited.running));
	else if (next == EVENT_EXEMPT_STRETCH_ENDS)
		run(replay, heap_pop(&replay->exempt.running));
	else if (next == EVENT_GAP_ENDS)
		enqueue(replay, heap_pop(&replay->in_gap));
	else if (next == EVENT_ARRIVAL)
		arrive(replay);
	else if (next == EVENT_TIMEOUT)
		time_out(replay);
	else if (next == EVENT_WAKEUP)
		end_sleep(replay);
	else if (next == EVENT_QUOTA_SPENT)
		replay->budget = 0;
	fill_cpus(replay);
	return true;
}

static size_t count_workers(const struct replay *replay, uint32_t pool)
{
	return round_u64((double)replay->workload->pools[pool].nr_workers *
			 factor_of(replay, KNOB_WORKERS, pool));
}

static void hire_workers(struct replay *replay)
{
	const struct workload *workload = replay->workload;
	struct task *task;
	size_t nr = 0;

	for (size_t p = 0; p < workload->nr_pools; p++)
		nr += count_workers(replay, p);
	task = replay->tasks = xcalloc(nr, sizeof(*task));
	for (size_t p = 0; p < workload->nr_pools; p++) {
		struct pool_state *pool = &replay->pools[p];

		pool->notice = (double)workload->pools[p].notice_ns;
		for (size_t i = count_workers(replay, p); i--; task++) {
			task->pool = pool;
			task->lane = workload->pools[p].is_exempt ?
					     &replay->exempt :
					     &replay->limited;
			fifo_push(&pool->idle, &task->link);
		}
	}
}

static void set_quota(struct replay *replay)
{
	const struct machine *machine = &replay->workload->machine;

	replay->quota = replay->next_refill = INFINITY;
	if (machine->limit) {
		replay->quota = (double)machine->limit->quota_ns *
				factor_of(replay, KNOB_QUOTA, 0);
		replay->period = (double)machine->limit->period_ns;
		replay->burst = (double)machine->limit->burst_ns;
		replay->next_refill = (double)machine->refill_ns;
	}
	replay->budget = replay->quota + replay->burst;
}

/* Each thread's waits come as much faster as it got through them. */
static double rate_of(const struct replay *replay)
{
	const struct workload *workload = replay->workload;
	double nr = 0;

	for (size_t p = 0; !workload->log && p < workload->nr_pools; p++) {
		const struct pool *pool = &workload->pools[p];

		if (pool->nr_clocked)
			nr += (double)pool->nr_clocked *
			      (double)pool->clocked_until_ns /
			      fmax(replay->tasks[p].clocked_out, 1);
	}
	return nr * NSEC_PER_SEC / (double)(workload->run_ns ?: 1);
}

static void free_lane(struct lane *lane)
{
	free(lane->running.entries);
	free(lane->ready.entries);
}

int replay(const struct workload *workload, struct tweak tweak,
	   struct latencies *latencies)
{
	const size_t tries = tweak.retry.tries ?: 1;
	struct replay state = {
		workload,
		tweak,
		latencies,
		.jobs = xcalloc(tries * workload->nr_jobs, sizeof(*state.jobs)),
		.pools = xcalloc(workload->nr_pools, sizeof(*state.pools)),
		.locks = xcalloc(workload->nr_locks, sizeof(*state.locks)),
		.signals = xcalloc(tries * workload->nr_signals,
				   sizeof(*state.signals)),
		.clients = { workload->requests, tweak.retry,
			     xcalloc(workload->log ? latencies->nr : 0,
				     sizeof(struct client)) },
		.slice = fmax((double)workload->machine.slice_ns,
			      workload->log ? 0 :
					      ratio(workload->cpu_ns,
						    MAX_SLICES(workload))),
	};
	const char *name = workload->log ? workload->log->name :
					   workload->traced->recording->name;
	uint64_t events_left = tries * MAX_EVENTS(workload);

	memset(latencies->queue_ns, 0, latencies->nr * sizeof(uint64_t));
	hire_workers(&state);
	set_quota(&state);
	while (events_left && take_event(&state))
		events_left--;
	latencies->rate = rate_of(&state);
	latencies->parallelism = state.cpu_used / fmax(state.now, 1);
	latencies->amplification =
		1 + ratio(state.clients.nr_resent, latencies->nr);
	latencies->failed_share = ratio(state.clients.nr_failed, latencies->nr);

	free(state.clients.all);
	free(state.clients.waiting.entries);
	free(state.tasks);
	free(state.jobs);
	free(state.pools);
	free(state.locks);
	free(state.sleeping.entries);
	free(state.signals);
	free_lane(&state.limited);
	free_lane(&state.exempt);
	free(state.in_gap.entries);
	if (!events_left)
		return fail("%s is too much CPU time to replay; record less",
			    name);
	if (state.nr_done != state.nr_begun && !workload->log)
		return fail(
			"the model deadlocks, since the wakeups in %s contradict each other; record again",
			name);
	if (state.nr_done != state.nr_begun)
		return fail(
			"the model deadlocks, since %s takes locks in conflicting orders, or has a pool wait for jobs of its own; mark only the outer locks, and give each pool's spans their own names",
			name);
	return 0;
}
