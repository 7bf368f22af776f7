// SPDX-License-Identifier: GPL-2.0
#include "tracer/recording/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/units.h"
#include "tracer/progress.h"
#include "tracer/recording/records.h"

/* Its type, its length and five numbers. */
#define END_MAX_BYTES (2 + 5 * 10)

static void note_wait(struct recording *recording, const struct wait *wait)
{
	recording->nr_waits++;
	recording->has_unchosen |= !wait->chance && !wait_is_unfinished(wait);
}

static void count_wait(struct source *source, struct recording *recording)
{
	struct wait wait;

	if (!take_wait(source, recording, &wait))
		return;
	source->last_position = source->position;
	if (!type_is_moment(wait.type))
		note_wait(recording, &wait);
	recording->progress.end_ns =
		max_u64(recording->progress.end_ns, wait.end_ns);
}

static bool find_end(struct recording *recording)
{
	FILE *file = recording->source->file;
	uint8_t tail[END_MAX_BYTES];
	size_t size = 0;

	if (!fseeko(file, -(off_t)sizeof(tail), SEEK_END))
		size = fread(tail, 1, sizeof(tail), file);
	recording_rewind(recording);
	for (size_t i = 0; i + 2 < size; i++)
		if (take_end(recording, tail + i, size - i))
			return true;
	return false;
}

static enum recording_state scan(struct recording *recording)
{
	struct source *source = recording->source;

	do {
		enum recording_state state;

		recording->good_bytes = source->position;
		progress_tick(source->position, 0);
		state = read_record(source);
		if (state != RECORDING_WHOLE)
			return state;

		switch (source->type) {
		case RECORD_HEAD:
			return RECORDING_DAMAGED;
		case RECORD_CGROUP:
			take_cgroup(source, &recording->cgroups);
			break;
		case RECORD_THREAD:
			take_thread(source, &recording->threads);
			break;
		case RECORD_SYMBOL:
			take_symbol(source, &recording->symbols);
			break;
		case RECORD_STACK:
			take_stack(source, recording);
			break;
		case RECORD_WAIT:
			count_wait(source, recording);
			break;
		case RECORD_CLOCKS:
			take_clocks(source, recording);
			break;
		case RECORD_PROGRESS:
		case RECORD_END:
			take_progress(source, &recording->progress);
			break;
		default:
			break;
		}
		if (source->invalid)
			return RECORDING_DAMAGED;
	} while (source->type != RECORD_END);

	recording->good_bytes = source->position;
	return getc(source->file) == EOF ? RECORDING_WHOLE : RECORDING_DAMAGED;
}

static int read_magic(struct source *source, const char *name)
{
	char line[64] = "";
	const char *rest;
	uint64_t version;

	if (!fgets(line, sizeof(line), source->file))
		return fail("%s is empty; record again", name);
	if (skip_prefix(line, "\x1f\x8b") || skip_prefix(line, "\xfd\x37zXZ") ||
	    skip_prefix(line, "\x28\xb5\x2f\xfd") ||
	    skip_prefix(line, "PK\3\4"))
		return fail("%s is compressed; unpack it first", name);
	if (skip_prefix(line, "lockstat-snapshot") ||
	    skip_prefix(line, "lockstat-window"))
		return fail(
			"%s is a snapshot, not a recording; read it with 'lockstat --input'",
			name);
	rest = skip_prefix(line, RECORDING_MAGIC " ");
	if (!rest || !scan_u64(&rest, &version))
		return fail(
			"%s is not a recording; make one with 'lockstat-trace record'",
			name);
	if (*rest == '\r')
		return fail(
			"%s has had its line ends converted; copy it again as binary",
			name);
	if (!version || version > RECORDING_VERSION)
		return fail(
			"%s has format version %" PRIu64
			", and this program reads 1 to %d; upgrade lockstat",
			name, version, RECORDING_VERSION);
	source->version = version;
	source->position = strlen(line);
	return 0;
}

static int read_head(struct recording *recording)
{
	struct source *source = recording->source;
	struct clock_reading start;

	if (read_magic(source, recording->name))
		return -1;
	if (read_record(source) == RECORDING_WHOLE &&
	    source->type == RECORD_HEAD)
		take_head(source, &recording->head);
	else
		source->invalid = true;
	if (source->invalid)
		return fail(
			"%s is cut short or damaged before its first wait; record again",
			recording->name);
	start = (struct clock_reading){ recording->head.start_ns,
					recording->head.realtime_ns };
	recording->progress.end_ns = start.ns;
	*APPEND(recording->epochs, recording->nr_epochs) = (struct epoch){
		.until_ns = start.ns,
		.wall_offset_ns = wall_offset_ns(start),
	};
	source->first_record = ftello(source->file);
	source->first_position = source->position;
	return 0;
}

