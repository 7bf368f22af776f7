/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_REQUESTS_TRACES_H
#define LOCKSTAT_REQUESTS_TRACES_H

#include <stdint.h>

/* Writes a recording, and that many spans in OTLP's JSON. Returns their bytes. */
uint64_t write_traces(const char *recording_path, const char *spans_path,
		      uint64_t nr_spans);

#endif
