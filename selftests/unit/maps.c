// SPDX-License-Identifier: GPL-2.0
/* What lockstat-trace's reports build on: a JIT's map of its code, and hash maps. */
#include "unit.h"

#include <stdio.h>

#include "tracer/map.h"
#include "tracer/unwind/jit.h"

TEST(trace_jit_maps)
{
	static const char map[] = "0x1000 0x100 old\r\n"
				  "nonsense\n\n"
				  "1080 10 void New.run(int, long)\r\n"
				  "ffffffffffffffff ffffffffffffffff wraps\n"
				  "1100 1";
	FILE *file = fmemopen((char *)map, strlen(map), "r");
	struct jit *jit = jit_new(UINT32_MAX);
	const struct symbol *past = jit_frame(jit, 0x1100);
	const struct symbol *replaced = jit_frame(jit, 0x108f);
	const struct symbol *first = jit_frame(jit, 0x1000);

	jit_read_map(jit, file);
	fclose(file);
	assert_string_equal(first->name, "old");
	assert_string_equal(replaced->name, "void New.run(int, long)");
	assert_string_equal(past->name, "");
}

TEST(trace_map_grows_and_shrinks)
{
	struct map map = { 0 };

	for (uint64_t key = 0; key < 5000; key++)
		*MAP_GET(&map, key, uint64_t) = key;
	for (uint64_t key = 0; key < 5000; key += 2)
		map_remove(&map, MAP_FIND(&map, key));
	assert_int_equal(map.nr, 2500);
	for (uint64_t key = 0; key < 5000; key++) {
		const uint64_t *value = MAP_FIND(&map, key);

		assert_int_equal(value ? *value : 0, key % 2 ? key : 0);
	}
	map_free(&map, NULL);
}
