// SPDX-License-Identifier: GPL-2.0
#include "reader/history/storage.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/replace.h"
#include "common/units.h"
#include "reader/history/files.h"
#include "reader/render/save.h"

/*
 * The gap between two files grows in proportion to their age plus this. With so
 * many files, a week's history has one for each minute of the last two hours.
 */
#define RECENT_NS (120 * HISTORY_STEP_NS)
#define MAX_FILES 1000
/* A change in the mean of waiting threads is weighed against this many more. */
#define CALM_THREADS 0.02
#define MAX_CONTRAST 15
#define RECENT_WEIGHT 3
/* Where others take all that we free, making room at each try would leave none. */
#define PAUSE_NS (10 * HISTORY_STEP_NS)
#define BLOCK_BYTES 4096

/* When history_add() last succeeded: the wall clock's minute, and our clock. */
static uint64_t kept_minute, kept_ns;

int history_prepare(const char *folder)
{
	if ((mkdir(folder, 0750) && errno != EEXIST) ||
	    access(folder, W_OK | X_OK))
		return fail(
			"cannot keep a history in %s: %s; give --history a folder that this user can write",
			folder, strerror(errno));
	return 0;
}

bool history_is_due(void)
{
	return !kept_ns || realtime_ns() / HISTORY_STEP_NS != kept_minute ||
	       monotonic_ns() - kept_ns >= HISTORY_STEP_NS;
}

/* A clock that was set back goes through a minute twice. */
static bool has_this_minute(const struct history *history)
{
	const struct saved *present = &history->files[history->nr];

	for (const struct saved *file = history->files; file < present; file++)
		if (file->age_ns < HISTORY_STEP_NS &&
		    streq(file->instance, present->instance) &&
		    file->realtime_ns / HISTORY_STEP_NS ==
			    present->realtime_ns / HISTORY_STEP_NS)
			return true;
	return false;
}

static void delete_file(struct history *history, size_t i)
{
	char *path = history_path(history, i);

	if (unlink(path) && errno != ENOENT)
		warning("cannot delete %s: %s; delete it by hand", path,
			strerror(errno));
	free(path);
	free(history->files[i].instance);
	for (; i < history->nr; i++)
		history->files[i] = history->files[i + 1];
	history->nr--;
}

/* The newest file that is too old stays, so that all of @age_ns is covered. */
static void expire(struct history *history, uint64_t age_ns)
{
	const uint64_t now = history->files[history->nr].time_ns / NSEC_PER_SEC;
	bool covered = false;

	for (size_t i = history->nr; i--;) {
		const struct saved *file = &history->files[i];
		const bool is_old = file->age_ns >= age_ns;

		/* An unreadable file has only its name to go by. */
		if (*file->instance ?
			    covered || file->age_ns / 2 > age_ns :
			    distance(file->name, now) > age_ns / NSEC_PER_SEC)
			delete_file(history, i);
		covered |= is_old;
	}
}

static double threads_after(const struct saved *file)
{
	return ratio(sub_saturating(file[1].lost_ns, file->lost_ns),
		     file->age_ns - file[1].age_ns);
}

/*
 * How unlike the times before and after @file are. The files on either side of a
 * storm are what keeps it from being averaged away. Those on either side of a
 * reload have no others to stand in for them.
 */
static double contrast_at(const struct saved *file)
{
	const double before = threads_after(file - 1),
		     after = threads_after(file);
	const double contrast =
		before > after ? (before - after) / (after + CALM_THREADS) :
				 (after - before) / (before + CALM_THREADS);

	if (!streq(file[-1].instance, file[1].instance))
		return MAX_CONTRAST;
	if (!file[-1].lost_ns || !file->lost_ns)
		return 0;
	return contrast < MAX_CONTRAST ? contrast : MAX_CONTRAST;
}

/* The one whose loss leaves the shortest gap for its age; the oldest goes last. */
static size_t least_missed(const struct history *history)
{
	const struct saved *files = history->files;
	double least = 0;
	size_t best = 0;

	for (size_t i = 1; *files->instance && i < history->nr; i++) {
		double cost = ratio(files[i - 1].age_ns - files[i + 1].age_ns,
				    files[i].age_ns + RECENT_NS);

		/* A restless past must not crowd out the present. */
		cost *= 1 + (files[i].age_ns < RECENT_NS ? RECENT_WEIGHT : 0) +
			contrast_at(&files[i]);
		if (!best || cost < least) {
			best = i;
			least = cost;
		}
	}
	return best;
}

