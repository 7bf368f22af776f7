// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/slowest.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "common/units.h"
#include "tracer/analysis/sites.h"
#include "tracer/analysis/sleeps.h"
#include "tracer/analysis/weights.h"
#include "tracer/render/heading.h"
#include "tracer/render/wait.h"

static void table_time(struct table *table, uint64_t ns)
{
	table_cell(table, "%s", ns ? format_duration(ns).text : "-");
}

/* Frees @name, and leaves out the note if it is NULL. */
static void note_name(struct table *table, const char *title, char *name)
{
	char *text = name ? escape_name(name) : NULL;

	if (text)
		table_note(table, "%-9s %s", title, text);
	free(text);
	free(name);
}

static char *label_or_null(const struct symbol *frame)
{
	return frame ? symbol_exact_label(frame) : NULL;
}

static char *waker_label(struct map *sites, const struct wait *wait)
{
	char *site = label_or_null(site_of(sites, wait->waker_stack)->frame);
	char *label = xasprintf("%s/%" PRIu32 "%s%s", wait->waker.comm,
				wait->waker.tid, site ? " in " : "",
				site ?: "");

	free(site);
	return label;
}

static void add_times(struct table *table, const struct recording *recording,
		      const struct slow_wait *slow)
{
	const struct wait *wait = &slow->wait;

	table_time(table, slow->rank_ns);
	table_time(table, wait_is_kernel_lock(wait) ? 0 : wait_asleep_ns(wait));
	if (wait_queued_is_known(wait))
		table_time(table, wait_queued_ns(wait));
	else
		table_text(table, "?");
	if (wait_is_unfinished(wait))
		table_text(table, "?");
	else
		table_time(table, wait->throttled_ns);
	table_cell(table, "%" PRIu32, wait->cpu);
	if (wait_is_unfinished(wait))
		table_text(table, "not yet");
	else
		table_cell(table, "%.6fs",
			   (double)sub_saturating(wait->end_ns,
						  recording->head.start_ns) /
				   NSEC_PER_SEC);
}

static void note_unfinished(struct table *table, const struct wait *wait)
{
	const char *older = wait->flags & LOCKSTAT_EVENT_NO_START ?
				    "; it may have begun earlier" :
				    "";

	if (wait->runnable_ns < wait->end_ns)
		table_note(
			table,
			"under way runnable for %s when the recording ended%s",
			format_duration(wait->end_ns - wait->runnable_ns).text,
			older);
	else
		table_note(table,
			   "under way still waiting when the recording ended%s",
			   older);
}

/* With no stack rate, the notes after the table say all that is known. */
static void note_missing_stack(struct table *table,
			       const struct recording *recording,
			       const struct wait *wait)
{
	const enum stack_state state = wait_stack_state(recording, wait);

	if (!recording->head.stack_rate || wait_is_kernel_lock(wait))
		return;
	if (state == STACK_NOT_CHOSEN)
		table_note(table, "stack     not chosen");
	else if (state == STACK_LOST)
		table_note(table,
			   "stack     lost, unless this is a kernel thread");
}

static void add_row(struct table *table, const struct recording *recording,
		    struct map *sites, const struct slow_wait *slow)
{
	const struct wait *wait = &slow->wait;
	const char *culprit = wait_culprit(recording, wait);
	const char *sleep = wait_sleep_kind(sites, wait);
	char *comm = escape_name(wait->thread.comm);

	table_cell(table, "%s/%" PRIu32, comm, wait->thread.tid);
	table_text(table, slow->label);
	add_times(table, recording, slow);
	free(comm);

	if (wait_is_unfinished(wait))
		note_unfinished(table, wait);
	if (wait->cgroup_row != recording->head.scope_row)
		note_name(table, "cgroup",
			  cgroup_name(recording, wait->cgroup_row));
	if (sleep)
		table_note(table, "sleep     %s", sleep);
	note_name(table, "on", place_label(wait->place));
	note_name(table, "in", label_or_null(wait_site(sites, wait)->frame));
	note_missing_stack(table, recording, wait);
	if (wait->waker.tid)
		note_name(table, "waker", waker_label(sites, wait));
	if (!wait_is_unfinished(wait) &&
	    (wait->convoy_throttled_ns || wait->convoy_preempted_ns))
		table_note(
			table,
			"convoy    a thread ahead was throttled for %s, preempted for %s",
			format_duration(wait->convoy_throttled_ns).text,
			format_duration(wait->convoy_preempted_ns).text);
	if (culprit && wait->culprit_ns) {
		char *name = *culprit == '/' ?
				     cgroup_name(recording, wait->culprit_row) :
				     NULL;

		note_name(table, "CPU held",
			  xasprintf("%s by %s",
				    format_duration(wait->culprit_ns).text,
				    name ?: culprit));
		free(name);
	}
}

void print_slowest(FILE *out, const struct recording *recording,
		   const struct slow_wait *waits, size_t nr)
{
	struct map sites = { 0 };

	print_recording(out, recording);
	putc('\n', out);
	if (nr) {
		struct table *table = table_new((const char *[]){
			"THREAD", "TYPE", ">DELAY", ">ASLEEP", ">QUEUED",
			">THROTTLED", ">CPU", ">ENDED", NULL });

		for (size_t i = 0; i < nr; i++)
			add_row(table, recording, &sites, &waits[i]);
		table_print(table, out);
	} else if (is_chosen_only(recording)) {
		fputs("None of the waits that have a stack was a delay.\n",
		      out);
	} else {
		fputs("No thread was delayed.\n", out);
	}
	if (is_chosen_only(recording))
		fputs("Short waits may be missing: the shorter a wait, the less likely it was kept.\n",
		      out);
	print_gaps(out, recording);
	print_stack_gaps(out, recording);
	map_free(&sites, NULL);
}

void json_slowest(FILE *out, const struct recording *recording,
		  const struct slow_wait *waits, size_t nr)
{
	struct json json = { .out = out };
	struct map sites = { 0 };

	json_begin_document(&json, "slowest");
	json_recording(&json, "recording", recording);
	json_array(&json, "waits");
	for (size_t i = 0; i < nr; i++) {
		const struct wait *wait = &waits[i].wait;

		json_object(&json, NULL);
		json_string(&json, "type", waits[i].label);
		json_thread(&json, "thread", &wait->thread);
		json_u64(&json, "start_ns", wait->start_ns);
		json_u64(&json, "total_ns", wait_ns(wait));
		json_u64(&json, "delay_ns", waits[i].delay_ns);
		json_wait_members(&json, recording, &sites, wait);
		json_stack(&json, "stack", wait->stack);
		json_stack(&json, "kernel_stack", wait->kernel_stack);
		json_thread(&json, "waker", &wait->waker);
		json_stack(&json, "waker_stack", wait->waker_stack);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	map_free(&sites, NULL);
}
