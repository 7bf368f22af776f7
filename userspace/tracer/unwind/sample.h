/* SPDX-License-Identifier: GPL-2.0 */
/* What unwinding starts from: a copy of a stack, and the process's mappings. */
#ifndef LOCKSTAT_TRACER_UNWIND_SAMPLE_H
#define LOCKSTAT_TRACER_UNWIND_SAMPLE_H

#include "tracer/recording/model.h"
#include "tracer/unwind/arch.h"

/* A frame pointer that leads further than this is taken for some other number. */
#define LIKELY_FRAME_BYTES (64 << 10)

/* A thread's user registers, and its stack from the stack pointer up. */
struct sample {
	/* False for a kernel thread. */
	bool has_regs, is_64_bit;
	/* For ITEM_WAKER. */
	uint32_t wakee_tid;
	/* When the thread had this stack. */
	uint64_t time_ns;
	uint64_t regs[NR_REGS];
	size_t stack_size;
	const uint8_t *stack;
	/* The kernel's stack, if it was taken: as addresses, or as /proc's text. */
	size_t nr_kernel_frames;
	const uint64_t *kernel_frames;
	const char *kernel_text;
	/* What lies at the futex word of a lock that is still waited for. */
	uint32_t lock_words[3];
};

struct region {
	uint64_t start, end, offset, device, inode;
	bool executable, shared;
	const char *path;
};

#endif
