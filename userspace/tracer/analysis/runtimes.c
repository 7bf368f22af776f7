// SPDX-License-Identifier: GPL-2.0
/*
 * The first rule whose frames are in the stack decides. A program has far more
 * stacks than frames, so each frame is tried against the patterns only once.
 */
#include "tracer/analysis/runtimes.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

struct fits {
	bool roles[NR_ROLES];
	/* One for each pattern. */
	uint8_t bits[];
};

static struct rules table;

static void add_builtin_rules(struct rules *rules)
{
	FILE *file = fmemopen((char *)builtin_runtimes,
			      strlen(builtin_runtimes), "r");

	if (!file)
		out_of_memory();
	or_die(rules_parse(rules, file, "the built-in table of runtimes"));
	fclose(file);
}

int runtimes_load(const char *path)
{
	const char *name = path ?: USER_RUNTIMES;
	FILE *file = fopen(name, "re");
	int err;

	if (!file && (path || errno != ENOENT))
		return fail("cannot read the rules in %s: %s; check the file",
			    name, strerror(errno));
	rules_free(&table);
	err = file ? rules_parse(&table, file, name) : 0;
	if (file)
		fclose(file);
	if (err)
		rules_free(&table);
	add_builtin_rules(&table);
	return err;
}

static const struct fits *fits_of(struct map *cache, const struct symbol *frame)
{
	/* By name too: a frame may get one late. Longer than site_of()'s keys. */
	const void *const key[3] = { frame, frame->name };
	const size_t known = cache->nr;
	struct fits *fits;

	if (!table.nr)
		add_builtin_rules(&table);
	fits = map_get(cache, key, sizeof(key),
		       sizeof(*fits) + table.nr_patterns / CHAR_BIT + 1);
	for (size_t i = 0; cache->nr != known && i < table.nr_patterns; i++) {
		if (!pattern_fits(&table.patterns[i], frame))
			continue;
		fits->bits[i / CHAR_BIT] |= 1 << i % CHAR_BIT;
		fits->roles[table.patterns[i].role] = true;
	}
	return fits;
}

static bool is_inside(const struct fits *fits)
{
	return fits->roles[ROLE_INSIDE] && !fits->roles[ROLE_OUTSIDE];
}

bool runtimes_is_spin(struct map *cache, const struct symbol *frame)
{
	return fits_of(cache, frame)->roles[ROLE_SPIN];
}

static bool fits_pattern(const struct fits *fits, size_t pattern)
{
	return fits->bits[pattern / CHAR_BIT] >> pattern % CHAR_BIT & 1;
}

/* Returns the innermost frame from which the rule fits, or @nr_frames. */
static size_t find_rule(const struct fits *const *frames, size_t nr_frames,
			const struct rule *rule)
{
	/* Whether the patterns after the current one fit from each frame on. */
	bool rest[STACK_MAX_FRAMES + 1];
	size_t start = nr_frames;

	memset(rest, true, nr_frames + 1);
	for (size_t p = rule->first + rule->nr; p-- > rule->first;) {
		const enum gap gap = table.patterns[p].gap;
		bool next = rest[nr_frames];

		start = nr_frames;
		rest[nr_frames] = false;
		for (size_t f = nr_frames; f--;) {
			const bool here = next && fits_pattern(frames[f], p);
			const bool skips =
				gap == GAP_ANY ||
				(gap == GAP_INSIDE && is_inside(frames[f]));

			next = rest[f];
			rest[f] = here || (skips && rest[f + 1]);
			start = here ? f : start;
		}
	}
	return start;
}

/* How many of the rule's patterns come before its first gap. */
static size_t nr_adjacent(const struct rule *rule)
{
	size_t nr = 1;

	while (nr < rule->nr && !table.patterns[rule->first + nr].gap)
		nr++;
	return nr;
}

/* For a runtime's own thread, the best there is lies just above libc. */
static const struct symbol *first_of_next_file(const struct stack *stack)
{
	for (size_t i = 0; i < stack->nr_frames; i++)
		if (!streq(stack->frames[i]->file, stack->frames[0]->file))
			return stack->frames[i];
	return NULL;
}

struct reading runtimes_read(struct map *cache, const struct stack *stack)
{
	const size_t nr = min_u64(stack->nr_frames, STACK_MAX_FRAMES);
	const struct fits *frames[STACK_MAX_FRAMES];
	struct reading reading = { MEANING_NONE };
	size_t at = 0;

	for (size_t i = 0; i < nr; i++)
		frames[i] = fits_of(cache, stack->frames[i]);

	for (size_t i = 0; i < table.nr && !reading.by_rule; i++) {
		const struct rule *rule = &table.list[i];
		const size_t found = find_rule(frames, nr, rule);

		if (found < nr) {
			reading = (struct reading){ rule->meaning, true,
						    rule->name };
			/* What is unexplained is best named by its own frame. */
			at = found + (rule->meaning ? nr_adjacent(rule) : 0);
		}
	}
	while (at < nr && is_inside(frames[at]))
		at++;
	reading.frame = at < nr ? stack->frames[at] : first_of_next_file(stack);
	return reading;
}
