// SPDX-License-Identifier: GPL-2.0
/* A profile's folder stays within its size, and keeps what is not ours. */
#include "tracer/profile/store.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "folder.h"
#include "unit.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

static char parent[32], folder[64];

static void name_folder(void)
{
	snprintf(parent, sizeof(parent), "/tmp/store.XXXXXX");
	assert_non_null(mkdtemp(parent));
	snprintf(folder, sizeof(folder), "%s/profile", parent);
}

/* The result lasts until the next call. */
static const char *in_folder(const char *name)
{
	static char path[128];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

static void add_file(const char *path, uint64_t bytes)
{
	FILE *file = fopen(path, "wx");

	if (!file || ftruncate(fileno(file), (off_t)bytes))
		die("cannot make %s", path);
	fclose(file);
}

static void add_segment(struct store *store, uint64_t bytes)
{
	char *path = store_next(store);

	if (!path)
		die("cannot make a segment: %s", last_error());
	add_file(path, bytes);
	free(path);
}

/* The folder has the segments from @first to @last, and no other. */
static void expect_segments(size_t first, size_t last)
{
	glob_t found;

	assert_int_equal(glob(in_folder("segment-*-*rec"), 0, NULL, &found), 0);
	assert_int_equal(found.gl_pathc, last - first + 1);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *number =
			found.gl_pathv[i] + strlen(in_folder("segment-"));

		assert_int_equal(strtoul(number, NULL, 10), first + i);
	}
	globfree(&found);
}

static void date_to_2001(const char *pattern)
{
	const struct timespec times[] = { { 978307200 }, { 978307200 } };
	glob_t found;

	assert_int_equal(glob(in_folder(pattern), 0, NULL, &found), 0);
	assert_int_equal(utimensat(AT_FDCWD, found.gl_pathv[0], times, 0), 0);
	globfree(&found);
}

TEST(store_deletes_the_oldest_and_no_stranger)
{
	struct store store;
	struct stat status;

	name_folder();
	assert_int_equal(store_open(&store, folder, MIB), 0);
	assert_int_equal(store_segment_bytes(&store), 128 * KIB);
	assert_int_equal(stat(folder, &status), 0);
	assert_int_equal(status.st_mode & ALLPERMS, 0700);
	add_file(in_folder("a.rec"), 9 * MIB);
	add_file(in_folder("segment-1.rec"), 9 * MIB);
	for (int i = 0; i < 11; i++)
		add_segment(&store, 128 * KIB);
	expect_segments(4, 11);

	/* Neither the files' dates nor a restart change the order. */
	date_to_2001("segment-00000011-*");
	store_close(&store);
	assert_int_equal(store_open(&store, folder, MIB), 0);
	add_segment(&store, 300 * KIB);
	add_segment(&store, 1);
	expect_segments(8, 13);
	assert_int_equal(access(in_folder("a.rec"), F_OK), 0);
	assert_int_equal(access(in_folder("segment-1.rec"), F_OK), 0);
	store_close(&store);
	remove_tree(parent);
}

TEST(store_has_one_writer)
{
	struct store first, second;

	name_folder();
	assert_int_equal(store_open(&first, folder, 1024 * MIB), 0);
	assert_int_equal(store_segment_bytes(&first), 16 * MIB);
	assert_int_equal(store_open(&second, folder, MIB), -1);
	assert_non_null(strstr(last_error(), "another 'lockstat-trace serve'"));
	store_close(&first);
	assert_int_equal(store_open(&second, folder, MIB - 1), -1);
	assert_non_null(strstr(last_error(), "--max-size 1M"));
	assert_int_equal(store_open(&second, "/dev/null", MIB), -1);
	assert_non_null(strstr(last_error(), "Not a directory"));
	remove_tree(parent);
}
