// SPDX-License-Identifier: GPL-2.0
/* Units, containers and pods are told from paths and from the kubelet's logs. */
#include "common/snapshot/names.h"

#include <stdio.h>

#include "common/snapshot/pods.h"
#include "reader/render/save.h"
#include "unit.h"
#include "windows.h"

#define HEX16 "0123456789abcdef"
#define ID HEX16 HEX16 HEX16 HEX16
#define ID2 HEX16 HEX16 HEX16 "2222222222222222"
#define ID3 HEX16 HEX16 HEX16 "3333333333333333"
#define TASK HEX16 HEX16
#define UID "5f1c2a3b-0d4e-4f5a-8b6c-7d8e9f0a1b2c"
#define UID_ "5f1c2a3b_0d4e_4f5a_8b6c_7d8e9f0a1b2c"

static void expect_identity(const char *path, const char *expected)
{
	struct identity is;
	char *text;

	identify_path(&is, path);
	text = xasprintf("%s|%s|%s|%s|%s", is.unit, is.runtime, is.container_id,
			 is.pod_uid, is.qos_class);
	assert_string_equal(text, expected);
	free(text);
}

TEST(names_of_every_path_shape)
{
	static const char *const cases[][2] = {
		{ "/", "||||" },
		{ "/system.slice", "system.slice||||" },
		{ "/system.slice/system-serial\\x2dgetty.slice/serial-getty@ttyS0.service",
		  "serial-getty@ttyS0.service||||" },
		{ "/system.slice/_cpu.service/sub", "cpu.service||||" },
		{ "/docker/" ID, "|docker|" ID "||" },
		{ "/system.slice/docker-" ID ".scope",
		  "docker-" ID ".scope|docker|" ID "||" },
		{ "/kubepods/burstable/pod" UID "/" ID,
		  "||" ID "|" UID "|Burstable" },
		{ "/kubepods/besteffort/pod" HEX16 HEX16,
		  "|||" HEX16 HEX16 "|BestEffort" },
		{ "/kubepods/pod" UID "/crio-" ID,
		  "|cri-o|" ID "|" UID "|Guaranteed" },
		{ "/kubepods/pod" UID "/crio-conmon-" ID,
		  "|||" UID "|Guaranteed" },
		{ "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" UID_
		  ".slice/cri-containerd-" ID ".scope",
		  "cri-containerd-" ID ".scope|containerd|" ID "|" UID
		  "|Burstable" },
		{ "/kubepods.slice/kubepods-pod" UID_ ".slice/crio-" ID
		  ".scope/container",
		  "crio-" ID ".scope|cri-o|" ID "|" UID "|Guaranteed" },
		{ "/system.slice/containerd.service/kubepods-burstable-pod" UID_
		  ".slice:cri-containerd:" ID,
		  "containerd.service|containerd|" ID "|" UID "|Burstable" },
		{ "/machine.slice/libpod-" ID ".scope",
		  "libpod-" ID ".scope|podman|" ID "||" },
		{ "/machine.slice/libpod-conmon-" ID ".scope",
		  "libpod-conmon-" ID ".scope||||" },
		{ "/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" ID
		  ".scope/container",
		  "libpod-" ID ".scope|podman|" ID "||" },
		{ "/docker/" ID "/kubepods/pod" UID, "|||" UID "|Guaranteed" },
		{ "/system.slice/web.service/libpod-payload-" ID,
		  "web.service|podman|" ID "||" },
		{ "/kubepods/pod" UID "/kata_" ID,
		  "|kata|" ID "|" UID "|Guaranteed" },
		{ "/ecs/" TASK "/" TASK "-2570244921",
		  "|ecs|" TASK "-2570244921||" },
		{ "/jobs/" TASK "-1", "||||" },
		{ "/docker/" ID "0", "||||" },
		{ "/pod" UID, "||||" },
		{ "/kubepods/pod" UID "0", "||||" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_identity(cases[i][0], cases[i][1]);
}

#define POD "/kubepods/pod" UID
#define STRAY "/containerd.service/kubepods-pod" UID_ ".slice:cri-containerd:"

TEST(names_are_short_without_a_kubelet)
{
	static const char *const cases[][2] = {
		{ "/", "/" },
		{ "/system.slice", "/system.slice" },
		{ "/jobs/7", "/jobs/7" },
		{ "/tenant/sshd.service", "/tenant/sshd.service" },
		{ "/system.slice/nginx.service", "nginx.service" },
		{ "/system.slice/nginx.service/workers",
		  "nginx.service/workers" },
		{ "/user.slice/user-7.slice/user@7.service/app.slice/db.service",
		  "user@7.service/db.service" },
		{ "/user.slice/user-7.slice/user@7.service/app.slice",
		  "user@7.service/app.slice" },
		{ "/system.slice/docker-" ID ".scope", "docker:0123456789ab" },
		{ "/system.slice/web.service/libpod-payload-" ID,
		  "web.service/podman:0123456789ab" },
		{ "/ecs/" TASK "/" TASK "-25", "ecs:" TASK "-25" },
		{ "/kubepods.slice/kubepods-pod" UID_ ".slice",
		  "pod:5f1c2a3b" },
		{ POD "/" ID, "pod:5f1c2a3b/container:0123456789ab" },
		{ STRAY ID, "pod:5f1c2a3b/containerd:0123456789ab" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *name = short_name(cases[i][0], NULL);

		assert_string_equal(name, cases[i][1]);
		free(name);
	}
}

/* Save @text in $NAMED, named after the kubelet's files, which @list has between spaces. */
static void name_after(const char *list, const char *text)
{
	char *copy = xstrdup(list), *rest = copy, *files[8], *saved;
	struct snapshot snapshot;
	size_t size, nr = 0;
	FILE *out = open_memstream(&saved, &size);

	while (rest)
		files[nr++] = strsep(&rest, " ");
	assert_int_equal(parse_text(&snapshot, text), 0);
	name_pods(&snapshot, files, nr);
	snapshot_save(out, &snapshot);
	fclose(out);
	setenv("NAMED", saved, 1);
	free(saved);
	free(copy);
	snapshot_free(&snapshot);
}

#define APP_LOG "web-0_shop_my-app-" ID ".log"
#define POD_FOLDER "shop_web-0_" UID

static void name_and_save(const char *text)
{
	name_after("no-namespace_c-" ID3 ".log web-0_shop_proxy-" ID2
		   ".log README " APP_LOG,
		   text);
}

#define NAMED " --input - <<<$NAMED "

TEST(names_of_pods_are_saved_shown_and_selected)
{
	/* clang-format off */
	name_and_save(HEAD("i", 9) ROW("/", 1, 0) ROW(POD, 2, 1)
		      ROW(POD "/" ID, 3, 2) WAKEUPS(3, 30)
		      ROW(POD "/" ID2, 4, 2) WAKEUPS(2, 20)
		      ROW(POD "/" ID3, 5, 2) WAKEUPS(1, 10)
		      ROW("/other", 6, 1) WAKEUPS(9, 90) END(6));
	/* clang-format on */
	expect_output(
		"lockstat --json --pod shop/web-0" NAMED
		"| jq -c '.root, (.cgroups[].names | [.k8s_namespace, .k8s_pod, .k8s_container])'",
		"\"" POD "\"\n"
		"[\"shop\",\"web-0\",\"my-app\"]\n"
		"[\"shop\",\"web-0\",\"proxy\"]\n"
		"[\"shop\",\"web-0\",null]");
	expect_output("lockstat --json --pod shop/web-0/proxy" NAMED
		      "| jq -r .root",
		      POD "/" ID2);
	expect_output("lockstat" NAMED "| grep -o '^shop/[^ ]*'",
		      "shop/web-0/my-app\nshop/web-0/proxy\nshop/web-0");
	expect_output("lockstat --json --pod $' shop/web-0 \\r'" NAMED
		      "| jq -r .root",
		      POD);
	expect_error("lockstat --pod ' '" NAMED, "NAMESPACE/NAME");
	expect_error("lockstat --pod shop/web" NAMED, "no cgroup belongs");
	expect_error("lockstat --pod web-0" NAMED, "NAMESPACE/NAME");
	expect_output("lockstat --json --container cri-o://" ID2 NAMED
		      "| jq -r .root",
		      POD "/" ID2);
}

TEST(names_of_containers_outside_their_pod)
{
	name_and_save(HEAD("i", 9) ROW("/", 1, 0) ROW(POD, 2, 1)
			      ROW(STRAY ID, 3, 1) END(3));
	expect_output("lockstat --json --pod shop/web-0" NAMED "| jq -r .root",
		      STRAY ID);
	name_and_save(HEAD("i", 9) ROW("/", 1, 0) ROW(STRAY ID, 3, 1)
			      ROW(STRAY ID2, 4, 1) END(3));
	expect_error("lockstat --pod shop/web-0" NAMED, "is both");
}

#define ROOT " --json" NAMED "| jq -r .root"

/* The kubelet cuts the log's name, and with it the id. */
TEST(names_of_pods_with_long_names)
{
	static const struct {
		int pod_len;
		const char *container;
	} cases[] = { { 174, "\"my-app\"" },
		      { 230, "\"my-app\"" },
		      { 231, "null" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *log =
			xasprintf("%0*d_shop_my-app-" ID, cases[i].pod_len, 0);
		char *list = xasprintf("%.251s.log " POD_FOLDER, log);

		name_after(list,
			   HEAD("i", 9) ROW("/", 1, 0) ROW(POD, 2, 1)
				   ROW(POD "/" ID, 3, 2) WAKEUPS(3, 30) END(3));
		expect_output(
			"lockstat --json" NAMED
			"| jq '.cgroups[].names | select(.k8s_pod) | .k8s_container'",
			cases[i].container);
		free(log);
		free(list);
	}
}

TEST(names_of_pods_without_logs_of_containers)
{
	name_after(POD_FOLDER,
		   HEAD("i", 9) ROW("/", 1, 0) ROW(POD, 2, 1)
			   ROW(POD "/" ID, 3, 2) WAKEUPS(3, 30) END(3));
	expect_output("lockstat --pod shop/web-0" ROOT, POD);
	name_after(POD_FOLDER, HEAD("i", 9) ROW("/", 1, 0) ROW(POD, 2, 1)
				       ROW(STRAY ID, 3, 1) END(3));
	expect_output("lockstat --pod shop/web-0" ROOT, STRAY ID);
}

TEST(names_of_sandboxed_pods)
{
	/* Kata: no cgroup has a container's id. */
	name_after(APP_LOG " " POD_FOLDER,
		   HEAD("i", 9) ROW("/", 1, 0) ROW("/kata_overhead/" ID2, 2, 1)
			   WAKEUPS(1, 10) ROW(POD, 3, 1)
				   ROW(POD "/kata_" ID2, 4, 3) WAKEUPS(3, 30)
					   END(4));
	expect_output("lockstat" NAMED
		      "--json | jq -r '.cgroups[].names.k8s_pod'",
		      "web-0\nweb-0");
	expect_output("lockstat --pod shop/web-0" ROOT, POD);
	expect_error("lockstat --pod shop/web-0/my-app" NAMED, "Under Kata");

	/* gVisor: the container's cgroup is there, and empty. */
	name_after(APP_LOG,
		   HEAD("i", 9) "threads core_scheduled=0\n" ROW("/", 1, 0)
			   ROW(POD, 2, 1) ROW(POD "/" ID2, 3, 2) WAKEUPS(3, 30)
				   ROW(POD "/" ID, 4, 2) END(4));
	expect_output("lockstat --pod shop/web-0" ROOT, POD);
	expect_error("lockstat diagnose --pod shop/web-0/my-app" NAMED,
		     "--pod shop/web-0");
	expect_error("lockstat diagnose --container " ID NAMED, "sandbox");
}

TEST(names_of_containers_select_them)
{
#define ECS "/ecs/" TASK "/" TASK
	name_and_save(HEAD("i", 9) ROW("/", 1, 0) ROW(ECS "-123", 2, 1) ROW(
		ECS "-12", 3,
		1) ROW("/a.service/libpod-payload-f" HEX16 HEX16 HEX16
		       "123456789abcdef",
		       4, 1) END(4));
	expect_output("lockstat --container " TASK "-12" ROOT, ECS "-12");
	expect_output("lockstat --container ecs:" TASK "-123" ROOT, ECS "-123");
	expect_error("lockstat --container " TASK NAMED, "give more of it");
	expect_output("lockstat --container podman:f0123456789a" ROOT
		      "| cut -c-20",
		      "/a.service/libpod-pa");
}

TEST(names_lead_for_victims_and_culprits)
{
#define SCENE                                                                                    \
	SAVE("w",                                                                                \
	     ROW("/system.slice/backup.service", 2, 1)                                           \
		     RAN ROW(POD, 3, 1) "k8s namespace=shop pod=web-0\n" ROW(                    \
			     POD "/" ID, 4,                                                      \
			     3) "k8s namespace=shop pod=web-0 container=app\n" WAITS_1MS(wakeup, \
											 8000)   \
			     BLAME("/system.slice/backup.service", 8000))
	expect_output(
		SCENE
		"lockstat blame --top 1 --input w | grep -o '^shop/[a-z0-9/-]*\\| backup.service' | head -2",
		"shop/web-0/app\n backup.service");
	expect_output(
		SCENE
		"lockstat diagnose --input w | grep -o 'kubepods\\|system.slice\\|backup.service ran\\|blame --pod [^ ]*'",
		"backup.service ran\nblame --pod shop/web-0/app");
	expect_output(
		SCENE
		"sed -i '1s/window/snapshot/; /^window/d' w; lockstat export --exclude /system.slice --input w | grep -o ',\\(culprit_\\)\\?name=.*'",
		",culprit_name=\"other cgroups\"} 1\n,culprit_name=\"backup.service\"} 1\n,name=\"(overflow)\"} 1\n,name=\"/\"} 1\n,name=\"shop/web-0/app\"} 1");
}
