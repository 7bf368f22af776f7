/* SPDX-License-Identifier: GPL-2.0 */
/* Where CPython's evaluation loop is in its bytecode, by a frame of its C stack. */
#ifndef LOCKSTAT_TRACER_UNWIND_EVALLOOP_H
#define LOCKSTAT_TRACER_UNWIND_EVALLOOP_H

#include "tracer/unwind/cfi.h"
#include "tracer/unwind/code.h"
#include "tracer/unwind/pycode.h"

/*
 * @frame is the cursor's, in @code. If it is the loop's, and that can be told,
 * returns an address in the running function's bytecode and fills @interpreter.
 * Otherwise returns 0.
 */
uint64_t evalloop_position(const struct cursor *cursor, const struct code *code,
			   const struct symbol *frame,
			   struct interpreter *interpreter);

#endif
