// SPDX-License-Identifier: GPL-2.0
#include "tracer/commands/stack_rate.h"

#include "common/units.h"
#include "common/util.h"
#include "uapi/lockstat_stream.h"

uint64_t parse_stack_rate(const char *text)
{
	uint64_t rate;

	if (!parse_u64(text, &rate) || !rate || rate > LOCKSTAT_MAX_STACK_RATE)
		die("--stack-rate cannot be '%s'; give stacks a second for each CPU, from 1 to %d",
		    text, LOCKSTAT_MAX_STACK_RATE);
	return rate;
}
