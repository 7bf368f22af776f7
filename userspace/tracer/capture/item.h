/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel reports beside the waits: stacks, and changes to processes. */
#ifndef LOCKSTAT_TRACER_CAPTURE_ITEM_H
#define LOCKSTAT_TRACER_CAPTURE_ITEM_H

#include "tracer/unwind/sample.h"

#define MAX_KERNEL_FRAMES 48

struct item {
	enum item_kind {
		/* Its time is the end of its wait. */
		ITEM_WAITER,
		ITEM_WAKER,
		ITEM_MAP,
		ITEM_FORK,
		ITEM_EXEC,
		ITEM_EXIT,
		/* Some records found perf's buffer full. */
		ITEM_LOST,
	} kind;
	uint32_t pid, tid;
	uint64_t time_ns, sequence;
	union {
		struct sample sample;
		struct region region;
		uint32_t parent_pid;
		char comm[COMM_SIZE];
	};
	/* The stacks, or the path. */
	uint64_t tail[];
};

struct items {
	struct item **list;
	size_t nr, bytes;
};

static inline void items_append(struct items *items, struct item *item)
{
	items->list = grow(items->list, items->nr, sizeof(void *));
	items->list[items->nr++] = item;
}

static inline struct item *items_add(struct items *items, enum item_kind kind,
				     size_t tail_size)
{
	struct item *item = xcalloc(1, sizeof(*item) + tail_size);

	item->kind = kind;
	items->bytes += sizeof(*item) + tail_size;
	items_append(items, item);
	return item;
}

#endif
