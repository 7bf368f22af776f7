// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/session.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/read/device.h"
#include "common/units.h"
#include "tracer/analysis/sites.h"
#include "tracer/host_clock.h"
#include "tracer/unwind/image.h"

/* The kernel's PROC_PID_INIT_INO */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

/* Once a recording is this late, it ends where it is if this much is left to do. */
#define OVERTIME_NS (NSEC_PER_SEC / 2)
#define OVERTIME_BACKLOG (8 << 20)

/* What is spent on a recording, and what on a session that is always on. */
static const struct means {
	uint64_t round_ns, flush_ns;
	size_t queued_bytes, table_bytes;
	enum extent cgroup_values;
} means[2] = {
	{ 50 * NSEC_PER_MSEC, NSEC_PER_SEC / 2, 256 << 20, SIZE_MAX,
	  CPU_VALUES },
	{ NSEC_PER_SEC / 2, 2 * NSEC_PER_SEC, 8 << 20, 16 << 20, NO_VALUES },
};

static const struct means *means_of(const struct session *session)
{
	return &means[session->options->always_on];
}

/* The module names threads as the host does, and perf and /proc as we do. */
static void check_namespace(void)
{
	struct stat st;

	if (!stat("/proc/self/ns/pid", &st) &&
	    st.st_ino != INITIAL_PID_NAMESPACE)
		die("this is not the host's pid namespace; record on the host, or start the container with --pid=host");
}

/* Waits that began before the module was loaded have no start to record. */
static uint64_t count_drops(const struct snapshot *snapshot)
{
	uint64_t count = 0;

	for (size_t i = 0; i < snapshot->nr_drops; i++)
		if (!has_suffix(snapshot->drops[i].reason, "before_load"))
			count += snapshot->drops[i].count;
	return count;
}

static void describe_recording(struct session *session)
{
	const struct session_options *options = session->options;
	const struct snapshot *snapshot = &session->snapshot;
	struct recording_head *head = &session->head;

	head->program_version = LOCKSTAT_VERSION;
	head->host = xstrdup(snapshot->host);
	head->kernel = xstrdup(snapshot->kernel);
	head->min_ns = options->min_ns;
	head->sample_period = options->sample_period ?: 1;
	if (options->stack_rate != LOCKSTAT_ALL_STACKS)
		head->stack_rate = options->stack_rate;
	if (options->stack_bytes)
		head->flags |= RECORDING_STACKS;
	if (options->samples_cpu)
		head->flags |= RECORDING_CPU;
	if (options->flight_bytes)
		head->flags |= RECORDING_FLIGHT;
	if (options->chosen_only)
		head->flags |= RECORDING_CHOSEN_ONLY;
	if (!snapshot->available[LOCKSTAT_THROTTLE])
		head->flags |= RECORDING_NO_THROTTLE;
	if (!snapshot->available[LOCKSTAT_KERNEL_SLEEP])
		head->flags |= RECORDING_NO_KERNEL_LOCKS;
	session->drops_at_start = count_drops(snapshot);
}

void session_prepare(struct session *session,
		     const struct session_options *options)
{
	session->options = options;
	session->own_pid = getpid();
	or_die(host_clock_init(&session->snapshot,
			       means_of(session)->cgroup_values));
	check_namespace();
	describe_recording(session);
	target_find(&session->target, &session->head, &session->snapshot,
		    options->scope, options->command);
	session->head.scope = xstrdup(session->head.scope);
}

static struct lockstat_stream_open stream_request(const struct session *session)
{
	const struct session_options *options = session->options;
	const struct target *target = &session->target;
	struct lockstat_stream_open request = {
		.size = sizeof(request),
		.min_ns = options->min_ns,
		.sample_period = options->sample_period,
		.ring_bytes = options->buffer_bytes,
		.stack_rate = options->stack_rate,
	};

	if (options->chosen_only)
		request.flags = LOCKSTAT_STREAM_CHOSEN_ONLY;
	if (options->samples_cpu)
		request.flags |= LOCKSTAT_STREAM_CPU;
	if (options->always_on)
		return request;