/* With an @until_ns of 0 no wait is wanted, and @glance may skip the rest too. */
static struct recording *load(FILE *file, const char *name, uint64_t from_ns,
			      uint64_t until_ns, bool glance)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	int err;

	recording->name = name;
	recording->source = xcalloc(1, sizeof(*recording->source));
	recording->source->file = file;
	recording->source->from_ns = from_ns;
	recording->source->until_ns = until_ns;
	err = read_head(recording);
	if (!err && !(glance && find_end(recording)))
		recording->state = scan(recording);
	if (ferror(file))
		err = fail("cannot read %s: %s; check the path", name,
			   strerror(errno));
	if (err) {
		recording_close(recording);
		return NULL;
	}
	recording_rewind(recording);
	return recording;
}

struct recording *recording_read(FILE *file, const char *name)
{
	return load(file, name, 0, UINT64_MAX, false);
}

struct recording *recording_read_part(FILE *file, const char *name,
				      uint64_t from_ns, uint64_t until_ns)
{
	return load(file, name, from_ns, until_ns, false);
}

struct recording *recording_glance(FILE *file, const char *name)
{
	return load(file, name, 0, 0, true);
}

/* The waits are read more than once, which a pipe does not allow. */
static FILE *spool(FILE *pipe)
{
	FILE *copy = tmpfile();
	char buffer[1 << 16];

	while (copy && !feof(pipe) && !ferror(pipe) && !ferror(copy))
		fwrite(buffer, 1, fread(buffer, 1, sizeof(buffer), pipe), copy);
	if (!copy || ferror(pipe) || ferror(copy) || fseeko(copy, 0, SEEK_SET))
		die("cannot keep a temporary copy of the input: %s; give a file instead of a pipe",
		    strerror(errno));
	fclose(pipe);
	return copy;
}

struct recording *recording_open(const char *path)
{
	const bool piped = streq(path, "-");
	const char *name = piped ? "standard input" : path;
	FILE *file = piped ? stdin : fopen(path, "re");
	struct recording *recording;

	if (!file) {
		set_error(
			"cannot open %s: %s; %s", path, strerror(errno),
			errno == EACCES ?
				"a recording is private to its owner, so use sudo or chown" :
				"name a recording with --input, or make one with 'lockstat-trace record'");
		return NULL;
	}
	if (lseek(fileno(file), 0, SEEK_CUR) < 0)
		file = spool(file);
	recording = recording_read(file, name);
	if (recording && recording->state != RECORDING_WHOLE)
		warning("%s %s at byte %" PRIu64 "; using the %s before that",
			name,
			recording->state == RECORDING_CUT ? "was cut short" :
							    "is damaged",
			recording->good_bytes,
			format_duration(recording_ns(recording)).text);
	return recording;
}

void filter_free(struct wait_filter *filter)
{
	map_free(&filter->rows, NULL);
	map_free(&filter->pids, NULL);
}

void recording_restrict(struct recording *recording, struct wait_filter filter,
			const char *scope)
{
	struct source *source = recording->source;
	struct wait wait;

	filter_free(&source->filter);
	source->filter = filter;
	source->filtered = true;
	recording->head.scope =
		map_key(map_get(&source->texts, scope, strlen(scope), 0));
	recording->nr_waits = 0;
	recording->has_unchosen = false;
	recording_rewind(recording);
	while (recording_next(recording, &wait))
		note_wait(recording, &wait);
	recording_rewind(recording);
}

void recording_close(struct recording *recording)
{
	filter_free(&recording->source->filter);
	fclose(recording->source->file);
	map_free(&recording->source->texts, NULL);
	map_free(&recording->threads, NULL);
	map_free(&recording->symbols, NULL);
	map_free(&recording->stacks, NULL);
	map_free(&recording->cgroups, NULL);
	free(recording->epochs);
	free(recording->source);
	free(recording);
}

void recording_rewind(struct recording *recording)
{
	struct source *source = recording->source;

	if (fseeko(source->file, source->first_record, SEEK_SET))
		die("cannot seek in %s: %s; copy it to a plain file",
		    recording->name, strerror(errno));
	source->position = source->first_position;
}

bool recording_next_of_all(struct recording *recording, struct wait *wait)
{
	struct source *source = recording->source;

	while (source->position < source->last_position) {
		const bool read = read_record(source) == RECORDING_WHOLE;

		progress_tick(source->position, recording->good_bytes);
		if (read && source->type == RECORD_WAIT &&
		    take_wait(source, recording, wait) &&
		    (!source->filtered || filter_passes(&source->filter, wait)))
			return true;
		if (!read || source->invalid)
			die("%s changed while it was being read; try again",
			    recording->name);
	}
	return false;
}

bool recording_next(struct recording *recording, struct wait *wait)
{
	while (recording_next_of_all(recording, wait))
		if (!type_is_moment(wait->type))
			return true;
	return false;
}

const struct recorded_cgroup *
recording_cgroup(const struct recording *recording, uint64_t row)
{
	return MAP_FIND(&recording->cgroups, row);
}

void recording_clip(const struct recording *recording, struct wait *wait)
{
	const uint64_t start = recording->head.start_ns;

	wait->start_ns = max_u64(wait->start_ns, start);
	wait->runnable_ns = max_u64(wait->runnable_ns, start);
	wait->end_ns = max_u64(wait->end_ns, start);
	wait_fit_parts(wait);
}
