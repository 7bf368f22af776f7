/* SPDX-License-Identifier: GPL-2.0 */
/* Frames for the Python functions that a process was running. */
#ifndef LOCKSTAT_TRACER_UNWIND_PYTHON_H
#define LOCKSTAT_TRACER_UNWIND_PYTHON_H

#include "tracer/unwind/evalloop.h"

/* One for each process. Start with all zeroes. */
struct python {
	/* By address in the bytecode. */
	struct map functions;
	/* When it was last found to have freed code that it had been running. */
	uint64_t freed_ns;
};

/*
 * The function that @frame was running at @time_ns, on the host's clock; NULL if
 * it is no evaluation loop, or if that cannot be told. @frame is the cursor's,
 * and is in @code.
 */
const struct symbol *python_frame(struct python *python,
				  const struct cursor *cursor,
				  const struct code *code,
				  const struct symbol *frame, uint64_t time_ns);
/* The part of that which follows evalloop_position(). */
const struct symbol *python_function(struct python *python,
				     const struct interpreter *interpreter,
				     uint64_t address, uint64_t time_ns);
void python_clear(struct python *python);

#endif