	if (target->cgroup_fd >= 0) {
		request.flags |= LOCKSTAT_STREAM_CGROUP;
		request.cgroup_fd = target->cgroup_fd;
	} else {
		request.flags |=
			LOCKSTAT_STREAM_PROCESS |
			(target->command ? LOCKSTAT_STREAM_CHILDREN : 0);
		request.pid = target->pid;
	}
	return request;
}

static uint64_t deadline_of(const struct session *session)
{
	return add_saturating(session->feed.start_ns,
			      session->options->duration_ns ?: UINT64_MAX);
}

void session_start(struct session *session)
{
	const struct session_options *options = session->options;
	const struct lockstat_stream_open request = stream_request(session);
	struct feed *feed = &session->feed;

	images_limit(means_of(session)->table_bytes);
	or_die(feed_open(feed, &request, options->stack_bytes,
			 options->perf_bytes));
	session->progress.end_ns = feed->start_ns;
	session->collector = collector_start(
		feed,
		&(struct collector_options){
			.deadline_ns = deadline_of(session),
			.round_ns = means_of(session)->round_ns,
			.max_queued_bytes = means_of(session)->queued_bytes,
			.with_waiters = !options->always_on,
		});

	session->tracker.stream = session->hints.stream = feed->stream;
	session->tracker.has_maps = feed->perf.nr_rings;
	session->tracker.has_stacks = options->stack_bytes;
	session->tracker.reads_ahead = !options->always_on;
	if (session->target.command)
		tracker_expect(&session->tracker, session->target.pid);
}

void session_begin_file(struct session *session, const char *path)
{
	struct recording_head *head = &session->head;
	struct output *output = &session->output;

	session->before_file = session->progress;
	head->start_ns = session->progress.end_ns;
	*output = (struct output){ .learns_all = session->options->always_on };
	or_die(output_open(output, path, session->options->flight_bytes));
	output_begin(output, head, &session->snapshot);
	snapshot_free(&session->snapshot);
	session->snapshot = (struct snapshot){ 0 };
	session->tracker.writer = output->writer;
}

/* A failure costs some cgroups their names, which is no reason to stop. */
static void consult_snapshot(struct session *session)
{
	struct snapshot snapshot = { 0 };

	if (snapshot_take(&snapshot, means_of(session)->cgroup_values)) {
		warning("%s", last_error());
		return;
	}
	output_learn_cgroups(&session->output, &snapshot);
	session->progress.dropped_waits =
		sub_saturating(count_drops(&snapshot), session->drops_at_start);
	snapshot_free(&snapshot);
}

static struct recording_progress file_progress(const struct session *session)
{
	const struct recording_progress *now = &session->progress;
	const struct recording_progress *before = &session->before_file;

	return (struct recording_progress){
		.end_ns = now->end_ns,
		.lost_waits = now->lost_waits - before->lost_waits,
		.lost_stacks = now->lost_stacks - before->lost_stacks,
		.dropped_waits = sub_saturating(now->dropped_waits,
						before->dropped_waits),
	};
}

static void flush(struct session *session)
{
	const struct recording_progress progress = file_progress(session);

	session->flushed_ns = progress.end_ns;
	or_die(output_flush(&session->output, &progress));
}

/* The command's wait to be started is our own doing, and only its end is of use. */
static bool is_launch(const struct session *session,
		      const struct lockstat_event *event)
{
	return session->target.command &&
	       event->pid == (uint32_t)session->target.pid &&
	       event->start_ns < session->feed.start_ns;
}

static void end_at(struct session *session, uint64_t ns)
{
	session->ending.end_ns = session->progress.end_ns = ns;
	session_stop(session);
}

