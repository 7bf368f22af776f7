// SPDX-License-Identifier: GPL-2.0
/* "lockstat diff" as a gate, and "lockstat merge", on real workloads. */
#include <linux/futex.h>

#include "lib/pool.h"
#include "lib/reader.h"
#include "lib/test.h"

#define GATES                                                                  \
	"--fail-if 'lock_wait.total > +20%' --fail-if 'lock_wait.p99 > +20%'"
#define NR_FAST 1900
#define NR_SLOW 100

SANDBOX(compare);

static const char *save_window(const struct pool *pool)
{
	const pid_t pid = worker_spawn("app", 0, FAIR, run_pool, (void *)pool);
	const char *file = scratch_file();

	worker_start(pid);
	sleep_ns(100 * MSEC);
	output_of(format("lockstat snapshot --interval 4s >%s 2>/dev/null",
			 file));
	worker_kill(pid);
	return file;
}

/* The exit status, how lock_wait's total changed, and each gate's outcome. */
static const char *judge(const char *before, const char *after)
{
	const char *report = scratch_file();
	char *output;
	const int status =
		shell(format("lockstat diff %s %s --cgroup %s --json %s >%s",
			     before, after, cgroup_path("app"), GATES, report),
		      &output);

	free(output);
	return output_of(format(
		"jq -c '[%d, .cgroups[].metrics.lock_wait.total_ns.change, .gates[].outcome]' %s",
		status, report));
}

TEST_F(compare, gate)
{
	struct pool pool = { 4, sleep_ns, 3 * MSEC, 8 * MSEC };
	const char *baseline = save_window(&pool);

	EXPECT_STREQ("[0,\"noise\",\"passed\",\"passed\"]",
		     judge(baseline, save_window(&pool)));
	pool.work_ns *= 3;
	EXPECT_STREQ("[1,\"rose\",\"failed\",\"failed\"]",
		     judge(baseline, save_window(&pool)));
	pool.guard = POOL_UNGUARDED;
	EXPECT_STREQ("[0,\"fell\",\"passed\",\"passed\"]",
		     judge(baseline, save_window(&pool)));
}

struct naps {
	unsigned int nr;
	uint64_t shortest_ns;
	/* Shared: how long each one took, by the worker's own clock. */
	uint64_t *taken_ns;
};

static void take_timed_naps(void *arg)
{
	const struct naps *naps = arg;
	unsigned int seed = naps->nr;
	uint32_t word = 0;

	for (unsigned int i = 0; i < naps->nr; i++) {
		const uint64_t ns = naps->shortest_ns +
				    rand_r(&seed) % (4 * naps->shortest_ns);
		const uint64_t began = now_ns();

		futex(&word, FUTEX_WAIT, 0, ns);
		naps->taken_ns[i] = now_ns() - began;
	}
}

/* Each load of the module stands for a host, with a container id of its own. */
static const char *save_host(struct naps naps)
{
	const char *file = scratch_file();
	pid_t pid;

	module_reload("");
	pid = worker_spawn(format("docker-%064x.scope", naps.nr), 0, FAIR,
			   take_timed_naps, &naps);
	worker_run(pid);
	worker_kill(pid);
	output_of(format("lockstat snapshot >%s", file));
	return file;
}

static int ascending(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

TEST_F(compare, merged_p99_is_that_of_the_pooled_samples)
{
	const size_t nr = NR_FAST + NR_SLOW;
	uint64_t *taken_ns = shared_alloc(nr * sizeof(*taken_ns));
	const char *fast = save_host((struct naps){ NR_FAST, MSEC, taken_ns });
	const char *slow = save_host(
		(struct naps){ NR_SLOW, 20 * MSEC, taken_ns + NR_FAST });
	const char *merged = scratch_file(), *figures;
	uint64_t truth;

	output_of(format("lockstat merge %s %s >%s", fast, slow, merged));
	figures = json_query(
		format("lockstat report --input %s --cgroup '%s'", merged,
		       cgroup_path("docker-*.scope")),
		".cgroups[].metrics.park_wait | \"count \\(.count)\\np99 \\(.p99_ns)\"");
	qsort(taken_ns, nr, sizeof(*taken_ns), ascending);
	truth = taken_ns[nr * 99 / 100 - 1];
	CHECK_EXACT("waits", keyed_number(figures, "count"), nr);
	CHECK_RANGE("p99", keyed_number(figures, "p99"),
		    truth - truth * 32 / 1000, truth + truth * 32 / 1000);
}

SANDBOX_MAIN
