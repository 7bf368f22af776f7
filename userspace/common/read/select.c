// SPDX-License-Identifier: GPL-2.0
#include "common/read/select.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/escape.h"
#include "common/read/cgroupfs.h"
#include "common/read/kubelet.h"
#include "common/snapshot/folded.h"
#include "common/snapshot/names.h"
#include "common/snapshot/paths.h"
#include "common/units.h"
#include "common/util.h"

/* The kernel's PROC_CGROUP_INIT_INO */
#define INITIAL_CGROUP_NAMESPACE 0xEFFFFFFBU

#define not_found(...) (set_error(__VA_ARGS__), NULL)
/* A folded cgroup's name is in no snapshot. */
#define not_named(snapshot, ...)                                               \
	(set_error(__VA_ARGS__), mention_folding(snapshot), NULL)

static const struct cgroup *find_path(const struct snapshot *snapshot,
				      const char *path, bool live)
{
	const struct cgroup *cgroup = snapshot_find_path(snapshot, path);
	const char *below = path_below(path, CGROUP_USUAL_MOUNT);

	if (!cgroup && live)
		cgroup = cgroupfs_identify(snapshot, path);
	if (!cgroup && below)
		cgroup = snapshot_find_path(snapshot, *below ? below : "/");
	if (!cgroup && live) {
		struct cgroupfs cgroupfs;
		char *directory;

		/* As a cgroup namespace shows it. */
		cgroupfs_find(&cgroupfs);
		directory = xasprintf("%s%s", cgroupfs.mount, path);
		cgroup = cgroupfs_identify(snapshot, directory);
		free(directory);
	}
	return cgroup;
}

static const struct cgroup *find_typed(const struct snapshot *snapshot,
				       const char *typed, bool live)
{
	char *path = tidy_path(typed);
	const struct cgroup *cgroup = find_path(snapshot, path, live);

	/* It may have been copied from a report. */
	if (!cgroup && unescape(path))
		cgroup = find_path(snapshot, path, live);
	free(path);
	return cgroup;
}

static char *without_blanks(const char *typed)
{
	char *text = xstrdup(typed + strspn(typed, BLANKS));

	for (size_t len = strlen(text); len && strchr(BLANKS, text[len - 1]);)
		text[--len] = '\0';
	return text;
}

static bool explain_typed(const struct snapshot *snapshot, const char *typed)
{
	char *path = tidy_path(typed);
	const bool folded = explain_folding(
		snapshot, path_below(path, CGROUP_USUAL_MOUNT) ?: path);

	free(path);
	return folded;
}

/* A name may hold any of those, so what was typed is tried first. */
static const struct cgroup *by_path(const struct snapshot *snapshot,
				    const char *typed, bool live)
{
	const struct cgroup *cgroup = find_typed(snapshot, typed, live);
	char *line = without_blanks(typed);
	/* It may be a line of /proc/PID/cgroup. */
	const char *trimmed = skip_prefix(line, "0::") ?: line;

	if (!cgroup && *trimmed)
		cgroup = find_typed(snapshot, trimmed, live);
	if (!cgroup && !explain_typed(snapshot, trimmed))
		set_error(
			"unknown cgroup '%s'; give a path as /proc/PID/cgroup or 'lockstat --tree' shows it",
			typed);
	free(line);
	return cgroup;
}

/* As with systemctl, a live system unit wins over a user's of the same name. */
static int compare_claims(const struct cgroup *a, const struct cgroup *b)
{
	if (a->removed != b->removed)
		return a->removed - b->removed;
	return !!strstr(a->path, ".service/") - !!strstr(b->path, ".service/");
}

static const struct cgroup *by_unit(const struct snapshot *snapshot,
				    const char *unit)
{
	const struct cgroup *best = NULL, *rival = NULL;

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];
		const char *rest =
			skip_prefix(strrchr(cgroup->path, '/') + 1, unit);
		int order;

		if (!rest ||
		    !(streq(rest, ".service") || (!*rest && strchr(unit, '.'))))
			continue;
		order = best ? compare_claims(cgroup, best) : -1;
		if (order < 0) {
			best = cgroup;
			rival = NULL;
		} else if (!order) {
			rival = cgroup;
		}
	}
	if (!best)
		return not_named(
			snapshot,
			"no cgroup belongs to the unit '%s'; check that it runs with 'systemctl status'",
			unit);
	if (rival)
		return not_found(
			"the unit '%s' is both %s and %s; choose one with --cgroup",
			unit, best->path, rival->path);
	return best;
}

