// SPDX-License-Identifier: GPL-2.0
/*
 * Most stretches are shorter than the pause between two samples. One with enough
 * samples goes by its own. The others share those of their thread's stretches of the
 * same kind, or if these are still few, those of all threads of the same name.
 */
#include "tracer/model/mixes.h"

#include <stdlib.h>

#define ENOUGH_FOR_ONE 4
#define ENOUGH_FOR_A_THREAD 8

struct mix {
	uint32_t nr_samples;
	/* The mix of all threads of that name, which has this one's samples too. */
	uint32_t wider;
};

struct mixed_sample {
	const struct calls *calls;
	uint32_t mix;
};

struct pool_key {
	struct stretch_kind kind;
	uint64_t thread;
	char process[COMM_SIZE], comm[COMM_SIZE];
};

static uint32_t new_mix(struct mixes *mixes, uint32_t wider)
{
	if (!mixes->nr)
		APPEND(mixes->list, mixes->nr);
	APPEND(mixes->list, mixes->nr)->wider = wider;
	return mixes->nr - 1;
}

static uint32_t pool_of(struct mixes *mixes,
			const struct thread_history *thread,
			struct stretch_kind kind)
{
	struct pool_key key = { kind, (uintptr_t)thread };
	uint32_t *own = MAP_GET(&mixes->pools, key, uint32_t), *wider;

	if (*own)
		return *own;
	key.thread = 0;
	memcpy(key.process, thread->thread.process, COMM_SIZE);
	memcpy(key.comm, thread->thread.comm, COMM_SIZE);
	wider = MAP_GET(&mixes->pools, key, uint32_t);
	*wider = *wider ?: new_mix(mixes, NO_MIX);
	*own = new_mix(mixes, *wider);
	return *own;
}

uint32_t mixes_add(struct mixes *mixes, const struct thread_history *thread,
		   uint64_t from, uint64_t to, struct stretch_kind kind)
{
	size_t first, end;
	uint32_t mix;

	if (from >= to || !mixes->has_samples)
		return NO_MIX;
	first = end = sample_from(thread, from);
	while (end < thread->nr_samples && thread->samples[end].ns < to)
		end++;
	mix = end - first >= ENOUGH_FOR_ONE ? new_mix(mixes, NO_MIX) :
					      pool_of(mixes, thread, kind);
	for (size_t i = first; i < end; i++) {
		const struct calls *calls = thread->samples[i].calls;

		if (!calls->stack)
			continue;
		*APPEND(mixes->samples, mixes->nr_samples) =
			(struct mixed_sample){ calls, mix };
		mixes->list[mix].nr_samples++;
		mixes->list[mixes->list[mix].wider].nr_samples++;
	}
	return mix;
}

float *mixes_shares(const struct mixes *mixes, const char *function)
{
	float *shares = xcalloc(mixes->nr + 1, sizeof(*shares));

	for (size_t i = 0; i < mixes->nr_samples; i++) {
		const struct mixed_sample *sample = &mixes->samples[i];

		if (!calls_have(sample->calls, function))
			continue;
		shares[sample->mix]++;
		shares[mixes->list[sample->mix].wider]++;
	}
	shares[NO_MIX] = 0;
	/* A wider mix has the lower number. */
	for (size_t i = 1; i < mixes->nr; i++) {
		const struct mix *mix = &mixes->list[i];

		if (mix->wider && mix->nr_samples < ENOUGH_FOR_A_THREAD)
			shares[i] = shares[mix->wider];
		else if (mix->nr_samples)
			shares[i] /= (float)mix->nr_samples;
	}
	return shares;
}

void mixes_free(struct mixes *mixes)
{
	free(mixes->list);
	free(mixes->samples);
	map_free(&mixes->pools, NULL);
}
