// SPDX-License-Identifier: GPL-2.0
#include "tracer/profile/segments.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/units.h"

#define BOOT_ID_FILE "/proc/sys/kernel/random/boot_id"
#define BOOT_ID_LEN (sizeof(struct boot_id) - 1)

#define PREFIX "segment-"
#define SUFFIX ".rec"

#define PRIVATE_REMEDY "it is private to its owner, so use sudo"

int boot_id_read(struct boot_id *boot)
{
	FILE *file = fopen(BOOT_ID_FILE, "re");
	size_t len = 0;
	int letter;

	*boot = (struct boot_id){ 0 };
	while (file && len < BOOT_ID_LEN && (letter = getc(file)) != EOF)
		if (letter != '-')
			boot->text[len++] = (char)letter;
	if (file)
		fclose(file);
	if (strspn(boot->text, HEX_DIGITS) != BOOT_ID_LEN)
		return fail("cannot read " BOOT_ID_FILE "; mount all of /proc");
	return 0;
}

char *segment_path(const char *folder, uint64_t number,
		   const struct boot_id *boot)
{
	return xasprintf("%s/" PREFIX "%08" PRIu64 "-%s" SUFFIX, folder, number,
			 boot->text);
}

static bool parse_name(struct segment *segment, const char *name)
{
	const char *rest = skip_prefix(name, PREFIX);

	if (!rest || !scan_u64(&rest, &segment->number) ||
	    segment->number > INT64_MAX || *rest != '-')
		return false;
	rest++;
	if (strspn(rest, HEX_DIGITS) != BOOT_ID_LEN ||
	    !streq(rest + BOOT_ID_LEN, SUFFIX))
		return false;
	memcpy(segment->boot.text, rest, BOOT_ID_LEN);
	return true;
}

static int by_number(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;

	return compare_u64(a->number, b->number) ?: strcmp(a->path, b->path);
}

int segments_list(struct segments *segments, const char *folder)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;

	*segments = (struct segments){ 0 };
	if (!dir)
		return fail(
			"cannot read the profile in %s: %s; %s", folder,
			strerror(errno),
			errno == EACCES ?
				PRIVATE_REMEDY :
				"start lockstat-trace.service, or name the folder with --dir");
	while ((entry = readdir(dir))) {
		struct segment segment = { 0 };
		struct stat st;

		if (!parse_name(&segment, entry->d_name))
			continue;
		segment.path = xasprintf("%s/%s", folder, entry->d_name);
		if (stat(segment.path, &st) || !S_ISREG(st.st_mode)) {
			free(segment.path);
			continue;
		}
		segment.bytes = st.st_size;
		*APPEND(segments->files, segments->nr) = segment;
	}
	closedir(dir);
	if (segments->nr)
		qsort(segments->files, segments->nr, sizeof(*segments->files),
		      by_number);
	return 0;
}

int segment_unreadable(const struct segment *segment)
{
	return fail("cannot open %s: %s; %s", segment->path, strerror(errno),
		    errno == EACCES ? PRIVATE_REMEDY :
				      "check the folder's disk");
}

void segments_free(struct segments *segments)
{
	for (size_t i = 0; i < segments->nr; i++)
		free(segments->files[i].path);
	free(segments->files);
	*segments = (struct segments){ 0 };
}
