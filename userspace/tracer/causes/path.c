// SPDX-License-Identifier: GPL-2.0
/*
 * The walk goes back in time. At a wakeup it moves to the waker and stays there,
 * since whatever the sleeper did before it slept was early enough.
 *
 * A lock is different: had its holder been late, the waiter would have gone first. So
 * the walk follows the holders only as far back as one was handed the lock by the next.
 *
 * Threads that take turns would make a branch as deep as the recording is long. So a
 * step to a thread or a link that is on the branch already goes back up to it.
 */
#include "tracer/causes/path.h"

#include "tracer/progress.h"
#include "tracer/spans/critical.h"

/* Long waits that overlap each have their own path through the same events. */
#define MAX_STEPS 10000000
/* A prime above any count of waits, to take them in a scattered order. */
#define SCATTER UINT64_C(4294967311)

struct branch {
	struct path *path;
	struct path_node *nodes[PATH_MAX_DEPTH];
	/* Which thread each node stands for just now. */
	const struct thread_history *threads[PATH_MAX_DEPTH];
	size_t depth;
};

static struct path_node *child_of(struct path_node *parent,
				  const struct link_key *key)
{
	struct path_node *node =
		MAP_GET(&parent->children, *key, struct path_node);

	node->key = *key;
	return node;
}

static void step_to(struct branch *branch, struct link_key key,
		    const struct thread_history *thread)
{
	size_t at = 0;

	memcpy(key.process, thread->thread.process, COMM_SIZE);
	memcpy(key.comm, thread->thread.comm, COMM_SIZE);
	while (at < branch->depth &&
	       memcmp(&branch->nodes[at]->key, &key, sizeof(key)) != 0)
		at++;
	/* A thread's time as a lock's holder is kept apart from its other time. */
	if (at == branch->depth && key.kind != LINK_LOCK)
		for (at = 0;
		     at < branch->depth && branch->threads[at] != thread;)
			at++;
	if (at == branch->depth) {
		at = min_u64(at, PATH_MAX_DEPTH - 1);
		branch->nodes[at] = child_of(
			at ? branch->nodes[at - 1] : &branch->path->top, &key);
	}
	branch->threads[at] = thread;
	branch->depth = at + 1;
	MAP_GET(&branch->nodes[at]->tids, thread->thread.tid, char);
}

static struct link_key link_of(const struct absence *absence)
{
	const struct sleep_site *site = absence->site;

	if (absence->is_birth)
		return (struct link_key){ LINK_BIRTH };
	if (absence->lock)
		return (struct link_key){ LINK_LOCK, absence->lock->name };
	return (struct link_key){ LINK_SLEEP, site->stack ? site->name : NULL,
				  site->kind };
}

/* The thread's last sleep that another ended after @from, and before @before. */
static const struct absence *last_awaited(struct path *path,
					  const struct thread_history *thread,
					  uint64_t from, uint64_t before)
{
	for (size_t i = min_u64(absence_after(thread, before) + 1, thread->nr);
	     i && thread->absences[i - 1].runnable_ns > from; i--) {
		const struct absence *absence = &thread->absences[i - 1];

		path->nr_steps++;
		if (absence->runnable_ns < before && absence_awaited(absence))
			return absence;
	}
	return NULL;
}

/* The earliest waiter in a chain of handoffs, and the node above that chain. */
struct chain {
	const struct thread_history *waiter;
	const struct absence *wait;
	size_t depth;
};

static void return_to_waiter(struct branch *branch, const struct chain *chain)
{
	const struct link_key *key;

	branch->depth = min_u64(branch->depth, chain->depth);
	key = &branch->nodes[branch->depth - 1]->key;
	step_to(branch,
		streq(key->comm, chain->waiter->thread.comm) ?
			*key :
			link_of(chain->wait),
		chain->waiter);
}

