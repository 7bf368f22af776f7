/* SPDX-License-Identifier: GPL-2.0 */
/* Why a stack ends before its thread's first function. */
#ifndef LOCKSTAT_TRACER_RECORDING_CUT_H
#define LOCKSTAT_TRACER_RECORDING_CUT_H

/* Recordings hold these numbers, so a new one goes last. */
enum stack_cut {
	CUT_NONE,
	/* The recording does not say, or gives a reason of a later release. */
	CUT_UNKNOWN,
	CUT_STACK_SIZE,
	CUT_NO_TABLES,
	CUT_GENERATED,
	CUT_UNMAPPED,
	CUT_FRAMES,
	NR_STACK_CUTS
};

/* Each of these gives NULL for CUT_NONE. For JSON: "stack_size". */
const char *stack_cut_name(enum stack_cut cut);
/* In place of the missing frames: "[truncated: deeper than --stack-size]". */
const char *stack_cut_label(enum stack_cut cut);

#endif
