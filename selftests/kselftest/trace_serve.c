// SPDX-License-Identifier: GPL-2.0
/* 'lockstat-trace serve', and what its profile can tell afterwards. */
#include <sched.h>
#include <sys/mount.h>

#include "lib/trace.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define PROFILE "locks --dir profile "
#define HOT_WAITS                                                              \
	"[.locks[] | select(.name == \"hot_lock\").wait.count] | add // 0"

TRACE_SANDBOX(serve);

static uint64_t contend_in(const char *cgroup)
{
	cgroup_create(cgroup);
	return strtoull(output_of(format("echo 0 >%s && exec %s mutex",
					 cgroup_file(cgroup, "cgroup.procs"),
					 sibling_program("contend"))),
			NULL, 10);
}

TEST_F(serve, waits_for_the_module_and_holds_it)
{
	pid_t serve;

	module_unload();
	serve = trace_start("serve --dir profile", "waiting for the module");
	module_restore();
	MUST(EVENTUALLY(strstr(file_read("said"), "keeping")));

	EXPECT_NE(0, status_of("rmmod lockstat"));
	output_of(
		"lockstat doctor | tr -s ' \\n' ' ' | grep \"serve.* holds the module\"");
	trace_stop(serve);
	module_unload();
	module_restore();
}

/* By the time of the question, the pod and its name are gone. */
TEST_F(serve, last_night_in_one_pod)
{
	uint64_t truth, between;
	pid_t serve;

	output_of("mkdir logs && ln -s gone logs/web_shop_app-" ID ".log");
	MUST(!setenv("LOCKSTAT_CONTAINER_LOGS", "logs", 1));
	serve = trace_start("serve --dir profile --stack-rate 5000", "keeping");
	truth = contend_in("crio-" ID);
	sleep_ns(30 * SEC);
	between = now_ns();
	sleep_ns(30 * SEC);
	contend_in("other");
	trace_stop(serve);
	cgroup_remove("crio-" ID);
	output_of("rm -r logs");

	CHECK_NEAR("the pod's",
		   trace_number(PROFILE "--since 1h --pod shop/web",
				".locks[0].wait.total_ns"),
		   truth, 5);
	CHECK_NEAR("the first minute's",
		   trace_number(format(PROFILE "--since 1h --until %" PRIu64
					       "ms",
				       (now_ns() - between) / MSEC),
				".locks[0].wait.total_ns"),
		   truth, 5);
	EXPECT_TEXT(
		cgroup_path("other"),
		trace_query(
			format("slowest --dir profile --top 0 --since %" PRIu64
			       "ms",
			       (now_ns() - between) / MSEC),
			"[.waits[] | select(.lock == \"hot_lock\").cgroup] | unique[]"));
}

/* It writes more than the disk holds, so the oldest waits must go. */
TEST_F(serve, keeps_the_stacks_of_a_sudden_load)
{
	const pid_t serve = trace_start("serve --dir profile", "keeping");

	output_of(sibling_program("contend"));
	trace_stop(serve);
	EXPECT_TEXT("[true,0]",
		    trace_query("locks --dir profile --since 1h",
				".recording | [.waits > 200, .lost_stacks]"));
}

TEST_F(serve, outlives_a_small_disk)
{
	pid_t serve;

	MUST(!unshare(CLONE_NEWNS));
	MUST(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	output_of("mkdir profile");
	MUST(!mount("none", "profile", "tmpfs", 0, "size=512k"));
	serve = trace_start("serve --dir profile --stack-rate 1000", "keeping");
	output_of(format(
		"%s forever 500 & until [ \"$(ls profile/*0000009* 2>&-)\" ] || ! [ -e /proc/%d/exe ]; do sleep 1; done; kill $!",
		sibling_program("contend"), serve));
	trace_stop(serve);
	CHECK_AT_LEAST("waits kept",
		       trace_number(PROFILE "--since 1h", HOT_WAITS), 1000);
	MUST(!umount("profile"));
}

SANDBOX_MAIN
