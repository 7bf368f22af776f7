/* SPDX-License-Identifier: GPL-2.0 */
/* The critical path: whatever, at each moment, the thing waited for was waiting for. */
#ifndef LOCKSTAT_TRACER_CAUSES_PATH_H
#define LOCKSTAT_TRACER_CAUSES_PATH_H

#include "tracer/causes/activity.h"
#include "tracer/threads/choice.h"

#define PATH_MAX_DEPTH 16

/* How the path gets from a node to its child. */
enum link_kind {
	LINK_ROOT,
	LINK_SLEEP,
	LINK_LOCK,
	LINK_BIRTH,
	LINK_STAGE,
	LINK_QUEUE,
	NR_LINK_KINDS
};

/* Has no padding. Threads of one name make one node. */
struct link_key {
	uint64_t kind;
	/* The call site, lock or stage, and the kind of sleep; or NULL. */
	const char *name, *detail;
	char process[COMM_SIZE], comm[COMM_SIZE];
};

struct path_node {
	struct link_key key;
	/* A set, of thread ids. */
	struct map tids;
	struct activities own;
	/* Of struct path_node; once finished, most time first. */
	struct map children;
	/* With the children's. */
	uint64_t ns;
};

/* Start with all zeroes. */
struct path {
	/* Its children are the starting threads. Its own time is a request's gaps. */
	struct path_node top;
	uint64_t nr_steps, spinning_ns;
	/* Of the waits that were chosen, and of those that were followed. */
	size_t nr_chosen, nr_followed;
};

void path_of_command(struct path *path, const struct traced_threads *traced);
/* If there are very many, it follows some from all over the list. */
void path_of_waits(struct path *path, const struct chosen_waits *waits);
void path_of_request(struct path *path, const struct request *request);
void path_free(struct path *path);

#endif
