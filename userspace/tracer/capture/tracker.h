/* SPDX-License-Identifier: GPL-2.0 */
/* Follows threads and processes, and joins perf's samples to the module's waits. */
#ifndef LOCKSTAT_TRACER_CAPTURE_TRACKER_H
#define LOCKSTAT_TRACER_CAPTURE_TRACKER_H

#include "tracer/capture/item.h"
#include "tracer/map.h"
#include "tracer/recording/writer.h"

/* Start with zeroes, but for the settings. */
struct tracker {
	/* For the names of the kernel's functions. */
	int stream;
	/* Whether perf reports changes to memory maps, and takes stacks. */
	bool has_maps, has_stacks;
	/* Read the files that a process of the scope maps before they are needed. */
	bool reads_ahead;
	/* Is told the names that are found late. May be NULL. */
	struct writer *writer;

	/* Those that the module asked for, and that never came. */
	uint64_t lost_stacks;
	uint64_t nr_overflows, swept_ns;
	struct map threads, processes;
};

/* Says that a process is in the scope, before any of its waits does. */
void tracker_expect(struct tracker *tracker, uint32_t pid);
/* These take items and events in order of time. */
void tracker_take_item(struct tracker *tracker, const struct item *item);
/* Returns false if the thread is not of the scope. */
bool tracker_take_exit(struct tracker *tracker, const struct item *item,
		       struct wait *moment);
/* Returns false for an event that makes no sense. */
bool tracker_take_event(struct tracker *tracker,
			const struct lockstat_event *event, struct wait *wait);
/* Forgets what had exited before @until_ns, the time that the items have reached. */
void tracker_sweep(struct tracker *tracker, uint64_t until_ns);
/* For the end of a file. */
void tracker_find_late_names(struct tracker *tracker);

/* How many CPUs a thread may use; 0 if unknown. */
uint32_t allowed_cpus(uint32_t tid);

#endif
