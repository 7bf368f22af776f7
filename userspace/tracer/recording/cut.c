// SPDX-License-Identifier: GPL-2.0
#include "tracer/recording/cut.h"

#define REASON(name, words) { name, "[truncated: " words "]" }

static const struct {
	const char *name, *label;
} reasons[NR_STACK_CUTS] = {
	[CUT_UNKNOWN] = { "unknown", "[truncated]" },
	[CUT_STACK_SIZE] = REASON("stack_size", "deeper than --stack-size"),
	[CUT_NO_TABLES] =
		REASON("no_unwind_tables", "no unwind tables or frame pointer"),
	[CUT_GENERATED] = REASON("generated_code",
				 "generated code that cannot be walked"),
	[CUT_UNMAPPED] = REASON("unmapped", "address in no known mapping"),
	[CUT_FRAMES] = REASON("too_many_frames", "too many frames"),
};

const char *stack_cut_name(enum stack_cut cut)
{
	return reasons[cut].name;
}

const char *stack_cut_label(enum stack_cut cut)
{
	return reasons[cut].label;
}
