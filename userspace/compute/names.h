/* SPDX-License-Identifier: GPL-2.0 */
/* What a cgroup is called: its unit, its container and its pod. */
#ifndef LOCKSTAT_COMPUTE_NAMES_H
#define LOCKSTAT_COMPUTE_NAMES_H

#include <limits.h>

#include "compute/snapshot.h"

#define CONTAINER_ID_LEN 64
#define POD_UID_LEN 36

/* What a path tells, of the cgroup or its ancestors. What it does not is "". */
struct identity {
	/* The innermost. */
	char unit[NAME_MAX + 1];
	/* containerd, cri-o, docker or podman */
	const char *runtime;
	char container_id[CONTAINER_ID_LEN + 1];
	/* With dashes, as Kubernetes shows it. */
	char pod_uid[POD_UID_LEN + 1];
	/* Guaranteed, Burstable or BestEffort */
	const char *qos_class;
};

void identify_path(struct identity *identity, const char *path);

/* All that is known of a cgroup, under the keys that JSON and labels use. */
#define NR_NAMES (5 + NR_K8S_NAMES)
extern const char *const name_keys[NR_NAMES];

struct names {
	/* "" if not known. They point into @identity and into the cgroup. */
	const char *values[NR_NAMES];
	struct identity identity;
};

void names_of(struct names *names, const struct cgroup *cgroup);
/* "NAMESPACE/POD[/CONTAINER]", or NULL. The caller frees it. */
char *k8s_name(const struct cgroup *cgroup);

/* Name containers after the kubelet's log files. Cuts up the names in @files. */
void names_from_logs(struct snapshot *snapshot, char *const files[], size_t nr);
/* Keep the names that @earlier had: a container's log goes before its row. */
void names_inherit(struct snapshot *snapshot, const struct snapshot *earlier);
/* Give @cgroup copies of those of @k8s that it lacks. */
void names_fill(struct cgroup *cgroup, char *const k8s[NR_K8S_NAMES]);

#endif
