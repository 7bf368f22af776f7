// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/units.h"

static int write_failed(const struct output *output)
{
	return fail("cannot write %s: %s; choose another place with --output",
		    output->path, strerror(errno));
}

/* Always a new file, so that no old mode or planted link can expose it. */
static int create(struct output *output)
{
	struct stat st;
	char *old;

	if (!stat(output->path, &st) && !S_ISREG(st.st_mode))
		return open(output->path, O_WRONLY | O_CLOEXEC);
	old = xasprintf("%s.old", output->path);
	output->replaced = !rename(output->path, old);
	output->created = output->replaced || errno == ENOENT;
	free(old);
	if (!output->created)
		return -1;
	return open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		    0600);
}

static int create_in_memory(struct output *output)
{
	const int fd = memfd_create("recording", MFD_CLOEXEC);

	output->path = "memory";
	output->memory = fd < 0 ? NULL : fdopen(fd, "r");
	return output->memory ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
}

int output_open(struct output *output, const char *path, uint64_t flight_bytes)
{
	int fd;

	output->path = path;
	output->ring_size = flight_bytes / sizeof(*output->ring);
	if (output->ring_size)
		output->ring =
			xcalloc(output->ring_size, sizeof(*output->ring));
	fd = path ? create(output) : create_in_memory(output);
	output->file = fd < 0 ? NULL : fdopen(fd, "w");
	return output->file ? 0 : write_failed(output);
}

void output_discard(struct output *output)
{
	char *old = xasprintf("%s.old", output->path);

	if (output->replaced)
		rename(old, output->path);
	else if (output->created)
		remove(output->path);
	free(old);
}

/* With its ancestors, whose limits bind it too. */
static void write_cgroup(struct output *output, uint64_t row)
{
	const struct recorded_cgroup *cgroup;

	while (output->writer && (cgroup = MAP_FIND(&output->cgroups, row)) &&
	       writer_cgroup(output->writer, cgroup))
		row = cgroup->parent_row;
}

static void keep_cgroup(struct output *output, const struct cgroup *cgroup)
{
	struct recorded_cgroup *kept =
		MAP_GET(&output->cgroups, cgroup->row, struct recorded_cgroup);

	*kept = (struct recorded_cgroup){
		.row = cgroup->row,
		.parent_row = cgroup->parent_row,
		.path = xstrdup(cgroup->path),
		.quota_ns = cgroup->values[CPU_QUOTA] * NSEC_PER_USEC,
		.period_ns = cgroup->values[CPU_PERIOD] * NSEC_PER_USEC,
		.burst_ns = cgroup->values[CPU_BURST] * NSEC_PER_USEC,
	};
	for (size_t i = 0; i < NR_K8S_NAMES; i++)
		kept->k8s[i] = cgroup->k8s[i] ? xstrdup(cgroup->k8s[i]) : NULL;
}

static void keep_with_ancestors(struct output *output,
				const struct cgroup *cgroup)
{
	for (; cgroup && !MAP_FIND(&output->cgroups, cgroup->row);
	     cgroup = cgroup->parent)
		keep_cgroup(output, cgroup);
}

static void learn_cgroup(struct output *output, const struct snapshot *snapshot,
			 uint64_t row)
{
	keep_with_ancestors(output, snapshot_find_row(snapshot, row));
	write_cgroup(output, row);
}

void output_learn_cgroups(struct output *output,
			  const struct snapshot *snapshot)
{
	for (size_t i = 0; i < output->unknown_rows.nr; i++) {
		const uint64_t *row = map_key(output->unknown_rows.values[i]);

		learn_cgroup(output, snapshot, *row);
	}
	map_free(&output->unknown_rows, NULL);
	memset(output->last_rows, 0, sizeof(output->last_rows));

	/* A container that is yet to run may be yet to get its name. */
	for (size_t i = 0; output->learns_all && i < snapshot->nr_cgroups; i++)
		if (!samples_empty(&snapshot->cgroups[i].own))
			keep_with_ancestors(output, &snapshot->cgroups[i]);
}

