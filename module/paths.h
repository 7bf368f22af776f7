/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_PATHS_H
#define _LOCKSTAT_PATHS_H

#include <linux/cgroup.h>

/**
 * struct lockstat_name - What a row adds to its parent's path
 * @parent: The name before it in the path, or NULL if @text is the whole path
 * @text: With its leading slash, as far as it fits in a path; kfree() it
 * @end: The length of the path up to and with @text
 * @escaped_end: The same, as a snapshot writes it
 * @cut: Some of the path does not fit
 */
struct lockstat_name {
	const struct lockstat_name *parent;
	const char *text;
	u16 end;
	u16 escaped_end;
	bool cut;
};

int lockstat_name_init(struct lockstat_name *name,
		       const struct lockstat_name *parent, struct cgroup *cgrp);
int lockstat_name_make_whole(struct lockstat_name *name);
void lockstat_name_path(const struct lockstat_name *name, u64 cgroup_id, char *path);

/* A snapshot writes any other byte as three. */
static inline bool lockstat_is_plain(u8 c)
{
	return c > ' ' && c <= '~' && c != '%';
}

#endif /* _LOCKSTAT_PATHS_H */
