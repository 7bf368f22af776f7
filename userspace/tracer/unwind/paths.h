/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Following x86-64 code without running it. Each value on the way is a recipe,
 * in terms of the registers and the memory at the start.
 */
#ifndef LOCKSTAT_TRACER_UNWIND_PATHS_H
#define LOCKSTAT_TRACER_UNWIND_PATHS_H

#include "tracer/unwind/cfi.h"
#include "tracer/unwind/code.h"
#include "tracer/unwind/x86.h"

#define PATH_NR_SLOTS 24

struct path {
	/* Of the instruction that comes next. */
	uint64_t address;
	struct recipe regs[X86_NR_REGS];
	/* As bits: registers that are off by some index that was added. */
	uint16_t inexact;
	unsigned int nr_calls;
	/* The stack pointer at the last call. */
	struct recipe call_sp;
	/* Where X86_WIDEN last read from, but for the stack. It may be inexact. */
	struct recipe widened_from;
	/* What has been stored on the way; not all of it, if @overflowed. */
	struct slot {
		struct recipe place, value;
	} slots[PATH_NR_SLOTS];
	size_t nr_slots;
	bool overflowed;
};

enum path_verdict {
	PATH_GO_ON,
	PATH_ABANDON,
	PATH_FOUND
};

/* Sees @path as it is before @next. */
typedef enum path_verdict path_judge(const struct path *path,
				     const struct x86_instruction *next,
				     void *context);

/*
 * Takes both sides of each branch, steps over calls, and ends a path at a return
 * or an indirect jump. A call may never return, and then what follows it belongs
 * to something else, so the paths with the fewest calls come first.
 *
 * Returns whether @judge found what it wanted, within some thousand instructions.
 */
bool paths_search(struct code_reader *reader, uint64_t start, path_judge *judge,
		  void *context);
/* What a "pop" would give. */
struct recipe path_top(const struct path *path);

#endif
