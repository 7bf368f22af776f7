/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a JVM last unloaded a class. The next class may get the same addresses, so
 * what is read after that says nothing about a stack from before.
 */
#ifndef LOCKSTAT_TRACER_UNWIND_JVM_UNLOADS_H
#define LOCKSTAT_TRACER_UNWIND_JVM_UNLOADS_H

#include "tracer/unwind/jvm_layout.h"

struct jvm_unloads {
	/* Of the JVM's own counter; 0 if it keeps none. */
	uint64_t address;
	uint64_t count, changed_ns;
};

struct jvm_unloads jvm_unloads_find(struct jvm_reader reader);
/* A time since which none has been unloaded; 0 if we have never seen one go. */
uint64_t jvm_no_unloads_since(struct jvm_unloads *unloads,
			      struct jvm_reader *reader);

#endif