/* Is @cgroup the pod or the container that was @typed, or a part of it? */
static bool is_named(const struct cgroup *cgroup, const char *typed)
{
	char *name = k8s_name(cgroup);
	const bool named = name && path_below(name, typed);

	free(name);
	return named;
}

/*
 * Go by the containers: a runtime whose cgroup driver is not the kubelet's puts
 * them outside the pod's cgroup, which stays empty. Kata's helpers come last.
 */
static int rank_in_pod(const struct cgroup *cgroup)
{
	struct identity identity;

	if (cgroup->k8s[K8S_CONTAINER])
		return 3;
	identify_path(&identity, cgroup->path);
	return *identity.pod_uid ? 1 + !!*identity.container_id : 0;
}

static bool has_run(const struct snapshot *snapshot, const struct cgroup *top)
{
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];

		if ((cgroup->threads || !samples_empty(&cgroup->own) ||
		     !samples_empty(&cgroup->retired)) &&
		    path_below(cgroup->path, top->path))
			return true;
	}
	return false;
}

/* gVisor makes a cgroup for each container, and runs them all in the sandbox's. */
static const struct cgroup *unless_sandboxed(const struct snapshot *snapshot,
					     const struct cgroup *container)
{
	const struct cgroup *pod = container->parent;

	if (!container->k8s[K8S_CONTAINER] || container->removed || !pod ||
	    !pod->k8s[K8S_POD] || !snapshot->platform.counts_threads ||
	    has_run(snapshot, container) || !has_run(snapshot, pod))
		return container;
	return not_found(
		"the container %s has no thread on this host, so it has ended or runs in a sandbox such as gVisor; select its whole pod with --pod %s",
		shown_name(container), shown_name(pod));
}

/* Of several that had the name, take the one that is live, or else the last. */
static const struct cgroup *by_pod(const struct snapshot *snapshot,
				   const char *typed)
{
	const struct cgroup *best = NULL, *rival = NULL;
	int best_rank = 1;

	if (!*typed || !strchr(typed + 1, '/'))
		return not_found("--pod cannot be '%s'; give NAMESPACE/NAME",
				 typed);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *top = &snapshot->cgroups[i];
		const int rank = is_named(top, typed) ? rank_in_pod(top) : 0;

		if (!rank)
			continue;
		while (top->parent && is_named(top->parent, typed))
			top = top->parent;
		if (best && top->removed && !best->removed)
			continue;
		if (!best || best->removed || rank > best_rank) {
			best = top;
			best_rank = rank;
			rival = NULL;
		} else if (top != best && rank == best_rank) {
			rival = top;
		}
	}
	if (!best)
		return not_named(
			snapshot,
			"no cgroup belongs to the pod '%s'; check that it runs on this node, and that %s and %s could be listed. Under Kata, give only NAMESPACE/NAME",
			typed, kubelet_folder(CONTAINER_LOGS),
			kubelet_folder(POD_LOGS));
	if (rival)
		return not_found(
			"'%s' is both %s and %s; choose one with --pod NS/NAME/CONTAINER or --cgroup",
			typed, best->path, rival->path);
	return unless_sandboxed(snapshot, best);
}

/* As 'docker ps', a pod's status or a report shows it. False if it is no id. */
static bool parse_container_id(const char *typed, char id[CONTAINER_ID_LEN + 1])
{
	const char *colon = strrchr(typed, ':');
	const char *rest = colon ? skip_prefix(colon, "://") ?: colon + 1 :
				   typed;
	size_t len = 0;

	while (len < CONTAINER_ID_LEN &&
	       (isxdigit((unsigned char)*rest) ||
		(*rest == '-' && len == ECS_TASK_LEN)))
		id[len++] = (char)tolower((unsigned char)*rest++);
	id[len] = '\0';
	return len && !*rest;
}

