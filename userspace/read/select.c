// SPDX-License-Identifier: GPL-2.0
#include "read/select.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/escape.h"
#include "common/units.h"
#include "common/util.h"
#include "compute/folded.h"
#include "compute/names.h"
#include "compute/paths.h"
#include "read/cgroupfs.h"
#include "read/kubelet.h"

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

/* Without blanks around it, or the start of /proc/PID/cgroup's line. */
static char *trim_path(const char *typed)
{
	const char *start = typed + strspn(typed, BLANKS);
	char *path = xstrdup(skip_prefix(start, "0::") ?: start);

	for (size_t len = strlen(path); len && strchr(BLANKS, path[len - 1]);)
		path[--len] = '\0';
	return path;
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
	char *trimmed = trim_path(typed);

	if (!cgroup && *trimmed)
		cgroup = find_typed(snapshot, trimmed, live);
	if (!cgroup && !explain_typed(snapshot, trimmed))
		set_error(
			"unknown cgroup '%s'; give a path as /proc/PID/cgroup or 'lockstat --tree' shows it",
			typed);
	free(trimmed);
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
 * them outside the pod's cgroup, which stays empty. Of several that had the
 * name, take the one that is live, or else the last.
 */
static const struct cgroup *by_pod(const struct snapshot *snapshot,
				   const char *typed)
{
	const struct cgroup *best = NULL, *rival = NULL;

	if (!strchr(typed + 1, '/'))
		return not_found("--pod cannot be '%s'; give NAMESPACE/NAME",
				 typed);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *top = &snapshot->cgroups[i];

		if (!top->k8s[K8S_CONTAINER] || !is_named(top, typed))
			continue;
		while (top->parent && is_named(top->parent, typed))
			top = top->parent;
		if (!best || best->removed)
			best = top;
		else if (top != best && !top->removed)
			rival = top;
	}
	if (!best)
		return not_named(
			snapshot,
			"no cgroup belongs to the pod '%s'; check that it runs on this node, and that %s could be listed",
			typed, kubelet_folder());
	if (rival)
		return not_found(
			"'%s' is both %s and %s; choose one with --pod NS/NAME/CONTAINER or --cgroup",
			typed, best->path, rival->path);
	return best;
}

/* As 'docker ps' or a pod's status shows it. False if it is no id. */
static bool parse_container_id(const char *typed, char id[CONTAINER_ID_LEN + 1])
{
	const char *scheme = strstr(typed, "://");
	const char *rest = scheme ? scheme + 3 : typed + strspn(typed, BLANKS);
	size_t len = 0;

	while (len < CONTAINER_ID_LEN && isxdigit((unsigned char)*rest))
		id[len++] = (char)tolower((unsigned char)*rest++);
	id[len] = '\0';
	return len && !rest[strspn(rest, BLANKS)];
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
		if (!skip_prefix(identity.container_id, id))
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
	return best;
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
			"--pid cannot be '%s'; give one process's number",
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

const struct cgroup *select_cgroup(const struct snapshot *snapshot,
				   const struct selector *selector, bool live)
{
	if (selector->kind == SELECT_CGROUP)
		return by_path(snapshot, selector->text, live);
	if (selector->kind == SELECT_UNIT)
		return by_unit(snapshot, selector->text);
	if (selector->kind == SELECT_POD)
		return by_pod(snapshot, selector->text);
	if (selector->kind == SELECT_CONTAINER)
		return by_container(snapshot, selector->text);
	if (!live)
		return not_found(
			"a saved snapshot knows no processes; use --cgroup or --unit in place of --pid");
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
