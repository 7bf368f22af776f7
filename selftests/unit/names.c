// SPDX-License-Identifier: GPL-2.0
/* Units, containers and pods are told from paths and from the kubelet's logs. */
#include "common/snapshot/names.h"

#include "common/snapshot/pods.h"
#include "unit.h"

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

/* Parse @text, and name it after the kubelet's files, which @list has between spaces. */
static void name_after(struct snapshot *snapshot, const char *list,
		       const char *text)
{
	char *copy = xstrdup(list), *rest = copy, *files[8];
	size_t nr = 0;

	while (rest)
		files[nr++] = strsep(&rest, " ");
	assert_int_equal(parse_text(snapshot, text), 0);
	name_pods(snapshot, files, nr);
	free(copy);
}

/*
 * @expected has each cgroup's "namespace/pod/container", as far as it is known, and
 * then a NULL. ../commands/names.sh shows and selects cgroups that have these names.
 */
static void expect_names(const char *list, const char *text,
			 const char *const expected[])
{
	struct snapshot snapshot;

	name_after(&snapshot, list, text);
	for (size_t i = 0; i < snapshot.nr_cgroups; i++) {
		char *name = k8s_name(&snapshot.cgroups[i]);

		assert_non_null(expected[i]);
		assert_string_equal(name ?: "", expected[i]);
		free(name);
	}
	assert_null(expected[snapshot.nr_cgroups]);
	snapshot_free(&snapshot);
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TOP HEAD("i", 9) ROW("/", 1, 0)
#define WEB "shop/web-0"
#define WEB_APP "shop/web-0/my-app"
#define WEB_PROXY "shop/web-0/proxy"
#define APP_LOG "web-0_shop_my-app-" ID ".log"
#define LOGS                                                                   \
	"no-namespace_c-" ID3 ".log web-0_shop_proxy-" ID2                     \
	".log README " APP_LOG
#define POD_FOLDER "shop_web-0_" UID

/* clang-format off */
static const char one_container[] =
	TOP ROW(POD, 2, 1) ROW(POD "/" ID, 3, 2) END(3);
static const char one_stray[] =
	TOP ROW(POD, 2, 1) ROW(STRAY ID, 3, 1) END(3);
/* clang-format on */

TEST(names_of_pods_come_from_logs)
{
	/* clang-format off */
	static const char text[] = TOP ROW(POD, 2, 1) ROW(POD "/" ID, 3, 2)
		ROW(POD "/" ID2, 4, 2) ROW(POD "/" ID3, 5, 2)
		ROW("/other", 6, 1) END(6);
	/* clang-format on */

	expect_names(LOGS, text, NAMES("", WEB, WEB_APP, WEB_PROXY, WEB, ""));
}

TEST(names_of_containers_outside_their_pod)
{
	expect_names(LOGS, one_stray, NAMES("", WEB, WEB_APP));
	expect_names(LOGS, TOP ROW(STRAY ID, 3, 1) ROW(STRAY ID2, 4, 1) END(3),
		     NAMES("", WEB_APP, WEB_PROXY));
}

/* The kubelet cuts the log's name, and with it the id. */
TEST(names_of_pods_with_long_names)
{
	static const struct {
		int pod_len;
		const char *container;
	} cases[] = { { 174, "my-app" }, { 230, "my-app" }, { 231, "none" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *log =
			xasprintf("%0*d_shop_my-app-" ID, cases[i].pod_len, 0);
		char *list = xasprintf("%.251s.log " POD_FOLDER, log);
		const struct cgroup *cgroup;
		struct snapshot snapshot;

		name_after(&snapshot, list, one_container);
		cgroup = snapshot_find_path(&snapshot, POD "/" ID);
		assert_non_null(cgroup->k8s[K8S_POD]);
		assert_string_equal(cgroup->k8s[K8S_CONTAINER] ?: "none",
				    cases[i].container);
		snapshot_free(&snapshot);
		free(log);
		free(list);
	}
}

TEST(names_of_pods_without_logs_of_containers)
{
	expect_names(POD_FOLDER, one_container, NAMES("", WEB, WEB));
	expect_names(POD_FOLDER, one_stray, NAMES("", WEB, WEB));
}

TEST(names_of_sandboxed_pods)
{
	/* clang-format off */
	/* Kata: no cgroup has a container's id. */
	static const char kata[] = TOP ROW("/kata_overhead/" ID2, 2, 1)
		ROW(POD, 3, 1) ROW(POD "/kata_" ID2, 4, 3) END(4);
	/* gVisor: the container's cgroup is there, and empty. */
	static const char gvisor[] = TOP ROW(POD, 2, 1)
		ROW(POD "/" ID2, 3, 2) ROW(POD "/" ID, 4, 2) END(4);
	/* clang-format on */

	expect_names(APP_LOG " " POD_FOLDER, kata, NAMES("", WEB, WEB, WEB));
	expect_names(APP_LOG, gvisor, NAMES("", WEB, WEB, WEB_APP));
}
