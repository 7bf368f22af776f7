// SPDX-License-Identifier: GPL-2.0
/*
 * Names are looked up among the cgroups of all segments, so a selection takes a
 * first pass. That also finds the pids that two boots have in common.
 */
#include "tracer/profile/excerpt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/profile/choice.h"
#include "tracer/progress.h"
#include "tracer/recording/writer.h"

/* Above any real pid, which so stays legible in the last seven digits. */
#define PIDS_A_BOOT 10000000U
#define MOST_BOOTS 200

/* A segment was deleted, or is damaged: the time that is covered has changed. */
#define AGAIN 1

struct excerpt {
	struct coverage *coverage;
	/* The first and last segments that recorded some of the range. */
	struct dated_segment *first, *last;
	/* These and later ones may have waits in it. */
	struct dated_segment **sources;
	size_t nr_sources;
	struct catalog catalog;
	/* For each pid and tid, the boot of the newest segment that has it. */
	struct map boots;
	bool renumbered;
	/* NULL if every wait is wanted. */
	char *scope;
	struct choice choice;
	struct writer *writer;
	struct recording_progress progress;
};

static bool overlaps(const struct excerpt *excerpt,
		     const struct dated_segment *segment)
{
	const struct stretch part = coverage_part(excerpt->coverage, segment);

	return part.from_ns < part.to_ns;
}

static uint64_t on_its_clock(const struct dated_segment *segment,
			     int64_t time_ns)
{
	return time_ns > segment->offset_ns ? time_ns - segment->offset_ns : 0;
}

static int64_t start_of(const struct excerpt *excerpt)
{
	return excerpt->coverage->stretches->from_ns;
}

static int64_t end_of(const struct excerpt *excerpt)
{
	const struct coverage *coverage = excerpt->coverage;

	return coverage->stretches[coverage->nr_stretches - 1].to_ns;
}

/* A wait is in the segment in which it ended, however much later that was. */
static int find_sources(struct excerpt *excerpt)
{
	const struct coverage *coverage = excerpt->coverage;

	excerpt->sources = xcalloc(coverage->nr_segments, sizeof(void *));
	for (size_t i = 0; i < coverage->nr_segments; i++) {
		struct dated_segment *segment = &coverage->segments[i];

		if (overlaps(excerpt, segment)) {
			excerpt->first = excerpt->first ?: segment;
			excerpt->last = segment;
		} else if (!excerpt->last ||
			   segment->boot != excerpt->last->boot ||
			   segment->end_ns == segment->head.start_ns ||
			   segment->earliest_ns >=
				   on_its_clock(segment, end_of(excerpt))) {
			continue;
		}
		excerpt->sources[excerpt->nr_sources++] = segment;
	}
	return excerpt->first ? 0 : -1;
}

static int open_segment(const struct excerpt *excerpt,
			struct dated_segment *segment, uint64_t until_ns,
			struct recording **recording)
{
	FILE *file = fopen(segment->file->path, "re");

	if (!file && errno == ENOENT) {
		segment->end_ns = segment->head.start_ns;
		return AGAIN;
	}
	if (!file) {
		segment_unreadable(segment->file);
		return -1;
	}
	*recording = recording_read_part(
		file, segment->file->path,
		on_its_clock(segment, start_of(excerpt)), until_ns);
	if (!*recording)
		return -1;
	if ((*recording)->state == RECORDING_DAMAGED)
		segment->damaged_at = (*recording)->good_bytes;
	if ((*recording)->progress.end_ns >= segment->end_ns)
		return 0;
	segment->end_ns = (*recording)->progress.end_ns;
	recording_close(*recording);
	return AGAIN;
}

static uint32_t renumber(struct excerpt *excerpt,
			 const struct dated_segment *segment, uint32_t id)
{
	const size_t *newest;

	if (segment->boot == excerpt->last->boot || !id)
		return id;
	newest = MAP_FIND(&excerpt->boots, id);
	if (!newest || *newest == segment->boot)
		return id;
	excerpt->renumbered = true;
	return id % PIDS_A_BOOT +
	       PIDS_A_BOOT * (uint32_t)(segment->boot - excerpt->last->boot);
}

static uint32_t claim(struct excerpt *excerpt,
		      const struct dated_segment *segment, uint32_t id)
{
	if (!MAP_FIND(&excerpt->boots, id))
		*MAP_GET(&excerpt->boots, id, size_t) = segment->boot;
	return renumber(excerpt, segment, id);
}

