// SPDX-License-Identifier: GPL-2.0
/*
 * Each wait is a slice on its thread's track, with the runnable part of a sleep
 * nested in it, and the throttled part in that. A kernel lock wait may begin on
 * the CPU and span several sleeps, which then nest in it.
 *
 * Of two slices that start together, Perfetto takes the first in the file for
 * the outer one.
 */
#include "tracer/render/timeline.h"

#include <stdlib.h>

#include "tracer/analysis/sites.h"
#include "tracer/analysis/sleeps.h"
#include "tracer/render/heading.h"
#include "tracer/render/span_timeline.h"
#include "tracer/render/trace_event.h"
#include "tracer/render/wait.h"
#include "tracer/render/wait_args.h"

struct timeline {
	struct json json;
	struct recording *recording;
	const struct excerpt *excerpt;
	struct map sites;
	uint64_t nr_arrows;
};

static void name_track(struct json *json, const char *what,
		       const struct thread *thread, const char *name)
{
	if (!*name)
		return;
	begin_event(json, "M", what, thread, 0);
	json_object(json, "args");
	json_string(json, "name", name);
	json_end_object(json);
	json_end_object(json);
}

static void name_tracks(struct timeline *timeline)
{
	const struct map *threads = &timeline->recording->threads;
	/* The name that each process has so far, by its id. */
	struct map names = { 0 };

	for (size_t i = 0; i < threads->nr; i++) {
		const struct thread *thread = threads->values[i];
		char *name;

		if (!excerpt_has_thread(timeline->excerpt, thread->tid))
			continue;
		name = map_get(&names, &thread->pid, sizeof(thread->pid),
			       COMM_SIZE);
		if (!streq(name, thread->process))
			name_track(&timeline->json, "process_name", thread,
				   thread->process);
		memcpy(name, thread->process, COMM_SIZE);
		name_track(&timeline->json, "thread_name", thread,
			   thread->comm);
	}
	map_free(&names, NULL);
}

/* An arrow's ends are slices, and the waker, being on a CPU, has none yet. */
static void draw_arrow(struct timeline *timeline, const struct period *period,
		       const struct wait *wait)
{
	const struct symbol *site =
		site_of(&timeline->sites, wait->waker_stack)->frame;
	const uint64_t id = ++timeline->nr_arrows, at = wait->runnable_ns;
	const uint64_t length = period_clamp(period, wait->end_ns) - at;
	struct json *json = &timeline->json;

	begin_slice(json, period, "wake", &wait->waker, at, at);
	if (site) {
		json_object(json, "args");
		json_frame(json, "site", site);
		json_end_object(json);
	}
	json_end_object(json);

	begin_event(json, "s", "wakeup", &wait->waker, at);
	json_string(json, "cat", "wakeup");
	json_u64(json, "id", id);
	json_end_object(json);

	/* It binds to the innermost slice, which must not be the throttled one. */
	begin_event(json, "f", "wakeup", &wait->thread,
		    wait->throttled_ns ? at : at + length / 2);
	json_string(json, "cat", "wakeup");
	json_u64(json, "id", id);
	json_string(json, "bp", "e");
	json_end_object(json);
}

/* Only its sum is known. Like 'requests', this puts it before the queueing. */
static void draw_throttled(struct json *json, const struct period *period,
			   const struct wait *wait)
{
	const uint64_t from = wait->runnable_ns, to = from + wait->throttled_ns;

	if (from == to || wait_is_unfinished(wait) ||
	    !period_meets(period, from, to))
		return;
	begin_slice(json, period, "throttled (sum)", &wait->thread, from, to);
	json_string(json, "cat", "throttle");
	json_object(json, "args");
	json_string(json, "note",
		    "its position within the runnable time is not known");
	json_clipped(json, period, from, to);
	json_end_object(json);
	json_end_object(json);
}

static void draw_runnable(struct timeline *timeline,
			  const struct period *period, const struct wait *wait)
{
	const uint64_t from = wait->runnable_ns, to = wait->end_ns;
	const bool arrow = wait->waker.tid && from >= period->from_ns &&
			   period_has_thread(period, wait->waker.tid);
	const bool still_asleep = wait_is_unfinished(wait) && from == to;

	if (still_asleep || (from == to && !arrow) ||
	    !period_meets(period, from, to))
		return;
	begin_slice(&timeline->json, period, "runnable", &wait->thread, from,
		    to);
	json_end_object(&timeline->json);
	if (arrow)
		draw_arrow(timeline, period, wait);
}

static void draw_wait(struct timeline *timeline, const struct period *period,
		      const struct wait *wait)
{
	const bool preempted = wait->type == LOCKSTAT_EVENT_PREEMPT;
	const bool unfinished = wait_is_unfinished(wait);
	const char *kind = wait_sleep_kind(&timeline->sites, wait);
	/* Whether a quota held it is known only when it ends. */
	const char *type = preempted && unfinished ?
				   "runnable" :
				   wait_label(&timeline->sites, wait);
	char *place = place_label(wait->place);
	const char *detail = place ?: kind;
	char *name = xasprintf("%s%s%s%s", type, detail ? " " : "",
			       detail ?: "", unfinished ? " (unfinished)" : "");
	struct json *json = &timeline->json;

	begin_slice(json, period, name, &wait->thread, wait->start_ns,
		    wait->end_ns);
	json_string(json, "cat", type);
	json_object(json, "args");
	json_clipped(json, period, wait->start_ns, wait->end_ns);
	json_wait_args(json, timeline->recording, &timeline->sites, wait);
	json_end_object(json);
	json_end_object(json);
	free(name);
	free(place);

	if (wait_is_kernel_lock(wait))
		return;
	if (!preempted)
		draw_runnable(timeline, period, wait);
	draw_throttled(json, period, wait);
}

/* Draws the waits whose types have a bit in @types. */
static void draw_waits(struct timeline *timeline, unsigned int types)
{
	const struct excerpt *excerpt = timeline->excerpt;
	struct wait wait;

	recording_rewind(timeline->recording);
	while (recording_next(timeline->recording, &wait)) {
		if (!(types & 1U << wait.type))
			continue;
		recording_clip(timeline->recording, &wait);
		for (size_t i = 0; i < excerpt->nr_periods; i++)
			if (period_has_wait(&excerpt->periods[i], &wait))
				draw_wait(timeline, &excerpt->periods[i],
					  &wait);
	}
}

void print_timeline(FILE *out, struct recording *recording,
		    const struct span_log *log, const struct excerpt *excerpt)
{
	struct timeline timeline = { { .out = out }, recording, excerpt };
	const unsigned int outer = 1U << LOCKSTAT_EVENT_KERNEL_SLEEP;
	struct json *json = &timeline.json;

	json_object(json, NULL);
	json_string(json, "displayTimeUnit", "ns");
	json_recording(json, "otherData", recording);
	json_array(json, "traceEvents");
	name_tracks(&timeline);

	/* Outermost first: all that a period cuts starts together. */
	if (log)
		timeline_spans(json, log, excerpt);
	draw_waits(&timeline, outer);
	draw_waits(&timeline, ~outer);

	json_end_array(json);
	json_end_object(json);
	map_free(&timeline.sites, NULL);
}
