// SPDX-License-Identifier: GPL-2.0
/* What the lockstat program does on a live host, which saved files can't show. */
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/reader.h"
#include "lib/test.h"

#define NOBODY 65534
#define ROOT_OF "--since-load --json | jq -er .root"

SANDBOX(reader);

/* An error is one line, with the cause and the remedy, and exit status 2. */
static void expect_error(struct __test_metadata *_metadata, const char *command,
			 const char *cause, const char *remedy)
{
	char *output;

	EXPECT_EQ(2, shell(format("%s 2>&1", command), &output));
	TH_LOG("%.*s", (int)strcspn(output, "\n"), output);
	EXPECT_NE(NULL, strstr(output, cause));
	EXPECT_NE(NULL, strstr(output, remedy));
	EXPECT_LE(strlen(output), strcspn(output, "\n") + 1);
	free(output);
}

/* The test's process then has mounts of its own, without cgroup v2. */
static void hide_cgroup2(void)
{
	MUST(!unshare(CLONE_NEWNS));
	MUST(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(!umount2(CGROUP_MOUNT, MNT_DETACH));
	MUST(!mount("none", CGROUP_MOUNT, "tmpfs", 0, NULL));
}

static void expect_root(struct __test_metadata *_metadata,
			const char *selection, const char *cgroup)
{
	const char *root = output_of(format("lockstat %s " ROOT_OF, selection));

	EXPECT_STREQ(cgroup_path(cgroup), root);
}

TEST_F(reader, missing_module)
{
	module_unload();
	expect_error(_metadata, "lockstat", "not loaded", "modprobe lockstat");
}

TEST_F(reader, no_permission)
{
	MUST(!setgid(NOBODY) && !setuid(NOBODY));
	expect_error(_metadata, "lockstat export", "no permission", "sudo");
}

/* These fail at once, not after the hour. */
TEST_F(reader, unknown_selection)
{
	expect_error(_metadata, "lockstat --interval 1h --cgroup /no/such",
		     "unknown cgroup '/no/such'", "/proc/PID/cgroup");
	expect_error(_metadata, "lockstat --interval 1h --unit no-such",
		     "no-such", "systemctl");
	expect_error(_metadata, "lockstat --interval 1h --pid 99999999",
		     "no process", "ps");
}

TEST_F(reader, cgroup_v1_host)
{
	hide_cgroup2();
	MUST(!mount("none", CGROUP_MOUNT, "cgroup", 0, "none,name=lockstat"));
	expect_error(_metadata, "lockstat", "cgroup v1",
		     "unified_cgroup_hierarchy");
}

TEST_F(reader, selection)
{
	const char *unit = "lockstat-test.service";
	const pid_t pid = worker_spawn(unit, ANY_CPU, FAIR, take_naps, NULL);

	expect_root(_metadata, format("--pid %d", pid), unit);
	expect_root(_metadata, "--unit lockstat-test", unit);
	expect_root(_metadata, format("--cgroup %s", cgroup_path(unit)), unit);
	expect_root(_metadata,
		    format("--cgroup " CGROUP_MOUNT "%s/", cgroup_path(unit)),
		    unit);
}

TEST_F(reader, several_selections)
{
	const pid_t a = worker_spawn("a", ANY_CPU, FAIR, take_naps, NULL);
	const pid_t b = worker_spawn("b", ANY_CPU, FAIR, take_naps, NULL);
	const char *selected = output_of(format(
		"lockstat --interval 10ms --json --pid %d --pid %d | jq -r '.selected | join(\" \")'",
		a, b));

	EXPECT_STREQ(format("%s %s", cgroup_path("a"), cgroup_path("b")),
		     selected);
}

/* Paths stay the host's, and limits are found, wherever the mount is. */
TEST_F(reader, cgroup_namespace)
{
	const char *quota;
	pid_t pid;

	cgroup_limit("box", 900 * MSEC, SEC);
	pid = worker_spawn("box/inner", ANY_CPU, FAIR, take_naps, NULL);
	cgroup_write("box", "cgroup.subtree_control", "-cpu");
	cgroup_move("box", getpid());
	MUST(!unshare(CLONE_NEWCGROUP));
	expect_root(_metadata, format("--pid %d", pid), "box/inner");

	hide_cgroup2();
	MUST(!mkdir(CGROUP_MOUNT "/elsewhere", 0755));
	MUST(!mount("none", CGROUP_MOUNT "/elsewhere", "cgroup2", 0, NULL));
	expect_root(_metadata, format("--pid %d", pid), "box/inner");
	expect_root(_metadata, "--cgroup /inner", "box/inner");
	quota = output_of("lockstat export | grep ^lockstat_cpu_quota");
	EXPECT_STREQ(format("lockstat_cpu_quota_seconds{cgroup=\"%s\"} 0.9",
			    cgroup_path("box")),
		     quota);
}

static uint64_t naps_in_next_report(FILE *watch)
{
	static const char key[] = "\"park_wait\":{\"count\":";
	const char *found;
	char line[8192];

	MUST(fgets(line, sizeof(line), watch));
	found = strstr(line, key);
	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

/* A window holds what happened in it, and the device is closed meanwhile. */
TEST_F(reader, watch)
{
	uint64_t naps = 0;
	FILE *watch;

	nap_in("app");
	watch = popen(
		format("exec lockstat --watch --interval 200ms --json --cgroup %s",
		       cgroup_path("app")),
		"re");
	ASSERT_NE(NULL, watch);
	CHECK_EXACT("naps from before", naps_in_next_report(watch), 0);
	EXPECT_TRUE(
		EVENTUALLY(*file_read("/sys/module/lockstat/refcnt") == '0'));

	nap_in("app");
	for (int i = 0; i < 10; i++)
		naps += naps_in_next_report(watch);
	CHECK_EXACT("naps over all windows", naps, NAPS);
	pclose(watch);
}

TEST_F(reader, textfile)
{
	const char *found;

	nap_in("app");
	found = output_of(format(
		"cd $(mktemp -d) && umask 077 && lockstat export --textfile . && stat -c '%%n %%a' $(ls -A) && grep -F 'park_wait_seconds_count{cgroup=\"%s\"}' * | cut -d' ' -f2 && rm -r $PWD",
		cgroup_path("app")));
	EXPECT_STREQ(format("lockstat.prom 644\n%d", NAPS), found);
}

/* The child's own cpu.stat shows no throttling at all. */
TEST_F(reader, parent_and_hog_are_named)
{
	const char *named;

	NEED_METRIC("throttle");
	cgroup_limit("parent", 10 * MSEC, 50 * MSEC);
	worker_start(worker_spawn("parent/child", 0, FAIR, spin_forever, NULL));
	worker_start(worker_spawn("hog", 0, FAIR, spin_forever, NULL));

	named = reader_query("throttle --interval 500ms",
			     ".cgroups[] | [.path] + .held_by | join(\" \")");
	EXPECT_STREQ(format("%s %s", cgroup_path("parent/child"),
			    cgroup_path("parent")),
		     named);

	/* Each takes as much from the other, so a report on both may favour either. */
	named = output_of(format(
		"lockstat blame --interval 500ms --cgroup %s --json | jq -er '%s'",
		cgroup_path("parent/child"),
		".cgroups[].neighbours[0] | \"\\(.path) \\(.victim_side.path) \\(.advised_weight)\""));
	EXPECT_STREQ(format("%s %s 400", cgroup_path("hog"),
			    cgroup_path("parent")),
		     named);
}

SANDBOX_MAIN
