// SPDX-License-Identifier: GPL-2.0
/* A cgroup's samples keep its name while it lives, and are never lost after. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/test.h"

SANDBOX(cgroups);
RELOADING_SANDBOX(reloaded);

/* The latest snapshot. Each look() ends the life of the last one's rows. */
static struct snapshot *seen;

static struct snapshot *look(void)
{
	snapshot_free(seen);
	seen = snapshot_take();
	return seen;
}

static const struct row *row_of(const char *cgroup)
{
	return snapshot_row(look(), ROW_CGROUP, cgroup);
}

static uint64_t naps(enum row_type type, const char *cgroup)
{
	return row_count(snapshot_row(look(), type, cgroup),
			 LOCKSTAT_PARK_WAIT);
}

static uint64_t naps_below(const struct snapshot *snapshot, const char *cgroup)
{
	return subtree_count(snapshot, cgroup, LOCKSTAT_PARK_WAIT);
}

/* A cgroup that no reader saw alive still has its name and its samples. */
TEST_F(cgroups, short_lived)
{
	const struct row *row;
	uint64_t id;

	nap_in("job");
	id = cgroup_id("job");
	cgroup_remove("job");

	row = row_of("job");
	ASSERT_NE(NULL, row);
	CHECK_EXACT("removed", row->removed, true);
	CHECK_EXACT("id", row->id, id);
	CHECK_EXACT("samples", row_count(row, LOCKSTAT_PARK_WAIT), NAPS);
	CHECK_EXACT("parent", row->parent,
		    snapshot_row(seen, ROW_CGROUP, "")->number);
}

/* A restarted service has a new id but one row, which carries on. */
TEST_F(cgroups, recreated)
{
	uint64_t number;

	nap_in("service");
	number = row_of("service")->number;
	for (int i = 0; i < 2; i++) {
		cgroup_remove("service");
		sleep_ns(3 * SEC * (uint64_t)i);
		nap_in("service");
	}

	CHECK_EXACT("samples", naps(ROW_CGROUP, "service"), 3 * NAPS);
	CHECK_EXACT("row", row_of("service")->number, number);
	CHECK_EXACT("id", row_of("service")->id, cgroup_id("service"));
	CHECK_EXACT("removed", row_of("service")->removed, false);
}

/* Retirement keeps the subtree's total, and leaves the parent's own alone. */
TEST_F(reloaded, retirement)
{
	uint64_t removed_at, wrong_totals = 0;

	module_reload("retain_seconds=3");
	nap_in("pod/app/child");
	nap_in("pod/app");
	nap_in("pod");
	cgroup_remove("pod/app/child");
	removed_at = now_ns();
	cgroup_remove("pod/app");
	while (row_of("pod/app") && now_ns() < removed_at + 60 * SEC) {
		wrong_totals += naps_below(seen, "pod") / NAPS != 3;
		sleep_ns(100 * MSEC);
	}

	CHECK_RANGE("ns retained", now_ns() - removed_at, 3 * SEC, 6 * SEC);
	CHECK_EXACT("snapshots with a wrong total", wrong_totals, 0);
	CHECK_EXACT("subtree", naps_below(seen, "pod"), 3 * NAPS);
	CHECK_EXACT("own", naps(ROW_CGROUP, "pod"), NAPS);
	CHECK_EXACT("retired", naps(ROW_RETIRED, "pod"), 2 * NAPS);
}

/* Reads no further than the path of @cgroup. Returns what it read. */
static char *read_up_to(int fd, const char *cgroup)
{
	const char *mark = format("cgroup path=%s ", cgroup_path(cgroup));
	const size_t length = strlen(mark), room = 16 << 20;
	char *text = calloc(room + 1, 1);
	size_t size = 0;

	MUST(text);
	while (size < length || strcmp(text + size - length, mark) != 0) {
		MUST(size < room && read(fd, text + size, 1) == 1);
		size++;
	}
	return text;
}

