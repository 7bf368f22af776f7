// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/remedy.h"

#include <stdlib.h>

#include "common/snapshot/paths.h"

const char *const remedy_names[NR_REMEDY_KINDS] = {
	[RAISE_QUOTA] = "raise-quota",	     [ALLOW_BURST] = "allow-burst",
	[FEWER_THREADS] = "fewer-threads",   [RAISE_WEIGHT] = "raise-weight",
	[LOWER_WEIGHT] = "lower-weight",     [SEPARATE_CPUS] = "separate-cpus",
	[LEAVE_REALTIME] = "leave-realtime",
};

bool is_kubelets(const struct cgroup *cgroup)
{
	return strstr(cgroup->path, "kubepods") || cgroup->k8s[K8S_POD];
}

bool is_systemd_unit(const struct cgroup *cgroup)
{
	return has_suffix(cgroup->path, ".service") ||
	       has_suffix(cgroup->path, ".slice") ||
	       has_suffix(cgroup->path, ".scope");
}

const char *quoted_file(const struct cgroup *cgroup, const char *file)
{
	char *path = xasprintf(CGROUP_USUAL_MOUNT "%s/%s",
			       cgroup->parent ? cgroup->path : "", file);
	const char *word = quoted(path);

	free(path);
	return word;
}

struct remedy *remedy_add(struct remedies *remedies, enum remedy_kind kind,
			  const struct cgroup *cgroup)
{
	struct remedy *remedy = APPEND(remedies->list, remedies->nr);

	*remedy = (struct remedy){ kind, cgroup };
	return remedy;
}

void remedy_write(struct remedy *remedy, const struct cgroup *cgroup,
		  const char *file, const char *format, ...)
{
	struct texts *commands = &remedy->commands;
	char *value, *command;
	size_t i = 0;

	remedy->is_kubelets |= is_kubelets(cgroup);
	FORMAT_NEW(value, format);
	command = xasprintf("echo %s > %s", value, quoted_file(cgroup, file));
	while (i < commands->nr && !streq(commands->list[i].words, command))
		i++;
	if (i == commands->nr)
		say_whole(commands, "%s", command);
	free(command);
	free(value);
}

void remedy_enable(struct remedy *remedy, const struct cgroup *cgroup,
		   const char *controller, enum value value)
{
	const struct cgroup *parents[MAX_LEVELS];
	size_t nr = 0;

	for (; cgroup->parent && !cgroup->known[value] && nr < MAX_LEVELS;
	     cgroup = cgroup->parent)
		parents[nr++] = cgroup->parent;
	while (nr)
		remedy_write(remedy, parents[--nr], "cgroup.subtree_control",
			     "+%s", controller);
}

void remedy_finish(struct remedy *remedy, const struct snapshot *snapshot)
{
	/* A merged snapshot's paths are no host's. */
	if (snapshot->nr_sources || remedy->is_kubelets)
		texts_free(&remedy->commands);
}

void remedies_free(struct remedies *remedies)
{
	for (size_t i = 0; i < remedies->nr; i++) {
		texts_free(&remedies->list[i].text);
		texts_free(&remedies->list[i].commands);
	}
	free(remedies->list);
	*remedies = (struct remedies){ 0 };
}
