/* SPDX-License-Identifier: GPL-2.0 */
/* What each thread of a recording needs of the others, and when. */
#ifndef LOCKSTAT_TRACE_MODEL_PLOT_H
#define LOCKSTAT_TRACE_MODEL_PLOT_H

#include "trace/model/workload.h"

/* At one moment, they come in this order. */
enum cue_kind {
	CUE_LET_GO,
	CUE_SIGNAL,
	CUE_CLOCK_IN,
	CUE_AWAIT,
	CUE_CLOCK_OUT,
	CUE_TAKE,
};

#define NO_LOCK UINT32_MAX

struct cue {
	uint64_t ns;
	/* The signal, the wait at the progress site, or the model's lock. */
	uint32_t number;
	uint8_t kind;
	/* For CUE_TAKE and CUE_LET_GO: as a step's. */
	uint8_t hold;
};

/* What becomes of a sleep. Any other value is the signal that it dozes for. */
#define SLEEP_AS_RECORDED UINT32_MAX
#define SLEEP_DROPPED (UINT32_MAX - 1)

struct role {
	/* In order of time. */
	struct cue *cues;
	size_t nr_cues;
	/* By absence. */
	uint32_t *sleeps;
	/* It went on until it was told to stop, so its amount of work is no demand. */
	bool is_open_ended;
	bool ends_run;
	/* The sleep from which the exit of its process woke it, or NULL. */
	const struct absence *killed_in;
};

/* Returns a role for each thread, and gives @workload its locks and signals. */
struct role *plot_find(struct workload *workload,
		       const struct chosen_waits *progress);
void plot_free(struct role *roles, size_t nr);

#endif
