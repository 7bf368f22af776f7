/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinding x86-64 code that has no call frame information, by reading it. */
#ifndef LOCKSTAT_TRACER_UNWIND_TABLELESS_H
#define LOCKSTAT_TRACER_UNWIND_TABLELESS_H

#include "tracer/unwind/cfi.h"
#include "tracer/unwind/code.h"

/*
 * Rules for the cursor's frame, which is in @code. They last until the next call.
 * If a file's code does not show the way, they make the step fail. NULL leaves
 * the step to the frame pointer: for generated code, and for other machines.
 */
const struct frame_rules *tableless_rules(const struct cursor *cursor,
					  const struct code *code);
/* False if such rules have led to an address in @code that nothing returns to. */
bool tableless_confirm(const struct cursor *cursor, const struct code *code);

#endif
