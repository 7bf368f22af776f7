// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/groups.h"

#include <fnmatch.h>

#include "common/snapshot/names.h"
#include "common/util.h"

/* The length of a hash; a container's id has twice as many digits. */
#define HASH_LEN 32

/* The length of the id or UUID at the start of @text, or 0. */
static size_t id_length(const char *text)
{
	static const char uuid[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	const size_t digits = strspn(text, HEX_DIGITS);

	/* Exactly, so that the 'd' of "pod" is not taken for a digit. */
	if (digits && digits % HASH_LEN == 0)
		return digits;
	for (size_t i = 0; uuid[i]; i++)
		if (!text[i] ||
		    !strchr(uuid[i] == 'x' ? HEX_DIGITS : "-_", text[i]))
			return 0;
	return strlen(uuid);
}

static char *mask_ids(char *path)
{
	char *out = path;

	for (const char *in = path; *in;) {
		const size_t len = id_length(in);

		*out++ = (char)(len ? '*' : *in);
		in += len ? len : 1;
	}
	*out = '\0';
	return path;
}

static char *unit_path(const struct cgroup *cgroup)
{
	struct identity identity;

	/* Its own name only, since a unit's children are parts of it. */
	identify_path(&identity, strrchr(cgroup->path, '/'));
	if (!*identity.unit || has_suffix(identity.unit, ".slice"))
		return NULL;
	return mask_ids(xasprintf("/%s", identity.unit));
}

static char *container_path(const struct cgroup *cgroup)
{
	char *const *k8s = cgroup->k8s;

	if (!k8s[K8S_CONTAINER] || cgroup->parent->k8s[K8S_CONTAINER])
		return NULL;
	return xasprintf("/%s/%s", k8s[K8S_NAMESPACE], k8s[K8S_CONTAINER]);
}

static char *pattern_path(struct grouping *grouping,
			  const struct cgroup *cgroup)
{
	for (size_t i = 0; i < grouping->nr_patterns; i++) {
		struct pattern *pattern = &grouping->patterns[i];

		/* systemd's names hold backslashes. */
		if (!fnmatch(pattern->text, cgroup->path,
			     FNM_PATHNAME | FNM_NOESCAPE)) {
			pattern->matched = true;
			return xstrdup(pattern->text);
		}
	}
	return NULL;
}

char *group_path(struct grouping *grouping, const struct cgroup *cgroup)
{
	if (!cgroup->parent || grouping->kind == GROUP_BY_PATH)
		return mask_ids(xstrdup(cgroup->path));
	if (grouping->kind == GROUP_BY_UNIT)
		return unit_path(cgroup);
	if (grouping->kind == GROUP_BY_CONTAINER)
		return container_path(cgroup);
	return pattern_path(grouping, cgroup);
}
