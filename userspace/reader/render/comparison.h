/* SPDX-License-Identifier: GPL-2.0 */
/* Before and after, and what the gates made of it. */
#ifndef LOCKSTAT_READER_RENDER_COMPARISON_H
#define LOCKSTAT_READER_RENDER_COMPARISON_H

#include <stdio.h>

#include "reader/compute/gate.h"

struct comparison_style {
	const struct gate *gates;
	size_t nr_gates;
	bool metrics[NR_MEASURES];
	/* Draw every histogram, not only those whose percentiles moved. */
	bool histograms;
	/* The most cgroups to show. Gates judge them all. */
	size_t top;
};

void comparison_print(FILE *out, const struct comparison *comparison,
		      const struct comparison_style *style);
void comparison_json(FILE *out, const struct comparison *comparison,
		     const struct comparison_style *style);

#endif
