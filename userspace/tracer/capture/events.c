// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/events.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Under malloc()'s threshold for a mapping, whose pages would all be new. */
#define BLOCK_BYTES (120 << 10)
#define LEAST_EVENT_BYTES offsetof(struct lockstat_event, chance)

struct event_block {
	struct event_block *next;
	size_t used;
	char bytes[BLOCK_BYTES];
};

/* The block to add to, with room for any event, and in the list for all it holds. */
static struct event_block *make_room(struct events *events)
{
	const size_t most = events->nr + BLOCK_BYTES / LEAST_EVENT_BYTES;
	struct event_block *block = events->blocks;

	if (events->room < most) {
		events->room = 2 * most;
		events->list = reallocarray(events->list, events->room,
					    sizeof(void *));
	}
	if (!block || BLOCK_BYTES - block->used < LOCKSTAT_MAX_EVENT_BYTES)
		block = malloc(sizeof(*block));
	if (!block || !events->list)
		out_of_memory();
	if (block != events->blocks) {
		block->next = events->blocks;
		block->used = 0;
		events->blocks = block;
	}
	return block;
}

/* Takes the @size bytes that were put at the end of @block. */
static void take(struct events *events, struct event_block *block, size_t size)
{
	const size_t end = block->used + size;

	events->bytes += size;
	while (block->used < end) {
		const struct lockstat_event *event =
			(const void *)(block->bytes + block->used);

		events->list[events->nr++] = event;
		block->used += event->size;
	}
}

int events_read(struct events *events, int stream, size_t max_bytes)
{
	/* A read that leaves room has been round every CPU, up to where rings wrap. */
	for (int rounds = 0; rounds < 2 && events->bytes < max_bytes;) {
		struct event_block *block = make_room(events);
		const size_t room = BLOCK_BYTES - block->used;
		const ssize_t size =
			read(stream, block->bytes + block->used, room);

		if (size < 0)
			return errno == EAGAIN ? 0 : errno;
		take(events, block, size);
		rounds += room - size >= LOCKSTAT_MAX_EVENT_BYTES;
	}
	return 0;
}

void events_add(struct events *events, const struct lockstat_event *event)
{
	struct event_block *block = make_room(events);

	memcpy(block->bytes + block->used, event, event->size);
	take(events, block, event->size);
}

static size_t end_of_run(const struct events *events, size_t i)
{
	for (i++; i < events->nr; i++) {
		if (events->list[i - 1]->end_ns > events->list[i]->end_ns)
			break;
	}
	return min_u64(i, events->nr);
}

/* Each CPU's come in order, so merging those runs takes a fraction of qsort(). */
static void sort(struct events *events)
{
	const struct lockstat_event **merged = NULL, **list;

	while (end_of_run(events, 0) < events->nr) {
		merged = merged ?:
				  reallocarray(NULL, events->room,
					       sizeof(void *));
		if (!merged)
			out_of_memory();
		list = events->list;
		for (size_t out = 0; out < events->nr;) {
			const size_t middle = end_of_run(events, out);
			const size_t end = end_of_run(events, middle);

			for (size_t a = out, b = middle; out < end; out++) {
				const bool first =
					b == end ||
					(a < middle &&
					 list[a]->end_ns <= list[b]->end_ns);

				merged[out] = list[first ? a++ : b++];
			}
		}
		events->list = merged;
		merged = list;
	}
	free(merged);
}

void events_split(struct events *events, uint64_t until_ns,
		  struct events *later)
{
	size_t nr_due = events->nr;

	sort(events);
	while (nr_due && events->list[nr_due - 1]->end_ns > until_ns)
		nr_due--;
	for (size_t i = nr_due; i < events->nr; i++)
		events_add(later, events->list[i]);
	events->nr = nr_due;
}

void events_free(struct events *events)
{
	while (events->blocks) {
		struct event_block *next = events->blocks->next;

		free(events->blocks);
		events->blocks = next;
	}
	free(events->list);
	*events = (struct events){ 0 };
}
