// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/rules.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#include "common/read/lines.h"

#define NO_FUNCTION "'%s' needs the name of a function; write one after it"

static const char *const keywords[NR_MEANINGS] = {
	[MEANING_NONE] = "other",  [MEANING_MUTEX] = "mutex",
	[MEANING_LOCK] = "lock",   [MEANING_MONITOR] = "monitor",
	[MEANING_GIL] = "gil",	   [MEANING_RESOURCE] = "resource",
	[MEANING_PAUSE] = "pause", [MEANING_IDLE] = "idle",
};

/* "[!a]" belongs to the pattern. */
static const char *end_of_file(const char *word)
{
	for (const char *at = word; (at = strchr(at, '!')); at++)
		if (at == word || at[-1] != '[')
			return at;
	return NULL;
}

static struct pattern *add_pattern(struct rules *rules, const char *word)
{
	struct pattern *pattern = APPEND(rules->patterns, rules->nr_patterns);
	const char *bang = end_of_file(word);

	if (bang)
		pattern->file = xasprintf("%.*s", (int)(bang - word), word);
	pattern->function = xstrdup(bang ? bang + 1 : word);
	return pattern;
}

static const char *intern_name(struct rules *rules, char *const *words,
			       size_t nr)
{
	char *text = xstrdup(words[0]);
	const char *name;

	for (size_t i = 1; i < nr; i++) {
		char *longer = xasprintf("%s %s", text, words[i]);

		free(text);
		text = longer;
	}
	name = map_key(map_get(&rules->names, text, strlen(text), 0));
	free(text);
	return name;
}

static enum gap gap_of(const char *word)
{
	if (streq(word, "..."))
		return GAP_ANY;
	return streq(word, "<inside>") ? GAP_INSIDE : GAP_NONE;
}

static int add_rule(struct rules *rules, enum meaning meaning,
		    char *const *words, size_t nr)
{
	struct rule *rule = APPEND(rules->list, rules->nr);
	enum gap gap = GAP_NONE;
	size_t i;

	*rule = (struct rule){ meaning, .first = rules->nr_patterns };
	for (i = 0; i < nr && strcasecmp(words[i], "as") != 0; i++) {
		if (!gap_of(words[i])) {
			add_pattern(rules, words[i])->gap = gap;
			rule->nr++;
		}
		gap = gap_of(words[i]);
	}
	if (!rule->nr)
		return fail(NO_FUNCTION, keywords[meaning]);
	if (gap || gap_of(words[0]))
		return fail(
			"'%s' must stand between two functions; a rule need not have the whole stack",
			words[gap ? i - 1 : 0]);
	if (i + 1 == nr)
		return fail("'as' needs a name; write one after it");
	if (i < nr && meaning == MEANING_MUTEX)
		return fail(
			"a mutex is named by its address; write 'lock' to give a name");
	if (i < nr)
		rule->name = intern_name(rules, words + i + 1, nr - i - 1);
	return 0;
}

/* The first of @words is the keyword. */
static int add_frames(struct rules *rules, enum pattern_role role,
		      char *const *words, size_t nr)
{
	for (size_t i = 1; i < nr; i++)
		add_pattern(rules, words[i])->role = role;
	return nr > 1 ? 0 : fail(NO_FUNCTION, words[0]);
}

/* No function has such a name, so the rule would silently never apply. */
static int check_word(const char *word)
{
	if (strchr("\"'", *word) || has_suffix(word, ",") ||
	    has_suffix(word, ";"))
		return fail(
			"'%.60s' is no pattern; leave out quotes and commas, and write ? for a space",
			word);
	for (const char *at = word; *at; at++)
		if (skip_prefix(at, "\u00a0") || skip_prefix(at, "\u2026") ||
		    skip_prefix(at, "\u201c") || skip_prefix(at, "\u2018"))
			return fail(
				"'%.60s' has a word processor's space, quote or dots; type plain ones",
				word);
	return 0;
}

static int parse_line(struct rules *rules, char *const *words, size_t nr_words)
{
	enum meaning meaning = 0;
	size_t nr = 0;

	for (bool in_name = false; nr < nr_words && *words[nr] != '#'; nr++) {
		if (!in_name && check_word(words[nr]))
			return -1;
		in_name |= !strcasecmp(words[nr], "as");
	}
	if (!nr)
		return 0;
	if (!strcasecmp(words[0], "inside"))
		return add_frames(rules, ROLE_INSIDE, words, nr);
	if (!strcasecmp(words[0], "outside"))
		return add_frames(rules, ROLE_OUTSIDE, words, nr);
	if (!strcasecmp(words[0], "spin"))
		return add_frames(rules, ROLE_SPIN, words, nr);
	while (meaning < NR_MEANINGS &&
	       strcasecmp(words[0], keywords[meaning]) != 0)
		meaning++;
	if (meaning == NR_MEANINGS)
		return fail(
			"'%.60s' is no meaning; start the line with lock, mutex, resource, pause, idle, other, inside, outside or spin",
			words[0]);
	return add_rule(rules, meaning, words + 1, nr - 1);
}

int rules_parse(struct rules *rules, FILE *file, const char *name)
{
	struct lines lines = { .file = file };
	int more;

	do {
		more = lines_next(&lines);
	} while (more > 0 && !parse_line(rules, lines.words, lines.nr_words));
	free(lines.buffer);
	if (more)
		set_error("%s, line %zu: %s%s", name, max_u64(lines.number, 1),
			  last_error(),
			  more < 0 ? "; give a file of plain text, in UTF-8" :
				     "");
	return more ? -1 : 0;
}

void rules_free(struct rules *rules)
{
	map_free(&rules->names, NULL);
	for (size_t i = 0; i < rules->nr_patterns; i++) {
		free(rules->patterns[i].file);
		free(rules->patterns[i].function);
	}
	free(rules->list);
	free(rules->patterns);
	*rules = (struct rules){ 0 };
}

bool pattern_fits(const struct pattern *pattern, const struct symbol *frame)
{
	return !fnmatch(pattern->function, frame->name, 0) &&
	       !(pattern->file &&
		 fnmatch(pattern->file, basename(frame->file), 0));
}