static void follow(struct path *path, struct link_key root,
		   const struct thread_history *thread, uint64_t from,
		   uint64_t to)
{
	struct branch branch = { path };
	struct chain chain = { 0 };
	/* Time must go back at each later step, or a bad file could make a loop. */
	uint64_t before = add_saturating(to, 1);

	for (step_to(&branch, root, thread); to > from;) {
		const uint64_t floor =
			chain.wait ? max_u64(chain.wait->start_ns, from) : from;
		const struct absence *sleep =
			last_awaited(path, thread, floor, before);
		const uint64_t since = sleep ? sleep->runnable_ns : floor;

		progress_tick(path->nr_followed, path->nr_chosen);
		activities_add_thread(&branch.nodes[branch.depth - 1]->own,
				      thread, since, to);
		to = before = since;
		if (sleep && sleep->lock)
			chain = (struct chain){ thread, sleep,
						chain.wait ? chain.depth :
							     branch.depth };
		if (sleep) {
			thread = sleep->waker;
			step_to(&branch, link_of(sleep), thread);
		} else if (to > from) {
			thread = chain.waiter;
			return_to_waiter(&branch, &chain);
			chain.wait = NULL;
		}
	}
}

static int compare_nodes(const void *a, const void *b)
{
	const struct path_node *x = a, *y = b;

	return compare_u64(y->ns, x->ns);
}

// NOLINTNEXTLINE(misc-no-recursion): PATH_MAX_DEPTH bounds it
static void finish(struct path *path, struct path_node *node)
{
	activities_finish(&node->own);
	node->ns = node->own.ns;
	path->spinning_ns += node->own.spinning_ns;
	for (size_t i = 0; i < node->children.nr; i++) {
		struct path_node *child = node->children.values[i];

		finish(path, child);
		node->ns = add_saturating(node->ns, child->ns);
	}
	map_sort(&node->children, compare_nodes);
}

void path_of_command(struct path *path, const struct traced_threads *traced)
{
	const struct thread_history *command = traced->command;

	progress_begin("following the wakers");
	follow(path, (struct link_key){ LINK_ROOT }, command, command->begin_ns,
	       command->end_ns);
	finish(path, &path->top);
}

void path_of_waits(struct path *path, const struct chosen_waits *waits)
{
	progress_begin("following the wakers");
	path->nr_chosen = waits->nr;
	for (; path->nr_followed < waits->nr && path->nr_steps < MAX_STEPS;
	     path->nr_followed++) {
		const struct chosen_wait *wait =
			&waits->list[path->nr_followed * SCATTER % waits->nr];

		follow(path, (struct link_key){ LINK_ROOT }, wait->thread,
		       wait->absence->start_ns, wait->absence->end_ns);
	}
	finish(path, &path->top);
}

/* A span's pieces are followed as one, or the walk would return to its worker. */
struct stage_walk {
	struct path *path;
	const struct span *span;
	uint64_t from, to;
};

static void follow_stage(struct stage_walk *walk)
{
	if (walk->span)
		follow(walk->path,
		       (struct link_key){ LINK_STAGE, walk->span->stage->name },
		       walk->span->worker->history, walk->from, walk->to);
	walk->span = NULL;
}

static void add_request_piece(const struct piece *piece, void *context)
{
	struct stage_walk *walk = context;
	const struct span *span = piece->span;

	if (span != walk->span)
		follow_stage(walk);
	if (piece->part == PART_GAP || !span_thread(span)) {
		activities_add(&walk->path->top.own, ACTIVITY_UNKNOWN, NULL,
			       piece_ns(piece));
	} else if (piece->part == PART_QUEUE) {
		follow(walk->path,
		       (struct link_key){ LINK_QUEUE, span->stage->name },
		       span->worker->history, piece->start_ns, piece->end_ns);
	} else {
		walk->from = walk->span ? walk->from : piece->start_ns;
		walk->to = piece->end_ns;
		walk->span = span;
	}
}

void path_of_request(struct path *path, const struct request *request)
{
	struct stage_walk walk = { path };

	walk_request(request, add_request_piece, &walk);
	follow_stage(&walk);
	finish(path, &path->top);
}

static void release_node(void *value)
{
	struct path_node *node = value;

	map_free(&node->tids, NULL);
	activities_free(&node->own);
	map_free(&node->children, release_node);
}

void path_free(struct path *path)
{
	release_node(&path->top);
}
