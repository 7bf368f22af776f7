// SPDX-License-Identifier: GPL-2.0
/*
 * Rows' paths. A row keeps only its own name, so that it costs the same however
 * deep it lies. The kernel's helpers will not do: they take time quadratic in
 * the depth, with interrupts off.
 */
#include "paths.h"

#include <linux/slab.h>

#include "compat.h"
#include "uapi/lockstat.h"

#define LONGEST_PATH (LOCKSTAT_PATH_MAX - 1)

/* @parent is NULL for the root, whose name is empty. */
int lockstat_name_init(struct lockstat_name *name,
		       const struct lockstat_name *parent, struct cgroup *cgrp)
{
	const char *own = lockstat_cgroup_name(cgrp);
	size_t whole = parent ? 1 + strlen(own) : 0, len, i;
	char *text;

	*name = parent ? *parent : (struct lockstat_name){};
	len = min_t(size_t, whole, LONGEST_PATH - name->end);
	text = kmalloc(len + 1, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	scnprintf(text, len + 1, "/%s", own);

	name->parent = parent;
	name->text = text;
	name->cut = len < whole;
	name->end += len;
	for (i = 0; i < len; i++)
		name->escaped_end += lockstat_is_plain(text[i]) ? 1 : 3;
	return 0;
}

static void join_names(const struct lockstat_name *name, char *path)
{
	size_t end = name->end;

	path[end] = '\0';
	for (; end; name = name->parent) {
		const size_t len = strlen(name->text);

		end -= len;
		memcpy(path + end, name->text, len);
	}
}

/* Makes @name independent of its ancestors. It must have no children. */
int lockstat_name_make_whole(struct lockstat_name *name)
{
	char *text = kmalloc(name->end + 1, GFP_KERNEL);

	if (!text)
		return -ENOMEM;
	join_names(name, text);
	kfree(name->text);
	name->text = text;
	name->parent = NULL;
	return 0;
}

/* @path has room for LOCKSTAT_PATH_MAX bytes. */
void lockstat_name_path(const struct lockstat_name *name, u64 cgroup_id, char *path)
{
	char mark[sizeof("...#18446744073709551615")];
	size_t len;

	join_names(name, path);
	if (!name->end) {
		strscpy(path, "/", LOCKSTAT_PATH_MAX);
	} else if (name->cut) {
		len = scnprintf(mark, sizeof(mark), "...#%llu", cgroup_id);
		memcpy(path + LONGEST_PATH - len, mark, len);
	}
}
