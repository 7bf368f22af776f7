/* SPDX-License-Identifier: GPL-2.0 */
/* A priority queue. Items with equal keys leave in the order in which they came. */
#ifndef LOCKSTAT_TRACER_MODEL_HEAP_H
#define LOCKSTAT_TRACER_MODEL_HEAP_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

struct heap_entry {
	double key;
	uint64_t order;
	void *item;
};

/* Start with all zeroes, and free @entries at the end. */
struct heap {
	struct heap_entry *entries;
	size_t nr, room;
	uint64_t nr_pushed;
};

void heap_push(struct heap *heap, double key, void *item);
/* The heap must not be empty. */
void *heap_pop(struct heap *heap);

static inline double heap_least(const struct heap *heap)
{
	return heap->nr ? heap->entries->key : INFINITY;
}

#endif
