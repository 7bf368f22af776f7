/* SPDX-License-Identifier: GPL-2.0 */
/* What the stacks that were chosen say about a futex word's other waits. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_WORDS_H
#define LOCKSTAT_TRACER_ANALYSIS_WORDS_H

#include "tracer/analysis/sites.h"
#include "tracer/recording/reader.h"

struct words {
	/* For site_of(). */
	struct map sites;
	/* These are empty unless there can be waits that were not chosen. */
	struct map facts, doubtful_programs;
	/* Futex waits that were not chosen, and of those the unexplained parks. */
	uint64_t nr_unchosen, nr_unexplained;
	/* Sleeps outside futexes that were not chosen. */
	uint64_t nr_unchosen_sleeps;
	/* An estimate of the unexplained parks' time on lock words that no stack revealed. */
	uint64_t hidden_ns;
};

/* Moves the reader's position. */
void words_learn(struct words *words, struct recording *recording);
void words_free(struct words *words);

/* Whether every park on the wait's word is a wait for a lock. */
bool word_is_lock(const struct words *words, const struct wait *wait);
/* Like wait_meaning() and wait_site(), but without a stack they go by the word. */
enum meaning words_wait_meaning(struct words *words, const struct wait *wait);
const struct reading *words_wait_site(struct words *words,
				      const struct wait *wait);
/* A sleep with no stack, in a program whose locks only a stack can reveal. */
bool words_wait_is_doubtful(const struct words *words, const struct wait *wait);

#endif
