/* SPDX-License-Identifier: GPL-2.0 */
/* What a session that keeps only the chosen waits may spend on this host. */
#ifndef LOCKSTAT_TRACER_CAPTURE_BUDGET_H
#define LOCKSTAT_TRACER_CAPTURE_BUDGET_H

#include <stdint.h>

#define DEFAULT_STACK_BYTES 8192
#define LEAST_RING_BYTES (128 << 10)

/* Each CPU's share of @host_rate, within bounds. */
uint64_t stack_rate_for(uint64_t host_rate, uint64_t least, uint64_t most);
/* The size of each CPU's perf ring. */
uint64_t perf_bytes_for(uint64_t stack_rate);

#endif
