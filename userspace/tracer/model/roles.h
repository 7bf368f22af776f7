/* SPDX-License-Identifier: GPL-2.0 */
/* The moments at which a thread signals, waits for another, or takes a lock. */
#ifndef LOCKSTAT_TRACER_MODEL_ROLES_H
#define LOCKSTAT_TRACER_MODEL_ROLES_H

#include "tracer/model/workload.h"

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

#endif
