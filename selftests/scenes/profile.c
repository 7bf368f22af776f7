// SPDX-License-Identifier: GPL-2.0
/* A profile of a service and two pods, in the folder "profile". */
#include "profile.h"

#include <sys/stat.h>

#include "catalog.h"

#define ID_A "abc1000000000000000000000000000000000000000000000000000000000000"
#define ID_B "abc2000000000000000000000000000000000000000000000000000000000000"
#define APP "/system.slice/app.service"
#define POD_A "/kubepods/pod11111111-2222-3333-4444-555555555555"
#define POD_B "/kubepods/pod66666666-2222-3333-4444-555555555555"

static uint64_t cgroup(const char *path, const char *pod)
{
	struct recorded_cgroup record = { ++out.last_row, 1, path };

	if (pod)
		memcpy(record.k8s, (const char *[]){ "shop", pod, "server" },
		       sizeof(record.k8s));
	writer_cgroup(out.writer, &record);
	return record.row;
}

/* Each wait is twice as long as the last, so a sum tells which are in it. */
SCENE(profile_of_tenants)
{
	if (mkdir("profile", 0700))
		die("cannot make the folder 'profile'; change folder");
	write_profile_to("profile");
	begin(100);
	add_in(cgroup(APP, NULL), 1, 100, 101);
	add_in(cgroup(POD_A "/" ID_A, "web-0"), 2, 100, 102);
	add_in(cgroup(APP "/worker", NULL), 3, 100, 104);
	end(200);
	begin(200);
	add_in(cgroup(POD_B "/" ID_B, "web-0"), 4, 200, 208);
	add_in(cgroup(APP, NULL), 1, 200, 216);
	add(5, 200, 232);
	end(300);
	begin(300);
	end_unfinished(400);
}
