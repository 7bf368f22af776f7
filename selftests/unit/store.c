// SPDX-License-Identifier: GPL-2.0
/* A profile's folder stays within its size, and keeps what is not ours. */
#include "tracer/profile/store.h"

#include <stdio.h>
#include <unistd.h>

#include "unit.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

static char folder[64];

static void name_folder(void)
{
	char parent[] = "/tmp/store.XXXXXX";

	assert_non_null(mkdtemp(parent));
	snprintf(folder, sizeof(folder), "%s/profile", parent);
	setenv("D", folder, 1);
}

static void remove_folder(void)
{
	expect_output("rm -r ${D%/*}", "");
}

static void add_segment(struct store *store, uint64_t bytes)
{
	char *path = store_next(store);
	FILE *file = path ? fopen(path, "wx") : NULL;

	if (!file || ftruncate(fileno(file), (off_t)bytes))
		die("cannot make a segment: %s", last_error());
	fclose(file);
	free(path);
}

#define NUMBERS                                                                \
	"ls $D | sed -n 's/^segment-0*\\([0-9]*\\)-.*rec$/\\1/p' | xargs"

TEST(store_deletes_the_oldest_and_no_stranger)
{
	struct store store;

	name_folder();
	assert_int_equal(store_open(&store, folder, MIB), 0);
	assert_int_equal(store_segment_bytes(&store), 128 * KIB);
	expect_output("stat -c %a $D; truncate -s 9M $D/{a,segment-1}.rec",
		      "700");
	for (int i = 0; i < 11; i++)
		add_segment(&store, 128 * KIB);
	expect_output(NUMBERS, "4 5 6 7 8 9 10 11");

	/* Neither the files' dates nor a restart change the order. */
	expect_output("touch -d 2001-01-01 $D/segment-00000011-*", "");
	store_close(&store);
	assert_int_equal(store_open(&store, folder, MIB), 0);
	add_segment(&store, 300 * KIB);
	add_segment(&store, 1);
	expect_output(NUMBERS, "8 9 10 11 12 13");
	expect_output("cd $D; ls a.rec segment-1.rec | xargs",
		      "a.rec segment-1.rec");
	store_close(&store);
	remove_folder();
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
	remove_folder();
}
