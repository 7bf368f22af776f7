// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/why.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/footnotes.h"
#include "common/units.h"
#include "tracer/render/activity.h"
#include "tracer/render/flame.h"
#include "tracer/render/heading.h"
#include "tracer/render/wait.h"
#include "tracer/render/waiters.h"

#define LEAST_SHARE 0.01

static const struct {
	const char *key, *before, *after;
} links[NR_LINK_KINDS] = {
	[LINK_ROOT] = { "start", "", "" },
	[LINK_SLEEP] = { "sleep", "waits", " for " },
	[LINK_LOCK] = { "lock", "waits for the lock ", " behind " },
	[LINK_BIRTH] = { "birth", "is started or first woken", " by " },
	[LINK_STAGE] = { "stage", "stage ", " on " },
	[LINK_QUEUE] = { "queue", "queued for stage ", " behind " },
};

/* Raw bytes, for free(). A flame graph merges threads, so it gets no id. */
static char *link_words(const struct path_node *node, bool with_ids)
{
	const struct link_key *key = &node->key;
	const bool renamed = !streq(key->process, key->comm);
	char ids[32] = "";

	if (with_ids && node->tids.nr == 1)
		snprintf(ids, sizeof(ids), "/%" PRIu32,
			 *(const uint32_t *)map_key(node->tids.values[0]));
	else if (with_ids)
		snprintf(ids, sizeof(ids), " (%zu threads)", node->tids.nr);
	return xasprintf("%s%s%s%s%s%s%s%s%s%s%s", links[key->kind].before,
			 key->kind == LINK_SLEEP && key->name ? " in " : "",
			 key->name ?: "", key->detail ? " (" : "",
			 key->detail ?: "", key->detail ? ")" : "",
			 links[key->kind].after,
			 *key->comm ? key->comm : "[unknown]", ids,
			 renamed && *key->process ? " of " : "",
			 renamed ? key->process : "");
}

struct tree {
	FILE *out;
	uint64_t total_ns, least_ns;
};

/* Frees @words. */
static void print_line(const struct tree *tree, size_t depth, uint64_t ns,
		       char *words)
{
	char *text = escape_name(words);

	fprintf(tree->out, "%6s %7s  %*s%s\n",
		format_percent(ratio(ns, tree->total_ns)).text,
		format_duration(ns).text, 2 * (int)depth, "", text);
	free(text);
	free(words);
}

/* The node's own time and its children, as one list with most time first. */
// NOLINTNEXTLINE(misc-no-recursion): PATH_MAX_DEPTH bounds it
static void print_below(const struct tree *tree, const struct path_node *node,
			size_t depth)
{
	const struct map *rows = &node->own.rows, *children = &node->children;
	uint64_t rest_ns = node->ns;

	for (size_t r = 0, c = 0; r < rows->nr || c < children->nr;) {
		const struct activity *row = r < rows->nr ? rows->values[r] :
							    NULL;
		const struct path_node *child =
			c < children->nr ? children->values[c] : NULL;

		if (row && (!child || row->ns >= child->ns)) {
			if (row->ns < tree->least_ns)
				break;
			print_line(tree, depth, row->ns,
				   activity_words(&row->key));
			rest_ns -= row->ns;
			r++;
		} else if (child) {
			if (child->ns < tree->least_ns)
				break;
			print_line(tree, depth, child->ns,
				   link_words(child, true));
			print_below(tree, child, depth + 1);
			rest_ns -= child->ns;
			c++;
		}
	}
	if (rest_ns >= tree->least_ns)
		print_line(tree, depth, rest_ns, xstrdup("in smaller parts"));
}

