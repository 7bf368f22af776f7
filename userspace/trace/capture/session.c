// SPDX-License-Identifier: GPL-2.0
#include "trace/capture/session.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/units.h"
#include "read/device.h"
#include "trace/analysis/sites.h"
#include "trace/capture/collector.h"
#include "trace/capture/host_clock.h"
#include "trace/capture/output.h"
#include "trace/capture/target.h"
#include "trace/capture/tracker.h"

/* The kernel's PROC_PID_INIT_INO */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU
#define FLUSH_NS (NSEC_PER_SEC / 2)
#define MAPS_ONLY_RING_BYTES (1 << 20)

struct session {
	const struct session_options *options;
	struct recording_head head;
	struct recording_progress progress;
	struct target target;
	struct perf perf;
	struct tracker tracker;
	struct output output;
	struct map sites;
	sigset_t signals;
	uint32_t own_pid;
	uint64_t drops_at_start, flushed_ns;
	/* By a slow wait; and by that or by SIGUSR1, which spare the command. */
	bool triggered, spare_command;
};

static int explain_stream(int error)
{
	switch (error) {
	case EPERM:
		return fail(
			"recording needs CAP_SYS_ADMIN on the host, and a kernel that is not locked down for confidentiality; use sudo");
	case ENOTTY:
		return fail(
			"the loaded module is too old to record; run 'sudo modprobe -r lockstat' and load it again");
	case EBUSY:
		return fail("%d recordings are running already; stop one",
			    LOCKSTAT_MAX_STREAMS);
	case ENOMEM:
		return fail(
			"there is no memory for the module's buffers; give a smaller --buffer");
	case ESRCH:
		return fail("the process has exited; check the number with ps");
	default:
		return fail("cannot open the stream of waits: %s; see dmesg",
			    strerror(error));
	}
}

static int open_stream(const struct session *session)
{
	const struct target *target = &session->target;
	struct lockstat_stream_open request = {
		.size = sizeof(request),
		.min_ns = session->head.min_ns,
		.sample_period = session->head.sample_period,
		.ring_bytes = session->options->buffer_bytes,
	};
	const int device = open(LOCKSTAT_DEVICE, O_RDONLY | O_CLOEXEC);
	int stream;

	if (device < 0)
		return explain_stream(errno);
	if (target->cgroup_fd >= 0) {
		request.flags = LOCKSTAT_STREAM_CGROUP;
		request.cgroup_fd = target->cgroup_fd;
	} else {
		request.flags =
			LOCKSTAT_STREAM_PROCESS |
			(target->command ? LOCKSTAT_STREAM_CHILDREN : 0);
		request.pid = target->pid;
	}
	stream = ioctl(device, LOCKSTAT_OPEN_STREAM, &request);
	if (stream < 0)
		stream = explain_stream(errno);
	close(device);
	return stream;
}

