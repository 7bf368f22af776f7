// SPDX-License-Identifier: GPL-2.0
/* Each fault of an installation is found, and comes with its remedy. */
#include "reader/compute/doctor.h"

#include <errno.h>

#include "reader/render/doctor.h"
#include "unit.h"

static struct snapshot snapshot;

static struct host sound_host(const char *lines)
{
	char *text = xasprintf(HEAD("i", 1) "%s" ROW("/", 1, 0)
				       WAKEUPS(100000, 1) END(1),
			       lines);

	assert_int_equal(parse_text(&snapshot, text), 0);
	free(text);
	free(snapshot.module_version);
	snapshot.module_version = xstrdup(LOCKSTAT_VERSION);
	memset(snapshot.available, true, sizeof(snapshot.available));
	return (struct host){
		.kernel = "6.12",
		.lockdown = "none",
		.clocksource = "tsc",
		.loaded = true,
		.has_headers = true,
		.has_v2 = true,
		.cpu_available = true,
		.logs = { { "/containers", ENOENT }, { "/pods", ENOENT } },
		.snapshot = &snapshot,
	};
}

/* The last finding that is not "ok" must be this one; none if @check is "". */
static void expect_finding(const struct host *host, const char *check,
			   enum severity severity, const char *remedy)
{
	struct check_result last = { "", FINDING_OK, .remedy = "" };
	struct checkup checkup;

	checkup_make(&checkup, host);
	for (size_t i = 0; i < checkup.nr; i++)
		if (checkup.findings[i].severity != FINDING_OK)
			last = checkup.findings[i];
	assert_string_equal(last.check, check);
	assert_int_equal(last.severity, severity);
	if (!strstr(last.remedy, remedy))
		assert_string_equal(last.remedy, remedy);
	checkup_free(&checkup);
	snapshot_free(&snapshot);
}

#define WITH(lines, change, ...)                                               \
	do {                                                                   \
		struct host host = sound_host(lines);                          \
		change;                                                        \
		expect_finding(&host, __VA_ARGS__);                            \
	} while (0)

#define UNLOADED (host.loaded = false, host.snapshot = NULL)

TEST(doctor_passes_a_sound_host)
{
	WITH("drop reason=before_load count=900\n"
	     "drop reason=missed_event count=3\n"
	     "table name=tasks used=79 size=100\n",
	     host.secure_boot = true, "", FINDING_OK, "");
}

TEST(doctor_finds_faults_of_the_host)
{
	WITH("", UNLOADED, "module", FINDING_PROBLEM, "modprobe");
	WITH("", (UNLOADED, host.secure_boot = true), "secure_boot",
	     FINDING_WARNING, "mokutil --import");
	WITH("", (UNLOADED, host.lockdown[0] = 'i'), "secure_boot",
	     FINDING_WARNING, "mokutil --import");
	WITH("", snapshot.module_version[0] = 'x', "version", FINDING_WARNING,
	     "rmmod");
	WITH("", host.has_headers = false, "headers", FINDING_WARNING,
	     "linux-headers-6.12");
	WITH("", host.has_v2 = false, "cgroup_v2", FINDING_PROBLEM, "unified");
	WITH("", host.cpu_on_v1 = true, "cpu_controller", FINDING_PROBLEM,
	     "unified");
	WITH("", host.cpu_available = false, "cpu_controller", FINDING_WARNING,
	     "cgroup_disable");
	WITH("", memcpy(host.clocksource, "hpet", 5), "clock_source",
	     FINDING_WARNING, "current_clocksource");
	WITH("", memcpy(host.clocksource, "jiffies", 8), "clock_source",
	     FINDING_PROBLEM, "current_clocksource");
	WITH("", host.logs[0].error = EACCES, "kubernetes", FINDING_WARNING,
	     "lockstat:r /containers");
	WITH("", host.logs[1].error = EACCES, "kubernetes", FINDING_WARNING,
	     "lockstat:r /pods");
}

static void expect_holder(const struct host *host, const char *advice)
{
	struct checkup checkup;

	checkup_make(&checkup, host);
	assert_int_equal(checkup.worst, FINDING_OK);
	assert_string_equal(checkup.findings[2].check, "holders");
	assert_non_null(strstr(checkup.findings[2].text, advice));
	checkup_free(&checkup);
}