/* What the first @nr files take of a disk. */
static uint64_t space_of(const struct saved *files, size_t nr)
{
	uint64_t blocks = 0;

	while (nr--)
		blocks += (files[nr].bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
	return blocks * BLOCK_BYTES;
}

/*
 * Delete files until the rest and the present fit in @room. Totals need no
 * neighbours, so a thinned history reaches back as far. Deletes nothing,
 * and returns false, if the present cannot fit or would crowd out the rest.
 */
static bool thin(struct history *history, uint64_t room)
{
	const uint64_t needed = space_of(&history->files[history->nr], 1);

	while (history->nr >= MAX_FILES ||
	       space_of(history->files, history->nr + 1) > room) {
		if (!history->nr ||
		    needed > (history->nr > 2 ? room / 2 : room))
			return false;
		delete_file(history, least_missed(history));
	}
	return true;
}

static ssize_t count_bytes(void *total, const char *bytes, size_t size)
{
	*(uint64_t *)total += size;
	return (ssize_t)size;
}

static uint64_t saved_size(const struct snapshot *totals)
{
	uint64_t total = 0;
	FILE *counter = fopencookie(
		&total, "w", (cookie_io_functions_t){ .write = count_bytes });

	if (!counter)
		out_of_memory();
	snapshot_save(counter, totals);
	fclose(counter);
	return total;
}

/* Its second, or the next free one: that may have come round before. */
static uint64_t free_name(const struct history *history)
{
	uint64_t name = history->files[history->nr].time_ns / NSEC_PER_SEC ?: 1;

	for (size_t i = 0; i < history->nr;) {
		if (history->files[i++].name == name) {
			name++;
			i = 0;
		}
	}
	return name;
}

/* Returns 0, or an errno beside the kept error. */
static int save(const struct history *history, const struct snapshot *totals)
{
	char *name = xasprintf(HISTORY_FILE_NAME, free_name(history));
	struct replacement file;
	int err = replace_begin(&file, history->folder, name);

	if (!err) {
		snapshot_save(file.file, totals);
		err = replace_finish(&file);
	}
	err = err ? errno : 0;
	free(name);
	return err;
}

/* The space that the history has on a disk that just refused the present. */
static uint64_t room_on_disk(const struct history *history)
{
	const uint64_t needed = space_of(&history->files[history->nr], 1);
	struct statvfs disk;
	uint64_t unused = 0;

	if (!statvfs(history->folder, &disk))
		unused = (uint64_t)disk.f_bavail * disk.f_frsize;
	/* If that is enough, the lack is of quota or of inodes. */
	return space_of(history->files, history->nr) +
	       (unused < needed ? unused : 0);
}

static int save_making_room(struct history *history,
			    const struct snapshot *totals)
{
	static uint64_t pause_until_ns;
	static bool warned;
	int error = save(history, totals);

	if ((error == ENOSPC || error == EDQUOT) &&
	    monotonic_ns() >= pause_until_ns &&
	    thin(history, room_on_disk(history))) {
		error = save(history, totals);
		if (error) {
			pause_until_ns = monotonic_ns() + PAUSE_NS;
		} else if (!warned) {
			warning("the disk of %s is full, so older snapshots make way for new ones; free some space",
				history->folder);
			warned = true;
		}
	}
	return error ? -1 : 0;
}

static uint64_t host_lost_ns(const struct snapshot *totals)
{
	uint64_t ns = 0;

	/* Unlike lost_ns(), a sum of counters never falls when a row retires. */
	for (size_t i = 0; i < totals->nr_cgroups; i++) {
		const struct cgroup *cgroup = &totals->cgroups[i];

		for (enum lockstat_view view = 0; view < LOCKSTAT_NR_VIEWS;
		     view++)
			ns += samples_view_ns(&cgroup->own, view) +
			      samples_view_ns(&cgroup->retired, view);
	}
	return ns;
}

static int add(struct history *history, struct snapshot totals,
	       struct history_limits limits)
{
	struct saved *present = &history->files[history->nr];
	uint64_t bytes;

	present->lost_ns = totals.host_lost_ns = host_lost_ns(&totals);
	present->bytes = bytes = saved_size(&totals);
	expire(history, limits.age_ns);
	if (!thin(history, limits.bytes))
		return fail(
			"a snapshot of %s is too large for a history of %s, and was not saved; raise --history-size",
			format_bytes(bytes).text,
			format_bytes(limits.bytes).text);
	return save_making_room(history, &totals);
}

int history_add(const char *folder, const struct snapshot *totals,
		struct history_limits limits)
{
	struct history history;
	int err = 0;

	if (history_list(&history, folder))
		return -1;
	history_order(&history, totals);
	if (!has_this_minute(&history))
		err = add(&history, *totals, limits);
	history_free(&history);
	if (!err) {
		kept_minute = totals->realtime_ns / HISTORY_STEP_NS;
		kept_ns = monotonic_ns();
	}
	return err;
}
