// SPDX-License-Identifier: GPL-2.0
#include "trace/recording/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/units.h"
#include "trace/progress.h"
#include "trace/recording/format.h"

/* Its type, its length and five numbers. */
#define END_MAX_BYTES (2 + 5 * 10)

struct source {
	FILE *file;
	uint64_t version;
	off_t first_record;
	/* Bytes read so far, from the start of the recording. */
	uint64_t position, first_position;
	/* Where the last wait that is wanted ends. */
	uint64_t last_position;
	/* The part that is wanted, and the last progress record's own figures. */
	uint64_t from_ns, until_ns;
	struct recording_progress reported;
	bool filtered;
	struct wait_filter filter;
	/* Every string of the recording is a key. */
	struct map texts;
	/* The current record, and how much of it has been taken. */
	uint64_t type;
	size_t size, taken;
	bool invalid;
	uint8_t record[RECORD_MAX_BYTES];
};

/* Adds a number's next byte. Returns false if it no longer fits 64 bits. */
static bool decode(uint64_t *value, unsigned int shift, uint8_t byte)
{
	if (shift == 63 && byte > 1)
		return false;
	*value |= (uint64_t)(byte & 0x7f) << shift;
	return true;
}

static enum recording_state read_number(struct source *source, uint64_t *value)
{
	*value = 0;
	for (unsigned int shift = 0;; shift += 7) {
		const int byte = getc_unlocked(source->file);

		if (byte == EOF)
			return RECORDING_CUT;
		source->position++;
		if (!decode(value, shift, byte))
			return RECORDING_DAMAGED;
		if (byte < 0x80)
			return RECORDING_WHOLE;
	}
}

static enum recording_state read_record(struct source *source)
{
	enum recording_state state = read_number(source, &source->type);
	uint64_t size = 0;

	if (state == RECORDING_WHOLE)
		state = read_number(source, &size);
	if (state != RECORDING_WHOLE)
		return state;
	/* After a crash, a file can end in zeroes. */
	if (!source->type)
		return RECORDING_CUT;
	if (size > RECORD_MAX_BYTES)
		return RECORDING_DAMAGED;
	if (fread_unlocked(source->record, 1, size, source->file) != size)
		return RECORDING_CUT;
	source->position += size;
	source->size = size;
	source->taken = 0;
	source->invalid = false;
	return RECORDING_WHOLE;
}

/* A field that is missing or above @max gives 0, and spoils the record. */
static uint64_t take(struct source *source, uint64_t max)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; source->taken < source->size; shift += 7) {
		const uint8_t byte = source->record[source->taken++];

		if (!decode(&value, shift, byte) || value > max)
			break;
		if (byte < 0x80)
			return value;
	}
	source->invalid = true;
	return 0;
}

static const char *take_text(struct source *source)
{
	const size_t len = take(source, RECORD_MAX_TEXT);
	const uint8_t *text = source->record + source->taken;

	if (len > source->size - source->taken || memchr(text, 0, len)) {
		source->invalid = true;
		return "";
	}
	source->taken += len;
	return map_key(map_get(&source->texts, text, len, 0));
}

static uint32_t take_chance(struct source *source,
			    const struct recording_head *head)
{
	const uint64_t code =
		source->version > 1 ? take(source, LOCKSTAT_CERTAIN) : 0;

	if (!head->stack_rate)
		return LOCKSTAT_CERTAIN;
	return code ? LOCKSTAT_CERTAIN - code + 1 : 0;
}

static void take_comm(struct source *source, char comm[COMM_SIZE])
{
	const char *text = take_text(source);

	memcpy(comm, text, strnlen(text, COMM_SIZE - 1));
}

/* Id 0 stands for none. */
static const void *take_reference(struct source *source, const struct map *map)
{
	const uint64_t id = take(source, map->nr);

	return id ? map->values[id - 1] : NULL;
}

