// SPDX-License-Identifier: GPL-2.0
#include "tracer/threads/choice.h"

#include <stdlib.h>

#include "tracer/analysis/sites.h"

#define SITES_OFFERED 5

struct offer {
	const char *name;
	char process[COMM_SIZE];
};

static bool site_fits(const struct sleep_site *site, const char *name)
{
	bool fits = streq(site->name, name);

	for (size_t i = 0; !fits && site->stack && i < site->stack->nr_frames;
	     i++) {
		const struct symbol *frame = site->stack->frames[i];
		char *label = symbol_exact_label(frame);

		fits = streq(label, name) ||
		       (*name && streq(frame->name, name));
		free(label);
	}
	return fits;
}

/* @verdicts is of bool, by site and name: stacks are slow to search. */
static bool fits(struct map *verdicts, const struct absence *absence,
		 const char *name)
{
	const void *const key[] = { absence->site, name };
	const size_t known = verdicts->nr;
	bool *verdict = MAP_GET(verdicts, key, bool);

	if (verdicts->nr != known)
		*verdict = site_fits(absence->site, name);
	return *verdict || (absence->lock && streq(absence->lock->name, name));
}

static const char *name_within(const struct thread_history *thread,
			       const char *text)
{
	const char *rest = skip_prefix(text, thread->thread.process);

	return rest && *rest == '/' ? rest + 1 : text;
}

static int compare_counts(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)b, *(const uint64_t *)a);
}

static int refuse(const struct traced_threads *traced, const char *text)
{
	struct map counts = { 0 };

	for (size_t t = 0; t < traced->threads.nr; t++) {
		const struct thread_history *thread = traced->threads.values[t];
		struct offer offer;

		memcpy(offer.process, thread->thread.process, COMM_SIZE);
		for (size_t i = 0; i < thread->nr; i++) {
			const struct absence *absence = &thread->absences[i];

			if (!absence->site || !absence->site->stack ||
			    absence->is_birth)
				continue;
			offer.name = absence->site->name;
			++*MAP_GET(&counts, offer, uint64_t);
		}
	}
	map_sort(&counts, compare_counts);
	set_error("%s has no sleep at '%s'; %s", traced->recording->name, text,
		  counts.nr ? "the busiest call sites are" :
			      "none of its sleeps has a stack");
	for (size_t i = 0; i < counts.nr && i < SITES_OFFERED; i++) {
		const struct offer *offer = map_key(counts.values[i]);

		set_error("%s%s %s%s%s", last_error(), i ? "," : "",
			  offer->process, *offer->process ? "/" : "",
			  offer->name);
	}
	map_free(&counts, NULL);
	return -1;
}

int choose_site(struct chosen_waits *chosen,
		const struct traced_threads *traced, const char *text,
		bool with_unfinished)
{
	struct map verdicts = { 0 };

	*chosen = (struct chosen_waits){ 0 };
	for (size_t t = 0; t < traced->threads.nr; t++) {
		const struct thread_history *thread = traced->threads.values[t];
		const char *name = name_within(thread, text);

		for (size_t i = 0; i < thread->nr; i++) {
			const struct absence *absence = &thread->absences[i];

			if (absence->site && !absence->is_birth &&
			    (with_unfinished || !absence->is_unfinished) &&
			    fits(&verdicts, absence, name))
				*APPEND(chosen->list, chosen->nr) =
					(struct chosen_wait){ thread, absence };
		}
	}
	map_free(&verdicts, NULL);
	return chosen->nr ? 0 : refuse(traced, text);
}
