// SPDX-License-Identifier: GPL-2.0
#include "tracer/profile/choice.h"

#include <stdlib.h>

#include "common/snapshot/paths.h"
#include "common/units.h"

/* The heading counts the rest. */
#define MOST_NAMED 3

/* All count as removed: then several pods of one name are no rivals. */
static int make_snapshot(struct snapshot *snapshot,
			 const struct catalog *catalog)
{
	*snapshot = (struct snapshot){ 0 };
	for (size_t i = 0; i < catalog->cgroups.nr; i++) {
		const struct recorded_cgroup *from = catalog->cgroups.values[i];
		struct cgroup *cgroup =
			APPEND(snapshot->cgroups, snapshot->nr_cgroups);

		cgroup->path = xstrdup(from->path);
		cgroup->row = from->row;
		cgroup->parent_row = from->parent_row;
		cgroup->removed = true;
		for (size_t j = 0; j < NR_K8S_NAMES; j++)
			if (from->k8s[j])
				cgroup->k8s[j] = xstrdup(from->k8s[j]);
	}
	return snapshot_link(snapshot);
}

static void forget_pod(struct snapshot *snapshot, const char *path)
{
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		struct cgroup *cgroup = &snapshot->cgroups[i];

		if (path_below(cgroup->path, path)) {
			free(cgroup->k8s[K8S_POD]);
			cgroup->k8s[K8S_POD] = NULL;
		}
	}
}

/* A pod that is made again, or a container that restarts, keeps its name. */
static int add_cgroups(struct choice *choice, const struct selector *selector,
		       const struct catalog *catalog)
{
	const struct cgroup *cgroup;
	struct snapshot snapshot;
	const bool linked = !make_snapshot(&snapshot, catalog);
	int err = -1;

	while (linked && (cgroup = select_cgroup(&snapshot, selector, false))) {
		map_get(&choice->paths, cgroup->path, strlen(cgroup->path), 0);
		err = 0;
		if (selector->kind != SELECT_POD)
			break;
		forget_pod(&snapshot, cgroup->path);
	}
	snapshot_free(&snapshot);
	return err;
}

static int add_process(struct choice *choice, const char *typed,
		       const struct map *pids)
{
	uint64_t number;
	uint32_t pid;

	if (!parse_u64(typed, &number) || !number || number > INT32_MAX)
		return fail(
			"'%s' is not a process id; give one process's number",
			typed);
	pid = (uint32_t)number;
	if (!MAP_FIND(pids, pid))
		return fail(
			"there is no process %s; give its number on the host, and not a thread's",
			typed);
	MAP_GET(&choice->pids, pid, char);
	return 0;
}

int choice_make(struct choice *choice, const struct selection *selection,
		const struct catalog *catalog, const struct map *pids,
		const char *where)
{
	for (size_t i = 0; i < selection->nr; i++) {
		const struct selector *selector = &selection->selectors[i];

		if (selector->kind == SELECT_PROCESS ?
			    add_process(choice, selector->text, pids) :
			    add_cgroups(choice, selector, catalog))
			return fail("among the waits in %s, %s", where,
				    last_error());
	}
	return 0;
}

void choice_free(struct choice *choice)
{
	map_free(&choice->paths, NULL);
	map_free(&choice->pids, NULL);
}

static bool has_path(const struct choice *choice, const char *path)
{
	for (size_t i = 0; i < choice->paths.nr; i++)
		if (path_below(path, map_key(choice->paths.values[i])))
			return true;
	return false;
}

static uint32_t pid_at(const struct choice *choice, size_t i)
{
	return *(const uint32_t *)map_key(choice->pids.values[i]);
}

struct wait_filter choice_filter(const struct choice *choice,
				 const struct recording *recording)
{
	struct wait_filter filter = { 0 };

	for (size_t i = 0; i < recording->cgroups.nr; i++) {
		const struct recorded_cgroup *cgroup =
			recording->cgroups.values[i];

		if (has_path(choice, cgroup->path))
			MAP_GET(&filter.rows, cgroup->row, char);
	}
	for (size_t i = 0; i < choice->pids.nr; i++) {
		const uint32_t pid = pid_at(choice, i);

		MAP_GET(&filter.pids, pid, char);
	}
	return filter;
}

/* "/a, /b, process 7". The word for the first is left to the heading. */
static char *describe(const struct choice *choice)
{
	const size_t nr_paths = choice->paths.nr;
	const size_t nr = nr_paths + choice->pids.nr;
	char *text = xstrdup("");

	for (size_t i = 0; i < nr && i <= MOST_NAMED; i++) {
		char *before = text;

		if (i == MOST_NAMED)
			text = xasprintf("%s and %zu more", before, nr - i);
		else if (i < nr_paths)
			text = xasprintf(
				"%s%s%s", before, i ? ", " : "",
				(const char *)map_key(choice->paths.values[i]));
		else
			text = xasprintf("%s%s%" PRIu32, before,
					 i ? ", process " : "",
					 pid_at(choice, i - nr_paths));
		free(before);
	}
	return text;
}

/* 0 unless the choice is one cgroup. */
static uint64_t only_row(const struct choice *choice, const struct map *cgroups)
{
	if (choice->paths.nr != 1 || choice->pids.nr)
		return 0;
	for (size_t i = 0; i < cgroups->nr; i++) {
		const struct recorded_cgroup *cgroup = cgroups->values[i];

		if (streq(cgroup->path, map_key(choice->paths.values[0])))
			return cgroup->row;
	}
	return 0;
}

/* A choice that holds the whole scope also holds the waits of no known cgroup. */
static bool holds_scope(const struct choice *choice,
			const struct recording_head *head)
{
	return has_path(choice,
			head->scope_kind == SCOPE_CGROUP ? head->scope : "/");
}

char *choice_narrow(const struct choice *choice, struct recording_head *head,
		    const struct map *cgroups)
{
	char *chosen, *text;

	if (!(choice->paths.nr + choice->pids.nr) || holds_scope(choice, head))
		return NULL;
	chosen = describe(choice);
	head->scope_row = only_row(choice, cgroups);
	if (head->scope_kind == SCOPE_CGROUP) {
		head->scope_kind = choice->paths.nr ? SCOPE_CGROUP :
						      SCOPE_PROCESS;
		return chosen;
	}
	/* Others in those cgroups were not recorded. */
	text = xasprintf("%s, only %s %s", head->scope,
			 choice->paths.nr ? "cgroup" : "process", chosen);
	free(chosen);
	return text;
}

int choice_restrict(struct recording *recording,
		    const struct selection *selection)
{
	struct catalog catalog = { 0 };
	struct choice choice = { 0 };
	struct map pids = { 0 };
	char *scope = NULL;
	int err;

	if (!selection->nr)
		return 0;
	catalog_enter(&catalog, recording);
	for (size_t i = 0; i < recording->threads.nr; i++) {
		const struct thread *thread = recording->threads.values[i];

		MAP_GET(&pids, thread->pid, char);
	}
	err = choice_make(&choice, selection, &catalog, &pids, recording->name);
	if (!err)
		scope = choice_narrow(&choice, &recording->head,
				      &recording->cgroups);
	if (scope)
		recording_restrict(recording, choice_filter(&choice, recording),
				   scope);
	free(scope);
	map_free(&pids, NULL);
	choice_free(&choice);
	catalog_free(&catalog);
	return err;
}