static void take_head(struct source *source, struct recording_head *head)
{
	head->program_version = take_text(source);
	head->host = take_text(source);
	head->kernel = take_text(source);
	head->flags = take(source, UINT64_MAX);
	head->start_ns = take(source, RECORD_MAX_TIME);
	head->realtime_ns = take(source, INT64_MAX);
	head->min_ns = take(source, UINT64_MAX);
	head->sample_period = take(source, UINT32_MAX);
	head->host_cpus = take(source, UINT32_MAX);
	head->usable_cpus = take(source, UINT32_MAX);
	head->scope_kind = take(source, NR_SCOPE_KINDS - 1);
	head->scope = take_text(source);
	head->scope_row = take(source, UINT64_MAX);
	if (source->taken < source->size)
		head->clock_offset_ns = (int64_t)take(source, UINT64_MAX);
	if (source->version > 1)
		head->stack_rate = take(source, UINT32_MAX);
	source->invalid |= !head->sample_period;
}

static void take_cgroup(struct source *source, struct map *cgroups)
{
	struct recorded_cgroup cgroup;

	cgroup.row = take(source, UINT64_MAX);
	cgroup.parent_row = take(source, UINT64_MAX);
	cgroup.path = take_text(source);
	cgroup.quota_ns = take(source, RECORD_MAX_TIME);
	cgroup.period_ns = take(source, RECORD_MAX_TIME);
	cgroup.burst_ns = take(source, RECORD_MAX_TIME);
	for (size_t i = 0; i < ARRAY_SIZE(cgroup.k8s); i++)
		cgroup.k8s[i] = source->version > 1 ? take_text(source) : "";
	source->invalid |= cgroup.parent_row >= cgroup.row ||
			   (cgroup.quota_ns && !cgroup.period_ns);
	if (!source->invalid)
		*MAP_GET(cgroups, cgroup.row, struct recorded_cgroup) = cgroup;
}

static void take_thread(struct source *source, struct map *threads)
{
	const uint64_t id = take(source, UINT64_MAX);
	struct thread thread = { 0 };

	thread.pid = take(source, INT32_MAX);
	thread.tid = take(source, INT32_MAX);
	thread.ns_pid = take(source, INT32_MAX);
	thread.ns_tid = take(source, INT32_MAX);
	thread.flags = take(source, UINT32_MAX);
	thread.cpus = take(source, UINT32_MAX);
	take_comm(source, thread.comm);
	take_comm(source, thread.process);
	source->invalid |= id != threads->nr + 1;
	if (!source->invalid)
		*MAP_GET(threads, id, struct thread) = thread;
}

static void take_symbol(struct source *source, struct map *symbols)
{
	const uint64_t id = take(source, symbols->nr + 1);
	struct symbol symbol = { 0 };
	uint64_t kind;

	kind = take(source, UINT64_MAX);
	symbol.kind = kind < NR_SYMBOL_KINDS ? kind : SYMBOL_CODE;
	symbol.name = take_text(source);
	symbol.file = take_text(source);
	symbol.address = take(source, UINT64_MAX);
	symbol.offset = take(source, UINT64_MAX);
	symbol.size = take(source, UINT64_MAX);
	if (source->version > 1 && kind == SYMBOL_SHARED) {
		symbol.device = take(source, UINT64_MAX);
		symbol.inode = take(source, UINT64_MAX);
	}
	source->invalid |= !id;
	if (!source->invalid)
		*MAP_GET(symbols, id, struct symbol) = symbol;
}

static void take_stack(struct source *source, struct recording *recording)
{
	const struct symbol *frames[STACK_MAX_FRAMES];
	const uint64_t id = take(source, UINT64_MAX);
	const bool truncated = take(source, UINT64_MAX) & 1;
	const size_t nr = take(source, STACK_MAX_FRAMES);
	struct stack *stack;

	for (size_t i = 0; i < nr; i++) {
		frames[i] = take_reference(source, &recording->symbols);
		source->invalid |= !frames[i];
	}
	source->invalid |= id != recording->stacks.nr + 1;
	if (source->invalid)
		return;

	stack = map_get(&recording->stacks, &id, sizeof(id),
			sizeof(*stack) + nr * sizeof(void *));
	stack->truncated = truncated;
	stack->nr_frames = nr;
	stack->frames = (void *)(stack + 1);
	memcpy(stack->frames, frames, nr * sizeof(void *));
}

/* Returns false for a wait that is invalid, unwanted, or of a later release's type. */
static bool take_wait(struct source *source, const struct recording *recording,
		      struct wait *wait)
{
	const struct thread *thread, *waker;
	uint64_t queued_ns, asleep_ns;