/* Wherever a reader has paused, it finds each retired sample exactly once. */
TEST_F(reloaded, retirement_under_paused_readers)
{
	static const char *const stops[] = { "",	"pod",	"gap1",
					     "pod/app", "gap2", "pod/app/child",
					     "gap3" };
	char *starts[ARRAY_SIZE(stops)];
	int fds[ARRAY_SIZE(stops)];

	module_reload("retain_seconds=0");
	for (size_t i = 1; i < ARRAY_SIZE(stops); i++)
		nap_in(stops[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++) {
		fds[i] = open(LOCKSTAT_DEVICE, O_RDONLY);
		starts[i] = read_up_to(fds[i], stops[i]);
	}
	cgroup_remove("pod/app/child");
	cgroup_remove("pod/app");
	ASSERT_TRUE(EVENTUALLY(!row_of("pod/app")));

	for (size_t i = 0; i < ARRAY_SIZE(stops); i++) {
		struct snapshot *snapshot = snapshot_finish(fds[i], starts[i]);

		MUST(snapshot);
		CHECK_EXACT(format("subtree, paused at '%s'", stops[i]),
			    naps_below(snapshot, "pod"), 3 * NAPS);
		snapshot_free(snapshot);
		free(starts[i]);
	}
}

static void load_with_room_for(uint64_t nr_cgroups)
{
	for (const struct row *row = look()->rows; row; row = row->next)
		nr_cgroups += row->type == ROW_CGROUP && !row->removed;
	module_reload(format("max_cgroups=%" PRIu64, nr_cgroups));
}

/* In a full table, a live cgroup takes the place of a removed one. */
TEST_F(reloaded, displacement)
{
	load_with_room_for(2);
	nap_in("old");
	nap_in("kept");
	cgroup_remove("old");
	nap_in("new");

	CHECK_EXACT("displaced", EVENTUALLY(!row_of("old")), true);
	CHECK_EXACT("the newcomer", naps(ROW_CGROUP, "new"), NAPS);
	CHECK_EXACT("retired", naps(ROW_RETIRED, ""), NAPS);
	CHECK_EXACT("subtree", naps_below(seen, ""), 3 * NAPS);
}

static uint64_t folded(const char *key)
{
	return snapshot_number(look(), "table name=cgroups", key);
}

/* With no room, samples count in the parent's row, until there is room again. */
TEST_F(reloaded, folding)
{
	load_with_room_for(1);
	nap_in("first");
	nap_in("second");
	CHECK_EXACT("has a row", !!row_of("second"), false);
	CHECK_EXACT("the parent's", naps(ROW_CGROUP, ""), NAPS);
	CHECK_EXACT("cgroups folded", folded("folded"), 1);
	CHECK_EXACT("of them, into the parent", row_folded(row_of("")), 1);
	CHECK_AT_LEAST("waits folded", folded("folded_waits"), NAPS);

	cgroup_remove("first");
	ASSERT_TRUE(EVENTUALLY(row_of("second")));
	nap_in("second");
	CHECK_EXACT("its own, later", naps(ROW_CGROUP, "second"), NAPS);
	CHECK_EXACT("the parent's, later", naps(ROW_CGROUP, ""), NAPS);
	CHECK_EXACT("cgroups folded, later", folded("folded"), 0);
}

/* The subtree with most rows gives one up, and keeps its total. */
TEST_F(reloaded, the_largest_subtree_gives_way)
{
	load_with_room_for(8);
	for (int i = 0; i < 5; i++)
		nap_in(format("large/job%d", i));
	nap_in("small/old");
	nap_in("small/new");

	CHECK_EXACT("the newcomer", naps(ROW_CGROUP, "small/new"), NAPS);
	CHECK_EXACT("its sibling", naps(ROW_CGROUP, "small/old"), NAPS);
	CHECK_EXACT("the newest job has a row", !!row_of("large/job4"), false);
	CHECK_EXACT("retired", naps(ROW_RETIRED, "large"), NAPS);
	nap_in("large/job4");
	CHECK_EXACT("the large subtree", naps_below(look(), "large"), 6 * NAPS);
	CHECK_EXACT("the small one", naps_below(seen, "small"), 2 * NAPS);
}

#define STAMPEDE 100

/*
 * Real-time threads can arrive in more cgroups than the module has made ready,
 * and keep its worker from making more. Their waits are then counted elsewhere.
 */
TEST_F(cgroups, stampede)
{
	struct sched_param above_them = { 2 };
	const uint64_t before = naps_below(look(), "/");
	pid_t pids[STAMPEDE];

	for (int i = 0; i < STAMPEDE; i++)
		pids[i] =
			worker_spawn(format("job%d", i), 0, 1, take_naps, NULL);
	worker_pin(0, 0);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &above_them));
	for (int i = 0; i < STAMPEDE; i++)
		worker_start(pids[i]);
	for (int i = 0; i < STAMPEDE; i++)
		worker_wait(pids[i]);

	CHECK_AT_LEAST("waits folded", folded("folded_waits"), 1);
	CHECK_EXACT("the host's samples", naps_below(seen, "/") - before,
		    STAMPEDE * NAPS);
	CHECK_EXACT("cgroups left without a row", folded("folded"), 0);
}

