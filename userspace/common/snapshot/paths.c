// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/paths.h"

#include "common/util.h"

const char *path_below(const char *path, const char *ancestor)
{
	const char *rest;

	if (streq(ancestor, "/"))
		return streq(path, "/") ? "" : path;
	rest = skip_prefix(path, ancestor);
	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

char *tidy_path(const char *typed)
{
	char *path = xasprintf("/%s", typed), *out = path + 1;

	for (const char *in = out; *in; in++)
		if (*in != '/' || out[-1] != '/')
			*out++ = *in;
	out[out > path + 1 && out[-1] == '/' ? -1 : 0] = '\0';
	return path;
}
