// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a cgroup's path, and as the name of a kubelet's log file. */
#include "common/escape.h"
#include "common/read/select.h"
#include "common/snapshot/names.h"
#include "common/snapshot/paths.h"
#include "common/snapshot/pods.h"
#include "common/utf8.h"
#include "fuzz.h"
#include "reader/compute/groups.h"

static void check_text(const char *path)
{
	char *escaped = escape_name(path), *word = shell_word(path);

	assert(text_fit(escaped, text_width(escaped)) == strlen(escaped));
	assert(unescape(escaped) && streq(escaped, path));
	for (const char *c = word; *c; c++)
		assert(*c >= ' ' && *c <= '~');
	free(escaped);
	free(word);
}

static void check_names(const struct cgroup *cgroup)
{
	char *name = name_at(cgroup->path, cgroup);
	struct identity identity;

	assert(*name);
	free(name);
	identify_path(&identity, cgroup->path);
	assert(strstr(cgroup->path, identity.unit));
	assert(strstr(cgroup->path, identity.container_id));
	for (int kind = GROUP_BY_PATH; kind <= GROUP_BY_CONTAINER; kind++) {
		char *group = group_path(&(struct grouping){ kind }, cgroup);

		assert(!group || *group == '/');
		free(group);
	}
}

FUZZ_TEXT(text)
{
	struct snapshot snapshot = {
		.cgroups = xcalloc(2, sizeof(struct cgroup)), .nr_cgroups = 2
	};
	char *log = xstrdup(text + strcspn(text, " ") + !!strchr(text, ' '));
	char *typed = strndup(text, strcspn(text, " "));

	snapshot.cgroups[0] = (struct cgroup){ xstrdup("/"), 1 };
	snapshot.cgroups[1] = (struct cgroup){ tidy_path(typed), 2, 1 };
	check_text(text);
	if (!snapshot_link(&snapshot)) {
		name_pods(&snapshot, &log, 1);
		check_names(&snapshot.cgroups[1]);
		assert(!*typed ||
		       select_cgroup(&snapshot,
				     &(struct selector){ SELECT_CGROUP, typed },
				     false) == &snapshot.cgroups[1]);
	}
	snapshot_free(&snapshot);
	free(typed);
	free(log);
}
