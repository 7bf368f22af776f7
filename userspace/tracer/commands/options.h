/* SPDX-License-Identifier: GPL-2.0 */
/* The options that several commands share. */
#ifndef LOCKSTAT_TRACER_COMMANDS_OPTIONS_H
#define LOCKSTAT_TRACER_COMMANDS_OPTIONS_H

#include "common/cli.h"
#include "common/read/select.h"
#include "tracer/recording/reader.h"

#define DEFAULT_RECORDING "lockstat.rec"
#define DEFAULT_ROWS 10

struct trace_options {
	/* NULL if not given. */
	const char *input;
	const char *folder, *runtimes;
	/* As typed, or NULL. */
	const char *since, *until;
	struct selection selection;
	uint64_t top;
	bool json;
};

extern struct trace_options trace_options;

/* --input */
extern const struct cli_option recording_options[];
/* --runtimes */
extern const struct cli_option runtimes_options[];
/* --pid */
extern const struct cli_option process_options[];
/* --since, --until and --dir */
extern const struct cli_option excerpt_options[];
/* --cgroup, --unit, --pod and --container */
extern const struct cli_option cgroup_options[];
/* --top */
extern const struct cli_option top_options[];
/* --json */
extern const struct cli_option json_options[];

/*
 * Opens what is selected of a recording, or exits. NULL stands for the one that
 * --input names, or the part of the profile that --since does.
 */
struct recording *open_or_die(const char *path);
/* How many rows --top asks for. */
size_t rows_wanted(void);

#endif
