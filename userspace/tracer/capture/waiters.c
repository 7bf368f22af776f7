// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/waiters.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "common/read/cgroupfs.h"
#include "tracer/unwind/peek.h"

#define KERNEL_TEXT_BYTES 4096

static bool find(int stream, uint32_t tid,
		 struct lockstat_stream_waiter *waiter)
{
	*waiter = (struct lockstat_stream_waiter){ sizeof(*waiter), tid };
	return !ioctl(stream, LOCKSTAT_STREAM_WAITER, waiter);
}

static void add_stacks(const struct lockstat_stream_waiter *waiter,
		       size_t stack_bytes, struct items *items)
{
	const struct lockstat_event *event = &waiter->event;
	struct item *item =
		items_add(items, ITEM_WAITER, stack_bytes + KERNEL_TEXT_BYTES);
	char *text = (char *)item->tail + stack_bytes, path[32];
	struct sample *sample = &item->sample;
	uint64_t sp;

	item->pid = event->pid;
	item->tid = event->tid;
	item->time_ns = sample->time_ns = event->end_ns;
	sp = regs_from_ptrace(sample->regs, &sample->is_64_bit, waiter->regs);
	sample->has_regs = sp;
	sample->stack = (const uint8_t *)item->tail;
	sample->stack_size = peek(event->tid, sp, item->tail, stack_bytes);

	if (event->type == LOCKSTAT_EVENT_LOCK)
		peek(event->tid, event->address, sample->lock_words,
		     sizeof(sample->lock_words));
	if (event->type != LOCKSTAT_EVENT_SLEEP &&
	    event->type != LOCKSTAT_EVENT_IO)
		return;
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/stack", event->tid);
	read_small_file(AT_FDCWD, path, text, KERNEL_TEXT_BYTES);
	sample->kernel_text = text;
}

bool waiters_next(int stream, uint32_t *tid, size_t stack_bytes,
		  struct events *events, struct items *items)
{
	struct lockstat_stream_waiter waiter, again;

	if (!find(stream, *tid, &waiter))
		return false;
	*tid = waiter.event.tid + 1;

	if (stack_bytes) {
		add_stacks(&waiter, stack_bytes, items);
		/* If it has run, the copy is no good, and the stream has the wait. */
		if (!find(stream, waiter.event.tid, &again) ||
		    again.event.tid != waiter.event.tid ||
		    again.event.start_ns != waiter.event.start_ns) {
			free(items->list[--items->nr]);
			return true;
		}
	}
	events_add(events, &waiter.event);
	return true;
}
