// SPDX-License-Identifier: GPL-2.0
/* A table of runtimes is refused with a remedy, or each of its rules has frames. */
#include "tracer/analysis/rules.h"

#include "fuzz.h"

FUZZ_TEXT(text)
{
	FILE *file = fmemopen((char *)text, strlen(text) ?: 1, "r");
	struct rules rules = { 0 };

	if (rules_parse(&rules, file, "rules")) {
		assert(strstr(last_error(), "; "));
	} else {
		for (size_t i = 0; i < rules.nr; i++) {
			const struct rule *rule = &rules.list[i];

			assert(rule->nr &&
			       rule->first + rule->nr <= rules.nr_patterns);
			assert(rules.patterns[rule->first].gap == GAP_NONE);
		}
	}
	rules_free(&rules);
	fclose(file);
}
