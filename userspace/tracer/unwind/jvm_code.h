/* SPDX-License-Identifier: GPL-2.0 */
/* What lies at an address in a HotSpot JVM's code cache. */
#ifndef LOCKSTAT_TRACER_UNWIND_JVM_CODE_H
#define LOCKSTAT_TRACER_UNWIND_JVM_CODE_H

#include "tracer/unwind/jvm_unloads.h"

#define JVM_MAX_HEAPS 8
/* The compilers stop at 15 levels, but for the methods that they must inline. */
#define JVM_MAX_INLINED 64

/* Only @unloads changes once the JVM has started. */
struct jvm_code {
	struct jvm_heap {
		uint64_t start, end, segment_map;
		unsigned int segment_shift;
	} heaps[JVM_MAX_HEAPS];
	size_t nr_heaps;
	uint64_t call_stub_return;
	/* From release 20 on, the numbers in scope data avoid the byte 0. */
	bool avoids_zero;
	struct jvm_unloads unloads;
};

struct jvm_site {
	enum jvm_site_kind {
		SITE_INTERPRETER,
		/* Where the JVM's own code calls Java. */
		SITE_CALL_STUB,
		SITE_STUB,
		/* Compiled code that calls a native method. */
		SITE_WRAPPER,
		/* In a compiled method, a call or poll that has scope data. */
		SITE_SAFEPOINT,
		/* What a return address is changed to when a method is discarded. */
		SITE_DEOPTIMIZED,
		/* Anywhere else in a compiled method. What is inlined is unknown. */
		SITE_BETWEEN,
	} kind;
	/* From the stack pointer to the caller's; 0 if that is unknown here. */
	uint32_t frame_bytes;
	/* For SITE_DEOPTIMIZED: where the frame has its true return address. */
	uint32_t saved_pc_offset;
	uint32_t nr_frames;
	/* Of the blob that holds it. */
	uint64_t start, end;
};

/* False if the JVM has not got that far yet. */
bool jvm_code_read(struct jvm_code *code, struct jvm_reader *reader);
const struct jvm_heap *jvm_heap_of(const struct jvm_code *code, uint64_t pc);
/* @frames are innermost first. Failure is left in @reader. */
void jvm_site_read(struct jvm_site *site,
		   const struct symbol *frames[JVM_MAX_INLINED],
		   const struct jvm_code *code, struct jvm_reader *reader,
		   uint64_t pc, bool interrupted, struct proof *proof);

#endif
