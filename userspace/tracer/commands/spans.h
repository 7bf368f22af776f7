/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a recording together with its span log. */
#ifndef LOCKSTAT_TRACER_COMMANDS_SPANS_H
#define LOCKSTAT_TRACER_COMMANDS_SPANS_H

#include "common/cli.h"
#include "tracer/spans/log.h"

struct span_input {
	struct recording *recording;
	struct span_log *log;
	struct traced_threads traced;
};

/* --spans, and what says where its spans ran */
extern const struct cli_option span_options[];

bool spans_wanted(void);
/* Exits on any error. Shows progress from here until progress_end(). */
void span_input_open(struct span_input *input, bool needs_every_wait);
/* The same with no log, which stays NULL. It needs every wait. */
void history_input_open(struct span_input *input);
void span_input_close(struct span_input *input);
/* For an @option that writes a file. @output may be NULL. */
int check_output_path(const struct span_input *input, const char *option,
		      const char *output);
/* @file is NULL if it could not be opened. */
void close_output_or_die(FILE *file, const char *option, const char *output);
const struct request *request_or_die(const struct span_log *log,
				     const char *id);

#endif
