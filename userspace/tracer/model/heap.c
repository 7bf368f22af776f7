// SPDX-License-Identifier: GPL-2.0
#include "tracer/model/heap.h"

#include "common/util.h"

static bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->key < b->key || (a->key == b->key && a->order < b->order);
}

void heap_push(struct heap *heap, double key, void *item)
{
	const struct heap_entry entry = { key, heap->nr_pushed++, item };
	size_t hole = heap->nr++;

	if (hole == heap->room)
		APPEND(heap->entries, heap->room);
	for (; hole && precedes(&entry, &heap->entries[(hole - 1) / 2]);
	     hole = (hole - 1) / 2)
		heap->entries[hole] = heap->entries[(hole - 1) / 2];
	heap->entries[hole] = entry;
}

void *heap_pop(struct heap *heap)
{
	struct heap_entry *entries = heap->entries;
	const struct heap_entry last = entries[--heap->nr];
	void *item = entries->item;
	size_t hole = 0;

	for (size_t child = 1; child < heap->nr; child = 2 * hole + 1) {
		child += child + 1 < heap->nr &&
			 precedes(&entries[child + 1], &entries[child]);
		if (!precedes(&entries[child], &last))
			break;
		entries[hole] = entries[child];
		hole = child;
	}
	entries[hole] = last;
	return item;
}
