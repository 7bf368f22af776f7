/* SPDX-License-Identifier: GPL-2.0 */
/* The conditions of --fail-if. */
#ifndef LOCKSTAT_READER_COMPUTE_GATE_H
#define LOCKSTAT_READER_COMPUTE_GATE_H

#include "reader/compute/comparison.h"

#define GATE_MAX_TEXT 256

struct gate {
	/* As it was typed. */
	const char *text;
	enum lockstat_metric metric;
	enum statistic statistic;
	/* 1 for '>', -1 for '<'. */
	int sense;
	bool or_equal;
	/* @limit is the figure after; or its change, in its unit or as a share. */
	enum {
		GATE_LEVEL,
		GATE_ABSOLUTE,
		GATE_RELATIVE
	} kind;
	double limit;
};

/* From best to worst. */
enum outcome {
	GATE_PASSED,
	/* The figures meet the condition, but the data cannot support that. */
	GATE_UNDECIDED,
	GATE_FAILED,
	/* A wait of this kind has not ended, and so is in no figure. */
	GATE_STUCK,
};

/* @per_operation tells which of "/s" and "/op" may follow. Keeps an error. */
int gate_parse(struct gate *gate, const char *text, bool per_operation);
enum outcome gate_judge(const struct gate *gate, const struct pair *pair);
/* The worst outcome of any pair. None may lack a side. */
enum outcome gate_judge_all(const struct gate *gate,
			    const struct comparison *comparison);

#endif
