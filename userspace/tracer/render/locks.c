// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/locks.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/snapshot/testimony.h"
#include "tracer/analysis/weights.h"
#include "tracer/render/activity.h"
#include "tracer/render/heading.h"
#include "tracer/render/others.h"
#include "tracer/render/sums.h"
#include "tracer/render/wait.h"
#include "tracer/render/waiters.h"

#define SITES_SHOWN 3

static void note_sites(struct table *table, const char *verb,
		       const struct lock *lock, const struct shares *shares,
		       struct sum_marks *marks)
{
	for (size_t i = 0; i < shares->tallies.nr && i < SITES_SHOWN; i++) {
		const struct tally *tally = shares->tallies.values[i];
		char *site = frame_text(tally->site);
		char *share = xasprintf(
			"%s%s", estimate_mark(shares->estimated, marks),
			format_percent(ratio(tally->ns, sum_ns(&lock->waits)))
				.text);

		table_note(table, "%-8s %*s  %s", i ? "" : verb,
			   shares->estimated ? 7 : 5, share, site);
		free(share);
		free(site);
	}
}

/* A wait under way has no convoy figure, so it is not in the whole either. */
static void table_convoy(struct table *table, const struct lock *lock,
			 struct sum_marks *marks)
{
	const uint64_t ns = add_saturating(lock->convoy_throttled_ns,
					   lock->convoy_preempted_ns);

	if (lock->has_convoy)
		table_cell(table, "%s%s",
			   estimate_mark(lock->waits.estimated, marks),
			   format_percent(ratio(ns, lock->waits.lengths.sum_ns))
				   .text);
	else
		table_text(table, "-");
}

static void table_processes(struct table *table, const struct lock *lock)
{
	char *process = escape_name(lock->waiter.process);

	if (lock->processes.nr == 1)
		table_cell(table, "%s/%" PRIu32, process, lock->waiter.pid);
	else if (lock_is_private(lock->kind))
		table_cell(table, "%s, %zu processes", process,
			   lock->processes.nr);
	else
		table_cell(table, "%zu processes", lock->processes.nr);
	free(process);
}

static void note_strangers(struct table *table, const struct lock *lock)
{
	for (size_t i = 0; i < lock->strangers.nr && i < SITES_SHOWN; i++) {
		const struct stranger *stranger = lock->strangers.values[i];
		const struct map *pids = &stranger->pids;
		char *process = escape_name(stranger->process);
		char *which = pids->nr > 1 ?
				      xasprintf(", %zu processes", pids->nr) :
				      xasprintf("/%" PRIu32,
						*(const uint32_t *)map_key(
							pids->values[0]));

		table_note(table, "%-8s %*s  %s%s", i ? "" : "freed by",
			   lock->waiting.estimated ? 7 : 5,
			   format_percent(
				   ratio(stranger->ns, sum_ns(&lock->waits)))
				   .text,
			   process, which);
		free(which);
		free(process);
	}
}

/* NULL if nothing is known. */
static const struct activities *holder_of(const struct map *holders,
					  const struct lock *lock)
{
	return map_find(holders, &lock, sizeof(void *));
}

static void add_lock_row(struct table *table, const struct lock *lock,
			 const struct activities *holder,
			 struct sum_marks *marks)
{
	table_name(table, lock->name);
	table_sum(table, &lock->waits, marks);
	table_p99(table, &lock->waits, marks);
	table_p99(table, &lock->handoffs, marks);
	table_convoy(table, lock, marks);
	if (lock->instances.nr > 1)
		table_cell(table, "%zu %s", lock->instances.nr,
			   lock_kind_names[lock->kind]);
	else
		table_cell(table, "%s", lock_kind_names[lock->kind]);
	table_processes(table, lock);
	note_error(table, "LOST", &lock->waits);
	note_sites(table, "waits", lock, &lock->waiting, marks);
	note_sites(table, "releases", lock, &lock->releasing, marks);
	note_strangers(table, lock);
	if (holder)
		note_activities(table, "holder",
				lock->waiting.estimated ? 7 : 5, holder,
				lock->waiter.process);
}

