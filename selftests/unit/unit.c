// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

#include <stdio.h>
#include <sys/wait.h>

#include "common/read/parse.h"

static struct CMUnitTest *tests;
static size_t nr_tests;
static uint64_t random_state;

static int seed(void **state)
{
	random_state = 0x9e3779b97f4a7c15;
	return 0;
}

void add_test(const char *name, CMUnitTestFunction function)
{
	*APPEND(tests, nr_tests) = (struct CMUnitTest){ name, function, seed };
}

uint64_t next_random(void)
{
	random_state ^= random_state << 13;
	random_state ^= random_state >> 7;
	random_state ^= random_state << 17;
	return random_state;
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

static char output[1 << 16];

static int run(const char *command)
{
	FILE *pipe;
	size_t len;

	setenv("COMMAND", command, 1);
	pipe = popen(
		"export T=$(mktemp -d); bash -eo pipefail -c \"$COMMAND\" 2>&1; s=$?; rm -r \"$T\"; exit $s",
		"r");
	if (!pipe)
		die("popen failed");
	len = fread(output, 1, sizeof(output) - 1, pipe);
	output[len - (len && output[len - 1] == '\n')] = '\0';
	return WEXITSTATUS(pclose(pipe));
}

void expect_output(const char *command, const char *expected)
{
	const int status = run(command);

	assert_string_equal(output, expected);
	assert_int_equal(status, 0);
}

void expect_error(const char *command, const char *cause)
{
	const int status = run(command);

	if (!strstr(output, cause) || !strstr(output, "; ") ||
	    strchr(output, '\n'))
		assert_string_equal(output, cause);
	assert_int_equal(status, EXIT_ERROR);
}

int main(int argc, char **argv)
{
	setenv("TZ", "UTC", 1);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return !!_cmocka_run_group_tests("unit", tests, nr_tests, NULL, NULL);
}
