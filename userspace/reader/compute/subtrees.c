// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/subtrees.h"

#include "common/util.h"

static bool is_within(const struct cgroup *cgroup, const struct cgroup *root)
{
	while (cgroup->depth > root->depth)
		cgroup = cgroup->parent;
	return cgroup == root;
}

bool subtrees_has_root(const struct subtrees *subtrees,
		       const struct cgroup *cgroup)
{
	for (size_t i = 0; i < subtrees->nr; i++)
		if (subtrees->roots[i] == cgroup)
			return true;
	return false;
}

void subtrees_add(struct subtrees *subtrees, const struct cgroup *root)
{
	size_t nr = 0;

	for (size_t i = 0; i < subtrees->nr; i++)
		if (is_within(root, subtrees->roots[i]))
			return;
	for (size_t i = 0; i < subtrees->nr; i++)
		if (!is_within(subtrees->roots[i], root))
			subtrees->roots[nr++] = subtrees->roots[i];
	subtrees->roots = grow(subtrees->roots, nr, sizeof(void *));
	subtrees->roots[nr] = root;
	subtrees->nr = nr + 1;

	if (!subtrees->ancestor)
		subtrees->ancestor = root;
	while (!is_within(root, subtrees->ancestor))
		subtrees->ancestor = subtrees->ancestor->parent;
}
