// SPDX-License-Identifier: GPL-2.0
/* With default parameters, no tenant's excess takes away another's figures. */
#include <sys/stat.h>

#include "lib/reader.h"
#include "lib/tenant.h"
#include "lib/test.h"

/* More than the default max_cgroups. */
#define TOO_MANY 4200

RELOADING_SANDBOX(tenants);

/* A service that starts now is timed exactly, and rightly diagnosed. */
static void check_service(struct __test_metadata *_metadata, const char *cgroup)
{
	const uint64_t truth = service_run_throttled(cgroup, SEC);

	CHECK_AT_LEAST("throttled_usec in ns", truth, SEC / 2);
	CHECK_NEAR("throttle ns", booked(cgroup, LOCKSTAT_THROTTLE).sum_ns,
		   truth, 2);

	cgroup_limit(cgroup, 5 * MSEC, 50 * MSEC);
	worker_start(worker_spawn(cgroup, 0, FAIR, spin_forever, NULL));
	EXPECT_STREQ(
		"quota-bound",
		json_query(format("lockstat diagnose --cgroup %s --interval 1s",
				  cgroup_path(cgroup)),
			   ".verdict"));
}

static void start_throttled_tenant(void)
{
	cgroup_limit("tenant", 2 * MSEC, 100 * MSEC);
	worker_start(worker_spawn("tenant/main", 0, FAIR, spin_forever, NULL));
	sleep_ns(300 * MSEC);
}

TEST_F(tenants, empty_children_of_a_limit)
{
	NEED_METRIC("throttle");
	module_reload("");
	tenant_make_empty("tenant", 700);
	start_throttled_tenant();
	check_service(_metadata, "service");
	CHECK_EXACT("drops", dropped("throttle_table_full"), 0);
	CHECK_AT_LEAST("the tenant's throttle ns",
		       booked("tenant/main", LOCKSTAT_THROTTLE).sum_ns, 1);
}

/* The limits that go untimed are those of the subtree that has too many. */
TEST_F(tenants, children_with_limits)
{
	struct snapshot *seen;

	NEED_METRIC("throttle");
	module_reload("max_cgroups=64");
	tenant_make_limited("tenant", 700);
	cgroup_delegate("pod");
	check_service(_metadata, "pod/service");

	seen = snapshot_take();
	CHECK_AT_LEAST("drops", snapshot_drops(seen, "throttle_table_full"),
		       600);
	snapshot_free(seen);
}

static uint64_t row_number_of(const char *cgroup)
{
	struct snapshot *seen = snapshot_take();
	const struct row *row = snapshot_row(seen, ROW_CGROUP, cgroup);
	const uint64_t number = row ? row->number : 0;

	snapshot_free(seen);
	return number;
}

/* The service is down for long enough for the tenant to be offered its row. */
static void check_restart(struct __test_metadata *_metadata, uint64_t number)
{
	struct snapshot *seen;

	cgroup_remove("slice/service");
	sleep_ns(3 * SEC);
	nap_in("tenant/late");
	row_number_of("tenant/late");
	nap_in("slice/service");
	cgroup_create("slice/empty");

	seen = snapshot_take();
	CHECK_EXACT("the service's samples",
		    row_count(snapshot_row(seen, ROW_CGROUP, "slice/service"),
			      LOCKSTAT_PARK_WAIT),
		    2 * NAPS);
	CHECK_EXACT("its row", row_number_of("slice/service"), number);
	CHECK_EXACT("its empty sibling has a row",
		    !!snapshot_row(seen, ROW_CGROUP, "slice/empty"), true);
	CHECK_RANGE("the tenant's cgroups without a row",
		    row_folded(snapshot_row(seen, ROW_CGROUP, "tenant")),
		    TOO_MANY - 4096, TOO_MANY - 4000);
	CHECK_EXACT("the host's",
		    snapshot_number(seen, "table name=cgroups", "folded"),
		    row_folded(snapshot_row(seen, ROW_CGROUP, "tenant")));
	snapshot_free(seen);
}

/* With default options, the service has its series and the tenant is named. */
static void check_export(struct __test_metadata *_metadata)
{
	const char *file = scratch_file();

	output_of(format("lockstat export >%s", file));
	EXPECT_EQ(
		0,
		status_of(format(
			"grep -Fx 'lockstat_park_wait_seconds_count{cgroup=\"%s\"} %d' %s",
			cgroup_path("slice/service"), 2 * NAPS, file)));
	EXPECT_EQ(0,
		  status_of(format(
			  "grep -F 'lockstat_folded_cgroups{cgroup=\"%s\"}' %s",
			  cgroup_path("tenant"), file)));
}

static uint64_t start_service(void)
{
	module_reload("");
	cgroup_delegate("slice");
	nap_in("slice/service");
	return row_number_of("slice/service");
}

