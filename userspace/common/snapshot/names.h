/* SPDX-License-Identifier: GPL-2.0 */
/* What a cgroup is called: its unit, its container and its pod. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_NAMES_H
#define LOCKSTAT_COMMON_SNAPSHOT_NAMES_H

#include <limits.h>

#include "common/snapshot/snapshot.h"

#define CONTAINER_ID_LEN 64
/* On ECS an id may also be a task's, a dash and a number. */
#define ECS_TASK_LEN 32
#define POD_UID_LEN 36
/* A static pod's UID is a hash of its manifest. */
#define BARE_UID_LEN 32

/* What a path tells, of the cgroup or its ancestors. What it does not is "". */
struct identity {
	/* The innermost. */
	char unit[NAME_MAX + 1];
	/* containerd, cri-o, docker, podman, kata or ecs */
	const char *runtime;
	char container_id[CONTAINER_ID_LEN + 1];
	/* With dashes, as Kubernetes shows it. */
	char pod_uid[POD_UID_LEN + 1];
	/* Guaranteed, Burstable or BestEffort */
	const char *qos_class;
};

void identify_path(struct identity *identity, const char *path);
bool is_catch_all(const char *path);
bool has_container_id(const struct cgroup *cgroup);

/* All that is known of a cgroup, under the keys that JSON and labels use. */
#define NR_NAMES (5 + NR_K8S_NAMES)
extern const char *const name_keys[NR_NAMES];

struct cgroup_names {
	/* "" if not known. They point into @identity and into the cgroup. */
	const char *values[NR_NAMES];
	struct identity identity;
};

void names_of(struct cgroup_names *names, const struct cgroup *cgroup);
/* "NAMESPACE/POD[/CONTAINER]", or NULL. The caller frees it. */
char *k8s_name(const struct cgroup *cgroup);

/*
 * What people call it: its Kubernetes name, its unit, its container's short id, or
 * else its path. @k8s and @cgroup may be NULL, and
 * a name in @k8s NULL or "". The caller frees it.
 */
char *short_name(const char *path, const char *const k8s[NR_K8S_NAMES]);
char *name_at(const char *path, const struct cgroup *cgroup);
/* The same for a sentence. These last as long as what shown() returns. */
const char *shown_name(const struct cgroup *cgroup);
const char *shown_at(const struct snapshot *snapshot, const char *path);
/* The --pod or --cgroup that selects it, for a command. */
const char *option_for(const struct cgroup *cgroup);

/* Keep the names that @earlier had: a container's log goes before its row. */
void names_inherit(struct snapshot *snapshot, const struct snapshot *earlier);
/* Give @cgroup copies of those of @k8s that it lacks. */
void names_fill(struct cgroup *cgroup, char *const k8s[NR_K8S_NAMES]);

#endif
