// SPDX-License-Identifier: GPL-2.0
#include "common/footnotes.h"

void print_left_out(FILE *out, size_t nr, size_t top)
{
	if (nr > top)
		fprintf(out, "%zu more not shown; --top 0 shows all.\n",
			nr - top);
}

void explain_marks(struct texts *texts, const struct marks *marks)
{
	if (marks->few_samples || marks->rough_share)
		say(texts,
		    "~ marks a %s with too few samples behind it; measure for longer.",
		    !marks->rough_share ? "percentile" :
		    marks->few_samples	? "percentile or a share" :
					  "share");
	if (marks->overflow)
		say(texts, "> marks the last bucket, which has no upper end.");
}

void print_marks(FILE *out, const struct marks *marks)
{
	struct texts texts = { 0 };

	explain_marks(&texts, marks);
	print_texts(out, 0, &texts);
	texts_free(&texts);
}
