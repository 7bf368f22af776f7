// SPDX-License-Identifier: GPL-2.0
/* From 'record --cpu' to holders, paths and fixes, on programs of known shapes. */
#include "lib/trace.h"

TRACE_SANDBOX(causes);

static const char *shapes(const char *arguments)
{
	return format("%s %s", sibling_program("shapes"), arguments);
}

/* The prediction is judged by the program's own clock, with the change really made. */
TEST_F(causes, a_pipeline_of_processes)
{
	const uint64_t before =
		strtoull(output_of(shapes("pipeline 1 150 none")), NULL, 10);
	const uint64_t after = strtoull(
		output_of(shapes("pipeline 1 150 transform")), NULL, 10);
	char *name;
	uint64_t permille;

	record("--cpu --stack-rate 1000", shapes("pipeline 1 150 none"));
	permille = strtoull(
		trace_query(
			"whatif",
			".candidates[0] | \"\\(1000 * .relative_gain | round) \\(.name)\""),
		&name, 10);
	EXPECT_STREQ(" fn:transform", name);
	CHECK_NEAR("gain in thousandths", permille,
		   1000 - 1000 * after / before, 25);
	EXPECT_NE(
		NULL,
		strstr(output_of(
			       "lockstat-trace why --folded | grep -F '(pipe)' | grep -F ';transform;'"),
		       "(child)"));
}

TEST_F(causes, a_holder_in_its_function)
{
	record("--cpu --stack-rate 1000", shapes("section 1 150 none"));
	EXPECT_TEXT(
		"ledger post",
		trace_query(
			"locks",
			".locks[0] | .name + \" \" + first(.holder[] | select(.activity == \"cpu\")).name"));
}

SANDBOX_MAIN
