// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/course.h"

#include <stdlib.h>

#include "common/snapshot/paths.h"

/* A peak has this share of the loss, at this many times the rest's rate. */
#define MOST (2.0 / 3)
#define CONTRAST 3

void course_add(struct course *course, const struct snapshot *window)
{
	struct course_step *step = APPEND(course->steps, course->nr);

	step->period = (struct period){ snapshot_start_time(window),
					window->realtime_ns };
	for (size_t i = 0; i < window->nr_cgroups; i++) {
		const struct cgroup *cgroup = &window->cgroups[i];
		const uint64_t ns =
			add_saturating(lost_ns(window, &cgroup->own),
				       lost_ns(window, &cgroup->retired));

		if (ns)
			*APPEND(step->losses, step->nr) =
				(struct loss){ xstrdup(cgroup->path), ns };
	}
}

void course_free(struct course *course)
{
	for (size_t i = 0; i < course->nr; i++) {
		for (size_t j = 0; j < course->steps[i].nr; j++)
			free(course->steps[i].losses[j].path);
		free(course->steps[i].losses);
	}
	free(course->steps);
	*course = (struct course){ 0 };
}

/* What the steps before one add up to. */
struct sum {
	uint64_t lost_ns, span_ns;
};

static struct sum *add_up(const struct course *course,
			  const struct cgroup *const roots[], size_t nr_roots)
{
	struct sum *sums = xcalloc(course->nr + 1, sizeof(*sums));

	for (size_t i = 0; i < course->nr; i++) {
		const struct course_step *step = &course->steps[i];
		struct sum sum = sums[i];

		sum.span_ns += step->period.to_ns - step->period.from_ns;
		for (size_t j = 0; j < step->nr; j++)
			for (size_t r = 0; r < nr_roots; r++)
				if (path_below(step->losses[j].path,
					       roots[r]->path))
					sum.lost_ns = add_saturating(
						sum.lost_ns,
						step->losses[j].ns);
		sums[i + 1] = sum;
	}
	return sums;
}

static struct sum between(const struct sum *first, const struct sum *end)
{
	return (struct sum){ end->lost_ns - first->lost_ns,
			     end->span_ns - first->span_ns };
}

struct peak find_peak(const struct snapshot *window,
		      const struct cgroup *const roots[], size_t nr_roots)
{
	const struct course *course = window->course;
	struct peak peak = { 0 };
	struct sum *sums, all, best;

	if (!course)
		return peak;
	sums = add_up(course, roots, nr_roots);
	best = all = sums[course->nr];
	/* The shortest run of steps that has most of the loss. */
	for (size_t first = 0, end = 1; end <= course->nr && first < end;) {
		const struct sum run = between(&sums[first], &sums[end]);
		const struct period a = course->steps[first].period,
				    b = course->steps[end - 1].period;

		if (ratio(run.lost_ns, all.lost_ns) < MOST) {
			end++;
			continue;
		}
		if (run.span_ns < best.span_ns) {
			best = run;
			peak.period =
				(struct period){ min_u64(a.from_ns, b.from_ns),
						 max_u64(a.to_ns, b.to_ns) };
		}
		end += ++first == end;
	}
	free(sums);

	peak.share = ratio(best.lost_ns, all.lost_ns);
	peak.threads = ratio(best.lost_ns, best.span_ns);
	peak.other_threads =
		ratio(all.lost_ns - best.lost_ns, all.span_ns - best.span_ns);
	if (best.span_ns > all.span_ns / 2 || peak.threads < FEW_THREADS ||
	    peak.threads < CONTRAST * peak.other_threads)
		return (struct peak){ 0 };
	return peak;
}

char *diagnose_command_for(struct period period, const char *path,
			   const char *folder)
{
	char *times = period_options(period);
	char *command = xasprintf("lockstat diagnose%s%s %s%s%s",
				  path ? " --cgroup " : "",
				  path ? quoted(path) : "", times,
				  folder ? " --history " : "",
				  folder ? quoted(folder) : "");

	free(times);
	return command;
}

void describe_peak(struct texts *texts, const struct snapshot *window,
		   const struct cgroup *root, struct peak peak)
{
	char *command;

	if (!peak.share)
		return;
	say(texts,
	    "The averages hide a peak: %s of the loss fell in the %s from %s. In it %s threads waited on average, and in the rest %s.",
	    format_percent(peak.share).text,
	    format_duration(peak.period.to_ns - peak.period.from_ns).text,
	    format_moment(peak.period.from_ns).text,
	    format_mean(peak.threads).text,
	    format_mean(peak.other_threads).text);
	if (!window->course->is_kept)
		return;
	command = diagnose_command_for(peak.period,
				       root->parent ? root->path : NULL,
				       window->course->folder);
	say_whole(texts, "For that part: %s", command);
	free(command);
}
