// SPDX-License-Identifier: GPL-2.0
#include "tracer/import/import.h"

#include "tracer/import/importers.h"
#include "tracer/progress.h"
#include "tracer/spans/build.h"

static bool any_tid(const struct drafts *drafts)
{
	for (size_t i = 0; i < drafts->nr; i++)
		if (drafts->all[i].tid)
			return true;
	return false;
}

struct span_log *span_log_read(int fd, const char *name,
			       const struct traced_threads *traced,
			       const struct import_options *options)
{
	struct drafts drafts = { span_log_new(name) };
	struct input *input = input_open(fd, drafts.log);
	int err;

	progress_begin("reading the spans");
	if (input_fill(input) && looks_like_json(input->next))
		err = import_json(&drafts, input,
				  options->tid_attribute ?: TID_ATTRIBUTE);
	else
		err = import_csv(&drafts, input);
	input_close(input);
	if (!err && options->tid_attribute &&
	    !(drafts.log->has_trees && any_tid(&drafts)))
		err = fail(
			"no span in %s has the attribute '%s'; check --tid-attribute",
			name, options->tid_attribute);
	err = err ?: span_log_build(&drafts, traced, &options->choice);
	drafts_free(&drafts);
	if (!err)
		return drafts.log;
	span_log_free(drafts.log);
	return NULL;
}
