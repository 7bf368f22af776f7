// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/budget.h"

#include <unistd.h>

#include "common/util.h"

#define HOST_BURST_BYTES (8 << 20)

uint64_t stack_rate_for(uint64_t host_rate, uint64_t least, uint64_t most)
{
	const uint64_t share = host_rate / sysconf(_SC_NPROCESSORS_ONLN);

	return max_u64(least, min_u64(share, most));
}

/*
 * Room for the second's worth of stacks that a CPU can save up. A sudden load also
 * takes some hundreds before its thresholds have risen, and on a small host we may
 * be waiting for a CPU meanwhile.
 */
uint64_t perf_bytes_for(uint64_t stack_rate)
{
	const uint64_t wanted =
		max_u64(stack_rate * (DEFAULT_STACK_BYTES + 1024),
			HOST_BURST_BYTES / sysconf(_SC_NPROCESSORS_ONLN));
	uint64_t bytes = LEAST_RING_BYTES;

	while (bytes < wanted && bytes < 16 << 20)
		bytes *= 2;
	return bytes;
}
