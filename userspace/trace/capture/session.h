/* SPDX-License-Identifier: GPL-2.0 */
/* One recording, from start to end. */
#ifndef LOCKSTAT_TRACE_CAPTURE_SESSION_H
#define LOCKSTAT_TRACE_CAPTURE_SESSION_H

#include "read/select.h"

/* Zero stands for none, or for the default. */
struct session_options {
	const char *output;
	/* NULL for the command, or else the host. */
	const struct selector *scope;
	/* Ends with NULL, and may be empty. */
	char **command;
	uint64_t duration_ns, min_ns, sample_period;
	uint64_t stack_bytes, buffer_bytes;
	uint64_t flight_bytes, trigger_ns;
};

/* Exits on an error. */
void session_record(const struct session_options *options);

#endif