	wait->type = take(source, UINT16_MAX);
	wait->flags = take(source, UINT32_MAX);
	wait->cpu = take(source, UINT32_MAX);
	wait->start_ns = take(source, RECORD_MAX_TIME);
	if (wait->start_ns >= source->until_ns)
		return false;
	asleep_ns = take(source, RECORD_MAX_TIME - wait->start_ns);
	wait->runnable_ns = wait->start_ns + asleep_ns;
	queued_ns = take(source, RECORD_MAX_TIME - wait->runnable_ns);
	wait->end_ns = wait->runnable_ns + queued_ns;
	wait->throttled_ns = take(source, RECORD_MAX_TIME - wait->end_ns);
	wait->end_ns += wait->throttled_ns;
	wait->convoy_throttled_ns = take(source, asleep_ns);
	wait->convoy_preempted_ns =
		take(source, asleep_ns - wait->convoy_throttled_ns);
	wait->address = take(source, UINT64_MAX);
	wait->cgroup_row = take(source, UINT64_MAX);
	wait->culprit_row = take(source, UINT64_MAX);
	wait->culprit_ns = take(source, queued_ns);
	thread = take_reference(source, &recording->threads);
	waker = take_reference(source, &recording->threads);
	wait->stack = take_reference(source, &recording->stacks);
	wait->kernel_stack = take_reference(source, &recording->stacks);
	wait->waker_stack = take_reference(source, &recording->stacks);
	wait->place = take_reference(source, &recording->symbols);
	wait->chance = take_chance(source, &recording->head);
	wait->waker_chance = take_chance(source, &recording->head);
	wait->holder_tid = source->version > 1 ? take(source, INT32_MAX) : 0;
	wait->cue_ns = source->version > 1 ?
			       take(source, min_u64(queued_ns, UINT32_MAX)) :
			       0;
	source->invalid |= !thread;
	if (!thread || source->invalid)
		return false;
	wait->thread = *thread;
	wait->waker = waker ? *waker : (struct thread){ 0 };
	return wait_type_name(wait->type);
}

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
	note_wait(recording, &wait);
	recording->progress.end_ns =
		max_u64(recording->progress.end_ns, wait.end_ns);
}

/* A loss is known to lie between two progress records, and no more exactly. */
static void add_losses(const struct source *source,
		       struct recording_progress *kept,
		       const struct recording_progress *now)
{
	const struct recording_progress *was = &source->reported;

	if (now->end_ns < source->from_ns || was->end_ns >= source->until_ns)
		return;
	kept->lost_waits += now->lost_waits - was->lost_waits;
	kept->lost_stacks += now->lost_stacks - was->lost_stacks;
	kept->dropped_waits += now->dropped_waits - was->dropped_waits;
}

static void take_progress(struct source *source,
			  struct recording_progress *kept)
{
	struct recording_progress progress;

	progress.end_ns = take(source, RECORD_MAX_TIME);
	progress.lost_waits = take(source, UINT64_MAX);
	progress.lost_stacks = take(source, UINT64_MAX);
	progress.dropped_waits = take(source, UINT64_MAX);
	if (source->invalid)
		return;
	kept->end_ns = max_u64(kept->end_ns, progress.end_ns);
	add_losses(source, kept, &progress);
	source->reported = progress;
}

/* Do these bytes make an end record, with its earliest start and no more? */
static bool take_end(struct recording *recording, const uint8_t *bytes,
		     size_t size)
{
	struct source *source = recording->source;
	uint64_t end_ns, earliest_ns;

	if (bytes[0] != RECORD_END || bytes[1] != size - 2)
		return false;
	source->size = size - 2;
	source->taken = 0;
	source->invalid = false;
	memcpy(source->record, bytes + 2, source->size);
	end_ns = take(source, RECORD_MAX_TIME);
	for (int losses = 0; losses < 3; losses++)
		take(source, UINT64_MAX);
	earliest_ns = take(source, RECORD_MAX_TIME);
	if (source->invalid || source->taken < source->size ||
	    end_ns < recording->head.start_ns)
		return false;
	recording->progress.end_ns = end_ns;
	recording->earliest_ns = earliest_ns;
	return true;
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
	recording->progress.end_ns = recording->head.start_ns;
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

bool recording_next(struct recording *recording, struct wait *wait)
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
