// SPDX-License-Identifier: GPL-2.0
/* Every tenant's excess at once, on several CPUs, beside one service. */
#include "../kselftest/lib/tenant.h"
#include "stress.h"

RELOADING_SANDBOX(excess);

/* One row, but a new slot and a new throttle clock each time. */
static void restart_forever(void *unused)
{
	for (;;) {
		cgroup_limit("restless/job", MSEC, 5 * MSEC);
		cgroup_move("restless/job", 0);
		burn_cpu(3 * MSEC);
		cgroup_move("restless/home", 0);
		cgroup_remove("restless/job");
	}
}

/* Some of them have no row, and would like one. */
static void roam_forever(void *nr)
{
	for (uint64_t i = 0;; i++) {
		cgroup_move(format("used/%" PRIu64, i * 61 % *(uint64_t *)nr),
			    0);
		sleep_ns(MSEC);
	}
}

static void nap_deep_forever(void *dir)
{
	file_write(format("/proc/self/fd/%d/cgroup.procs", *(int *)dir), "0");
	for (;;)
		sleep_ns(10 * MSEC);
}

static void start_tenants(void)
{
	uint64_t nr_used = scaled(4200);
	int deepest;

	tenant_make_empty("limited", scaled(4000));
	cgroup_limit("limited", 2 * MSEC, 100 * MSEC);
	tenant_make_empty("empty", scaled(4200));
	tenant_make_limited("limits", scaled(700));
	tenant_make_used("used", nr_used);
	deepest = tenant_make_chain("deep", scaled(900));
	tenant_start_sleepers("sleepers", scaled(20000));
	cgroup_delegate("restless");

	worker_start(worker_spawn("limited/main", 1, FAIR, spin_forever, NULL));
	worker_start(
		worker_spawn("restless/home", 2, FAIR, restart_forever, NULL));
	worker_start(worker_spawn("used/0", 3, FAIR, roam_forever, &nr_used));
	worker_start(
		worker_spawn("deep/home", 3, FAIR, nap_deep_forever, &deepest));
}

TEST_F(excess, all_tenants)
{
	struct snapshot *last = NULL;

	NEED_CPUS(4);
	/* At full size, this is the default. */
	module_reload(format("max_cgroups=%" PRIu64, scaled(4096)));
	cgroup_delegate("slice");
	start_tenants();

	for (uint64_t restart = 1; restart <= 3; restart++) {
		const uint64_t truth =
			service_run_throttled("slice/service", 3 * SEC);
		struct snapshot *seen;

		CHECK_AT_LEAST("throttled_usec in ns", truth, SEC);
		CHECK_NEAR("throttle ns",
			   booked("slice/service", LOCKSTAT_THROTTLE).sum_ns,
			   truth, 5);
		nap_in("slice/service");
		cgroup_remove("slice/service");

		seen = snapshot_take();
		require_sane(last, seen);
		CHECK_EXACT("samples over all restarts",
			    row_count(snapshot_row(seen, ROW_CGROUP,
						   "slice/service"),
				      LOCKSTAT_PARK_WAIT),
			    restart * NAPS);
		snapshot_free(last);
		last = seen;
	}

	CHECK_EXACT("the used cgroups' samples",
		    subtree_count(last, "used", LOCKSTAT_PARK_WAIT),
		    scaled(4200));
	CHECK_AT_LEAST("cgroups folded",
		       snapshot_number(last, "table name=cgroups", "folded"),
		       scaled(9000));
	CHECK_EXACT("of them, the service's",
		    row_folded(snapshot_row(last, ROW_CGROUP, "slice")), 0);
	CHECK_EXACT("threads turned away",
		    snapshot_drops(last, "task_table_full"), 0);
	snapshot_free(last);
}

SANDBOX_MAIN
