// SPDX-License-Identifier: GPL-2.0
#include "reader/history/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/read/lines.h"
#include "common/units.h"

char *history_path(const struct history *history, size_t i)
{
	return xasprintf("%s/" HISTORY_FILE_NAME, history->folder,
			 history->files[i].name);
}

/* Parsing all of every file would take seconds on a large host. */
static bool read_head(struct saved *saved, FILE *file)
{
	struct lines lines = { .file = file };
	bool has_time = false;

	while (lines_next(&lines) > 0 && !lines.unterminated) {
		if (streq(lines.words[0], "history"))
			line_number(&lines, "lost_ns", &saved->lost_ns);
		else if (saved->instance && has_time)
			break;
		else if (streq(lines.words[0], "module"))
			line_text(&lines, "instance", &saved->instance);
		else if (streq(lines.words[0], "time"))
			has_time = !line_number(&lines, "realtime_ns",
						&saved->realtime_ns) &&
				   !line_number(&lines, "monotonic_ns",
						&saved->monotonic_ns) &&
				   !line_number(&lines, "loaded_ns",
						&saved->loaded_ns);
	}
	free(lines.buffer);
	return saved->instance && has_time;
}

static void add_file(struct history *history, uint64_t name)
{
	struct saved *saved = APPEND(history->files, history->nr);
	struct stat st;
	char *path;
	FILE *file;

	saved->name = name;
	path = history_path(history, history->nr - 1);
	file = !stat(path, &st) && S_ISREG(st.st_mode) ? fopen(path, "re") :
							 NULL;
	if (!file || !read_head(saved, file)) {
		free(saved->instance);
		*saved = (struct saved){ name, .instance = xstrdup("") };
	}
	if (file) {
		saved->bytes = st.st_size;
		fclose(file);
	}
	free(path);
}

int history_list(struct history *history, const char *folder)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;

	*history = (struct history){ folder };
	if (!dir)
		return fail(
			"cannot read the history in %s: %s; %s", folder,
			strerror(errno),
			errno == EACCES ?
				"use sudo, or join the group 'lockstat'" :
				"start lockstat.service, or name the folder with --history");
	while ((entry = readdir(dir))) {
		const char *rest = skip_prefix(entry->d_name, HISTORY_PREFIX);
		uint64_t name;

		/* Files with other names are not ours. */
		if (rest && *rest != '0' && scan_u64(&rest, &name) &&
		    streq(rest, HISTORY_SUFFIX))
			add_file(history, name);
	}
	closedir(dir);
	history->files =
		grow(history->files, history->nr, sizeof(*history->files));
	return 0;
}

static int oldest_first(const void *left, const void *right)
{
	const struct saved *a = left, *b = right;

	return compare_u64(a->load_end_ns, b->load_end_ns) ?:
		       strcmp(a->instance, b->instance)	   ?:
		       compare_u64(a->monotonic_ns, b->monotonic_ns);
}

/* The first sort gathers each load's files, and the second orders the loads. */
static void sort_files(struct saved *files, size_t nr)
{
	qsort(files, nr, sizeof(*files), oldest_first);
	for (size_t i = nr; i--;) {
		if (*files[i].instance &&
		    streq(files[i].instance, files[nr].instance))
			files[i].load_end_ns = UINT64_MAX;
		else if (streq(files[i].instance, files[i + 1].instance))
			files[i].load_end_ns = files[i + 1].load_end_ns;
		else
			files[i].load_end_ns = files[i].realtime_ns;
	}
	qsort(files, nr, sizeof(*files), oldest_first);
}

void history_order(struct history *history, const struct snapshot *present)
{
	struct saved *files = history->files, *last = &files[history->nr];

	last->instance = xstrdup(present ? present->instance : "");
	last->realtime_ns = present ? present->realtime_ns : realtime_ns();
	last->monotonic_ns = present ? present->monotonic_ns : 0;
	last->loaded_ns = present ? present->loaded_ns : 0;
	last->time_ns = last->realtime_ns;
	sort_files(files, history->nr);

	for (size_t i = history->nr; i--;) {
		struct saved *file = &files[i];
		const struct saved *next = file + 1;

		if (streq(file->instance, last->instance)) {
			const uint64_t before = sub_saturating(
				last->monotonic_ns, file->monotonic_ns);

			file->time_ns = sub_saturating(last->time_ns, before);
			file->age_ns = add_saturating(last->age_ns, before);
			continue;
		}
		/* A load ended before the next began, whatever the clock said. */
		file->time_ns =
			min_u64(file->realtime_ns,
				sub_saturating(next->time_ns, NSEC_PER_SEC));
		file->age_ns = add_saturating(next->age_ns, HISTORY_STEP_NS);
		last = file;
	}
}

void history_free(struct history *history)
{
	for (size_t i = 0; i <= history->nr; i++)
		free(history->files[i].instance);
	free(history->files);
}
