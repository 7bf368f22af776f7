// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

#include <stdio.h>

#include "common/read/parse.h"
#include "reader/compute/subtract.h"

static struct CMUnitTest *tests;
static size_t nr_tests;

static int seed(void **state)
{
	random_restart();
	return 0;
}

void add_test(const char *name, CMUnitTestFunction function)
{
	*APPEND(tests, nr_tests) = (struct CMUnitTest){ name, function, seed };
}

int parse_text(struct snapshot *snapshot, const char *text)
{
	FILE *file = fmemopen((char *)text, strlen(text), "r");
	int err;

	if (!file)
		die("fmemopen failed");
	err = snapshot_parse(snapshot, file, "text");
	fclose(file);
	return err;
}

void make_window(struct snapshot *window, const char *first, const char *second)
{
	struct snapshot earlier, later;

	assert_int_equal(parse_text(&earlier, first), 0);
	assert_int_equal(parse_text(&later, second), 0);
	assert_int_equal(snapshot_subtract(window, &earlier, &later), 0);
	snapshot_free(&earlier);
	snapshot_free(&later);
}

int main(int argc, char **argv)
{
	setenv("TZ", "UTC", 1);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return !!_cmocka_run_group_tests("unit", tests, nr_tests, NULL, NULL);
}
