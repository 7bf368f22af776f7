// SPDX-License-Identifier: GPL-2.0
#include "tracer/profile/coverage.h"

#include <errno.h>
#include <stdlib.h>

#include "common/period.h"
#include "tracer/recording/reader.h"

/* 18 years. With no uptime or range longer, no sum of times overflows. */
#define LONGEST_NS (INT64_C(1) << 59)

/* Shorter gaps are left out of the duration too, but get no warning. */
#define LEAST_GAP_NS (100 * (int64_t)NSEC_PER_MSEC)
/* What serve may not have written yet. */
#define LAG_NS (5 * (int64_t)NSEC_PER_SEC)
#define MOST_GAPS_NAMED 5
#define CLOCK_SLACK_NS (60 * (int64_t)NSEC_PER_SEC)

static int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static struct figure date(int64_t time_ns)
{
	return format_moment(later(time_ns, 0));
}

static int keep(struct coverage *coverage, const struct segment *file,
		const struct recording *recording)
{
	struct dated_segment *segment;

	if (recording->progress.end_ns > LONGEST_NS ||
	    recording->head.sample_period != 1)
		return fail("%s was not written by serve; delete it",
			    file->path);
	segment = APPEND(coverage->segments, coverage->nr_segments);
	*segment = (struct dated_segment){ file, recording->head,
					   recording->progress.end_ns,
					   recording->earliest_ns };
	segment->head.host = xstrdup(recording->head.host);
	segment->head.kernel = xstrdup(recording->head.kernel);
	segment->head.program_version = segment->head.scope = NULL;
	if (recording->state == RECORDING_DAMAGED)
		segment->damaged_at = recording->good_bytes;
	return 0;
}

static int glance(struct coverage *coverage, const struct segment *file)
{
	struct recording *recording;
	FILE *stream;

	/* It has only just been made, or the host crashed then. */
	if (!file->bytes)
		return 0;
	stream = fopen(file->path, "re");
	if (!stream)
		return errno == ENOENT ? 0 : segment_unreadable(file);
	recording = recording_glance(stream, file->path);
	if (!recording || keep(coverage, file, recording))
		warning("skipping a segment: %s", last_error());
	if (recording)
		recording_close(recording);
	return 0;
}

/*
 * Within a boot, go by the monotonic clock. An earlier boot is dated by its last
 * segment, but ended before the next began, whatever the wall clock said.
 */
static void date_segments(struct coverage *coverage)
{
	const struct profile_range *range = coverage->range;
	const char *boot = range->now.boot.text;
	int64_t offset_ns = (int64_t)range->now.realtime_ns -
			    (int64_t)range->now.monotonic_ns;
	size_t reboots = 0;

	for (size_t i = coverage->nr_segments; i--;) {
		struct dated_segment *segment = &coverage->segments[i];
		const bool newest = i + 1 == coverage->nr_segments;

		if (!streq(segment->file->boot.text, boot)) {
			/* The folder may be a copy from another host. */
			const int64_t limit_ns =
				newest ? (int64_t)range->now.realtime_ns :
					 later(offset_ns, -LONGEST_NS);

			offset_ns =
				earlier((int64_t)segment->head.realtime_ns -
						(int64_t)segment->head.start_ns,
					limit_ns - (int64_t)segment->end_ns);
			boot = segment->file->boot.text;
			reboots += !newest;
		}
		segment->offset_ns = offset_ns;
		segment->boot = reboots;
	}
}

int coverage_survey(struct coverage *coverage,
		    const struct profile_range *range)
{
	const int64_t now_ns = (int64_t)range->now.realtime_ns;

	*coverage = (struct coverage){
		.range = range,
		.from_ns =
			now_ns - (int64_t)min_u64(range->since_ns, LONGEST_NS),
		.to_ns = now_ns - (int64_t)min_u64(range->until_ns, LONGEST_NS),
	};
	if (segments_list(&coverage->files, range->folder))
		return -1;
	for (size_t i = 0; i < coverage->files.nr; i++)
		if (glance(coverage, &coverage->files.files[i]))
			return -1;
	date_segments(coverage);
	return 0;
}

static struct stretch whole(const struct dated_segment *segment)
{
	return (struct stretch){
		(int64_t)segment->head.start_ns + segment->offset_ns,
		(int64_t)segment->end_ns + segment->offset_ns
	};
}

struct stretch coverage_part(const struct coverage *coverage,
			     const struct dated_segment *segment)
{
	const struct stretch all = whole(segment);

	return (struct stretch){ later(all.from_ns, coverage->from_ns),
				 earlier(all.to_ns, coverage->to_ns) };
}

static int explain_nothing(const struct coverage *coverage)
{
	const int64_t now_ns = (int64_t)coverage->range->now.realtime_ns;
	struct stretch all = { INT64_MAX, INT64_MIN };
	struct stretch gap = { INT64_MIN, INT64_MAX };

	for (size_t i = 0; i < coverage->nr_segments; i++) {
		const struct stretch one = whole(&coverage->segments[i]);

		if (one.from_ns == one.to_ns)
			continue;
		all.from_ns = earlier(all.from_ns, one.from_ns);
		all.to_ns = later(all.to_ns, one.to_ns);
		if (one.to_ns <= coverage->from_ns)
			gap.from_ns = later(gap.from_ns, one.to_ns);
		else
			gap.to_ns = earlier(gap.to_ns, one.from_ns);
	}
	if (all.from_ns > all.to_ns)
		return fail(
			"%s holds no profile yet; start lockstat-trace.service, and load the module",
			coverage->range->folder);
	if (gap.from_ns > INT64_MIN && gap.to_ns < INT64_MAX)
		return fail(
			"the profile in %s, from %s to %s, has a gap from %s to %s; choose another time",
			coverage->range->folder, date(all.from_ns).text,
			date(all.to_ns).text, date(gap.from_ns).text,
			date(gap.to_ns).text);
	return fail(
		"the profile in %s covers only %s to %s, which is %s to %s ago; choose another time",
		coverage->range->folder, date(all.from_ns).text,
		date(all.to_ns).text,
		format_duration(later(now_ns - all.from_ns, 0)).text,
		format_duration(later(now_ns - all.to_ns, 0)).text);
}