TEST(doctor_says_how_to_release_the_module)
{
	struct host host = sound_host("");

	host.record_pid = 7;
	expect_holder(&host, "sudo kill 7");
	host.serve_pid = 8;
	expect_holder(&host, "sudo kill 8");
	host.serve_is_service = true;
	expect_holder(&host, "sudo systemctl stop lockstat-trace");
	snapshot.module_version[0] = 'x';
	expect_finding(&host, "version", FINDING_WARNING,
		       "systemctl stop lockstat-trace && sudo rmmod");
}

TEST(doctor_prints_a_command_on_one_line)
{
	struct host host = sound_host("");
	struct checkup checkup;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	host.serve_is_service = true;
	checkup_make(&checkup, &host);
	checkup_print(out, &checkup);
	fclose(out);
	assert_non_null(
		strstr(text, " 'sudo systemctl stop lockstat-trace'\n"));
	checkup_free(&checkup);
	snapshot_free(&snapshot);
	free(text);
}

TEST(doctor_advises_no_table_that_the_module_refuses)
{
	WITH("table name=tasks used=4194304 size=4194304\n", (void)0, "tables",
	     FINDING_PROBLEM, "no larger");
	WITH("table name=cgroups used=40000 size=40000\n", (void)0, "tables",
	     FINDING_WARNING, "max_cgroups=65536'");
	WITH("table name=tasks used=9 size=4194304\n"
	     "drop reason=task_table_full count=1\n",
	     (void)0, "drops", FINDING_WARNING, "free memory");
}

TEST(doctor_tells_a_burst_of_cgroups_from_a_full_table)
{
#define FOLDING "table name=cgroups used=1 size=9 folded=0\n"
#define OVERFLOWED(nr) (snapshot.overflow.hists->count = (nr))
	WITH("", OVERFLOWED(1), "tables", FINDING_WARNING, "max_cgroups");
	WITH(FOLDING, OVERFLOWED(1), "", FINDING_OK, "");
	WITH(FOLDING, OVERFLOWED(500), "tables", FINDING_WARNING,
	     "slower pace");
}

TEST(doctor_names_the_subtree_whose_cgroups_are_folded)
{
#define FOLDS(path, row, parent, nr)                                           \
	"cgroup path=" path " row=" #row " parent=" #parent                    \
	" id=1 state=live created_ns=0 folded=" #nr "\n"
	const struct host host = sound_host("");
	struct checkup checkup;

	snapshot_free(&snapshot);
	/* clang-format off */
	assert_int_equal(parse_text(&snapshot, HEAD("i", 1) ROW("/", 1, 0)
		FOLDS("/other", 2, 1, 60) FOLDS("/pods", 3, 1, 1)
		ROW("/pods/a;%20b", 4, 3) FOLDS("/pods/a;%20b/x", 5, 4, 55)
		FOLDS("/pods/a;%20b/y", 6, 4, 45) END(6)), 0);
	/* clang-format on */
	checkup_make(&checkup, &host);
	assert_string_equal(
		checkup.findings[checkup.nr - 1].text,
		"the module has no row for 161 of the live cgroups, 100 of them under /pods/a; b");
	checkup_free(&checkup);
	expect_finding(&host, "tables", FINDING_WARNING, "max_cgroups");
}

TEST(doctor_finds_faults_in_the_snapshot)
{
	WITH("drop reason=task_table_full count=1\n", (void)0, "drops",
	     FINDING_WARNING, "max_tasks");
	WITH("drop reason=clock_step count=100\n", (void)0, "drops",
	     FINDING_WARNING, "clock source");
	WITH("table name=cgroups used=80 size=100\n", (void)0, "tables",
	     FINDING_WARNING, "max_cgroups=200");
	WITH("table name=tasks used=100 size=100\n", (void)0, "tables",
	     FINDING_PROBLEM, "max_tasks=200");
	WITH("metric name=kernel_spin available=0 reason=disabled\n",
	     snapshot.available[LOCKSTAT_KERNEL_SPIN] = false, "metrics",
	     FINDING_WARNING, "kernel_locks=Y");
}
