// SPDX-License-Identifier: GPL-2.0
#include "reader/history/search.h"

#include <stdlib.h>

#include "common/read/device.h"
#include "common/read/parse.h"
#include "reader/compute/join.h"
#include "reader/compute/subtract.h"
#include "reader/history/files.h"

/* A snapshot that is further from the time asked for is remarked on. */
#define SLACK_NS (2 * HISTORY_STEP_NS)

struct walk {
	const struct history_search *search;
	history_visitor *visit;
	void *data;
	bool across_loads;
	size_t nr_visited;
};

/* How far a file may be from @time_ns in a history that was only thinned out. */
static uint64_t reach_ns(const struct history *history, uint64_t time_ns)
{
	return SLACK_NS +
	       distance(history->files[history->nr].time_ns, time_ns) / 2;
}

/* Times are printed and typed in whole seconds, and may be a second out. */
static bool is_by(uint64_t time_ns, uint64_t limit_ns)
{
	return sub_saturating(time_ns, limit_ns) < 2 * NSEC_PER_SEC;
}

/* When the interval after @file starts: at it, or at the next load of the module. */
static uint64_t start_after(const struct saved *file)
{
	const struct saved *next = file + 1;

	if (streq(file->instance, next->instance))
		return file->time_ns;
	return max_u64(file->time_ns,
		       sub_saturating(next->time_ns,
				      sub_saturating(next->monotonic_ns,
						     next->loaded_ns)));
}

/* Within reach, prefer one that puts @time_ns inside the window. */
static size_t nearest(const struct history *history, size_t nr,
		      uint64_t time_ns, bool start)
{
	uint64_t least = UINT64_MAX;
	size_t best = 0;

	for (size_t i = 0; i < nr; i++) {
		const struct saved *file = &history->files[i];
		const uint64_t at = start ? start_after(file) : file->time_ns;
		const bool covers =
			start ? is_by(at, time_ns) :
				is_by(time_ns, at) &&
					(!i ||
					 is_by(start_after(file - 1),
					       time_ns) ||
					 is_by(time_ns, file[-1].time_ns));
		const uint64_t cost =
			add_saturating(distance(at, time_ns),
				       covers ? 0 : reach_ns(history, time_ns));

		if (cost < least) {
			best = i;
			least = cost;
		}
	}
	return best;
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
				format_moment(file->realtime_ns).text,
				format_moment(file->time_ns).text);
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

/* @last is the last file of the load before. */
static void remark_on_reload(const struct saved *last, uint64_t from_ns)
{
	const uint64_t loaded = start_after(last);

	if (loaded == last->time_ns || !is_by(loaded, from_ns))
		warning("the module was loaded again during that time, and the window starts there; to see what came before, add --until %s",
			format_time(last->time_ns).text);
}

static int step(struct walk *walk, const struct snapshot *earlier,
		const struct snapshot *later)
{
	struct snapshot window = { 0 };

	if (snapshot_subtract(&window, earlier, later))
		return -1;
	walk->visit(&window, walk->data);
	walk->nr_visited++;
	snapshot_free(&window);
	return 0;
}

/*
 * Go back from @later, which this frees, through every file from @end - 1 to
 * @first. The two ends alone would give the same sums, but no name to a cgroup
 * that has retired since, and that is often the one that the user is after.
 */
static int walk_back(struct walk *walk, const struct history *history,
		     size_t first, size_t end, struct snapshot *later)
{
	int err = 0;

	while (!err && end-- > first) {
		const struct snapshot empty = at_load(later);
		struct snapshot earlier;
		bool reloaded;

		if (load(&earlier, history, end))
			continue;
		reloaded = !streq(earlier.instance, later->instance);
		err = step(walk, reloaded ? &empty : &earlier, later);
		if (reloaded && !walk->across_loads) {
			remark_on_reload(&history->files[end],
					 walk->search->period.from_ns);
			end = first;
		}
		snapshot_free(later);
		*later = earlier;
	}
	snapshot_free(later);
	return err;
}

/* @later holds the module's totals if it could be read. This frees it. */
static int walk_period(struct walk *walk, const struct history *history,
		       struct snapshot *later)
{
	const struct period period = walk->search->period;
	const struct saved *files = history->files;
	const size_t nr = history->nr;
	size_t first, end = nr;

	if (!later->instance ||
	    (!walk->search->to_now &&
	     (period.to_ns <= files[nr - 1].time_ns ||
	      distance(period.to_ns, files[nr].time_ns) >
		      distance(period.to_ns, files[nr - 1].time_ns) +
			      SLACK_NS))) {
		snapshot_free(later);
		end = nearest(history, nr, period.to_ns, false);
		while (load(later, history, end))
			if (!end--)
				return fail(
					"%s has no whole snapshot up to that time; choose another",
					history->folder);
	}
	first = later->realtime_ns > period.from_ns ?
			nearest(history, end, period.from_ns, true) :
			end;
	if (walk_back(walk, history, first, end, later))
		return -1;
	remark_on_clock(history, first, end);
	if (!walk->nr_visited)
		return fail(
			"the history in %s, from %s to %s, does not cover that time; choose another",
			history->folder, format_moment(files->time_ns).text,
			format_moment(files[nr - 1].time_ns).text);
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

static int search_folder(struct walk *walk)
{
	const struct history_search *search = walk->search;
	const char *folder = search->folder ?: HISTORY_FOLDER;
	struct history history, readable;
	struct snapshot present = { 0 };
	int err;

	if (history_list(&history, folder))
		return -1;
	/* Even if the window ends earlier: it tells how long ago each file is. */
	err = snapshot_take(&present, ALL_VALUES);
	if (err && search->to_now && history.nr)
		warning("the window ends at the last saved snapshot, as %s",
			last_error());
	history_order(&history, err ? NULL : &present);
	readable = readable_part(history);
	err = readable.nr ?
		      walk_period(walk, &readable, &present) :
		      fail("%s holds no snapshots; start lockstat.service, or run 'lockstat export --history'",
			   folder);
	snapshot_free(&present);
	history_free(&history);
	return err;
}

int history_walk(const struct history_search *search, history_visitor *visit,
		 void *data)
{
	return search_folder(
		&(struct walk){ search, visit, data, .across_loads = true });
}

struct sum {
	struct snapshot *window;
	struct course *course;
};

static void add_earlier(struct snapshot *part, void *data)
{
	const struct sum *sum = data;

	course_add(sum->course, part);
	if (sum->window->is_window) {
		window_add_earlier(sum->window, part);
		return;
	}
	*sum->window = *part;
	*part = (struct snapshot){ 0 };
}

static void remark_on_gap(const char *end, uint64_t wanted_ns, uint64_t got_ns)
{
	if (distance(wanted_ns, got_ns) > SLACK_NS)
		warning("the history has nothing near %s; the window %s at %s",
			format_moment(wanted_ns).text, end,
			format_moment(got_ns).text);
}

int history_window(struct snapshot *window, struct course *course,
		   const struct history_search *search)
{
	*window = (struct snapshot){ 0 };
	*course = (struct course){ .is_kept = true, .folder = search->folder };
	if (search_folder(&(struct walk){ search, add_earlier,
					  &(struct sum){ window, course } })) {
		snapshot_free(window);
		return -1;
	}
	remark_on_gap("starts", search->period.from_ns,
		      snapshot_start_time(window));
	remark_on_gap("ends", search->period.to_ns, window->realtime_ns);
	window->course = course;
	return 0;
}