static int by_start(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return (a->from_ns > b->from_ns) - (a->from_ns < b->from_ns);
}

int coverage_measure(struct coverage *coverage)
{
	struct stretch *parts = xcalloc(coverage->nr_segments, sizeof(*parts));
	struct stretch *last = parts;
	size_t nr = 0;

	free(coverage->stretches);
	coverage->stretches = parts;
	for (size_t i = 0; i < coverage->nr_segments; i++) {
		parts[nr] = coverage_part(coverage, &coverage->segments[i]);
		nr += parts[nr].from_ns < parts[nr].to_ns;
	}
	if (!nr)
		return explain_nothing(coverage);

	qsort(parts, nr, sizeof(*parts), by_start);
	for (size_t i = 1; i < nr; i++) {
		if (parts[i].from_ns <= last->to_ns) {
			last->to_ns = later(last->to_ns, parts[i].to_ns);
			continue;
		}
		parts[i].before_ns =
			last->before_ns + (last->to_ns - last->from_ns);
		*++last = parts[i];
	}
	coverage->nr_stretches = last - parts + 1;
	return 0;
}

void coverage_free(struct coverage *coverage)
{
	for (size_t i = 0; i < coverage->nr_segments; i++) {
		free((char *)coverage->segments[i].head.host);
		free((char *)coverage->segments[i].head.kernel);
	}
	free(coverage->segments);
	free(coverage->stretches);
	segments_free(&coverage->files);
}

/* The first that ends after @time_ns, or else the last. */
static const struct stretch *stretch_at(const struct coverage *coverage,
					int64_t time_ns)
{
	size_t low = 0, high = coverage->nr_stretches - 1;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (coverage->stretches[middle].to_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return &coverage->stretches[low];
}

uint64_t coverage_before(const struct coverage *coverage, int64_t time_ns)
{
	const struct stretch *stretch = stretch_at(coverage, time_ns);

	return stretch->before_ns +
	       later(earlier(time_ns, stretch->to_ns) - stretch->from_ns, 0);
}

int64_t coverage_next(const struct coverage *coverage, int64_t time_ns)
{
	return later(time_ns, stretch_at(coverage, time_ns)->from_ns);
}

static bool remark_on_gaps(const struct coverage *coverage)
{
	const int64_t now_ns = (int64_t)coverage->range->now.realtime_ns;
	const size_t nr = coverage->nr_stretches;
	uint64_t unnamed_ns = 0;
	size_t gaps = 0;

	for (size_t i = 0; i <= nr; i++) {
		const int64_t from = i ? coverage->stretches[i - 1].to_ns :
					 coverage->from_ns;
		const int64_t to = i < nr ? coverage->stretches[i].from_ns :
					    coverage->to_ns;

		if (to - from < LEAST_GAP_NS ||
		    (i == nr && now_ns - from < LAG_NS))
			continue;
		if (++gaps > MOST_GAPS_NAMED)
			unnamed_ns += to - from;
		else
			warning("the profile has nothing for the %s from %s to %s; the report leaves that time out",
				format_duration(to - from).text,
				date(from).text, date(to).text);
	}
	if (unnamed_ns)
		warning("later gaps: %zu, of %s in all; the report leaves them out too",
			gaps - MOST_GAPS_NAMED,
			format_duration(unnamed_ns).text);
	return gaps;
}

/* Logs from before the change show other times than the report does. */
static void remark_on_clock(const struct coverage *coverage)
{
	for (size_t i = 0; i < coverage->nr_segments; i++) {
		const struct dated_segment *segment = &coverage->segments[i];
		const struct stretch part = coverage_part(coverage, segment);
		const int64_t taken_ns = later(whole(segment).from_ns, 0);

		if (part.from_ns < part.to_ns &&
		    llabs(taken_ns - (int64_t)segment->head.realtime_ns) >
			    CLOCK_SLACK_NS) {
			warning("the clock has been set, or the host suspended; the segment dated %s is taken to be from %s",
				format_moment(segment->head.realtime_ns).text,
				date(taken_ns).text);
			return;
		}
	}
}

bool coverage_remark(const struct coverage *coverage)
{
	for (size_t i = 0; i < coverage->nr_segments; i++) {
		const struct dated_segment *segment = &coverage->segments[i];

		/* What it lost may lie anywhere up to the next one's start. */
		if (i + 1 < coverage->nr_segments &&
		    whole(segment + 1).from_ns <= coverage->from_ns)
			continue;
		if (segment->damaged_at)
			warning("%s is damaged at byte %" PRIu64
				"; using the %s before that",
				segment->file->path, segment->damaged_at,
				format_duration(segment->end_ns -
						segment->head.start_ns)
					.text);
	}
	remark_on_clock(coverage);
	return remark_on_gaps(coverage);
}
