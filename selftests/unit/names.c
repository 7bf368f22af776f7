// SPDX-License-Identifier: GPL-2.0
/* Units, containers and pods are told from paths and from the kubelet's logs. */
#include "compute/names.h"

#include <stdio.h>

#include "render/save.h"
#include "unit.h"

#define HEX16 "0123456789abcdef"
#define ID HEX16 HEX16 HEX16 HEX16
#define ID2 HEX16 HEX16 HEX16 "2222222222222222"
#define ID3 HEX16 HEX16 HEX16 "3333333333333333"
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
		{ "/docker/" ID "0", "||||" },
		{ "/pod" UID, "||||" },
		{ "/kubepods/pod" UID "0", "||||" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_identity(cases[i][0], cases[i][1]);
}

#define POD "/kubepods/pod" UID
#define STRAY "/containerd.service/kubepods-pod" UID_ ".slice:cri-containerd:"

/* Save @text, named after some logs, in $NAMED. */
static void name_and_save(const char *text)
{
	char app[] = "web-0_shop_my-app-" ID ".log";
	char proxy[] = "web-0_shop_proxy-" ID2 ".log";
	char odd[] = "no-namespace_c-" ID3 ".log", other[] = "README";
	char *const files[] = { odd, proxy, other, app };
	struct snapshot snapshot;
	char *saved;
	size_t size;
	FILE *out = open_memstream(&saved, &size);

	assert_int_equal(parse_text(&snapshot, text), 0);
	names_from_logs(&snapshot, files, ARRAY_SIZE(files));
	snapshot_save(out, &snapshot);
	fclose(out);
	setenv("NAMED", saved, 1);
	free(saved);
	snapshot_free(&snapshot);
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
	expect_output("lockstat" NAMED "| grep -o 'shop/.*'",
		      "shop/web-0/my-app\nshop/web-0/proxy\nshop/web-0");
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