static int learn_names(struct excerpt *excerpt, struct map *pids)
{
	for (size_t i = excerpt->nr_sources; i--;) {
		struct dated_segment *segment = excerpt->sources[i];
		struct recording *recording = NULL;
		const int err = open_segment(excerpt, segment, 0, &recording);

		if (err)
			return err;
		catalog_enter(&excerpt->catalog, recording);
		for (size_t j = 0; j < recording->threads.nr; j++) {
			const struct thread *thread =
				recording->threads.values[j];
			const uint32_t pid =
				claim(excerpt, segment, thread->pid);

			claim(excerpt, segment, thread->tid);
			MAP_GET(pids, pid, char);
		}
		recording_close(recording);
	}
	excerpt->renumbered = false;
	return 0;
}

static int choose(struct excerpt *excerpt, const struct selection *selection)
{
	const size_t reboots = excerpt->first->boot - excerpt->last->boot;
	struct map pids = { 0 };
	int err = 0;

	if (reboots >= MOST_BOOTS)
		return fail(
			"that time spans over %d boots; choose a shorter one",
			MOST_BOOTS);
	if (selection->nr || reboots)
		err = learn_names(excerpt, &pids);
	if (!err)
		err = choice_make(&excerpt->choice, selection,
				  &excerpt->catalog, &pids,
				  "that part of the profile");
	map_free(&pids, NULL);
	return err;
}

static uint64_t share_of(uint64_t part, uint64_t kept, uint64_t whole)
{
	return kept == whole ? part :
			       round_u64((double)part * ratio(kept, whole));
}

/*
 * Keeps of each phase what was recorded of the range, so that totals agree with
 * the duration. Where in a phase its parts lay is not known. False if nothing
 * is left.
 */
static bool clip(const struct excerpt *excerpt, int64_t offset_ns,
		 struct wait *wait)
{
	const struct coverage *coverage = excerpt->coverage;
	const int64_t start_ns = (int64_t)wait->start_ns + offset_ns;
	const int64_t woken_ns = (int64_t)wait->runnable_ns + offset_ns;
	const uint64_t woken = coverage_before(coverage, woken_ns);
	const uint64_t asleep = woken - coverage_before(coverage, start_ns);
	const uint64_t runnable =
		coverage_before(coverage, (int64_t)wait->end_ns + offset_ns) -
		woken;
	const uint64_t was_asleep = wait_asleep_ns(wait);
	const uint64_t was_runnable = wait->end_ns - wait->runnable_ns;

	if (!asleep && !runnable)
		return false;
	/* It would count as a handoff that took no time. */
	if (was_runnable && !runnable)
		wait->flags &= ~LOCKSTAT_EVENT_HANDOFF;
	wait->convoy_throttled_ns =
		share_of(wait->convoy_throttled_ns, asleep, was_asleep);
	wait->convoy_preempted_ns =
		share_of(wait->convoy_preempted_ns, asleep, was_asleep);
	wait->throttled_ns =
		share_of(wait->throttled_ns, runnable, was_runnable);
	wait->culprit_ns = share_of(wait->culprit_ns, runnable, was_runnable);
	wait->start_ns =
		on_its_clock(excerpt->first, coverage_next(coverage, start_ns));
	wait->runnable_ns = wait->start_ns + asleep;
	wait->end_ns = wait->runnable_ns + runnable;
	wait_fit_parts(wait);
	return true;
}

static void copy_waits(struct excerpt *excerpt,
		       const struct dated_segment *segment,
		       struct recording *recording)
{
	struct wait_filter filter = choice_filter(&excerpt->choice, recording);
	struct wait wait;

	catalog_enter(&excerpt->catalog, recording);
	while (recording_next(recording, &wait)) {
		wait.thread.pid = renumber(excerpt, segment, wait.thread.pid);
		if ((excerpt->scope && !filter_passes(&filter, &wait)) ||
		    !clip(excerpt, segment->offset_ns, &wait))
			continue;
		wait.thread.tid = renumber(excerpt, segment, wait.thread.tid);
		wait.waker.pid = renumber(excerpt, segment, wait.waker.pid);
		wait.waker.tid = renumber(excerpt, segment, wait.waker.tid);
		catalog_adopt(&excerpt->catalog, &wait);
		writer_wait(excerpt->writer, &wait);
	}
	filter_free(&filter);
}

static void add_losses(struct recording_progress *sum,
		       const struct recording_progress *part)
{
	sum->lost_waits = add_saturating(sum->lost_waits, part->lost_waits);
	sum->lost_stacks = add_saturating(sum->lost_stacks, part->lost_stacks);
	sum->dropped_waits =
		add_saturating(sum->dropped_waits, part->dropped_waits);
}

