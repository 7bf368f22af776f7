/* SPDX-License-Identifier: GPL-2.0 */
/* What every test program includes: the kernel's harness and the helpers. */
#ifndef KSELFTEST_TEST_H
#define KSELFTEST_TEST_H

#include <inttypes.h>
#include <kselftest_harness.h>

#include "cgroup.h"
#include "sandbox.h"
#include "snapshot.h"
#include "util.h"
#include "window.h"
#include "worker.h"

/* Only a hang should reach this, however slow the machine. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/*
 * Declares a fixture whose tests each get a cgroup, and are cleaned up after.
 * It may have variants. Write a semicolon after it.
 */
#define SANDBOX(name) SANDBOX_AFTER(name, module_restore())

/* The same, for tests that load the module themselves. It saves a slow load. */
#define RELOADING_SANDBOX(name) SANDBOX_AFTER(name, (void)0)

#define SANDBOX_AFTER(name, preparation)                                       \
	FIXTURE(name)                                                          \
	{                                                                      \
		char unused;                                                   \
	};                                                                     \
	FIXTURE_SETUP(name)                                                    \
	{                                                                      \
		preparation;                                                   \
		sandbox_enter();                                               \
	}                                                                      \
	FIXTURE_TEARDOWN_PARENT(name)                                          \
	{                                                                      \
		sandbox_leave();                                               \
	}                                                                      \
	FIXTURE_DATA(name)

#define SANDBOX_MAIN                                                           \
	int main(int argc, char **argv)                                        \
	{                                                                      \
		sandbox_init();                                                \
		return test_harness_run(argc, argv);                           \
	}

#define NEED_CPUS(count)                                                       \
	do {                                                                   \
		if (nr_cpus() < (count))                                       \
			SKIP(return, "needs %d CPUs", count);                  \
	} while (0)

#define IS_DEBUG_KERNEL() (!access("/sys/kernel/debug/kmemleak", F_OK))

/* The debug kernel's checkers multiply the size of each thread and cgroup. */
#define NEED_ROOM_FOR_THOUSANDS()                                              \
	do {                                                                   \
		if (IS_DEBUG_KERNEL())                                         \
			SKIP(return, "needs more memory on this kernel");      \
	} while (0)

#define NEED_METRIC(metric)                                                    \
	do {                                                                   \
		const char *why_ = metric_unavailable(metric);                 \
                                                                               \
		if (why_)                                                      \
			SKIP(return, "no %s metric: %s", metric, why_);        \
	} while (0)

static inline void check(struct __test_metadata *test, bool ok,
			 const char *what, uint64_t measured, const char *truth)
{
	fprintf(TH_LOG_STREAM, "#   %s%s: %" PRIu64 ", %s\n",
		ok ? "" : "WRONG ", what, measured, truth);
	if (!ok)
		test->exit_code = KSFT_FAIL;
}

static inline void check_near(struct __test_metadata *test, const char *what,
			      uint64_t measured, uint64_t truth,
			      unsigned int percent)
{
	const double error = 100 * ((double)measured - (double)truth);
	const double allowed = (double)truth * percent;

	check(test, error <= allowed && -error <= allowed, what, measured,
	      percent && truth ?
		      format("truth %" PRIu64 " (%+.2f%%, %u%% allowed)", truth,
			     error / (double)truth, percent) :
		      format("truth %" PRIu64, truth));
}

static inline void check_range(struct __test_metadata *test, const char *what,
			       uint64_t measured, uint64_t low, uint64_t high)
{
	check(test, measured >= low && measured <= high, what, measured,
	      high == UINT64_MAX ?
		      format("at least %" PRIu64, low) :
		      format("truth %" PRIu64 " to %" PRIu64, low, high));
}

/* Like EXPECT_*(), but these print the figure beside the truth either way. */
#define CHECK_NEAR(what, measured, truth, percent)                             \
	check_near(_metadata, what, measured, truth, percent)
#define CHECK_EXACT(what, measured, truth) CHECK_NEAR(what, measured, truth, 0)
#define CHECK_RANGE(what, measured, low, high)                                 \
	check_range(_metadata, what, measured, low, high)
#define CHECK_AT_LEAST(what, measured, low)                                    \
	CHECK_RANGE(what, measured, low, UINT64_MAX)

#endif /* KSELFTEST_TEST_H */
