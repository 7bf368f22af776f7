/* SPDX-License-Identifier: GPL-2.0 */
/* What is said below a table: rows left out, and the marks on its figures. */
#ifndef LOCKSTAT_COMMON_FOOTNOTES_H
#define LOCKSTAT_COMMON_FOOTNOTES_H

#include <stdio.h>

#include "common/texts.h"

#define DEFAULT_TOP 20

/* Say so if --top hid some of @nr rows. */
void print_left_out(FILE *out, size_t nr, size_t top);

/* Which marks a table has used, so that only those are explained. */
struct marks {
	bool few_samples, rough_share, overflow;
};

void explain_marks(struct texts *texts, const struct marks *marks);
void print_marks(FILE *out, const struct marks *marks);

#endif
