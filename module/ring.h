/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_RING_H
#define _LOCKSTAT_RING_H

#include <linux/cache.h>

#include "uapi/lockstat_stream.h"

/**
 * struct lockstat_ring - One CPU's events for one stream
 * @events: The storage
 * @event_bytes: How much of each event is kept
 * @capacity: How many fit
 * @head: How many have been written; the CPU's to change
 * @lost: How many found no room; likewise
 * @lost_reported: How many of those an event has told of; likewise
 * @tail: How many have been read; the reader's to change
 */
struct lockstat_ring {
	void *events;
	u32 event_bytes;
	u32 capacity;
	u64 head;
	u64 lost;
	u64 lost_reported;
	u64 tail ____cacheline_aligned;
};

int lockstat_ring_init(struct lockstat_ring *ring, u32 bytes, bool with_chances,
		       unsigned int cpu);
void lockstat_ring_destroy(struct lockstat_ring *ring);
bool lockstat_ring_write(struct lockstat_ring *ring,
			 const struct lockstat_event *event);
bool lockstat_ring_is_empty(const struct lockstat_ring *ring);
ssize_t lockstat_ring_read(struct lockstat_ring *ring, char __user *buf,
			   size_t size);

#endif /* _LOCKSTAT_RING_H */