static int copy_segments(struct excerpt *excerpt)
{
	for (size_t i = 0; i < excerpt->nr_sources; i++) {
		struct dated_segment *segment = excerpt->sources[i];
		struct recording *recording = NULL;
		const int err = open_segment(
			excerpt, segment,
			on_its_clock(segment, end_of(excerpt)), &recording);

		if (err)
			return err;
		copy_waits(excerpt, segment, recording);
		if (overlaps(excerpt, segment))
			add_losses(&excerpt->progress, &recording->progress);
		recording_close(recording);
		/* The reader's own ticks would count each file from the start. */
		progress_begin("reading the profile");
		progress_show(i + 1, excerpt->nr_sources);
		progress_begin(NULL);
	}
	return 0;
}

static void write_head(struct excerpt *excerpt, FILE *file)
{
	struct recording_head head = excerpt->last->head;

	for (const struct dated_segment *segment = excerpt->first;
	     segment < excerpt->last; segment++) {
		head.flags |= segment->head.flags;
		head.min_ns = max_u64(head.min_ns, segment->head.min_ns);
		head.stack_rate =
			max_u64(head.stack_rate, segment->head.stack_rate);
	}
	head.program_version = LOCKSTAT_VERSION;
	head.start_ns = on_its_clock(excerpt->first, start_of(excerpt));
	head.realtime_ns = start_of(excerpt) > 0 ? start_of(excerpt) : 0;
	head.scope_kind = SCOPE_CGROUP;
	head.scope = "/";
	head.scope_row = 1;
	excerpt->scope = choice_narrow(&excerpt->choice, &head,
				       &excerpt->catalog.cgroups);
	head.scope = excerpt->scope ?: head.scope;
	excerpt->writer = writer_new(file, &head);
}

static int write_excerpt(struct excerpt *excerpt, FILE *file)
{
	const struct map *cgroups = &excerpt->catalog.cgroups;
	int err;

	write_head(excerpt, file);
	err = copy_segments(excerpt);
	progress_end();
	for (size_t i = 0; i < cgroups->nr; i++)
		writer_cgroup(excerpt->writer, cgroups->values[i]);
	excerpt->progress.end_ns =
		on_its_clock(excerpt->first, end_of(excerpt));
	writer_end(excerpt->writer, &excerpt->progress);
	return err;
}

/* It can be as large as the profile, and /tmp is often in memory. */
static FILE *scratch_file(void)
{
	const int fd = open(secure_getenv("TMPDIR") ?: "/var/tmp",
			    O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	return fd < 0 ? tmpfile() : fdopen(fd, "w+");
}

static int no_room(void)
{
	return fail(
		"cannot keep a temporary copy of that part of the profile: %s; choose a shorter time, or set TMPDIR to a folder with room",
		strerror(errno));
}

static int make_recording(struct excerpt *excerpt, struct recording **result)
{
	FILE *file = scratch_file();
	struct recording *recording;
	int err;

	if (!file)
		return no_room();
	err = write_excerpt(excerpt, file);
	if (!err && (fflush(file) || ferror(file) || fseeko(file, 0, SEEK_SET)))
		err = no_room();
	if (err) {
		fclose(file);
		return err;
	}
	recording = recording_read(file, "the profile");
	if (!recording)
		return -1;
	recording->uncovered_ns =
		recording_ns(recording) -
		coverage_before(excerpt->coverage, end_of(excerpt));
	if (coverage_remark(excerpt->coverage))
		recording->state = RECORDING_CUT;
	if (excerpt->renumbered)
		warning("some pids were used again after a reboot; the earlier ones are shown with %u added for each reboot",
			PIDS_A_BOOT);
	*result = recording;
	return 0;
}

static int attempt(struct coverage *coverage, const struct selection *selection,
		   struct recording **result)
{
	struct excerpt excerpt = { coverage };
	int err;

	if (coverage_measure(coverage))
		return -1;
	err = find_sources(&excerpt)		  ?:
		      choose(&excerpt, selection) ?:
		      make_recording(&excerpt, result);
	free(excerpt.sources);
	free(excerpt.scope);
	choice_free(&excerpt.choice);
	map_free(&excerpt.boots, NULL);
	catalog_free(&excerpt.catalog);
	return err;
}

struct recording *excerpt_open(const struct profile_range *range,
			       const struct selection *selection)
{
	struct recording *recording = NULL;
	struct coverage coverage;

	/* Each further attempt has less to read, so this ends. */
	if (!coverage_survey(&coverage, range))
		while (attempt(&coverage, selection, &recording) == AGAIN)
			;
	coverage_free(&coverage);
	return recording;
}
