// SPDX-License-Identifier: GPL-2.0
/* Other people's programs behave as they do without the module. */
#include <glob.h>

#include "stress.h"

RELOADING_SANDBOX(bystanders);

static int status_in_tmp(const char *command)
{
	return status_of(format("env -C /tmp %s", command));
}

TEST_F(bystanders, stress_ng)
{
	static const char *const stressors[] = { "futex", "mutex", "switch",
						 "fork",  "clone", "cgroup" };
	struct snapshot *before, *after;

	module_reload("");
	before = snapshot_take();
	for (size_t i = 0; i < ARRAY_SIZE(stressors); i++)
		CHECK_EXACT(
			stressors[i],
			status_in_tmp(format("stress-ng -q --%s 2 -t %" PRIu64,
					     stressors[i], scaled(5))),
			0);
	after = snapshot_take();
	require_sane(before, after);
	snapshot_free(before);
	snapshot_free(after);
}

TEST_F(bystanders, the_kernels_futex_tests)
{
	int without[32], nr_passed = 0;
	glob_t tests;

	MUST(!glob(sibling_program("futex/*"), 0, NULL, &tests));
	MUST(tests.gl_pathc <= ARRAY_SIZE(without));

	module_unload();
	for (size_t i = 0; i < tests.gl_pathc; i++) {
		without[i] = status_in_tmp(tests.gl_pathv[i]);
		nr_passed += !without[i];
	}
	CHECK_AT_LEAST("passed without the module", nr_passed,
		       tests.gl_pathc / 2);

	module_reload("");
	for (size_t i = 0; i < tests.gl_pathc; i++)
		CHECK_EXACT(basename(tests.gl_pathv[i]),
			    status_in_tmp(tests.gl_pathv[i]), without[i]);
	globfree(&tests);
}

SANDBOX_MAIN
