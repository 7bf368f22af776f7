/* SPDX-License-Identifier: GPL-2.0 */
/* Each of these turns a kind of file into drafts. */
#ifndef LOCKSTAT_TRACER_IMPORT_IMPORTERS_H
#define LOCKSTAT_TRACER_IMPORT_IMPORTERS_H

#include "tracer/import/input.h"
#include "tracer/spans/draft.h"

int import_csv(struct drafts *drafts, struct input *input);
/* OTLP, Jaeger's, Zipkin's, or nginx's access log. */
int import_json(struct drafts *drafts, struct input *input,
		const char *tid_attribute);
/* A title above a CSV header may start with a bracket too. */
bool looks_like_json(const char *text);

#endif
