// SPDX-License-Identifier: GPL-2.0
/*
 * A stack is older than our look at the memory, and in between a function may have
 * been freed and another put in its place. A name is certain if we have read it
 * both before and after the stack was taken. Stacks come in batches, so one look
 * serves many.
 *
 * The first stacks at an address have only a look after them. Most programs keep
 * their code for good, so that is taken as enough, unless the process has lately
 * been seen to free code.
 */
#include "tracer/unwind/python.h"

#include "common/clock.h"
#include "tracer/host_clock.h"
#include "tracer/unwind/peek.h"

#define MAX_FUNCTIONS 4096
#define DISTRUST_NS (2 * NSEC_PER_SEC)

/* Each look from @first_ns to @last_ns has found @symbol, which may be NULL. */
struct function {
	const struct symbol *symbol;
	uint64_t first_ns, last_ns;
};

static bool is_gone(const struct interpreter *interpreter)
{
	uint8_t byte;

	return !peek(interpreter->pid, interpreter->code_type, &byte, 1);
}

static void look(struct python *python, struct function *function,
		 const struct interpreter *interpreter, uint64_t address)
{
	const uint64_t before_ns = host_monotonic_ns();
	const struct symbol *symbol = pycode_function(interpreter, address);

	if (!symbol && is_gone(interpreter)) {
		function->last_ns = before_ns;
		return;
	}
	if (!symbol || (function->last_ns && symbol != function->symbol))
		python->freed_ns = before_ns;
	if (symbol != function->symbol)
		function->first_ns = host_monotonic_ns();
	function->symbol = symbol;
	function->last_ns = before_ns;
}

const struct symbol *python_function(struct python *python,
				     const struct interpreter *interpreter,
				     uint64_t address, uint64_t time_ns)
{
	struct function *function;

	if (python->functions.nr >= MAX_FUNCTIONS)
		map_free(&python->functions, NULL);
	function = MAP_GET(&python->functions, address, struct function);
	if (function->last_ns < time_ns)
		look(python, function, interpreter, address);
	if (function->first_ns > time_ns && python->freed_ns &&
	    python->freed_ns + DISTRUST_NS > time_ns)
		return NULL;
	return function->symbol;
}

const struct symbol *python_frame(struct python *python,
				  const struct cursor *cursor,
				  const struct code *code,
				  const struct symbol *frame, uint64_t time_ns)
{
	struct interpreter interpreter;
	const uint64_t address =
		evalloop_position(cursor, code, frame, &interpreter);

	return address ?
		       python_function(python, &interpreter, address, time_ns) :
		       NULL;
}

void python_clear(struct python *python)
{
	map_free(&python->functions, NULL);
	python->freed_ns = 0;
}