static void take_event(struct session *session,
		       const struct lockstat_event *event)
{
	const struct session_options *options = session->options;
	struct ending *ending = &session->ending;
	const bool over = ending->end_ns && event->end_ns > ending->end_ns;
	struct wait wait;

	if (event->pid == session->own_pid ||
	    event->end_ns < session->feed.start_ns)
		return;
	if (over &&
	    (is_launch(session, event) || !ending_claims(ending, event) ||
	     ending->end_ns - event->start_ns < options->min_ns))
		return;
	if (!tracker_take_event(&session->tracker, event, &wait))
		return;
	if (over) {
		ending_add(ending, &wait);
		return;
	}

	if (is_launch(session, event))
		wait = (struct wait){
			.type = MOMENT_LAUNCH,
			.start_ns = wait.end_ns,
			.runnable_ns = wait.end_ns,
			.end_ns = wait.end_ns,
			.cgroup_row = wait.cgroup_row,
			.thread = wait.thread,
		};

	output_wait(&session->output, &wait);
	if (type_is_moment(wait.type))
		return;
	if (options->always_on)
		hints_learn(&session->hints, event->site, &wait);
	if (options->trigger_ns && !ending->end_ns &&
	    wait_delay_ns(&session->sites, &wait) >= options->trigger_ns) {
		session->triggered = true;
		end_at(session, wait.end_ns);
	}
}

static void take_item(struct session *session, const struct item *item)
{
	const bool waker = item->kind == ITEM_WAKER;
	struct wait moment;

	if (item->kind == ITEM_EXIT && !session->options->chosen_only &&
	    !session->ending.end_ns &&
	    tracker_take_exit(&session->tracker, item, &moment))
		output_wait(&session->output, &moment);
	if ((waker || item->kind == ITEM_WAITER) &&
	    ending_is_done_with(&session->ending,
				waker ? item->sample.wakee_tid : item->tid))
		return;
	if (item->kind != ITEM_WAITER || item->pid != session->own_pid)
		tracker_take_item(&session->tracker, item);
}

static void take_batch(struct session *session, const struct batch *batch)
{
	struct item *const *items = batch->items.list;
	size_t next = 0;

	for (size_t i = 0; i < batch->events.nr; i++) {
		const struct lockstat_event *event = batch->events.list[i];

		while (next < batch->items.nr &&
		       items[next]->time_ns <= event->end_ns)
			take_item(session, items[next++]);
		take_event(session, event);
	}
	while (next < batch->items.nr)
		take_item(session, items[next++]);
	session->progress.lost_stacks = session->tracker.lost_stacks;
}

/* A shorter recording has the right rates, where one with holes would not. */
static bool is_far_behind(const struct session *session)
{
	return host_monotonic_ns() >
		       add_saturating(deadline_of(session), OVERTIME_NS) &&
	       collector_backlog(session->collector) > OVERTIME_BACKLOG;
}

bool session_step(struct session *session)
{
	struct recording_progress *progress = &session->progress;
	struct batch *batch = collector_next(session->collector);
	const bool going = !session->ending.end_ns, last = batch->last;

	if (last)
		session->collector = NULL;
	if (batch->error)
		warning("the stream of waits failed: %s; see dmesg",
			strerror(batch->error));
	if (going) {
		progress->end_ns = batch->until_ns;
		progress->lost_waits = batch->lost_waits;
	}
	wall_clock_look(&session->output.wall_clock);
	take_batch(session, batch);
	if (session->options->always_on)
		hints_send(&session->hints);

	if (!session->ending.end_ns) {
		session->fell_behind = !batch->ends && is_far_behind(session);
		if (batch->ends || session->fell_behind)
			end_at(session, batch->until_ns);
		else
			tracker_sweep(&session->tracker, batch->until_ns);
	}
	batch_free(batch);

	if (progress->end_ns - session->flushed_ns >=
	    means_of(session)->flush_ns) {
		if (session->output.unknown_rows.nr)
			consult_snapshot(session);
		flush(session);
	}
	return !last;
}

void session_stop(struct session *session)
{
	if (session->collector)
		collector_stop(session->collector);
}

void session_finish(struct session *session)
{
	struct ending *ending = &session->ending;

	feed_close(&session->feed);
	ending_link_holders(ending);
	output_unfinished(&session->output, ending->waits, ending->nr_waits);
	consult_snapshot(session);
	flush(session);
}

void session_end_file(struct session *session)
{
	struct recording_progress progress;

	if (session->collector)
		consult_snapshot(session);
	progress = file_progress(session);
	tracker_find_late_names(&session->tracker);
	or_die(output_close(&session->output, &progress));
	session->tracker.writer = NULL;
}
