// SPDX-License-Identifier: GPL-2.0
/*
 * A ring of events with one writer and one reader, neither of which ever waits
 * for the other.
 */
#include "ring.h"

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define PLAIN_EVENT_BYTES offsetof(struct lockstat_event, chance)

int lockstat_ring_init(struct lockstat_ring *ring, u32 bytes, bool with_chances,
		       unsigned int cpu)
{
	ring->event_bytes = with_chances ? sizeof(struct lockstat_event) : PLAIN_EVENT_BYTES;
	ring->capacity = bytes / ring->event_bytes;
	ring->events = kvmalloc_node(bytes, GFP_KERNEL_ACCOUNT | __GFP_NOWARN,
				     cpu_to_node(cpu));
	return ring->events ? 0 : -ENOMEM;
}

void lockstat_ring_destroy(struct lockstat_ring *ring)
{
	kvfree(ring->events);
}

/*
 * On the ring's own CPU, with interrupts off. Returns true if this event made
 * the ring half full.
 */
bool lockstat_ring_write(struct lockstat_ring *ring,
			 const struct lockstat_event *event)
{
	/* Pairs with the reader's release: it has finished with the place. */
	const u64 used = ring->head - smp_load_acquire(&ring->tail);
	struct lockstat_event *place;

	if (used == ring->capacity) {
		WRITE_ONCE(ring->lost, ring->lost + 1);
		return false;
	}

	/* Copies of a constant size are inlined. */
	place = ring->events + ring->head % ring->capacity * ring->event_bytes;
	if (ring->event_bytes == PLAIN_EVENT_BYTES)
		memcpy(place, event, PLAIN_EVENT_BYTES);
	else
		*place = *event;
	place->size = ring->event_bytes;
	place->lost = min_t(u64, ring->lost - ring->lost_reported, U32_MAX);
	ring->lost_reported = ring->lost;

	/* Pairs with the reader's acquire. */
	smp_store_release(&ring->head, ring->head + 1);
	return used == ring->capacity / 2;
}

bool lockstat_ring_is_empty(const struct lockstat_ring *ring)
{
	return READ_ONCE(ring->head) == READ_ONCE(ring->tail);
}

/*
 * Copies whole events, up to where the ring wraps. The caller serialises reads.
 * A fault consumes nothing.
 */
ssize_t lockstat_ring_read(struct lockstat_ring *ring, char __user *buf,
			   size_t size)
{
	/* Pairs with the writer's release: the events are complete. */
	const u64 used = smp_load_acquire(&ring->head) - ring->tail;
	const u32 first = ring->tail % ring->capacity;
	const size_t nr = min3((size_t)used, (size_t)(ring->capacity - first),
			       size / ring->event_bytes);

	if (copy_to_user(buf, ring->events + (size_t)first * ring->event_bytes,
			 nr * ring->event_bytes))
		return -EFAULT;

	/* Pairs with the writer's acquire. */
	smp_store_release(&ring->tail, ring->tail + nr);
	return nr * ring->event_bytes;
}