TEST_F(tenants, empty_cgroups)
{
	uint64_t number, bytes;

	NEED_ROOM_FOR_THOUSANDS();
	number = start_service();
	bytes = module_bytes("cgroups");
	tenant_make_empty("tenant", TOO_MANY);
	row_number_of("tenant");
	CHECK_RANGE("bytes for each that has a row",
		    (module_bytes("cgroups") - bytes + module_bytes("slots")) /
			    4096,
		    1, 1023);
	check_restart(_metadata, number);
	check_export(_metadata);
}

TEST_F(tenants, used_cgroups)
{
	struct snapshot *seen;
	uint64_t number;

	NEED_ROOM_FOR_THOUSANDS();
	number = start_service();
	tenant_make_used("tenant", TOO_MANY);
	check_restart(_metadata, number);
	check_export(_metadata);

	seen = snapshot_take();
	CHECK_EXACT("the tenant's samples",
		    subtree_count(seen, "tenant", LOCKSTAT_PARK_WAIT),
		    TOO_MANY + NAPS);
	snapshot_free(seen);
}

/* Whether @command's output has @words, followed by the tenant's path. */
static bool names_tenant(const char *command, const char *words)
{
	return !status_of(format("%s 2>&1 | grep '%s %s[^/]'", command, words,
				 cgroup_path("tenant")));
}

/* Its ancestor's figures are not its own, and the reader must not offer them. */
TEST_F(tenants, asking_for_a_folded_cgroup)
{
	pid_t pid;

	module_reload("max_cgroups=64");
	tenant_make_used("tenant", 200);
	pid = worker_spawn("tenant/199", 0, FAIR, spin_forever, NULL);
	worker_start(pid);

	EXPECT_TRUE(names_tenant(format("lockstat diagnose --pid %d", pid),
				 "folded into"));
	EXPECT_TRUE(names_tenant(format("lockstat --cgroup %s",
					cgroup_path("tenant/199")),
				 "folded into"));
	EXPECT_TRUE(names_tenant("lockstat doctor --json", "of them under"));
}

static void churn_forever(void *unused)
{
	for (;;) {
		cgroup_create("tenant/brief");
		cgroup_remove("tenant/brief");
		sleep_ns(200 * USEC);
	}
}

/* Each removal has a folded cgroup ask for a row. Nobody takes a snapshot. */
TEST_F(tenants, churn_pins_no_cgroup)
{
	module_reload("max_cgroups=64");
	cgroup_delegate("slice");
	nap_in("slice/service");
	tenant_make_used("tenant", 200);
	sleep_ns(3 * SEC);
	worker_start(worker_spawn("tenant/199", 0, FAIR, churn_forever, NULL));
	sleep_ns(2 * SEC);

	cgroup_remove("slice/service");
	EXPECT_TRUE(EVENTUALLY(!cgroup_nr_dying("slice")));
}

TEST_F(tenants, sleeping_threads)
{
	struct snapshot *seen;

	NEED_ROOM_FOR_THOUSANDS();
	NEED_METRIC("throttle");
	module_reload("");
	tenant_start_sleepers("tenant", 20000);
	seen = snapshot_take();
	CHECK_EXACT("drops", snapshot_drops(seen, "task_table_full"), 0);
	snapshot_free(seen);
	check_service(_metadata, "service");
}

/* The file reads "0" or "0-N". */
static uint64_t nr_possible_cpus(void)
{
	const char *range = file_read("/sys/devices/system/cpu/possible");
	const char *dash = strrchr(range, '-');

	return dash ? strtoull(dash + 1, NULL, 10) + 1 : 1;
}

/* The task table and the per-CPU buffers stay within their budgets. */
TEST_F(tenants, memory_with_many_threads)
{
	struct snapshot *seen;

	NEED_ROOM_FOR_THOUSANDS();
	module_reload("");
	tenant_start_sleepers("tenant", 5000);
	seen = snapshot_take();
	CHECK_AT_LEAST("threads in the table",
		       snapshot_number(seen, "table name=tasks", "used"), 5000);
	snapshot_free(seen);
	CHECK_RANGE("the task table's bytes", module_bytes("tasks"), 1,
		    (16 << 20) - 1);
	CHECK_RANGE("bytes for each possible CPU",
		    module_bytes("cpus") / nr_possible_cpus(), 1, 320 << 10);
}

/* A path that is repeated for each victim must not swell their rows. */
TEST_F(tenants, long_path_as_a_culprit)
{
	char path[2048] = "tenant";

	module_reload("");
	/* A snapshot takes three bytes for a space. */
	for (int i = 0; i < 2; i++)
		snprintf(path + strlen(path), 202, "/%200s", "x");
	window_open();
	worker_start(worker_spawn(path, 0, FAIR, spin_forever, NULL));
	worker_start(worker_spawn("service", 0, FAIR, spin_forever, NULL));
	sleep_ns(200 * MSEC);
	window_close();

	CHECK_AT_LEAST("its own samples", booked_switches(path), 1);
	*strrchr(path, '/') = '\0';
	CHECK_NEAR("the blame of its parent",
		   blamed_ns("service", cgroup_path(path)),
		   booked_queued_ns("service"), 10);
}

SANDBOX_MAIN
