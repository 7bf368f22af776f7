/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a sampled profile of the whole host, in a store. */
#ifndef LOCKSTAT_TRACER_CAPTURE_PROFILER_H
#define LOCKSTAT_TRACER_CAPTURE_PROFILER_H

#include "tracer/profile/store.h"

/* Runs until a signal. @stack_rate is 0 for the default. Returns the exit status. */
int profile_host(struct store *store, uint64_t stack_rate);

#endif
