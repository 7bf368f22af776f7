// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/words.h"

#include "tracer/analysis/weights.h"

/* Wherever a file is mapped, its words keep these bits of their addresses. */
#define IN_PAGE 0xfff
/* A word that stands for more than this suggests others that were missed. */
#define SURELY_SEEN 1.01

struct word_key {
	uint64_t place, pid, address;
};

struct facts {
	struct odds odds;
	uint64_t park_ns, nr_unchosen_parks, unchosen_park_ns;
	/* Memory is reused, so a word can have shown both. */
	bool shows_lock, shows_other;
	/* Set if the word is a mutex within something that its call site tells. */
	const struct reading *outer;
	char program[COMM_SIZE];
};

/* Not LOCK_ALIGN(): a condition variable may lie within 8 bytes of its lock. */
static struct word_key key_of(const struct wait *wait)
{
	if (wait->place)
		return (struct word_key){ (uintptr_t)wait->place, 0,
					  wait->address & IN_PAGE };
	return (struct word_key){ 0, wait->thread.pid, wait->address };
}

static const struct facts *facts_of(const struct words *words,
				    const struct wait *wait)
{
	const struct word_key key = key_of(wait);

	return words->facts.nr ? MAP_FIND(&words->facts, key) : NULL;
}

static void doubt(struct words *words, const char program[COMM_SIZE])
{
	map_get(&words->doubtful_programs, program, COMM_SIZE, 0);
}

static void learn(struct words *words, const struct wait *wait)
{
	const struct word_key key = key_of(wait);
	struct facts *facts = MAP_GET(&words->facts, key, struct facts);
	const struct reading *site = site_of(&words->sites, wait->stack);
	const bool park = wait->type == LOCKSTAT_EVENT_PARK;
	const bool chosen = stack_weight(wait);

	memcpy(facts->program, wait->thread.process, COMM_SIZE);
	odds_add(&facts->odds, wait);
	words->nr_unchosen += !chosen;
	if (park)
		facts->park_ns = add_saturating(facts->park_ns, wait_ns(wait));
	if (park && !chosen) {
		facts->nr_unchosen_parks++;
		facts->unchosen_park_ns =
			add_saturating(facts->unchosen_park_ns, wait_ns(wait));
	}

	/* All waits of futex_waitv() have the address 0. */
	facts->shows_other |= !wait->address;
	if (site->meaning == MEANING_MUTEX) {
		facts->shows_lock = true;
		return;
	}
	facts->shows_other |= park && wait->stack;
	if (means_lock(site->meaning))
		doubt(words, wait->thread.process);
	if (!park && site->meaning)
		facts->outer = site;
}

static void learn_from_sleep(struct words *words, const struct wait *wait)
{
	if (!stack_weight(wait))
		words->nr_unchosen_sleeps++;
	else if (wait_is_lock(&words->sites, wait))
		doubt(words, wait->thread.process);
}

static bool is_lock(const struct facts *facts)
{
	return facts && facts->shows_lock && !facts->shows_other;
}

static void conclude(struct words *words)
{
	double hidden_ns = 0, unexplained_ns = 0;

	for (size_t i = 0; i < words->facts.nr; i++) {
		const struct facts *facts = words->facts.values[i];
		const double weight = odds_weight(&facts->odds);

		if (!is_lock(facts)) {
			words->nr_unexplained += facts->nr_unchosen_parks;
			unexplained_ns += (double)facts->unchosen_park_ns;
			if (facts->shows_lock)
				doubt(words, facts->program);
		} else if (facts->park_ns && weight > SURELY_SEEN) {
			hidden_ns += (weight - 1) * (double)facts->park_ns;
			doubt(words, facts->program);
		}
	}
	words->hidden_ns =
		min_u64(round_u64(hidden_ns), round_u64(unexplained_ns));
}

void words_learn(struct words *words, struct recording *recording)
{
	struct wait wait;

	*words = (struct words){ 0 };
	if (!recording->head.stack_rate || is_chosen_only(recording))
		return;
	recording_rewind(recording);
	while (recording_next(recording, &wait)) {
		recording_clip(recording, &wait);
		if (wait_is_futex(&wait))
			learn(words, &wait);
		else if (wait.type == LOCKSTAT_EVENT_SLEEP)
			learn_from_sleep(words, &wait);
	}
	conclude(words);
}

void words_free(struct words *words)
{
	map_free(&words->sites, NULL);
	map_free(&words->facts, NULL);
	map_free(&words->doubtful_programs, NULL);
}

bool word_is_lock(const struct words *words, const struct wait *wait)
{
	return is_lock(facts_of(words, wait));
}

enum meaning words_wait_meaning(struct words *words, const struct wait *wait)
{
	if (wait->type == LOCKSTAT_EVENT_PARK && !wait->stack)
		return word_is_lock(words, wait) ? MEANING_MUTEX : MEANING_NONE;
	return wait_meaning(wait, words_wait_site(words, wait));
}

const struct reading *words_wait_site(struct words *words,
				      const struct wait *wait)
{
	const struct facts *facts = NULL;

	if (wait->type == LOCKSTAT_EVENT_LOCK && !wait->stack)
		facts = facts_of(words, wait);
	return facts && facts->outer ? facts->outer :
				       wait_site(&words->sites, wait);
}

bool words_wait_is_doubtful(const struct words *words, const struct wait *wait)
{
	return (wait->type == LOCKSTAT_EVENT_PARK ||
		wait->type == LOCKSTAT_EVENT_SLEEP) &&
	       !wait->stack &&
	       map_find(&words->doubtful_programs, wait->thread.process,
			COMM_SIZE) &&
	       !word_is_lock(words, wait);
}
