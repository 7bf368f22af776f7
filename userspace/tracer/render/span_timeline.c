// SPDX-License-Identifier: GPL-2.0
/*
 * A request is an asynchronous slice of its first worker's process, with the
 * stages and queues of its critical path nested in it. Each stage is also a
 * slice on its worker's track, where the thread's waits nest in it. Critical
 * sections need not nest in one another, so they are asynchronous too. So are
 * the stages of an event loop.
 */
#include "tracer/render/span_timeline.h"

#include <stdlib.h>

#include "tracer/render/trace_event.h"

struct canvas {
	struct json *json;
	const struct excerpt *excerpt;
	const struct period *period;
	uint64_t nr_tracks;
};

struct track {
	const struct canvas *canvas;
	const char *category;
	uint64_t id;
	const struct thread *thread;
	const struct request *request;
};

static void end_with_args(const struct canvas *canvas,
			  const struct request *request, uint64_t from,
			  uint64_t to)
{
	json_object(canvas->json, "args");
	json_string(canvas->json, "request", request->id);
	json_clipped(canvas->json, canvas->period, from, to);
	json_end_object(canvas->json);
	json_end_object(canvas->json);
}

static void begin_mark(const struct track *track, const char *phase,
		       const char *name, uint64_t ns)
{
	struct json *json = track->canvas->json;
	char id[24];

	snprintf(id, sizeof(id), "0x%" PRIx64, track->id);
	begin_event(json, phase, name, track->thread,
		    period_clamp(track->canvas->period, ns));
	json_string(json, "cat", track->category);
	json_object(json, "id2");
	json_string(json, "local", id);
	json_end_object(json);
}

static void open_async(const struct track *track, const char *name,
		       uint64_t from, uint64_t to)
{
	begin_mark(track, "b", name, from);
	end_with_args(track->canvas, track->request, from, to);
}

static void close_async(const struct track *track, const char *name,
			uint64_t to)
{
	begin_mark(track, "e", name, to);
	/* The beginning has said whether it is clipped. */
	to = period_clamp(track->canvas->period, to);
	end_with_args(track->canvas, track->request, to, to);
}

static void draw_async(const struct track *track, const char *prefix,
		       const char *name, uint64_t from, uint64_t to)
{
	char *title;

	if (from >= to || !period_meets(track->canvas->period, from, to))
		return;
	title = xasprintf("%s%s", prefix, name);
	open_async(track, title, from, to);
	close_async(track, title, to);
	free(title);
}

static const struct thread *thread_of(const struct worker *worker)
{
	return &worker->history->thread;
}

static const char *span_title(const struct span *span)
{
	return span->worker ? span->stage->name : span->peer;
}

/* Returns the innermost span that stays open. */
static const struct span *close_up_to(const struct track *track,
				      const struct span *open,
				      const struct span *ancestor)
{
	for (; open && open != ancestor; open = open->parent)
		close_async(track, span_title(open), open->critical_ns);
	return open;
}

static void draw_path(const struct track *track)
{
	const struct span *open = NULL;

	for (size_t i = 0; i < track->request->nr_spans; i++) {
		const struct span *span = &track->request->spans[i];

		if (!span_is_on_path(span) ||
		    !period_meets(track->canvas->period, span->queued_ns,
				  span->critical_ns))
			continue;
		open = close_up_to(track, open, span->parent);
		draw_async(track, "queue for ", span->stage->name,
			   span->queued_ns,
			   min_u64(span->start_ns, span->critical_ns));
		if (span->start_ns >= span->critical_ns ||
		    !period_meets(track->canvas->period, span->start_ns,
				  span->critical_ns))
			continue;
		open_async(track, span_title(span), span->start_ns,
			   span->critical_ns);
		open = span;
	}
	close_up_to(track, open, NULL);
}

/*
 * Perfetto makes a track for each name that an outermost slice has. That suits
 * the few requests that are asked for. All of them together need one name.
 */
static void draw_request(struct canvas *canvas, const struct request *request)
{
	const uint64_t from = request->arrival_ns, to = request->end_ns;
	const bool all = !canvas->excerpt->requests.nr;
	struct track track = { canvas, "request", 0,
			       thread_of(request->spans->worker), request };
	char *name;

	if (!period_meets(canvas->period, from, to) ||
	    !(all || excerpt_names_request(canvas->excerpt, request)))
		return;
	track.id = ++canvas->nr_tracks;
	name = xasprintf("request %s", request->id);
	if (all)
		open_async(&track, "request", from, to);
	open_async(&track, name, from, to);
	draw_path(&track);
	close_async(&track, name, to);
	if (all)
		close_async(&track, "request", to);
	free(name);
}

/* Other requests' stages stay: they are what a request queued behind. */
static void draw_span(struct canvas *canvas, const struct span *span)
{
	const struct thread *thread =
		span_thread(span) ? thread_of(span->worker) : NULL;
	char *name = NULL;

	if (!thread ||
	    !period_meets(canvas->period, span->start_ns, span->end_ns) ||
	    !period_has_thread(canvas->period, thread->tid))
		return;
	if (excerpt_names_request(canvas->excerpt, span->request))
		name = xasprintf("%s (request %s)", span->stage->name,
				 span->request->id);
	if (span->worker->overlap[0]) {
		const struct track track = { canvas, "stage",
					     ++canvas->nr_tracks, thread,
					     span->request };

		draw_async(&track, "", name ?: span->stage->name,
			   span->start_ns, span->end_ns);
	} else {
		begin_slice(canvas->json, canvas->period,
			    name ?: span->stage->name, thread, span->start_ns,
			    span->end_ns);
		json_string(canvas->json, "cat", "stage");
		end_with_args(canvas, span->request, span->start_ns,
			      span->end_ns);
	}
	free(name);
}

static void draw_section(struct canvas *canvas, const struct section *section)
{
	const struct track track = { canvas, "hold", ++canvas->nr_tracks,
				     thread_of(section->span->worker),
				     section->span->request };

	if (period_has_thread(canvas->period, track.thread->tid))
		draw_async(&track, "hold ", section->lock->name,
			   section->start_ns, section->end_ns);
}

void timeline_spans(struct json *json, const struct span_log *log,
		    const struct excerpt *excerpt)
{
	struct canvas canvas = { json, excerpt };

	for (size_t p = 0; p < excerpt->nr_periods; p++) {
		canvas.period = &excerpt->periods[p];
		for (size_t i = 0; i < log->requests.nr; i++)
			draw_request(&canvas, log->requests.values[i]);
		for (size_t i = 0; i < log->nr_spans; i++)
			draw_span(&canvas, &log->spans[i]);
		for (size_t i = 0; i < log->nr_sections; i++)
			draw_section(&canvas, &log->sections[i]);
	}
}
