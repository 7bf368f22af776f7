/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the module what the stacks of its futex waits have shown. */
#ifndef LOCKSTAT_TRACER_CAPTURE_HINTS_H
#define LOCKSTAT_TRACER_CAPTURE_HINTS_H

#include "tracer/map.h"
#include "tracer/recording/model.h"

/* Start with zeroes, but for @stream. */
struct hints {
	int stream;
	struct lockstat_stream_hints batch;
	/* Sets of the sites that have lately been no lock's. The first is the newer. */
	struct map not_locks[2];
	/* The cache of site_of(). */
	struct map readings;
	uint64_t aged_ns, cleared_ns;
	/* The errno of the last call, so that each is reported once. */
	int error;
};

/* @site is that of the wait's event. */
void hints_learn(struct hints *hints, uint64_t site, const struct wait *wait);
/* Call it often, even with nothing learnt: the module takes silence for an end. */
void hints_send(struct hints *hints);

#endif
