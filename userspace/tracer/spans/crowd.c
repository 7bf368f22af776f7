// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/crowd.h"

#include <stdlib.h>

#include "tracer/search.h"

/* The worst comes first. At any other moment, all the threads are asleep. */
static const enum part ranking[] = { PART_THROTTLED, PART_LOCK, PART_RUNQUEUE,
				     PART_HANDOFF,   PART_CPU,	PART_IO };

struct stretch {
	uint64_t start_ns, end_ns;
	const char *lock;
};

/* When any thread was in one part. In order of time; they do not overlap. */
struct layer {
	struct stretch *stretches;
	size_t nr;
};

struct crowd {
	struct layer layers[ARRAY_SIZE(ranking)];
};

static void add_piece(const struct piece *piece, void *context)
{
	struct crowd *crowd = context;

	for (size_t rank = 0; rank < ARRAY_SIZE(ranking); rank++) {
		struct layer *layer = &crowd->layers[rank];

		if (piece->part == ranking[rank])
			*APPEND(layer->stretches, layer->nr) =
				(struct stretch){ piece->start_ns,
						  piece->end_ns, piece->lock };
	}
}

static int compare_stretches(const void *a, const void *b)
{
	const struct stretch *x = a, *y = b;

	return compare_u64(x->start_ns, y->start_ns) ?:
		       compare_u64(y->end_ns, x->end_ns);
}

static void flatten(struct layer *layer)
{
	uint64_t reached = 0;
	size_t nr = 0;

	if (layer->nr)
		qsort(layer->stretches, layer->nr, sizeof(struct stretch),
		      compare_stretches);
	for (size_t i = 0; i < layer->nr; i++) {
		struct stretch stretch = layer->stretches[i];

		if (stretch.end_ns <= reached)
			continue;
		stretch.start_ns = max_u64(stretch.start_ns, reached);
		reached = stretch.end_ns;
		layer->stretches[nr++] = stretch;
	}
	layer->nr = nr;
}

struct crowd *crowd_new(const struct thread_history *const *threads, size_t nr)
{
	struct crowd *crowd = xcalloc(1, sizeof(*crowd));

	for (size_t i = 0; i < nr; i++)
		walk_thread(threads[i], NULL, threads[i]->begin_ns,
			    threads[i]->end_ns, add_piece, crowd);
	for (size_t rank = 0; rank < ARRAY_SIZE(ranking); rank++)
		flatten(&crowd->layers[rank]);
	return crowd;
}

/* The first that ends after @ns, or NULL. */
static const struct stretch *stretch_after(const struct layer *layer,
					   uint64_t ns)
{
	const size_t i = FIRST_ABOVE(layer->stretches, layer->nr, end_ns, ns);

	return i < layer->nr ? &layer->stretches[i] : NULL;
}

void walk_crowd(const struct crowd *crowd, const struct span *span,
		uint64_t from, uint64_t to, piece_fn *visit, void *context)
{
	while (from < to) {
		struct piece piece = { sleep_part(span), from, to, span };

		for (size_t rank = 0; rank < ARRAY_SIZE(ranking); rank++) {
			const struct stretch *next =
				stretch_after(&crowd->layers[rank], from);

			if (!next)
				continue;
			if (next->start_ns > from) {
				piece.end_ns =
					min_u64(piece.end_ns, next->start_ns);
				continue;
			}
			piece.end_ns = min_u64(piece.end_ns, next->end_ns);
			piece.part = ranking[rank];
			piece.lock = next->lock;
			break;
		}
		visit(&piece, context);
		from = piece.end_ns;
	}
}

void crowd_free(struct crowd *crowd)
{
	for (size_t rank = 0; crowd && rank < ARRAY_SIZE(ranking); rank++)
		free(crowd->layers[rank].stretches);
	free(crowd);
}
