// SPDX-License-Identifier: GPL-2.0
/* A stack that is cut says why. */
#include <unistd.h>

#include "tracer/unwind/process.h"
#include "unit.h"

#define GENERATED_CODE 0x10000
#define MADE_UP_STACK 0x70000000

static void set_register(struct sample *sample, unsigned int number,
			 uint64_t value)
{
	const struct abi *abi = abi_of(true);

	sample->regs[abi->sampled_at ? abi->sampled_at[number] : number] =
		value;
}

static enum stack_cut cut_of(const struct sample *sample)
{
	const struct region generated = { GENERATED_CODE, 2 * GENERATED_CODE,
					  .executable = true, .path = "" };
	struct process process = { getpid() };
	const struct stack *stack;

	process_read_maps(&process);
	process_map(&process, &generated, false);
	stack = process_unwind(&process, sample);
	process_clear(&process, NULL);
	assert_non_null(stack);
	return stack->cut;
}

/* @nr frames that are chained by frame pointers. The last has @fp and @pc. */
static enum stack_cut cut_of_chain(uint64_t first_pc, size_t nr, uint64_t fp,
				   uint64_t pc)
{
	uint64_t words[STACK_MAX_FRAMES + 1][2];
	struct sample sample = { true, true, .stack = (const uint8_t *)words,
				 .stack_size = nr * sizeof(*words) };

	for (size_t i = 0; i < nr; i++) {
		words[i][0] = i + 1 < nr ?
				      MADE_UP_STACK + (i + 1) * sizeof(*words) :
				      fp;
		words[i][1] = i + 1 < nr ? GENERATED_CODE + 8 : pc;
	}
	set_register(&sample, abi_of(true)->pc, first_pc);
	set_register(&sample, abi_of(true)->sp, MADE_UP_STACK);
	set_register(&sample, abi_of(true)->fp, nr ? MADE_UP_STACK : fp);
	return cut_of(&sample);
}

TEST(unwind_says_why_a_stack_is_cut)
{
	const uint64_t code = GENERATED_CODE + 8, function = (uintptr_t)cut_of;

	assert_int_equal(cut_of_chain(code, 2, MADE_UP_STACK + 64, code),
			 CUT_STACK_SIZE);
	assert_int_equal(cut_of_chain(code, 2, 7, code), CUT_GENERATED);
	assert_int_equal(cut_of_chain(code, 2, 7, 8), CUT_GENERATED);
	assert_int_equal(cut_of_chain(code, STACK_MAX_FRAMES + 1, 7, code),
			 CUT_FRAMES);
#ifdef __x86_64__
	/* At a function's start, the stack's first word is the return address. */
	assert_int_equal(cut_of_chain(function, 0, 7, 8), CUT_STACK_SIZE);
	assert_int_equal(cut_of_chain(function, 1, 7, 8), CUT_UNMAPPED);
#endif
}
