/* SPDX-License-Identifier: GPL-2.0 */
/* Each of these turns a kind of file into drafts. */
#ifndef LOCKSTAT_TRACE_IMPORT_IMPORTERS_H
#define LOCKSTAT_TRACE_IMPORT_IMPORTERS_H

#include "trace/import/input.h"
#include "trace/spans/draft.h"

int import_csv(struct drafts *drafts, struct input *input);
/* OTLP, Jaeger's, Zipkin's, or nginx's access log. */
int import_json(struct drafts *drafts, struct input *input,
		const char *tid_attribute);
/* A title above a CSV header may start with a bracket too. */
bool looks_like_json(const char *text);

#endif
