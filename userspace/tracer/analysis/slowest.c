// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/slowest.h"

#include <stdlib.h>

#include "tracer/analysis/words.h"

static int compare_waits(const void *a, const void *b)
{
	const struct slow_wait *x = a, *y = b;

	return compare_u64(y->rank_ns, x->rank_ns) ?:
		       compare_u64(x->sequence, y->sequence);
}

static void keep_worst(struct slow_wait *waits, size_t *nr, size_t top)
{
	qsort(waits, *nr, sizeof(*waits), compare_waits);
	*nr = min_u64(*nr, top);
}

static void describe(struct words *words, struct slow_wait *slow)
{
	const struct wait *wait = &slow->wait;
	const enum meaning meaning = words_wait_meaning(words, wait);

	slow->label = meaning_label(wait, meaning);
	slow->delay_ns = sleep_is_delay(wait, meaning) ?
				 wait_ns(wait) :
				 wait->end_ns - wait->runnable_ns;
}

struct slow_wait *slowest_waits(struct recording *recording, size_t top,
				bool all, size_t *nr)
{
	const size_t room = 2 * min_u64(top, recording->nr_waits) + 1;
	struct slow_wait *waits = xcalloc(room, sizeof(*waits));
	struct slow_wait next = { 0 };
	uint64_t floor_ns = 0;
	struct words words;

	*nr = 0;
	words_learn(&words, recording);
	recording_rewind(recording);
	for (; recording_next(recording, &next.wait); next.sequence++) {
		describe(&words, &next);
		next.rank_ns = all ? wait_ns(&next.wait) : next.delay_ns;
		if (next.rank_ns <= floor_ns)
			continue;
		waits[(*nr)++] = next;
		if (*nr == room) {
			keep_worst(waits, nr, room / 2);
			floor_ns = waits[room / 2].rank_ns;
		}
	}
	keep_worst(waits, nr, top);
	words_free(&words);
	return waits;
}
