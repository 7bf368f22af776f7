// SPDX-License-Identifier: GPL-2.0
/*
 * A container's log is named by its id, and a pod's folder by its UID. Either may
 * be all that there is: under gVisor or Kata no thread runs in a cgroup with a
 * container's id, and a long pod name crowds the id out of the log's name.
 */
#include "common/snapshot/pods.h"

#include <stdlib.h>

#include "common/snapshot/names.h"
#include "common/util.h"

/* Fewer digits could be the end of a container's name. */
#define LEAST_ID_LEN 8

/* Names under a container's id or the start of it, or under a pod's UID. */
struct known {
	char key[CONTAINER_ID_LEN + 1];
	char *k8s[NR_K8S_NAMES];
};

struct directory {
	struct known *all;
	size_t nr;
};

static int by_key(const void *left, const void *right)
{
	return strcmp(((const struct known *)left)->key,
		      ((const struct known *)right)->key);
}

static int by_start(const void *wanted, const void *entry)
{
	const char *key = ((const struct known *)entry)->key;

	return strncmp(wanted, key, strlen(key));
}

static void enter(struct directory *directory, const char *key,
		  char *const k8s[NR_K8S_NAMES])
{
	struct known *known = APPEND(directory->all, directory->nr);

	*known = (struct known){ 0 };
	memcpy(known->key, key, strnlen(key, CONTAINER_ID_LEN));
	memcpy(known->k8s, k8s, sizeof(known->k8s));
}

/* No Kubernetes name holds '_'. */
static bool split_in_three(char *file, char *words[3])
{
	for (size_t i = 0; i < 3; i++)
		if (!(words[i] = strsep(&file, "_")) || !*words[i])
			return false;
	return !file;
}

/* "POD_NAMESPACE_CONTAINER-ID.log", which is cut before ".log" to fit NAME_MAX. */
static void enter_log(struct directory *containers, char *file)
{
	const size_t least = strlen(file) == NAME_MAX ? LEAST_ID_LEN :
							CONTAINER_ID_LEN;
	char *id = strrchr(file, '-'), *words[3];
	const size_t len = id ? strspn(id + 1, HEX_DIGITS) : 0;

	if (len < least || len > CONTAINER_ID_LEN ||
	    !streq(id + 1 + len, ".log"))
		return;
	*id++ = '\0';
	id[len] = '\0';
	if (split_in_three(file, words))
		enter(containers, id,
		      (char *[]){ words[1], words[0], words[2] });
}

/* "NAMESPACE_POD_UID" */
static void enter_folder(struct directory *pods, char *file)
{
	char *words[3];

	if (split_in_three(file, words) && strlen(words[2]) >= BARE_UID_LEN)
		enter(pods, words[2], (char *[]){ words[0], words[1], NULL });
}

static const char *key_of(const struct identity *identity, bool by_pod)
{
	return by_pod ? identity->pod_uid : identity->container_id;
}

/* Name the cgroups whose container, or else whose pod, is in @directory, and empty it. */
static void apply(struct snapshot *snapshot, struct directory *directory,
		  bool by_pod)
{
	if (!directory->nr)
		return;
	qsort(directory->all, directory->nr, sizeof(struct known), by_key);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct known *found;
		struct identity identity;

		identify_path(&identity, snapshot->cgroups[i].path);
		found = bsearch(key_of(&identity, by_pod), directory->all,
				directory->nr, sizeof(struct known), by_start);
		if (found)
			names_fill(&snapshot->cgroups[i], found->k8s);
	}
	free(directory->all);
	*directory = (struct directory){ 0 };
}

/* Pass each pod's name on to the cgroups that share a UID, or else an id, with it. */
static void spread(struct snapshot *snapshot, struct directory *directory,
		   bool by_pod)
{
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		char *const *k8s = snapshot->cgroups[i].k8s;
		struct identity identity;

		if (!k8s[K8S_POD])
			continue;
		identify_path(&identity, snapshot->cgroups[i].path);
		if (*key_of(&identity, by_pod))
			enter(directory, key_of(&identity, by_pod),
			      (char *[]){ k8s[K8S_NAMESPACE], k8s[K8S_POD],
					  NULL });
	}
	apply(snapshot, directory, by_pod);
}

void name_pods(struct snapshot *snapshot, char *const files[], size_t nr)
{
	struct directory containers = { 0 }, pods = { 0 };

	for (size_t i = 0; i < nr; i++) {
		if (has_suffix(files[i], ".log"))
			enter_log(&containers, files[i]);
		else
			enter_folder(&pods, files[i]);
	}
	apply(snapshot, &containers, false);
	spread(snapshot, &pods, true);
	/* Kata keeps a sandbox's helpers outside the pod, under the sandbox's id. */
	spread(snapshot, &containers, false);
}
