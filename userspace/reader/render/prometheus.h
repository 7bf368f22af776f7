/* SPDX-License-Identifier: GPL-2.0 */
/* Prometheus's text format. */
#ifndef LOCKSTAT_READER_RENDER_PROMETHEUS_H
#define LOCKSTAT_READER_RENDER_PROMETHEUS_H

#include <stdio.h>

#include "reader/compute/series.h"

void prometheus_write(FILE *out, const struct exposition *expo);
/* All there is to say when the module cannot be read. */
void prometheus_write_down(FILE *out, uint64_t time_ns);

#endif
