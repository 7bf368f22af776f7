// SPDX-License-Identifier: GPL-2.0
#include "window.h"

#include <string.h>

#include "util.h"

static struct snapshot *before, *after;

void window_open(void)
{
	snapshot_free(before);
	before = snapshot_take();
}

void window_close(void)
{
	snapshot_free(after);
	after = snapshot_take();
}

static const struct hist *hist_in(const struct snapshot *snapshot,
				  const char *cgroup,
				  enum lockstat_metric metric)
{
	const struct row *row = snapshot_row(snapshot, ROW_CGROUP, cgroup);
	static const struct hist empty;

	/* A missing row must not pass for one that booked nothing. */
	if (!row && snapshot == after)
		die("the snapshot has no row for '%s'", cgroup);
	return row && row->hists[metric] ? row->hists[metric] : &empty;
}

static uint64_t growth(uint64_t from, uint64_t to)
{
	if (to < from)
		die("a counter stepped back");
	return to - from;
}

struct hist booked(const char *cgroup, enum lockstat_metric metric)
{
	const struct hist *from = hist_in(before, cgroup, metric);
	const struct hist *to = hist_in(after, cgroup, metric);
	struct hist hist = {
		.count = growth(from->count, to->count),
		.sum_ns = growth(from->sum_ns, to->sum_ns),
	};

	for (unsigned int i = 0; i < LOCKSTAT_NR_BUCKETS; i++)
		hist.buckets[i] = growth(from->buckets[i], to->buckets[i]);
	return hist;
}

uint64_t booked_switches(const char *cgroup)
{
	return booked(cgroup, LOCKSTAT_WAKEUP).count +
	       booked(cgroup, LOCKSTAT_PREEMPT).count;
}

uint64_t booked_queued_ns(const char *cgroup)
{
	return booked(cgroup, LOCKSTAT_WAKEUP).sum_ns +
	       booked(cgroup, LOCKSTAT_PREEMPT).sum_ns;
}

uint64_t booked_runnable_ns(const char *cgroup)
{
	return booked_queued_ns(cgroup) +
	       booked(cgroup, LOCKSTAT_THROTTLE).sum_ns;
}

static struct blame blame_in(const struct snapshot *snapshot,
			     const char *victim, const char *culprit)
{
	const struct row *row = snapshot_row(snapshot, ROW_CGROUP, victim);
	struct blame sum = { 0 };

	for (const struct blame *b = row ? row->blame : NULL; b; b = b->next) {
		if (culprit && strcmp(b->culprit, culprit) != 0)
			continue;
		sum.ns += b->ns;
		sum.squares += b->squares;
	}
	return sum;
}

uint64_t blamed_ns(const char *victim, const char *culprit)
{
	return growth(blame_in(before, victim, culprit).ns,
		      blame_in(after, victim, culprit).ns);
}

uint64_t blamed_squares(const char *victim, const char *culprit)
{
	return growth(blame_in(before, victim, culprit).squares,
		      blame_in(after, victim, culprit).squares);
}

static uint64_t convoy_in(const struct snapshot *snapshot, const char *cgroup,
			  const char *cause)
{
	return row_number(snapshot_row(snapshot, ROW_CGROUP, cgroup),
			  format("convoy cause=%s", cause), "ns");
}

uint64_t convoy_ns(const char *cgroup, const char *cause)
{
	return growth(convoy_in(before, cgroup, cause),
		      convoy_in(after, cgroup, cause));
}

uint64_t dropped(const char *reason)
{
	return growth(snapshot_drops(before, reason),
		      snapshot_drops(after, reason));
}

uint64_t hist_percentile(const struct hist *hist, unsigned int percent)
{
	const uint64_t rank = (hist->count * percent + 99) / 100;
	uint64_t seen = hist->buckets[0];
	unsigned int i = 0;

	while (seen < rank && i < LOCKSTAT_OVERFLOW_BUCKET)
		seen += hist->buckets[++i];
	return (lockstat_bucket_floor(i) + lockstat_bucket_floor(i + 1)) / 2;
}