/* Without stacks, perf only serves to name locks, and we can do without it. */
static int open_perf(struct session *session)
{
	const struct session_options *options = session->options;
	const struct perf_options request = {
		.cgroup_fd = session->target.cgroup_fd,
		.pid = session->target.pid,
		.children = session->target.command,
		.stack_bytes = options->stack_bytes,
		.ring_bytes = options->stack_bytes ? options->buffer_bytes :
						     MAPS_ONLY_RING_BYTES,
	};
	struct rlimit files;

	/* There are two descriptors for each thread and CPU. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	session->tracker.has_maps = !perf_open(&session->perf, &request);
	return session->tracker.has_maps || !options->stack_bytes ? 0 : -1;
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

static void describe_recording(struct session *session,
			       const struct snapshot *snapshot)
{
	const struct session_options *options = session->options;
	struct recording_head *head = &session->head;

	head->program_version = LOCKSTAT_VERSION;
	head->host = snapshot->host;
	head->kernel = snapshot->kernel;
	head->min_ns = options->min_ns;
	head->sample_period = options->sample_period ?: 1;
	if (options->stack_bytes)
		head->flags |= RECORDING_STACKS;
	if (options->flight_bytes)
		head->flags |= RECORDING_FLIGHT;
	if (!snapshot->available[LOCKSTAT_THROTTLE])
		head->flags |= RECORDING_NO_THROTTLE;
	if (!snapshot->available[LOCKSTAT_KERNEL_SLEEP])
		head->flags |= RECORDING_NO_KERNEL_LOCKS;
	session->drops_at_start = count_drops(snapshot);
}

/* A failure costs some cgroups their names, which is no reason to stop. */
static void consult_snapshot(struct session *session)
{
	struct snapshot snapshot = { 0 };

	if (snapshot_take(&snapshot, CPU_VALUES)) {
		warning("%s", last_error());
		return;
	}
	output_learn_cgroups(&session->output, &snapshot);
	session->progress.dropped_waits =
		sub_saturating(count_drops(&snapshot), session->drops_at_start);
	snapshot_free(&snapshot);
}

/* Our own doing: we wait too, and so did the command, to be started. */
static bool is_ours(const struct session *session, const struct item *item)
{
	const struct lockstat_event *event = &item->event;

	if (item->kind != ITEM_EVENT)
		return item->pid == session->own_pid && item->kind != ITEM_LOST;
	return event->pid == session->own_pid ||
	       (session->target.command &&
		event->pid == (uint32_t)session->target.pid &&
		event->start_ns < session->head.start_ns);
}

static void take_batch(struct session *session, const struct batch *batch)
{
	const uint64_t trigger_ns = session->options->trigger_ns;
	struct wait wait;

	session->progress.end_ns = batch->until_ns;
	session->progress.lost_waits = batch->lost_waits;
	for (size_t i = 0; i < batch->items.nr && !session->triggered; i++) {
		const struct item *item = batch->items.list[i];

		if (is_ours(session, item) ||
		    !tracker_take(&session->tracker, item, &wait) ||
		    wait.end_ns < session->head.start_ns)
			continue;
		output_wait(&session->output, &wait);
		if (trigger_ns &&
		    wait_delay_ns(&session->sites, &wait) >= trigger_ns) {
			session->triggered = session->spare_command = true;
			session->progress.end_ns = wait.end_ns;
		}
	}
	if (session->options->stack_bytes)
		session->progress.lost_stacks = session->tracker.lost_stacks;
	tracker_sweep(&session->tracker, batch->until_ns);
}

/* A command has the terminal to itself. */
static bool shows_progress(const struct session *session)
{
	return !session->target.command && isatty(STDERR_FILENO);
}

static void checkpoint(struct session *session)
{
	const struct recording_progress *progress = &session->progress;

	if (progress->end_ns - session->flushed_ns < FLUSH_NS)
		return;
	session->flushed_ns = progress->end_ns;
	if (session->output.unknown_rows.nr)
		consult_snapshot(session);
	or_die(output_flush(&session->output, progress));
	if (shows_progress(session))
		fprintf(stderr, "%s: %s waits, %s lost\033[K\r",
			format_duration(progress->end_ns -
					session->head.start_ns)
				.text,
			format_count(session->output.nr_waits).text,
			format_count(progress->lost_waits).text);
}

static int next_signal(const struct session *session, long timeout_ns)
{
	const struct timespec timeout = { .tv_nsec = timeout_ns };
	const int number = sigtimedwait(&session->signals, NULL, &timeout);

	return number < 0 ? 0 : number;
}

static void collect(struct session *session, struct collector *collector)
{
	for (bool last = false; !last;) {
		const int number = next_signal(session, 0);
		struct batch *batch;

		session->spare_command |= number == SIGUSR1;
		if (number || session->triggered ||
		    target_exited(&session->target))
			collector_stop(collector);

		batch = collector_next(collector);
		last = batch->last;
		if (batch->error)
			warning("the stream of waits failed: %s; see dmesg",
				strerror(batch->error));
		if (!session->triggered)
			take_batch(session, batch);
		batch_free(batch);
		checkpoint(session);
	}
	if (shows_progress(session))
		fputs("\033[K", stderr);
}

/* A signal asks the command to end; after that, it ends our waiting. */
static void await_command(struct session *session, bool terminate)
{
	struct target *target = &session->target;
	bool killed = false;

	if (!target->command)
		return;
	while (!target_exited(target)) {
		if (terminate && killed)
			return;
		if (terminate)
			killed = !kill(target->pid, SIGTERM);
		terminate = next_signal(session, 20 * NSEC_PER_MSEC);
	}
	target_reap(target, killed);
}

static void finish(struct session *session)
{
	const struct recording_progress *progress = &session->progress;
	struct output *output = &session->output;

	consult_snapshot(session);
	or_die(output_flush(output, progress));
	/* First, since a JVM writes the names of its code as it exits. */
	if (!session->spare_command)
		await_command(session, true);
	tracker_finish(&session->tracker);
	or_die(output_close(output, progress));

	warning("%swrote %s waits in %s to %s; lost %s waits and %s stacks",
		session->triggered ? "a wait passed the trigger; " : "",
		format_count(output->nr_waits).text,
		format_duration(
			sub_saturating(progress->end_ns, output->head.start_ns))
			.text,
		output->path, format_count(progress->lost_waits).text,
		format_count(progress->lost_stacks).text);
	if (session->spare_command)
		await_command(session, false);
}

/* After the command was forked, which keeps the mask that we were given. */
static void block_signals(struct session *session)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1 };
	struct sigaction action;

	sigemptyset(&session->signals);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		/* As under nohup. */
		if (numbers[i] == SIGHUP && !sigaction(SIGHUP, NULL, &action) &&
		    action.sa_handler == SIG_IGN)
			continue;
		sigaddset(&session->signals, numbers[i]);
	}
	sigprocmask(SIG_BLOCK, &session->signals, NULL);
}

