/* SPDX-License-Identifier: GPL-2.0 */
/* The history, with a row for each interval. */
#ifndef LOCKSTAT_READER_RENDER_CHART_H
#define LOCKSTAT_READER_RENDER_CHART_H

#include <stdio.h>

#include "reader/compute/chart.h"

void chart_print(FILE *out, const struct chart *chart);
void chart_json(FILE *out, const struct chart *chart);

#endif
