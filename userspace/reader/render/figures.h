/* SPDX-License-Identifier: GPL-2.0 */
/* What the text and the Markdown of a diagnosis share. The caller prints it. */
#ifndef LOCKSTAT_READER_RENDER_FIGURES_H
#define LOCKSTAT_READER_RENDER_FIGURES_H

#include "common/footnotes.h"
#include "common/json.h"
#include "common/table.h"
#include "reader/compute/conclusion.h"

struct table *tabulate_resources(const struct conclusion *conclusion);
struct table *tabulate_waits(const struct conclusion *conclusion,
			     struct marks *marks);
/* "Verdict: quota-bound", "Also: ..." and so on. The caller frees it. */
char *finding_title(const struct conclusion *conclusion, size_t i);
/* A sentence for each kind of wait that was under way at the end. */
struct texts list_waiting(const struct diagnosis *diagnosis);

#endif
