/* SPDX-License-Identifier: GPL-2.0 */
/* The table of cgroups and their waits. */
#ifndef LOCKSTAT_READER_RENDER_REPORT_H
#define LOCKSTAT_READER_RENDER_REPORT_H

#include <stdio.h>

#include "reader/compute/view.h"

struct report_style {
	bool metrics[NR_MEASURES];
	bool histograms;
	/* The most cgroups to show. */
	size_t top;
	struct texts blind_spots;
};

void report_print(FILE *out, const struct view *view,
		  const struct report_style *style);
void report_json(FILE *out, const struct view *view,
		 const struct report_style *style);

#endif
