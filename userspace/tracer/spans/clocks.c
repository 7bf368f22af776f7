// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/clocks.h"

#include <math.h>
#include <stdlib.h>

#include "common/units.h"

#define DAY_NS (86400.0 * NSEC_PER_SEC)
/* For clocks that count whole microseconds, or are rounded to a double. */
#define SLACK_NS (2 * NSEC_PER_USEC)
/* The recorder's reading of the two clocks is a little off too. */
#define WALL_SLACK_NS (10 * NSEC_PER_USEC)

static const struct {
	const char *name;
	double ns;
} units[] = {
	{ "microseconds", 1e3 },
	{ "milliseconds", 1e6 },
	{ "seconds", 1e9 },
};

static bool is_recorded(const struct recording *recording, uint64_t ns)
{
	return ns >= recording->head.start_ns &&
	       ns <= recording->progress.end_ns;
}

static bool any_recorded(const struct drafts *drafts,
			 const struct recording *recording, uint64_t offset)
{
	for (size_t i = 0; i < drafts->nr; i++)
		if (is_recorded(recording,
				drafts->all[i].ns[STAMP_END] - offset))
			return true;
	return false;
}

/* A program in a time namespace may or may not have taken its offset off. */
static uint64_t namespace_offset(struct drafts *drafts,
				 const struct recording *recording)
{
	const uint64_t offset = (uint64_t)recording->head.clock_offset_ns;

	if (!offset || !any_recorded(drafts, recording, offset))
		return 0;
	if (!any_recorded(drafts, recording, 0))
		return offset;
	span_log_warn(
		drafts->log,
		"the span log fits both the host's clock and the recorded time namespace's, and is read as the host's; if it is not, subtract %" PRId64
		" from each time",
		recording->head.clock_offset_ns);
	return 0;
}

/* The step on either side of an epoch may have come at any moment of its gap. */
static bool may_be_in(const struct recording *recording,
		      const struct epoch *epoch, uint64_t wall_ns)
{
	const uint64_t ns = wall_ns - (uint64_t)epoch->wall_offset_ns;

	return is_recorded(recording, ns) &&
	       (epoch == recording->epochs || ns >= epoch[-1].until_ns) &&
	       (epoch == &recording->epochs[recording->nr_epochs - 1] ||
		ns <= epoch[1].from_ns);
}

/*
 * Most tracers read the wall clock once and then count on, and others read it
 * twice. So a span across a step has no certain end, and is in no epoch.
 */
static const struct epoch *epoch_of(const struct recording *recording,
				    const struct draft *draft)
{
	const struct epoch *found = NULL;

	for (size_t i = 0; i < recording->nr_epochs; i++) {
		const struct epoch *epoch = &recording->epochs[i];

		if (!may_be_in(recording, epoch, draft->ns[STAMP_QUEUED]) ||
		    !may_be_in(recording, epoch, draft->ns[STAMP_END]))
			continue;
		if (found)
			return NULL;
		found = epoch;
	}
	return found;
}

/* The first time that is before the one before it, or 0. */
static enum stamp reversed_stamp(const struct draft *draft)
{
	for (enum stamp s = STAMP_START; s < NR_STAMPS; s++)
		if (draft->ns[s] < draft->ns[s - 1])
			return s;
	return STAMP_QUEUED;
}

static bool find_offset(struct draft *draft, const struct recording *recording,
			uint64_t namespace_ns)
{
	const struct epoch *epoch;

	if (draft->clock == SPAN_CLOCK_UNSTATED) {
		draft->offset_ns = namespace_ns;
		if (is_recorded(recording,
				draft->ns[STAMP_QUEUED] - namespace_ns) &&
		    is_recorded(recording, draft->ns[STAMP_END] - namespace_ns))
			return true;
		if (draft->ns[STAMP_END] < LEAST_WALL_NS)
			return false;
		draft->clock = SPAN_CLOCK_WALL;
	}
	epoch = epoch_of(recording, draft);
	draft->offset_ns = (epoch ?: recording->epochs)->wall_offset_ns;
	return epoch;
}

/* Some tracers take only the start from a coarse clock. */
static void find_slack(struct drafts *drafts)
{
	for (size_t i = 0; i < drafts->nr; i++) {
		const struct draft *draft = &drafts->all[i];
		uint64_t *slack = &draft->origin->slack_ns;

		if (draft->clock == SPAN_CLOCK_UNSTATED)
			*slack = SLACK_NS;
		else if (draft->ns[STAMP_START] % NSEC_PER_MSEC)
			*slack = WALL_SLACK_NS;
		else if (!*slack)
			*slack = NSEC_PER_MSEC + WALL_SLACK_NS;
	}
}

