/* SPDX-License-Identifier: GPL-2.0 */
/* A process's address space, as it was at the time of the current item. */
#ifndef LOCKSTAT_TRACER_UNWIND_PROCESS_H
#define LOCKSTAT_TRACER_UNWIND_PROCESS_H

#include "tracer/unwind/address_space.h"
#include "tracer/unwind/backoff.h"
#include "tracer/unwind/jit.h"
#include "tracer/unwind/python.h"
#include "tracer/unwind/sample.h"

struct process {
	uint32_t pid, ns_pid, parent_pid;
	char comm[COMM_SIZE];
	bool go;
	struct address_space space;
	struct jit *jit;
	/* An address in libjvm.so's code, or 0. */
	uint64_t libjvm;
	struct jvm *jvm;
	struct python python;
	/* Of reading the JVM's layout, and of looking for moved code. */
	struct backoff jvm_tries, surveys;
};

/* Replaces the mappings with today's, if the process still has any. */
void process_read_maps(struct process *process);
/* Reads the first file of code, which tells the language. */
void process_read_program(struct process *process);
/* A new process may be a brief one: @read_now reads the file while it lasts. */
void process_map(struct process *process, const struct region *region,
		 bool read_now);
void process_inherit(struct process *child, const struct process *parent);
/* At exec or exit. @writer is for jit_finish(). */
void process_clear(struct process *process, struct writer *writer);

/* Equal stacks are one object, which lasts until exit. Gives NULL for none. */
const struct stack *stack_intern(const struct symbol **frames, size_t nr,
				 enum stack_cut cut);
const struct stack *process_unwind(struct process *process,
				   const struct sample *sample);
/* The global variable or the shared memory that a futex word is in, or NULL. */
const struct symbol *process_place(struct process *process, uint64_t address,
				   bool may_be_shared);

#endif
