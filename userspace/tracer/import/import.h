/* SPDX-License-Identifier: GPL-2.0 */
/* Reading spans from a file of any format. docs/fixes.md describes them. */
#ifndef LOCKSTAT_TRACER_IMPORT_IMPORT_H
#define LOCKSTAT_TRACER_IMPORT_IMPORT_H

#include "tracer/spans/origins.h"

#define TID_ATTRIBUTE "thread.os_id"

struct import_options {
	struct span_choice choice;
	/* NULL for TID_ATTRIBUTE. */
	const char *tid_attribute;
};

/* Takes over @fd. Returns NULL and keeps an error. The log points into @traced. */
struct span_log *span_log_read(int fd, const char *name,
			       const struct traced_threads *traced,
			       const struct import_options *options);

#endif