static void print_path(FILE *out, const struct why *why, bool whole)
{
	const struct path *path = &why->path;
	const uint64_t ns = path->top.ns;
	const struct tree tree = {
		out, ns, whole ? 1 : 1 + round_u64(LEAST_SHARE * (double)ns)
	};
	char *subject = escape_name(why->subject);

	print_wrapped(out, 0, "The critical path of %s, %s in all:", subject,
		      format_duration(ns).text);
	fprintf(out, "%6s %7s\n", "SHARE", "TIME");
	print_below(&tree, &path->top, 0);
	if (path->nr_followed < path->nr_chosen)
		print_wrapped(
			out, 0,
			"The times are those of %s of the waits, from all over the recording.",
			format_count(path->nr_followed).text);
	if (ratio(path->spinning_ns, ns) >= MUCH_SPINNING)
		print_wrapped(
			out, 0,
			"%s of the path is spinning. To the kernel that is work, so the path does not lead on to what it waited for.",
			format_percent(ratio(path->spinning_ns, ns)).text);
	putc('\n', out);
	free(subject);
}

static void table_thread(struct table *table, const struct thread *thread,
			 size_t nr_more)
{
	char *comm = escape_name(thread->comm);

	if (nr_more)
		table_cell(table, "%s/%" PRIu32 " and %zu more", comm,
			   thread->tid, nr_more);
	else
		table_cell(table, "%s/%" PRIu32, comm, thread->tid);
	free(comm);
}

static void print_knots(FILE *out, const struct knots *knots, size_t top)
{
	struct table *table;

	if (!knots->nr) {
		fputs("No thread kept others waiting for long.\n", out);
		return;
	}
	fputs("In the whole recording, threads end up waiting for these:\n",
	      out);
	table = table_new(
		(const char *[]){ "KNOT", ">WAITED FOR", "PROCESS", NULL });
	for (size_t i = 0; i < knots->nr && i < top; i++) {
		const struct knot *knot = &knots->list[i];
		const struct thread *first = &knot->threads[0]->thread;

		table_thread(table, first, knot->nr - 1);
		table_cell(table, "%s", format_duration(knot->waited_ns).text);
		table_name(table, first->process);
		note_activities(table, knot->nr == 1 ? "was" : "were", 5,
				&knot->activities, first->process);
	}
	table_print(table, out);
	print_left_out(out, knots->nr, top);
}

static const struct absence *last_sleep(const struct thread_history *thread)
{
	return &thread->absences[thread->nr - 1];
}

static void print_circle(FILE *out, const struct circle *circle)
{
	struct table *table = table_new((const char *[]){
		"ASLEEP IN", "KIND", ">AGE", "THREAD", NULL });

	print_wrapped(
		out, 0,
		"POSSIBLE DEADLOCK: each of %zu threads is asleep, and so far only the next one has woken it.",
		circle->nr);
	for (size_t i = 0; i < circle->nr; i++) {
		const struct absence *sleep = last_sleep(circle->threads[i]);

		table_name(table, sleep->site->name);
		table_text(table, sleep->site->kind ?: "-");
		table_cell(
			table, "%s",
			format_duration(sleep->end_ns - sleep->start_ns).text);
		table_thread(table, &circle->threads[i]->thread, 0);
	}
	table_print(table, out);
	putc('\n', out);
}

void print_why(FILE *out, const struct why *why, size_t top)
{
	const struct recording *recording = why->traced->recording;

	print_recording(out, recording);
	putc('\n', out);
	print_deadlocks(out, &why->traced->locks.waiters, top);
	for (size_t i = 0; i < why->knots.nr_circles && i < top; i++)
		print_circle(out, &why->knots.circles[i]);
	if (why->subject)
		print_path(out, why, top == SIZE_MAX);
	print_knots(out, &why->knots, top);
	putc('\n', out);
	if (!why->subject)
		fputs("No command ran to its end here. For a critical path, add --site, --wait or --request.\n",
		      out);
	print_cpu_gap(out, recording);
	print_gaps(out, recording);
	print_stack_gaps(out, recording);
}

