// SPDX-License-Identifier: GPL-2.0
/* Any text as each file of cgroupfs. In seeds, '|' stands for a newline. */
#include "common/read/fields.h"
#include "common/snapshot/snapshot.h"
#include "fuzz.h"

FUZZ_TEXT(text)
{
	char *file = xstrdup(text);

	for (char *bar = file; (bar = strchr(bar, '|'));)
		*bar = '\n';
	for (size_t i = 0; i < NR_VALUES; i++) {
		uint64_t value = UINT64_MAX;

		if (!find_field(file, value_sources[i].field, &value))
			assert(!value);
		assert(!value || strpbrk(file, "0123456789"));
	}
	free(file);
}