static void print_rows(FILE *out, const struct lock_report *report,
		       const struct map *holders, size_t top,
		       struct sum_marks *marks)
{
	struct table *table = table_new((const char *[]){
		"LOCK", ">LOST", ">WAITS", ">P99", ">HANDOFF P99", ">CONVOY",
		"KIND", "PROCESS", NULL });

	for (size_t i = 0; i < report->locks.nr && i < top; i++)
		add_lock_row(table, report->locks.values[i],
			     holder_of(holders, report->locks.values[i]),
			     marks);
	table_print(table, out);
	print_left_out(out, report->locks.nr, top);
}

/* Every wait is in the recording, and each sleep is known to be no lock's. */
static bool rules_out_locks(const struct recording *recording,
			    const struct lock_report *report)
{
	return !report->others.has_unknown && !report->has_go &&
	       !recording->head.min_ns && recording->head.sample_period <= 1 &&
	       !recording->progress.lost_waits &&
	       !(recording->head.flags & RECORDING_NO_KERNEL_LOCKS);
}

static void print_no_rows(FILE *out, const struct recording *recording,
			  const struct lock_report *report)
{
	if (is_chosen_only(recording))
		fputs("None of the waits that have a stack was for a lock.\n",
		      out);
	else if (report->nr_unexplained)
		fprintf(out,
			"No wait is known to be for a lock, but %s of the parks got no stack, and may be.\n",
			format_count(report->nr_unexplained).text);
	else if (rules_out_locks(recording, report))
		fputs("No thread slept on a lock.\n", out);
	else
		fputs("No wait is known to be for a lock.\n", out);
}

static void print_parks(FILE *out, const struct lock_report *report, size_t top,
			struct sum_marks *marks)
{
	struct table *table = table_new(
		(const char *[]){ "#", ">PARKED", ">WAITS", ">P99", NULL });

	for (size_t i = 0; i < report->parks.nr && i < top; i++) {
		const struct parks *parks = report->parks.values[i];

		table_cell(table, "%zu", i + 1);
		table_sum(table, &parks->waits, marks);
		table_p99(table, &parks->waits, marks);
		note_error(table, "PARKED", &parks->waits);
		if (!parks->stack)
			table_note(table, "[no stack]");
		for (size_t f = 0; parks->stack && f < parks->stack->nr_frames;
		     f++) {
			char *frame = frame_text(parks->stack->frames[f]);

			table_note(table, "%s", frame);
			free(frame);
		}
		if (parks->stack && parks->stack->cut)
			table_note(table, "%s",
				   stack_cut_label(parks->stack->cut));
	}
	putc('\n', out);
	table_print(table, out);
	print_left_out(out, report->parks.nr, top);
}

void print_locks(FILE *out, const struct recording *recording,
		 const struct lock_report *report, const struct map *holders,
		 size_t top, bool parks)
{
	struct sum_marks marks = { 0 };

	print_recording(out, recording);
	putc('\n', out);
	print_deadlocks(out, &report->waiters, top);
	if (report->locks.nr)
		print_rows(out, report, holders, top, &marks);
	else
		print_no_rows(out, recording, report);
	print_waiters(out, &report->waiters, top);
	print_others(out, &report->others, top, &marks);
	if (parks && report->parks.nr)
		print_parks(out, report, top, &marks);

	putc('\n', out);
	print_sum_marks(out, &marks);
	if (report->hidden_ns)
		print_wrapped(
			out, 0,
			"Perhaps %s of the parks' time was spent on locks that no chosen stack revealed.",
			format_duration(report->hidden_ns).text);
	if (report->waiters.nr && recording->head.sample_period > 1)
		print_wrapped(
			out, 0,
			"All waits under way are counted, so they weigh more in LOST than the sampled ones.");
	if (holders->nr && recording->head.flags & RECORDING_STACKS)
		print_cpu_gap(out, recording);
	if (report->has_go)
		print_wrapped(out, 0, GO_LOCKS_UNSEEN);
	print_gaps(out, recording);
	print_stack_gaps(out, recording);
}