/* A burst of new cgroups is named in full, and so are those older than load. */
TEST_F(cgroups, burst_and_reload)
{
	const int count = 200;

	for (int i = 0; i < count; i++)
		cgroup_create(format("pod%d/app", i));
	for (int pass = 0; pass < 2; pass++) {
		int named = 0;

		if (pass)
			module_reload("");
		look();
		for (int i = 0; i < count; i++)
			named += !!snapshot_row(seen, ROW_CGROUP,
						format("pod%d/app", i));
		CHECK_EXACT("named", named, count);
	}
}

/* A retained row holds no reference that keeps its cgroup dying. */
TEST_F(reloaded, none_is_pinned)
{
	module_reload("retain_seconds=86400");
	for (int i = 0; i < 10; i++) {
		nap_in(format("job%d", i));
		cgroup_remove(format("job%d", i));
	}
	EXPECT_TRUE(EVENTUALLY(!cgroup_nr_dying("")));
	CHECK_EXACT("dying cgroups", cgroup_nr_dying(""), 0);
	CHECK_EXACT("samples retained", naps(ROW_CGROUP, "job9"), NAPS);
}

/* Any bytes in a name come back as they were, and no two names become one. */
TEST_F(cgroups, hostile_names)
{
	static const char *const names[] = {
		"a b",	"a%20b",	 "%",	      "a\\x2db",
		"\"'",	"\t\r\033[2J\a", "\xff\xc3(", "\xfe\xc3(",
		"\x7f", "x row=1",	 "self",      "caf\xc3\xa9",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		nap_in(names[i]);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		CHECK_EXACT(format("name %zu", i), naps(ROW_CGROUP, names[i]),
			    NAPS);
}

/*
 * Makes a cgroup whose path has @length bytes, out of spaces, which a snapshot
 * takes three bytes to write. The last one is @last. Returns the cgroup's id.
 */
static uint64_t create_long(char *path, size_t length, char last)
{
	int dir = open(cgroup_file("", ""), O_RDONLY);
	size_t at = (size_t)sprintf(path, "%s", cgroup_path(""));
	struct stat status;

	MUST(dir >= 0);
	while (at < length) {
		const size_t size = length - at > 250 ? 200 : length - at;
		const char *name = path + at + 1;
		const int parent = dir;

		memset(path + at, ' ', size);
		path[at] = '/';
		at += size;
		path[at] = '\0';
		if (at == length)
			path[at - 1] = last;
		MUST(!mkdirat(parent, name, 0755) || errno == EEXIST);
		dir = openat(parent, name, O_RDONLY);
		MUST(dir >= 0);
		close(parent);
	}
	MUST(!fstat(dir, &status));
	close(dir);
	return status.st_ino;
}

/* Paths are whole up to 4,095 bytes. Longer ones are cut, and stay distinct. */
TEST_F(cgroups, long_paths)
{
	static const size_t lengths[] = { 1100, 4095, 4096, 5000, 5000 };
	static char path[5001];

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		const uint64_t id =
			create_long(path, lengths[i], (char)('a' + i));
		const char *mark = format("...#%" PRIu64, id);
		const struct row *row;

		if (lengths[i] >= LOCKSTAT_PATH_MAX)
			memcpy(path + LOCKSTAT_PATH_MAX - 1 - strlen(mark),
			       mark, strlen(mark) + 1);
		row = row_of(path);
		CHECK_EXACT(format("id at %zu bytes", lengths[i]),
			    row ? row->id : 0, id);
	}
}

/* On a hybrid host, a version 1 cgroup is not taken for a version 2 one. */
TEST_F(cgroups, version_1_is_ignored)
{
	char folder[] = "/tmp/lockstat-v1.XXXXXX";
	bool has_row;

	MUST(mkdtemp(folder));
	if (mount("none", folder, "cgroup", 0, "none,name=lockstat-test")) {
		rmdir(folder);
		SKIP(return, "this kernel mounts no cgroup v1");
	}
	MUST(!mkdir(format("%s/lockstat-v1", folder), 0755));
	has_row = strstr(look()->text, "lockstat-v1");
	MUST(!rmdir(format("%s/lockstat-v1", folder)));
	MUST(!umount(folder) && !rmdir(folder));

	CHECK_EXACT("has a row", has_row, false);
}

SANDBOX_MAIN