static void note_row(struct output *output, uint64_t row)
{
	if (row && !MAP_FIND(&output->cgroups, row))
		MAP_GET(&output->unknown_rows, row, char);
	else if (output->learns_all)
		write_cgroup(output, row);
}

void output_begin(struct output *output, const struct recording_head *head,
		  const struct snapshot *snapshot)
{
	output->head = *head;
	wall_clock_start(&output->wall_clock);
	output->head.realtime_ns =
		head->start_ns + wall_offset_ns(output->wall_clock.latest);
	if (!output->ring)
		output->writer = writer_new(output->file, &output->head);
	note_row(output, head->scope_row);
	if (snapshot->nr_cgroups)
		output_learn_cgroups(output, snapshot);
}

static void note_rows(struct output *output, const struct wait *wait)
{
	if (wait->cgroup_row != output->last_rows[0])
		note_row(output, output->last_rows[0] = wait->cgroup_row);
	if (wait->culprit_row != output->last_rows[1])
		note_row(output, output->last_rows[1] = wait->culprit_row);
}

void output_wait(struct output *output, const struct wait *wait)
{
	struct recording_head *head = &output->head;
	struct wait *slot;

	note_rows(output, wait);
	if (!output->ring) {
		writer_wait(output->writer, wait);
		output->nr_waits += !type_is_moment(wait->type);
		return;
	}

	/* The recording is whole from the end of the last wait to be dropped. */
	slot = &output->ring[output->nr_waits++ % output->ring_size];
	if (slot->end_ns > head->start_ns) {
		head->realtime_ns += slot->end_ns - head->start_ns;
		head->start_ns = slot->end_ns;
	}
	*slot = *wait;
}

void output_unfinished(struct output *output, const struct wait *waits,
		       size_t nr)
{
	/* A thousand idle threads must not push the incident out of the ring. */
	for (size_t i = 0; i < nr; i++)
		(output->ring ? note_rows : output_wait)(output, &waits[i]);
	output->unfinished = waits;
	output->nr_unfinished = nr;
}

int output_flush(struct output *output,
		 const struct recording_progress *progress)
{
	if (output->writer) {
		wall_clock_write(&output->wall_clock, output->writer);
		writer_progress(output->writer, progress);
	}
	return fflush(output->file) || ferror(output->file) ?
		       write_failed(output) :
		       0;
}

static void write_with_cgroups(struct output *output, const struct wait *wait)
{
	write_cgroup(output, wait->cgroup_row);
	write_cgroup(output, wait->culprit_row);
	writer_wait(output->writer, wait);
	output->nr_waits += !type_is_moment(wait->type);
}

static void write_ring(struct output *output)
{
	const uint64_t end = output->nr_waits;
	const uint64_t first = sub_saturating(end, output->ring_size);

	output->writer = writer_new(output->file, &output->head);
	write_cgroup(output, output->head.scope_row);
	output->nr_waits = 0;
	for (uint64_t i = first; i < end; i++)
		write_with_cgroups(output,
				   &output->ring[i % output->ring_size]);
	for (size_t i = 0; i < output->nr_unfinished; i++)
		write_with_cgroups(output, &output->unfinished[i]);
	free(output->ring);
}

static void release_cgroup(void *value)
{
	const struct recorded_cgroup *cgroup = value;

	free((char *)cgroup->path);
	for (size_t i = 0; i < NR_K8S_NAMES; i++)
		free((char *)cgroup->k8s[i]);
}

int output_close(struct output *output,
		 const struct recording_progress *progress)
{
	bool failed;

	if (output->ring)
		write_ring(output);
	wall_clock_write(&output->wall_clock, output->writer);
	writer_end(output->writer, progress);
	map_free(&output->cgroups, release_cgroup);
	map_free(&output->unknown_rows, NULL);
	failed = ferror(output->file);
	return fclose(output->file) || failed ? write_failed(output) : 0;
}