/* Parents come first, so the first that has the id is the container's own. */
static const struct cgroup *by_container(const struct snapshot *snapshot,
					 const char *typed)
{
	char id[CONTAINER_ID_LEN + 1], found[sizeof(id)];
	const struct cgroup *best = NULL;

	if (!parse_container_id(typed, id))
		return not_found(
			"--container cannot be '%s'; give its id, as 'docker ps' or 'crictl ps' shows it",
			typed);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];
		struct identity identity;

		identify_path(&identity, cgroup->path);
		/* One of ECS's numbers may start another. */
		if (strchr(id, '-') ? !streq(identity.container_id, id) :
				      !skip_prefix(identity.container_id, id))
			continue;
		if (best && !streq(identity.container_id, found))
			return not_found(
				"'%s' starts the ids of the containers %s and %s; give more of it",
				typed, found, identity.container_id);
		if (!best || (best->removed && !cgroup->removed))
			best = cgroup;
		memcpy(found, identity.container_id, sizeof(found));
	}
	if (!best)
		return not_named(
			snapshot,
			"no cgroup belongs to the container '%s'; check that it runs on this host",
			typed);
	return unless_sandboxed(snapshot, best);
}

static bool in_cgroup_namespace(void)
{
	struct stat st;

	return !stat("/proc/self/ns/cgroup", &st) &&
	       st.st_ino != INITIAL_CGROUP_NAMESPACE;
}

static const struct cgroup *by_pid(const struct snapshot *snapshot,
				   const char *typed)
{
	const struct cgroup *cgroup = NULL;
	char name[48], *line = NULL;
	bool folded = false;
	size_t size = 0;
	uint64_t pid;
	FILE *file;

	if (!parse_u64(typed, &pid))
		return not_found(
			"'%s' is not a process id; give one process's number",
			typed);
	snprintf(name, sizeof(name), "/proc/%" PRIu64 "/cgroup", pid);
	file = fopen(name, "re");
	if (!file)
		return not_found(
			"there is no process %s; check the number with ps",
			typed);
	if (in_cgroup_namespace()) {
		struct cgroupfs cgroupfs;

		cgroupfs_find(&cgroupfs);
		cgroup = cgroupfs_search(&cgroupfs, snapshot, pid);
	} else {
		while (!cgroup && getline(&line, &size, file) > 0) {
			line[strcspn(line, "\n")] = '\0';
			if (!skip_prefix(line, "0::"))
				continue;
			cgroup = snapshot_find_path(snapshot, line + 3);
			folded = !cgroup && explain_folding(snapshot, line + 3);
		}
	}
	free(line);
	fclose(file);
	if (!cgroup && !folded)
		return not_named(
			snapshot,
			"the cgroup of process %s is out of sight or not tracked; give its path on the host with --cgroup",
			typed);
	return cgroup;
}

/* Unlike a path, none of these names can hold a blank. */
static const struct cgroup *by_name(const struct snapshot *snapshot,
				    const struct selector *selector)
{
	char *name = without_blanks(selector->text);
	const struct cgroup *cgroup;

	if (selector->kind == SELECT_UNIT)
		cgroup = by_unit(snapshot, name);
	else if (selector->kind == SELECT_POD)
		cgroup = by_pod(snapshot, name);
	else
		cgroup = by_container(snapshot, name);
	free(name);
	return cgroup;
}

const struct cgroup *select_cgroup(const struct snapshot *snapshot,
				   const struct selector *selector, bool live)
{
	if (selector->kind == SELECT_CGROUP)
		return by_path(snapshot, selector->text, live);
	if (selector->kind < SELECT_CGROUP_OF)
		return by_name(snapshot, selector);
	if (!live)
		return not_found(
			"a saved snapshot knows no processes; select with --cgroup or --unit");
	return by_pid(snapshot, selector->text);
}

void selection_add(struct selection *selection, enum selector_kind kind,
		   const char *text)
{
	for (size_t i = 0; i < selection->nr; i++)
		if (selection->selectors[i].kind == kind &&
		    streq(selection->selectors[i].text, text))
			return;
	*APPEND(selection->selectors, selection->nr) =
		(struct selector){ kind, text };
}

const struct selector *selection_single(const struct selection *selection,
					const char *why)
{
	if (selection->nr > 1)
		die("%s, but both '%s' and '%s' were selected; give only one, such as a parent of both",
		    why, selection->selectors[0].text,
		    selection->selectors[1].text);
	return selection->selectors;
}
