// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/names.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/texts.h"
#include "common/util.h"

/* As 'docker ps' and 'crictl ps' show ids. */
#define SHORT_ID_LEN 12
#define SHORT_UID_LEN 8

const char *const name_keys[NR_NAMES] = {
	"unit",	     "runtime",	      "container_id", "pod_uid",
	"qos_class", "k8s_namespace", "k8s_pod",      "k8s_container",
};

static bool is_unit(const char *name)
{
	static const char *const types[] = { ".service", ".scope", ".slice",
					     ".socket",	 ".mount", ".swap" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (has_suffix(name, types[i]))
			return true;
	return false;
}

/* "podUID", or systemd's "kubepods-burstable-podUID.slice". */
static void find_pod(struct identity *identity, const char *name,
		     const char *parent)
{
	const char *uid = skip_prefix(name, "pod"), *level = parent;
	size_t len;

	if (!uid && (level = strstr(name, "kubepods-")) &&
	    (uid = strstr(level, "-pod")))
		uid += strlen("-pod");
	if (!uid)
		return;
	len = strspn(uid, HEX_DIGITS "-_");
	if ((len != POD_UID_LEN && len != BARE_UID_LEN) ||
	    (uid[len] && !skip_prefix(uid + len, ".slice")))
		return;

	for (size_t i = 0; i < len; i++)
		identity->pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
	identity->pod_uid[len] = '\0';
	identity->qos_class = strstr(level, "burstable")  ? "Burstable" :
			      strstr(level, "besteffort") ? "BestEffort" :
							    "Guaranteed";
	/* The node may itself be a container, which this pod is not. */
	identity->runtime = "";
	identity->container_id[0] = '\0';
}

/* "TASK-NUMBER", below a cgroup that is named after the task. */
static bool is_ecs_container(const char *name, const char *parent)
{
	const size_t len = strlen(name), start = ECS_TASK_LEN + 1;

	return strspn(name, HEX_DIGITS) == ECS_TASK_LEN &&
	       name[ECS_TASK_LEN] == '-' && len > start &&
	       len < CONTAINER_ID_LEN &&
	       strspn(name + start, "0123456789") == len - start &&
	       memmem(parent, strlen(parent), name, ECS_TASK_LEN);
}

/* "ID", "RUNTIME-ID", "RUNTIME-ID.scope", "kata_ID" or "SLICE:RUNTIME:ID". */
static void find_container(struct identity *identity, const char *name,
			   const char *parent)
{
	/* Monitors, such as crio-conmon-ID, match none of these. */
	static const char *const runtimes[][2] = {
		{ "cri-containerd", "containerd" },
		{ "nerdctl", "containerd" },
		{ "crio", "cri-o" },
		{ "docker", "docker" },
		{ "libpod-payload", "podman" },
		{ "libpod", "podman" },
		{ "kata", "kata" },
	};
	const char *colon = strchr(name, ':'), *id = colon ? colon + 1 : name;
	const char *runtime = streq(parent, "docker") ? "docker" : "";

	if (is_ecs_container(name, parent)) {
		identity->runtime = "ecs";
		memcpy(identity->container_id, name, strlen(name) + 1);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		const char *rest = skip_prefix(id, runtimes[i][0]);

		if (rest && *rest && strchr(colon ? ":" : "-_", *rest)) {
			runtime = runtimes[i][1];
			id = rest + 1;
			break;
		}
	}
	if (strspn(id, HEX_DIGITS) != CONTAINER_ID_LEN ||
	    (id[CONTAINER_ID_LEN] && !streq(id + CONTAINER_ID_LEN, ".scope")))
		return;
	identity->runtime = runtime;
	memcpy(identity->container_id, id, CONTAINER_ID_LEN);
}

void identify_path(struct identity *identity, const char *path)
{
	char *copy = xstrdup(path), *rest = copy;
	const char *name, *parent = "";
	bool in_kubepods = false;

	*identity = (struct identity){ .runtime = "", .qos_class = "" };
	for (; (name = strsep(&rest, "/")); parent = name) {
		/* systemd puts '_' before names that could be a cgroup's files. */
		if (is_unit(name) && strlen(name) <= NAME_MAX)
			snprintf(identity->unit, sizeof(identity->unit), "%s",
				 name + (*name == '_'));
		in_kubepods |= !!strstr(name, "kubepods");
		if (in_kubepods)
			find_pod(identity, name, parent);
		find_container(identity, name, parent);
	}
	free(copy);
}

bool has_container_id(const struct cgroup *cgroup)
{
	struct identity identity;

	identify_path(&identity, cgroup->path);
	return *identity.container_id;
}

void names_of(struct cgroup_names *names, const struct cgroup *cgroup)
{
	struct identity *identity = &names->identity;
	const char **value = names->values;

	identify_path(identity, cgroup->path);
	*value++ = identity->unit;
	*value++ = identity->runtime;
	*value++ = identity->container_id;
	*value++ = identity->pod_uid;
	*value++ = identity->qos_class;
	for (size_t i = 0; i < NR_K8S_NAMES; i++)
		*value++ = cgroup->k8s[i] ? cgroup->k8s[i] : "";
}

static char *join_k8s(const char *const k8s[NR_K8S_NAMES])
{
	const char *container = k8s[K8S_CONTAINER] ?: "";

	if (!k8s[K8S_NAMESPACE] || !k8s[K8S_POD] || !*k8s[K8S_POD])
		return NULL;
	return xasprintf("%s/%s%s%s", k8s[K8S_NAMESPACE], k8s[K8S_POD],
			 *container ? "/" : "", container);
}

char *k8s_name(const struct cgroup *cgroup)
{
	return join_k8s((const char *const *)cgroup->k8s);
}

/* What lies below the container's own cgroup, such as "/init.scope". */
static const char *below_container(const char *path)
{
	struct identity identity;
	const char *id;

	identify_path(&identity, path);
	id = *identity.container_id ? strstr(path, identity.container_id) : "";
	return id + strcspn(id, "/");
}

/* Slices only group units, and a path that names nothing stays whole. */
static char *shorten_path(const char *path)
{
	char *copy = xstrdup(path), *rest = copy;
	/* Only an ECS container's name is longer than its directory's. */
	char *text = xcalloc(2, strlen(path) + 1), *end = text;
	bool in_kubepods = false, only_slices = true;
	const char *name, *parent = "";

	for (; (name = strsep(&rest, "/")); parent = name) {
		const char *slash = end == text ? "" : "/";
		const bool is_slice = has_suffix(name, ".slice");
		struct identity own = { .runtime = "" };

		in_kubepods |= !!strstr(name, "kubepods");
		if (in_kubepods)
			find_pod(&own, name, parent);
		find_container(&own, name, parent);
		if (*own.pod_uid) {
			end = text + sprintf(text, "pod:%.*s", SHORT_UID_LEN,
					     own.pod_uid);
			slash = "/";
		}
		if (*own.container_id)
			end += sprintf(end, "%s%s:%.*s", slash,
				       *own.runtime ? own.runtime : "container",
				       streq(own.runtime, "ecs") ?
					       CONTAINER_ID_LEN :
					       SHORT_ID_LEN,
				       own.container_id);
		else if (end == text ?
				 only_slices && is_unit(name) && !is_slice :
				 !*own.pod_uid && !(is_slice && rest))
			end += sprintf(end, "%s%s", slash, name);
		only_slices &= is_slice || !*name;
	}
	if (end == text)
		memcpy(text, path, strlen(path) + 1);
	free(copy);
	return text;
}

bool is_catch_all(const char *path)
{
	return streq(path, OVERFLOW_PATH) || streq(path, OTHER_GROUP_PATH);
}

char *short_name(const char *path, const char *const k8s[NR_K8S_NAMES])
{
	char *pod = k8s ? join_k8s(k8s) : NULL, *name;

	if (!pod)
		return is_catch_all(path) ? xstrdup(CATCH_ALL_NAME) :
					    shorten_path(path);
	if (!k8s[K8S_CONTAINER] || !*k8s[K8S_CONTAINER])
		return pod;
	name = xasprintf("%s%s", pod, below_container(path));
	free(pod);
	return name;
}

char *name_at(const char *path, const struct cgroup *cgroup)
{
	return short_name(path,
			  cgroup ? (const char *const *)cgroup->k8s : NULL);
}

const char *shown_at(const struct snapshot *snapshot, const char *path)
{
	return shown_new(name_at(path, snapshot_find_path(snapshot, path)));
}

const char *shown_name(const struct cgroup *cgroup)
{
	return shown_new(name_at(cgroup->path, cgroup));
}

const char *option_for(const struct cgroup *cgroup)
{
	const enum k8s_name level = cgroup->k8s[K8S_CONTAINER] ? K8S_CONTAINER :
								 K8S_POD;
	/* A sandbox has its pod's name, and a container that ended has its successor's. */
	const bool is_top =
		cgroup->k8s[level] && !cgroup->removed && cgroup->parent &&
		!cgroup->parent->k8s[level] &&
		(level == K8S_CONTAINER || !has_container_id(cgroup));
	char *name = is_top ? k8s_name(cgroup) : NULL;
	char *option = name ? xasprintf("--pod %s", quoted(name)) :
			      xasprintf("--cgroup %s", quoted(cgroup->path));

	free(name);
	return keep_a_while(option);
}

void names_fill(struct cgroup *cgroup, char *const k8s[NR_K8S_NAMES])
{
	for (size_t i = 0; i < NR_K8S_NAMES; i++)
		if (k8s[i] && !cgroup->k8s[i])
			cgroup->k8s[i] = xstrdup(k8s[i]);
}

void names_inherit(struct snapshot *snapshot, const struct snapshot *earlier)
{
	for (size_t i = 0; i < earlier->nr_cgroups; i++) {
		const struct cgroup *was = &earlier->cgroups[i];
		struct cgroup *now;

		if (was->k8s[K8S_POD] &&
		    (now = snapshot_find_path(snapshot, was->path)))
			names_fill(now, was->k8s);
	}
}
