// SPDX-License-Identifier: GPL-2.0
/* Making a window from the history. Times are by the wall clock as it is now. */
#include <stdlib.h>

#include "commands/history.h"
#include "commands/history_files.h"
#include "common/units.h"
#include "read/device.h"
#include "read/parse.h"

/* A snapshot that is further from the time asked for is remarked on. */
#define SLACK_NS (2 * HISTORY_STEP_NS)

/* Of those within SLACK_NS, prefer one that puts @time_ns inside the window. */
static size_t nearest(const struct history *history, size_t nr,
		      uint64_t time_ns, bool start)
{
	uint64_t least = UINT64_MAX;
	size_t best = 0;

	for (size_t i = 0; i < nr; i++) {
		const uint64_t at = history->files[i].time_ns;
		const bool covers = start ? at < time_ns : at >= time_ns;
		const uint64_t cost = add_saturating(distance(at, time_ns),
						     covers ? 0 : SLACK_NS);

		if (cost < least) {
			best = i;
			least = cost;
		}
	}
	return best;
}

static void remark_on_gap(const char *end, uint64_t wanted_ns, uint64_t got_ns)
{
	if (distance(wanted_ns, got_ns) > SLACK_NS)
		warning("the history has nothing near %s; the window %s at %s",
			format_time(wanted_ns).text, end,
			format_time(got_ns).text);
}

/* Logs from before the change show other times than the report does. */
static void remark_on_clock(const struct history *history, size_t first,
			    size_t last)
{
	for (size_t i = first; i <= last; i++) {
		const struct saved *file = &history->files[i];

		if (distance(file->time_ns, file->realtime_ns) >
		    HISTORY_STEP_NS) {
			warning("the clock has been set, or the host suspended; the snapshot dated %s is taken to be from %s",
				format_time(file->realtime_ns).text,
				format_time(file->time_ns).text);
			return;
		}
	}
}

/* Warns if it fails. */
static int load(struct snapshot *snapshot, const struct history *history,
		size_t i)
{
	char *path = history_path(history, i);
	const int err = totals_load(snapshot, path);

	free(path);
	if (err)
		warning("skipping a snapshot: %s", last_error());
	else
		snapshot->realtime_ns = history->files[i].time_ns;
	return err;
}

/* Add to @window's start what lies between @earlier and @later. */
static int step_back(struct snapshot *window, const struct snapshot *earlier,
		     const struct snapshot *later)
{
	struct snapshot part = { 0 };

	if (snapshot_subtract(&part, earlier, later))
		return -1;
	if (!window->is_window) {
		*window = part;
		return 0;
	}
	window_prepend(window, &part);
	snapshot_free(&part);
	return 0;
}

/* What the module held when it was loaded: nothing. It borrows from @totals. */
static struct snapshot at_load(const struct snapshot *totals)
{
	static struct cgroup no_rows;
	struct snapshot empty = { .instance = totals->instance,
				  .monotonic_ns = totals->loaded_ns,
				  .cgroups = &no_rows };

	memcpy(empty.available, totals->available, sizeof(empty.available));
	return empty;
}

/*
 * Go back from @later, which this frees, through every file from @end - 1 to
 * @first. The two ends alone would give the same sums, but no name to a cgroup
 * that has retired since, and that is often the one that the user is after.
 */
static int walk_back(struct snapshot *window, const struct history *history,
		     size_t first, size_t end, struct snapshot *later)
{
	const uint64_t now = history->files[history->nr].time_ns;
	int err = 0;

	while (!err && end-- > first) {
		struct snapshot earlier;

		if (load(&earlier, history, end))
			continue;
		if (!streq(earlier.instance, later->instance)) {
			const struct snapshot empty = at_load(later);

			warning("the module was loaded again during that time, and the window starts there; to see what came before, add --until %" PRIu64
				"s",
				(now - earlier.realtime_ns) / NSEC_PER_SEC + 5);
			err = step_back(window, &empty, later);
			end = first;
		} else {
			err = step_back(window, &earlier, later);
		}
		snapshot_free(later);
		*later = earlier;
	}
	snapshot_free(later);
	return err;
}

/* @later holds the module's totals if it could be read. This frees it. */
static int find_window(struct snapshot *window, const struct history *history,
		       uint64_t since_ns, uint64_t until_ns,
		       struct snapshot *later)
{
	const struct saved *files = history->files;
	const size_t nr = history->nr;
	const uint64_t from = sub_saturating(files[nr].time_ns, since_ns);
	const uint64_t to = sub_saturating(files[nr].time_ns, until_ns);
	size_t first, end = nr;

	if (!later->instance || until_ns > SLACK_NS ||
	    (until_ns && to <= files[nr - 1].time_ns)) {
		snapshot_free(later);
		end = nearest(history, nr, to, false);
		while (load(later, history, end))
			if (!end--)
				return fail(
					"%s has no whole snapshot up to that time; choose another",
					history->folder);
	}
	first = later->realtime_ns > from ? nearest(history, end, from, true) :
					    end;
	if (walk_back(window, history, first, end, later))
		return -1;
	remark_on_clock(history, first, end);
	if (!window->is_window)
		return fail(
			"the history in %s, from %s to %s, does not cover that time; choose another",
			history->folder, format_time(files->time_ns).text,
			format_time(files[nr - 1].time_ns).text);
	remark_on_gap("starts", from,
		      sub_saturating(window->realtime_ns,
				     snapshot_duration_ns(window)));
	remark_on_gap("ends", to, window->realtime_ns);
	return 0;
}

/* Leaves out, each with its reason, the files whose time is not known. */
static struct history readable_part(struct history history)
{
	for (; history.nr && !*history.files->instance; history.nr--) {
		struct snapshot snapshot = { 0 };

		load(&snapshot, &history, 0);
		snapshot_free(&snapshot);
		history.files++;
	}
	return history;
}

int history_window(struct snapshot *window, const char *folder,
		   uint64_t since_ns, uint64_t until_ns)
{
	struct history history, readable;
	struct snapshot present = { 0 };
	int err;

	*window = (struct snapshot){ 0 };
	if (history_list(&history, folder))
		return -1;
	/* Even if the window ends earlier: it tells how long ago each file is. */
	err = snapshot_take(&present,
			    until_ns > SLACK_NS ? NO_VALUES : ALL_VALUES);
	if (err && !until_ns && history.nr)
		warning("the window ends at the last saved snapshot, as %s",
			last_error());
	history_order(&history, err ? NULL : &present);
	readable = readable_part(history);
	err = readable.nr ?
		      find_window(window, &readable, since_ns, until_ns,
				  &present) :
		      fail("%s holds no snapshots; start lockstat.service, or run 'lockstat export --history'",
			   folder);
	if (err)
		snapshot_free(window);
	snapshot_free(&present);
	history_free(&history);
	return err;
}
