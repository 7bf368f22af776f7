// SPDX-License-Identifier: GPL-2.0
#include "tracer/requests/split.h"

#include "tracer/progress.h"

struct splitter {
	struct split *split;
	/* The last that was used; a span's pieces come in a row. */
	struct stage_split *stage;
	bool was_throttled;
};

static void add_piece(const struct piece *piece, void *context)
{
	struct splitter *splitter = context;
	const struct span *span = piece->span;
	const uint64_t throttled_ns = piece_throttled_ns(piece);
	const char *name = piece_name(piece);
	struct stage_split *stage = splitter->stage;

	if (!stage || stage->stage != span->stage) {
		stage = splitter->stage = MAP_GET(&splitter->split->stages,
						  span->stage->index,
						  struct stage_split);
		stage->stage = span->stage;
	}
	stage->parts[piece->part] += piece_ns(piece);
	stage->shared_ns += piece_shared_ns(piece);
	if (span->finding >= FOUND_BY_GUESS)
		stage->inexact_ns += piece_ns(piece);
	splitter->was_throttled |= throttled_ns != 0;
	if (piece->part == PART_QUEUE)
		stage->queue_throttled_ns += throttled_ns;
	if (name) {
		struct named_split *named = map_get(
			&stage->named[piece->part == PART_LOCK ? NAMED_LOCK :
								 NAMED_PEER],
			name, strlen(name), sizeof(*named));

		named->name = name;
		named->ns += piece_ns(piece);
	}
}

static uint64_t mean(uint64_t sum, size_t nr)
{
	return (sum + nr / 2) / nr;
}

static int compare_named(const void *a, const void *b)
{
	const struct named_split *x = a, *y = b;

	return compare_u64(y->ns, x->ns);
}

/* Returns their sum. */
static uint64_t average_named(struct map *all, size_t nr)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < all->nr; i++) {
		struct named_split *named = all->values[i];

		named->ns = mean(named->ns, nr);
		sum += named->ns;
	}
	map_sort(all, compare_named);
	return sum;
}

static void average_stage(struct split *split, struct stage_split *stage,
			  size_t nr)
{
	stage->queue_throttled_ns = mean(stage->queue_throttled_ns, nr);
	for (size_t part = 0; part < NR_PARTS; part++)
		stage->parts[part] = mean(stage->parts[part], nr);
	for (size_t named = 0; named < NR_NAMED; named++)
		stage->parts[named_part(named)] =
			average_named(&stage->named[named], nr);
	stage->shared_ns = mean(stage->shared_ns, nr);
	stage->inexact_ns = mean(stage->inexact_ns, nr);
	split->shared_ns += stage->shared_ns;
	split->inexact_ns += stage->inexact_ns;

	for (size_t part = 0; part < NR_PARTS; part++) {
		stage->total_ns += stage->parts[part];
		split->parts[part] += stage->parts[part];
	}
	split->total_ns += stage->total_ns;
}

static int compare_stages(const void *a, const void *b)
{
	const struct stage_split *x = a, *y = b;

	return compare_u64(x->stage->index, y->stage->index);
}

void split_requests(struct split *split, const struct request *const requests[],
		    size_t nr)
{
	struct splitter splitter = { split };

	*split = (struct split){ .nr_requests = nr };
	for (size_t i = 0; i < nr; i++) {
		progress_tick(i, nr);
		splitter.was_throttled = false;
		walk_request(requests[i], add_piece, &splitter);
		split->nr_throttled += splitter.was_throttled;
	}
	for (size_t i = 0; nr && i < split->stages.nr; i++)
		average_stage(split, split->stages.values[i], nr);
	map_sort(&split->stages, compare_stages);
}

const struct stage_split *split_stage(const struct split *split,
				      const struct stage *stage)
{
	static const struct stage_split none;

	return MAP_FIND(&split->stages, stage->index) ?: &none;
}

uint64_t split_named_ns(const struct stage_split *split, enum named named,
			const char *name)
{
	const struct named_split *found =
		map_find(&split->named[named], name, strlen(name));

	return found ? found->ns : 0;
}

static void release_stage(void *value)
{
	for (size_t named = 0; named < NR_NAMED; named++)
		map_free(&((struct stage_split *)value)->named[named], NULL);
}

void split_free(struct split *split)
{
	map_free(&split->stages, release_stage);
}