// NOLINTNEXTLINE(misc-no-recursion): PATH_MAX_DEPTH bounds it
static void json_below(struct json *json, const struct path_node *node)
{
	json_u64(json, "total_ns", node->ns);
	json_activities(json, "own", &node->own);
	json_array(json, "children");
	for (size_t i = 0; i < node->children.nr; i++) {
		const struct path_node *child = node->children.values[i];

		json_object(json, NULL);
		json_string(json, "link", links[child->key.kind].key);
		json_string(json, "name", child->key.name);
		json_string(json, "sleep_kind", child->key.detail);
		json_string(json, "process", child->key.process);
		json_string(json, "comm", child->key.comm);
		json_ids(json, "tids", &child->tids);
		json_below(json, child);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_threads(struct json *json, const char *key,
			 const struct thread_history *const *threads, size_t nr)
{
	json_array(json, key);
	for (size_t i = 0; i < nr; i++)
		json_thread(json, NULL, &threads[i]->thread);
	json_end_array(json);
}

static void json_knots(struct json *json, const struct knots *knots, size_t top)
{
	json_array(json, "knots");
	for (size_t i = 0; i < knots->nr && i < top; i++) {
		const struct knot *knot = &knots->list[i];

		json_object(json, NULL);
		json_threads(json, "threads", knot->threads, knot->nr);
		json_u64(json, "waited_ns", knot->waited_ns);
		json_activities(json, "own", &knot->activities);
		json_end_object(json);
	}
	json_end_array(json);
	json_array(json, "possible_deadlocks");
	for (size_t i = 0; i < knots->nr_circles && i < top; i++)
		json_threads(json, NULL, knots->circles[i].threads,
			     knots->circles[i].nr);
	json_end_array(json);
}

void json_why(FILE *out, const struct why *why, size_t top)
{
	const struct path *path = &why->path;
	struct json json = { .out = out };

	json_begin_document(&json, "why");
	json_recording(&json, "recording", why->traced->recording);
	if (why->subject) {
		json_object(&json, "path");
		json_string(&json, "subject", why->subject);
		json_u64_or_null(&json, "waits", path->nr_chosen,
				 path->nr_chosen);
		json_u64_or_null(&json, "waits_followed", path->nr_chosen,
				 path->nr_followed);
		json_u64(&json, "spinning_ns", path->spinning_ns);
		json_below(&json, &path->top);
		json_end_object(&json);
	} else {
		json_null(&json, "path");
	}
	json_knots(&json, &why->knots, top);
	json_waiters_members(&json, &why->traced->locks.waiters, top);
	json_end_object(&json);
}

struct folded_line {
	const struct path_node *nodes[PATH_MAX_DEPTH];
	size_t depth;
	const struct activity_key *activity;
};

static void put_line(FILE *out, const void *what)
{
	const struct folded_line *line = what;
	struct activity_key key = *line->activity;

	fputs("[path]", out);
	for (size_t i = 0; i < line->depth; i++) {
		putc(';', out);
		flame_put_name(out, link_words(line->nodes[i], false));
	}
	if (key.stack)
		flame_put_stack(out, key.stack);
	/* The stack has the name. */
	if (key.kind == ACTIVITY_CPU || key.kind == ACTIVITY_ASLEEP)
		key.name = NULL;
	fputs(";[", out);
	flame_put_name(out, activity_words(&key));
	putc(']', out);
}

// NOLINTNEXTLINE(misc-no-recursion): PATH_MAX_DEPTH bounds it
static void fold_below(struct map *lines, struct folded_line *line,
		       const struct path_node *node)
{
	for (size_t i = 0; i < node->own.by_stack.nr; i++) {
		const struct activity *activity = node->own.by_stack.values[i];

		line->activity = &activity->key;
		flame_fold(lines, put_line, line, activity->ns);
	}
	for (size_t i = 0; i < node->children.nr; i++) {
		line->nodes[line->depth++] = node->children.values[i];
		fold_below(lines, line, node->children.values[i]);
		line->depth--;
	}
}

void fold_why(FILE *out, const struct why *why)
{
	struct map lines = { 0 };

	fold_below(&lines, &(struct folded_line){ 0 }, &why->path.top);
	flame_finish(out, &lines);
}
