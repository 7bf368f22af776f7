// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/recorder.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/units.h"

#define RECORDER_NICE (-20)

static struct session session;
static sigset_t signals;

/* After the command was forked, which keeps the mask that we were given. */
static void block_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1 };
	struct sigaction action;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		/* As under nohup. */
		if (numbers[i] == SIGHUP && !sigaction(SIGHUP, NULL, &action) &&
		    action.sa_handler == SIG_IGN)
			continue;
		sigaddset(&signals, numbers[i]);
	}
	sigprocmask(SIG_BLOCK, &signals, NULL);
}

/*
 * As one among many runnable threads we would fall behind, and still have the same
 * work to do. If we were given a priority, we keep it.
 */
static bool raise_priority(void)
{
	return !getpriority(PRIO_PROCESS, 0) &&
	       !setpriority(PRIO_PROCESS, 0, RECORDER_NICE);
}

static int next_signal(long timeout_ns)
{
	const struct timespec timeout = { .tv_nsec = timeout_ns };
	const int number = sigtimedwait(&signals, NULL, &timeout);

	return number < 0 ? 0 : number;
}

static void show_progress(void)
{
	const struct recording_progress *progress = &session.progress;

	fprintf(stderr, "%s: %s waits, %s lost\033[K\r",
		format_duration(progress->end_ns - session.head.start_ns).text,
		format_count(session.output.nr_waits).text,
		format_count(progress->lost_waits).text);
}

/* Returns whether the command is to run on: after SIGUSR1, or a trigger. */
static bool collect(void)
{
	/* A command has the terminal to itself. */
	const bool shown = !session.target.command && isatty(STDERR_FILENO);
	uint64_t shown_ns = 0;
	bool spared = false;

	do {
		const int number = next_signal(0);

		spared |= number == SIGUSR1;
		if (number || target_exited(&session.target))
			session_stop(&session);
		if (shown && shown_ns != session.flushed_ns)
			show_progress();
		shown_ns = session.flushed_ns;
	} while (session_step(&session));
	if (shown)
		fputs("\033[K", stderr);
	return spared || session.triggered;
}

/* A signal asks the command to end; after that, it ends our waiting. */
static void await_command(bool terminate)
{
	struct target *target = &session.target;
	bool killed = false;

	if (!target->command)
		return;
	while (!target_exited(target)) {
		if (terminate && killed)
			return;
		if (terminate)
			killed = !kill(target->pid, SIGTERM);
		terminate = next_signal(20 * NSEC_PER_MSEC);
	}
	target_reap(target, killed);
}

static void sum_up(void)
{
	const struct recording_progress *progress = &session.progress;
	const struct output *output = &session.output;

	if (session.fell_behind)
		warning("the waits came faster than they could be written, so the recording is shorter than asked; use --min, --sample or a smaller scope");
	warning("%swrote %s waits in %s to %s; lost %s waits and %s stacks",
		session.triggered ? "a wait passed the trigger; " : "",
		format_count(output->nr_waits).text,
		format_duration(
			sub_saturating(progress->end_ns, output->head.start_ns))
			.text,
		output->path, format_count(progress->lost_waits).text,
		format_count(progress->lost_stacks).text);
}

void record_to(const char *path, const struct session_options *options)
{
	const bool raised = raise_priority();
	bool spared;

	session_prepare(&session, options);
	if (raised && session.target.command)
		setpriority(PRIO_PROCESS, session.target.pid, 0);
	block_signals();
	session_start(&session);
	session_begin_file(&session, path);
	if (target_start(&session.target)) {
		output_discard(&session.output);
		die("%s", last_error());
	}
	if (!session.target.command)
		warning("recording%s",
			options->duration_ns ? "" : "; stop with Ctrl-C");

	spared = collect();
	session_finish(&session);
	/* First, since a JVM writes the names of its code as it exits. */
	if (!spared)
		await_command(true);
	session_end_file(&session);
	sum_up();
	if (spared)
		await_command(false);
}