int clocks_convert(struct drafts *drafts, const struct recording *recording)
{
	const uint64_t namespace_ns = namespace_offset(drafts, recording);

	for (size_t i = 0; i < drafts->nr; i++) {
		struct draft *draft = &drafts->all[i];
		const bool reversed = reversed_stamp(draft);

		draft->is_stray =
			!find_offset(draft, recording, namespace_ns) ||
			reversed;
		/* A trace may be from another host, whose steps we do not know. */
		if (reversed && !drafts->log->has_trees &&
		    recording->nr_epochs == 1)
			return explain_stray(drafts, draft, recording);
	}
	find_slack(drafts);
	for (size_t i = 0; i < drafts->nr; i++) {
		struct draft *draft = &drafts->all[i];

		for (size_t s = 0; !draft->is_stray && s < NR_STAMPS; s++)
			draft->ns[s] -= draft->offset_ns;
	}
	return 0;
}

/* The step that a span with these wall-clock times may cross, as the epoch after it; or NULL. */
static const struct epoch *step_near(const struct recording *recording,
				     uint64_t from, uint64_t to)
{
	for (size_t i = 1; i < recording->nr_epochs; i++) {
		const struct epoch *after = &recording->epochs[i];
		const uint64_t a =
			after[-1].until_ns + after[-1].wall_offset_ns;
		const uint64_t b = after->from_ns + after->wall_offset_ns;
		const uint64_t gap = after->from_ns - after[-1].until_ns;

		if (max_u64(from, to) + gap >= min_u64(a, b) &&
		    min_u64(from, to) <= max_u64(a, b) + gap)
			return after;
	}
	return NULL;
}

static int explain_step(const struct drafts *drafts, const struct draft *draft,
			const struct recording *recording,
			const struct epoch *after)
{
	const bool back = after->wall_offset_ns < after[-1].wall_offset_ns;
	const uint64_t step = (uint64_t)after->wall_offset_ns -
			      (uint64_t)after[-1].wall_offset_ns;

	return span_log_fail(
		drafts->log, draft->place,
		"the wall clock was stepped %s by %s, %s into the recording, and this span could be on either side of that; have the time service slew the clock, or record again",
		back ? "back" : "forward",
		format_duration(back ? -step : step).text,
		format_duration(sub_saturating(after->from_ns,
					       recording->head.start_ns))
			.text);
}

static char *explain_outside(const struct recording *recording,
			     const struct draft *draft, uint64_t value)
{
	const bool wall = draft->clock == SPAN_CLOCK_WALL;
	const uint64_t start = recording->head.start_ns;
	const uint64_t end = recording->progress.end_ns;
	uint64_t ns = value - draft->offset_ns;
	const bool early = (int64_t)(ns - start) < 0;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		const double scaled = (double)value * units[i].ns;

		/* The log may well begin a little earlier or later. */
		if (fabs(scaled - (double)recording->head.realtime_ns) <
			    DAY_NS ||
		    (scaled > (double)start / 2 && scaled < (double)end * 2))
			return xasprintf(
				"looks like another unit, %s; write nanoseconds",
				units[i].name);
	}
	if (wall && !early)
		ns = value - wall_offset_at(recording, end);
	return xasprintf(
		"is outside the recording, %s %s; record while the log is written, on the same host%s",
		format_duration(early ? start - ns : ns - end).text,
		early ? "before its start" : "after its end",
		wall ? "" : ", and take off the offset of any time namespace");
}

int explain_stray(const struct drafts *drafts, const struct draft *draft,
		  const struct recording *recording)
{
	const char *const *names = drafts->stamp_names;
	const struct epoch *step = draft->clock == SPAN_CLOCK_WALL ?
					   step_near(recording,
						     draft->ns[STAMP_QUEUED],
						     draft->ns[STAMP_END]) :
					   NULL;
	enum stamp stamp = reversed_stamp(draft);
	char *why;

	if (step)
		return explain_step(drafts, draft, recording, step);
	if (stamp)
		return span_log_fail(
			drafts->log, draft->place,
			"%s is %s before %s; write all times on one clock, and in one unit",
			names[stamp],
			format_duration(draft->ns[stamp - 1] - draft->ns[stamp])
				.text,
			names[stamp - 1]);
	while (stamp < STAMP_END &&
	       is_recorded(recording, draft->ns[stamp] - draft->offset_ns))
		stamp++;
	why = explain_outside(recording, draft, draft->ns[stamp]);
	span_log_fail(drafts->log, draft->place, "%s %" PRIu64 " %s",
		      names[stamp], draft->ns[stamp], why);
	free(why);
	return -1;
}

int64_t wall_offset_at(const struct recording *recording, uint64_t ns)
{
	size_t i = recording->nr_epochs - 1;

	while (i && recording->epochs[i].from_ns > ns)
		i--;
	return recording->epochs[i].wall_offset_ns;
}
