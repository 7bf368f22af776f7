// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/waiters.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/footnotes.h"
#include "common/table.h"
#include "common/units.h"
#include "tracer/analysis/locks.h"
#include "tracer/render/wait.h"

/* A busy lock has waiters at any moment, and its row says all about those. */
#define NOTABLE_NS (10 * NSEC_PER_MSEC)

static bool may_be_older(const struct waiter *waiter)
{
	return waiter->wait.flags & LOCKSTAT_EVENT_NO_START;
}

static struct table *waiter_table(const char *title)
{
	return table_new(
		(const char *[]){ title, ">AGE", "THREAD", "PROCESS", NULL });
}

static void table_id(struct table *table, const char *name, uint32_t id)
{
	char *text = escape_name(name);

	table_cell(table, "%s/%" PRIu32, text, id);
	free(text);
}

static void note_holder(struct table *table, const struct waiter *waiter)
{
	char *name = escape_name(
		waiter->holder ? waiter->holder->wait.thread.comm : "");

	table_note(table, "%-8s %s%s%" PRIu32, "held by",
		   waiter->holder ? name : "thread ", waiter->holder ? "/" : "",
		   waiter->wait.holder_tid);
	free(name);
}

static void add_waiter(struct table *table, const struct waiter *waiter)
{
	const struct wait *wait = &waiter->wait;
	char *site = waiter->site ? frame_text(waiter->site) : NULL;

	/* A row of heap locks may hold both sides of a deadlock. */
	if (waiter->lock->kind == LOCK_HEAP)
		table_cell(table, "heap lock 0x%" PRIx64,
			   LOCK_ALIGN(wait->address));
	else
		table_name(table, waiter->lock->name);
	table_cell(table, "%s%s", may_be_older(waiter) ? "over " : "",
		   format_duration(wait_ns(wait)).text);
	table_id(table, wait->thread.comm, wait->thread.tid);
	table_id(table, wait->thread.process, wait->thread.pid);
	table_note(table, "%-8s %s", "in", site ?: "[no stack]");
	if (wait->holder_tid)
		note_holder(table, waiter);
	if (!waiter_is_asleep(waiter))
		table_note(
			table, "%-8s %s ago, and has not run since", "woken",
			format_duration(wait->end_ns - wait->runnable_ns).text);
	free(site);
}

void print_deadlocks(FILE *out, const struct waiters *waiters, size_t top)
{
	for (size_t i = 0; i < waiters->nr_deadlocks && i < top; i++) {
		const struct deadlock *deadlock = &waiters->deadlocks[i];
		const struct waiter *waiter = deadlock->first;
		struct table *table = waiter_table("WAITS FOR");

		if (deadlock->nr_threads == 1)
			fputs("DEADLOCK: a thread waits for a lock that it holds itself.\n",
			      out);
		else
			fprintf(out,
				"DEADLOCK: each of %zu threads waits for a lock that the next one holds.\n",
				deadlock->nr_threads);
		for (size_t t = 0; t < deadlock->nr_threads; t++) {
			add_waiter(table, waiter);
			waiter = waiter->holder;
		}
		table_print(table, out);
		if (i + 1 == top)
			print_left_out(out, waiters->nr_deadlocks, top);
		putc('\n', out);
	}
}

void print_waiters(FILE *out, const struct waiters *waiters, size_t top)
{
	struct table *table;
	size_t nr = 0;

	while (nr < waiters->nr &&
	       wait_ns(&waiters->threads[nr].wait) >= NOTABLE_NS)
		nr++;
	if (!nr)
		return;

	table = waiter_table("STILL WAITING FOR");
	for (size_t i = 0; i < nr && i < top; i++)
		add_waiter(table, &waiters->threads[i]);
	putc('\n', out);
	table_print(table, out);
	print_left_out(out, nr, top);
	if (nr < waiters->nr)
		fprintf(out, "%zu more had waited for under %s.\n",
			waiters->nr - nr, format_duration(NOTABLE_NS).text);
}

static void json_waiter(struct json *json, const struct waiter *waiter)
{
	const struct wait *wait = &waiter->wait;

	json_object(json, NULL);
	json_thread(json, "thread", &wait->thread);
	json_string(json, "process", wait->thread.process);
	json_string(json, "lock", waiter->lock->name);
	json_string(json, "kind", lock_kind_names[waiter->lock->kind]);
	json_u64_or_null(json, "address", wait_is_futex(wait) && wait->address,
			 wait->address);
	json_u64(json, "age_ns", wait_ns(wait));
	json_bool(json, "may_be_older", may_be_older(waiter));
	json_bool(json, "asleep", waiter_is_asleep(waiter));
	json_u64_or_null(json, "holder_tid", wait->holder_tid,
			 wait->holder_tid);
	json_frame(json, "site", waiter->site);
	json_stack(json, "stack", wait->stack);
	json_end_object(json);
}

static void json_deadlock(struct json *json, const struct deadlock *deadlock)
{
	const struct waiter *waiter = deadlock->first;

	json_object(json, NULL);
	json_array(json, "threads");
	for (size_t t = 0; t < deadlock->nr_threads; t++) {
		json_waiter(json, waiter);
		waiter = waiter->holder;
	}
	json_end_array(json);
	json_end_object(json);
}

void json_waiters_members(struct json *json, const struct waiters *waiters,
			  size_t top)
{
	json_u64(json, "waiting_count", waiters->nr);
	json_array(json, "waiting");
	for (size_t i = 0; i < waiters->nr && i < top; i++)
		json_waiter(json, &waiters->threads[i]);
	json_end_array(json);

	json_u64(json, "deadlock_count", waiters->nr_deadlocks);
	json_array(json, "deadlocks");
	for (size_t i = 0; i < waiters->nr_deadlocks && i < top; i++)
		json_deadlock(json, &waiters->deadlocks[i]);
	json_end_array(json);
}
