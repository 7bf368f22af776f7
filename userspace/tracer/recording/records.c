// SPDX-License-Identifier: GPL-2.0
#include "tracer/recording/records.h"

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

enum recording_state read_record(struct source *source)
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

void take_head(struct source *source, struct recording_head *head)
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

void take_cgroup(struct source *source, struct map *cgroups)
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

void take_thread(struct source *source, struct map *threads)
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

void take_symbol(struct source *source, struct map *symbols)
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

static enum stack_cut take_cut(struct source *source)
{
	const uint64_t cut =
		source->taken < source->size ? take(source, UINT64_MAX) : 0;

	return cut && cut < NR_STACK_CUTS ? cut : CUT_UNKNOWN;
}

void take_stack(struct source *source, struct recording *recording)
{
	const struct symbol *frames[STACK_MAX_FRAMES];
	const uint64_t id = take(source, UINT64_MAX);
	const bool is_cut = take(source, UINT64_MAX) & 1;
	const size_t nr = take(source, STACK_MAX_FRAMES);
	enum stack_cut cut;
	struct stack *stack;

	for (size_t i = 0; i < nr; i++) {
		frames[i] = take_reference(source, &recording->symbols);
		source->invalid |= !frames[i];
	}
	cut = is_cut ? take_cut(source) : CUT_NONE;
	source->invalid |= id != recording->stacks.nr + 1;
	if (source->invalid)
		return;

	stack = map_get(&recording->stacks, &id, sizeof(id),
			sizeof(*stack) + nr * sizeof(void *));
	stack->cut = cut;
	stack->nr_frames = nr;
	stack->frames = (void *)(stack + 1);
	memcpy(stack->frames, frames, nr * sizeof(void *));
}

bool take_wait(struct source *source, const struct recording *recording,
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
	return wait_type_name(wait->type) || type_is_moment(wait->type);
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

void take_clocks(struct source *source, struct recording *recording)
{
	struct epoch *last = &recording->epochs[recording->nr_epochs - 1];
	struct clock_reading reading;

	reading.ns = take(source, RECORD_MAX_TIME);
	reading.realtime_ns = take(source, INT64_MAX);
	if (source->invalid)
		return;
	if (wall_offset_ns(reading) == last->wall_offset_ns)
		last->until_ns = reading.ns;
	else
		*APPEND(recording->epochs, recording->nr_epochs) =
			(struct epoch){ reading.ns, reading.ns,
					wall_offset_ns(reading) };
}

void take_progress(struct source *source, struct recording_progress *kept)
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

bool take_end(struct recording *recording, const uint8_t *bytes, size_t size)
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
