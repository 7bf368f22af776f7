/* SPDX-License-Identifier: GPL-2.0 */
/* The fixes that a workload allows, ranked by what the model says they gain. */
#ifndef LOCKSTAT_TRACER_MODEL_WHATIF_H
#define LOCKSTAT_TRACER_MODEL_WHATIF_H

#include "tracer/model/fit.h"
#include "tracer/model/functions.h"

#define MAX_POINTS 4
/* A fix that moves the objective by less than this share of it is flat. */
#define FLAT_SHARE 0.05
/* Of a log with more locks, only those held longest are tried. */
#define MAX_LOCK_CANDIDATES 16
/* Likewise for functions, and with no log for sleeps and for locks. */
#define MAX_FUNCTION_CANDIDATES 12
#define MAX_SUBJECT_CANDIDATES 6

enum verdict {
	VERDICT_HELPS,
	VERDICT_FLAT,
	VERDICT_HARMFUL,
};

struct point {
	double factor, value;
};

struct candidate {
	/* Such as "lock:journal". */
	char *name;
	enum knob knob;
	uint32_t target;
	/* For KNOB_FUNCTION. */
	const struct function *function;
	/* From the smallest change to the largest, which is by a factor of two. */
	struct point points[MAX_POINTS];
	size_t nr_points;
	/* By how much the largest change improves the objective. */
	double gain;
	/* More threads run at once than were recorded, and may meet unseen locks. */
	bool is_optimistic;
	enum verdict verdict;
	/* 0 if no effort was given. */
	double days, risk;
};

/* The unchanged service, with clients that retry. */
struct retrying {
	struct retry retry;
	double amplification, failed_share;
	/* In requests a second: what was recorded, and the most that can be served. */
	double load, capacity;
};

/* In a storm every try times out, so each request is served that many times. */
static inline double storm_load(const struct retrying *retrying)
{
	return retrying->capacity / retrying->retry.tries;
}

struct whatif {
	const struct workload *workload;
	struct objective objective;
	struct fit fit;
	/* Set its retry before whatif_run(), which fills in the rest if the fit is good. */
	struct retrying retrying;
	struct functions functions;
	/* Best first, once whatif_run() has run; none if the fit is not good. */
	struct candidate *candidates;
	size_t nr_candidates;
	bool has_efforts;
};

const char *knob_name(enum knob knob);

/* Lists the candidates, which have no values yet. */
void whatif_init(struct whatif *whatif, const struct workload *workload,
		 struct objective objective);
/* Makes sure that this function is among them. */
int whatif_add_function(struct whatif *whatif, const char *name);
/* Takes NAME=DAYS[:RISK]. */
int whatif_set_effort(struct whatif *whatif, const char *text);
int whatif_run(struct whatif *whatif);
void whatif_free(struct whatif *whatif);

static inline double spinning_share(const struct whatif *whatif)
{
	return ratio(whatif->functions.nr_spinning,
		     whatif->functions.nr_samples);
}

/* gain / (days x risk) */
static inline double candidate_score(const struct candidate *candidate)
{
	return candidate->gain / (candidate->days * candidate->risk);
}

#endif