void session_record(const struct session_options *options)
{
	/* Static, since recorded stacks point into it until exit. */
	static struct session session;
	struct recording_head *head = &session.head;
	struct snapshot snapshot = { 0 };
	struct collector *collector;
	int stream;

	session.options = options;
	session.own_pid = getpid();
	or_die(host_clock_init(&snapshot, CPU_VALUES));
	check_namespace();
	describe_recording(&session, &snapshot);
	target_find(&session.target, head, &snapshot, options->scope,
		    options->command);
	block_signals(&session);

	/* Only to learn early, and in the module's words, whether we may record. */
	or_die(stream = open_stream(&session));
	close(stream);
	/* Slow enough that, if left for later, brief processes would go unnamed. */
	if (!(head->flags & RECORDING_NO_KERNEL_LOCKS))
		symtab_read_kernel(&session.tracker.kernel);
	or_die(open_perf(&session));
	or_die(stream = open_stream(&session));
	head->start_ns = host_monotonic_ns();
	head->realtime_ns =
		snapshot.realtime_ns + (head->start_ns - snapshot.monotonic_ns);
	collector = collector_start(stream, &session.perf,
				    add_saturating(head->start_ns,
						   options->duration_ns ?:
							   UINT64_MAX));

	or_die(output_open(&session.output, options->output,
			   options->flight_bytes));
	output_begin(&session.output, head, &snapshot);
	session.tracker.writer = session.output.writer;
	if (target_start(&session.target)) {
		output_discard(&session.output);
		die("%s", last_error());
	}
	if (!session.target.command)
		warning("recording%s",
			options->duration_ns ? "" : "; stop with Ctrl-C");

	collect(&session, collector);
	finish(&session);
	map_free(&session.sites, NULL);
	snapshot_free(&snapshot);
}
