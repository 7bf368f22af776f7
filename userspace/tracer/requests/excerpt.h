/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a recording that a timeline shows: some threads, at some times. */
#ifndef LOCKSTAT_TRACER_REQUESTS_EXCERPT_H
#define LOCKSTAT_TRACER_REQUESTS_EXCERPT_H

#include "tracer/spans/log.h"

/* Its times are on CLOCK_MONOTONIC. */
struct period {
	uint64_t from_ns, to_ns;
	/* A set of the host's thread ids. */
	struct map tids;
	bool has_all_threads;
};

struct excerpt {
	/* In order of time; they do not overlap. */
	struct period *periods;
	size_t nr_periods;
	/* A set of request ids; if empty, all. */
	struct map requests;
};

/* @from and @to count from the recording's start. */
void excerpt_of_range(struct excerpt *excerpt,
		      const struct recording *recording, uint64_t from,
		      uint64_t to);
/*
 * The time of each request, with its workers and whoever woke them while they
 * had it, in their queue or in hand.
 */
void excerpt_of_requests(struct excerpt *excerpt, struct recording *recording,
			 const struct request *const *requests, size_t nr);
void excerpt_free(struct excerpt *excerpt);

bool excerpt_has_thread(const struct excerpt *excerpt, uint32_t tid);
/* Whether it is one of those that were asked for by id. */
bool excerpt_names_request(const struct excerpt *excerpt,
			   const struct request *request);
/* How many of the recording's waits it has. */
uint64_t excerpt_count_waits(const struct excerpt *excerpt,
			     struct recording *recording);

bool period_has_thread(const struct period *period, uint32_t tid);
/* Whether they share some time, or the period holds what takes none. */
bool period_meets(const struct period *period, uint64_t from, uint64_t to);
bool period_has_wait(const struct period *period, const struct wait *wait);

/* The moment of the period that is nearest to @ns. */
static inline uint64_t period_clamp(const struct period *period, uint64_t ns)
{
	return min_u64(max_u64(ns, period->from_ns), period->to_ns);
}

#endif
