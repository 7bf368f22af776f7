// SPDX-License-Identifier: GPL-2.0
#include "tracer/causes/activity.h"

struct running {
	uint64_t ns, nr_samples;
	/* Of uint64_t, by struct calls *. */
	struct map samples;
};

static void add(struct map *map, const struct activity_key *key, uint64_t ns)
{
	struct activity *activity = MAP_GET(map, *key, struct activity);

	activity->key = *key;
	activity->ns = add_saturating(activity->ns, ns);
}

static void add_for(struct activities *activities, struct activity_key key,
		    const struct thread_history *thread, uint64_t ns)
{
	if (!ns)
		return;
	if (thread)
		memcpy(key.process, thread->thread.process, COMM_SIZE);
	add(&activities->by_stack, &key, ns);
	activities->ns = add_saturating(activities->ns, ns);
}

void activities_add(struct activities *activities, enum activity_kind kind,
		    const struct thread_history *thread, uint64_t ns)
{
	add_for(activities, (struct activity_key){ kind }, thread, ns);
}

static void add_running(struct activities *activities,
			const struct piece *piece)
{
	const struct thread_history *thread = piece->thread;
	struct running *running = MAP_GET(
		&activities->running, thread->thread.process, struct running);

	running->ns = add_saturating(running->ns, piece_ns(piece));
	activities->ns = add_saturating(activities->ns, piece_ns(piece));
	for (size_t i = sample_from(thread, piece->start_ns);
	     i < thread->nr_samples && thread->samples[i].ns < piece->end_ns;
	     i++) {
		++*(uint64_t *)map_get(&running->samples,
				       &thread->samples[i].calls,
				       sizeof(void *), sizeof(uint64_t));
		running->nr_samples++;
	}
}

static void add_queued(struct activities *activities, const struct piece *piece)
{
	const struct absence *absence = piece->absence;
	const struct recorded_cgroup *culprit = absence->culprit;
	struct activity_key key = { ACTIVITY_NEIGHBOUR };
	uint64_t ns = 0;

	if (culprit && culprit != piece->thread->cgroup) {
		key.name = culprit->path;
		key.neighbour = culprit;
		ns = min_u64(piece_ns(piece), absence->culprit_ns);
	}
	add_for(activities, key, piece->thread, ns);
	activities_add(activities, ACTIVITY_QUEUED, piece->thread,
		       piece_ns(piece) - ns);
}

void activities_add_piece(const struct piece *piece, void *activities)
{
	const struct absence *absence = piece->absence;
	struct activity_key key = { ACTIVITY_THROTTLED };

	if (piece->part == PART_CPU) {
		add_running(activities, piece);
		return;
	}
	if (piece->part == PART_RUNQUEUE || piece->part == PART_HANDOFF) {
		add_queued(activities, piece);
		return;
	}
	if (piece->part != PART_THROTTLED) {
		const struct sleep_site *site = absence->site;

		key.kind = absence->lock ? ACTIVITY_LOCK : ACTIVITY_ASLEEP;
		key.stack = site ? site->stack : NULL;
		key.name = key.stack ? site->name : NULL;
		key.detail = site ? site->kind : NULL;
		if (!key.detail && absence->kind == ABSENCE_IO)
			key.detail = "I/O";
		if (absence->lock) {
			key.name = absence->lock->name;
			key.detail = NULL;
		}
	}
	add_for(activities, key, piece->thread, piece_ns(piece));
}

void activities_add_thread(struct activities *activities,
			   const struct thread_history *thread, uint64_t from,
			   uint64_t to)
{
	if (thread->is_recorded)
		walk_thread(thread, NULL, from, to, activities_add_piece,
			    activities);
	else
		activities_add(activities, ACTIVITY_UNKNOWN, thread,
			       sub_saturating(to, from));
}

static void divide(struct activities *activities, const struct running *running)
{
	struct activity_key key = { ACTIVITY_CPU };
	uint64_t left_ns = running->ns, nr_left = running->nr_samples;

	memcpy(key.process, map_key(running), COMM_SIZE);
	if (!nr_left)
		add(&activities->by_stack, &key, left_ns);
	for (size_t i = 0; i < running->samples.nr; i++) {
		const uint64_t *count = running->samples.values[i];
		const struct calls *calls =
			*(const struct calls *const *)map_key(count);
		const uint64_t ns =
			min_u64(left_ns, round_u64((double)left_ns *
						   ratio(*count, nr_left)));

		key.name = calls->function;
		key.stack = calls->stack;
		add(&activities->by_stack, &key, ns);
		activities->spinning_ns += calls->spins ? ns : 0;
		left_ns -= ns;
		nr_left -= *count;
	}
}

static int compare_activities(const void *a, const void *b)
{
	const struct activity *x = a, *y = b;

	return compare_u64(y->ns, x->ns) ?:
					   compare_u64(x->key.kind, y->key.kind);
}

void activities_finish(struct activities *activities)
{
	for (size_t i = 0; i < activities->running.nr; i++)
		divide(activities, activities->running.values[i]);
	for (size_t i = 0; i < activities->by_stack.nr; i++) {
		const struct activity *activity =
			activities->by_stack.values[i];
		struct activity_key key = activity->key;

		key.stack = NULL;
		add(&activities->rows, &key, activity->ns);
	}
	map_sort(&activities->rows, compare_activities);
}

static void release_running(void *value)
{
	map_free(&((struct running *)value)->samples, NULL);
}

void activities_free(struct activities *activities)
{
	map_free(&activities->by_stack, NULL);
	map_free(&activities->rows, NULL);
	map_free(&activities->running, release_running);
}
