/* SPDX-License-Identifier: GPL-2.0 */
/* One step up a stack, by the call frame information that libdw decodes. */
#ifndef LOCKSTAT_TRACER_UNWIND_CFI_H
#define LOCKSTAT_TRACER_UNWIND_CFI_H

#include <elfutils/libdw.h>

#include "tracer/unwind/sample.h"

/* How to find a value: add @offset to @base, load @loads times, add @addend. */
struct recipe {
	enum __attribute__((packed)) {
		RECIPE_SAME,
		RECIPE_UNDEFINED,
		RECIPE_COMPUTED,
		RECIPE_UNSUPPORTED
	} kind;
	/* A register, or NR_REGS for the canonical frame address. */
	uint8_t base, loads;
	int32_t offset, addend;
};

/* Decoding is slow, and the same few addresses recur, so callers keep these. */
struct frame_rules {
	bool known, signal_frame;
	/* They come from reading the code, not from its tables. */
	bool inferred;
	uint8_t return_column;
	struct recipe cfa, regs[NR_REGS];
};

struct cursor {
	const struct abi *abi;
	const struct sample *sample;
	uint64_t stack_start, regs[NR_REGS];
	/* As bits: the registers that some step could not recover. */
	uint64_t lost;
	/* The last step was by inferred rules. */
	bool inferred;
	/* The pc is where the thread stopped, not a return address. */
	bool interrupted;
};

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_FAILED
};

/* Leaves @rules unknown if @cfi, which may be NULL, does not cover @address. */
void frame_rules_find(struct frame_rules *rules, Dwarf_CFI *cfi,
		      uint64_t address);

/* False if such a sample cannot be unwound. */
bool cursor_start(struct cursor *cursor, const struct sample *sample);
/* An address within the current frame's instruction. */
uint64_t cursor_address(const struct cursor *cursor);
/* False if @recipe needs what is lost, or memory outside the copied stack. */
bool cursor_evaluate(const struct cursor *cursor, const struct recipe *recipe,
		     uint64_t *value);
/* With @rules NULL or unknown, follows the frame pointer. */
enum step cursor_step(struct cursor *cursor, const struct frame_rules *rules);

#endif