static void json_sites(struct json *json, const char *key,
		       const struct shares *shares)
{
	json_array(json, key);
	for (size_t i = 0; i < shares->tallies.nr; i++) {
		const struct tally *tally = shares->tallies.values[i];
		const struct symbol *site = tally->site;

		json_object(json, NULL);
		json_frame(json, "site", site);
		json_string(json, "function", *site->name ? site->name : NULL);
		json_string(json, "file", *site->file ? site->file : NULL);
		json_u64_or_null(json, "address", site->kind == SYMBOL_CODE,
				 site->address);
		json_u64(json, "count", tally->count);
		json_u64(json, "total_ns", tally->ns);
		json_bool(json, "estimated", shares->estimated);
		json_u64(json, "error_ns", tally->error_ns);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_strangers(struct json *json, const struct lock *lock)
{
	json_array(json, "freed_by");
	for (size_t i = 0; i < lock->strangers.nr; i++) {
		const struct stranger *stranger = lock->strangers.values[i];

		json_object(json, NULL);
		json_string(json, "process", stranger->process);
		json_ids(json, "pids", &stranger->pids);
		json_u64(json, "total_ns", stranger->ns);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_lock(struct json *json, const struct lock *lock,
		      const struct activities *holder)
{
	json_object(json, NULL);
	json_string(json, "name", lock->name);
	json_string(json, "kind", lock_kind_names[lock->kind]);
	json_u64_or_null(json, "instances", lock->instances.nr,
			 lock->instances.nr);
	json_string(json, "process", lock->waiter.process);
	json_ids(json, "pids", &lock->processes);
	json_sum(json, "wait", &lock->waits);
	json_sum(json, "handoff", &lock->handoffs);
	json_u64_or_null(json, "convoy_throttled_ns", lock->has_convoy,
			 lock->convoy_throttled_ns);
	json_u64_or_null(json, "convoy_preempted_ns", lock->has_convoy,
			 lock->convoy_preempted_ns);
	json_sites(json, "waiting_sites", &lock->waiting);
	json_sites(json, "releasing_sites", &lock->releasing);
	json_strangers(json, lock);
	if (holder)
		json_activities(json, "holder", holder);
	else
		json_null(json, "holder");
	json_end_object(json);
}

void json_locks(FILE *out, const struct recording *recording,
		const struct lock_report *report, const struct map *holders,
		size_t top, bool parks)
{
	struct json json = { .out = out };

	json_begin_document(&json, "locks");
	json_recording(&json, "recording", recording);
	json_bool(&json, "has_go", report->has_go);
	json_array(&json, "locks");
	for (size_t i = 0; i < report->locks.nr && i < top; i++)
		json_lock(&json, report->locks.values[i],
			  holder_of(holders, report->locks.values[i]));
	json_end_array(&json);
	json_waiters_members(&json, &report->waiters, top);
	json_others_members(&json, &report->others, top);

	json_u64(&json, "park_count", sum_count(&report->all_parks));
	json_u64(&json, "park_total_ns", sum_ns(&report->all_parks));
	json_bool(&json, "park_estimated", report->all_parks.estimated);
	json_u64_or_null(&json, "park_error_ns",
			 sum_has_error(&report->all_parks),
			 sum_error_ns(&report->all_parks));
	json_u64(&json, "hidden_lock_ns", report->hidden_ns);
	if (parks) {
		json_array(&json, "parks");
		for (size_t i = 0; i < report->parks.nr && i < top; i++) {
			const struct parks *entry = report->parks.values[i];

			json_object(&json, NULL);
			json_stack(&json, "stack", entry->stack);
			json_sum(&json, "wait", &entry->waits);
			json_end_object(&json);
		}
		json_end_array(&json);
	}
	json_end_object(&json);
}
