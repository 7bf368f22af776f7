// SPDX-License-Identifier: GPL-2.0
#include "tracer/recording/writer.h"

#include <stdlib.h>

#include "tracer/map.h"
#include "tracer/recording/format.h"

#define MAX_HEADER_BYTES 8

struct writer {
	FILE *out;
	/* The values are the ids that the file knows them by. */
	struct map threads, symbols, stacks, cgroups;
	/* By tid, to spare most waits the hashing of two whole threads. */
	struct recent_thread {
		struct thread thread;
		uint64_t id;
	} recent[256];
	uint64_t earliest_ns;
	size_t size;
	/* A record's type and size are put before it once that is known. */
	uint8_t bytes[MAX_HEADER_BYTES + RECORD_MAX_BYTES];
};

static size_t encode(uint8_t *out, uint64_t value)
{
	size_t size = 0;

	for (; __builtin_expect(value > 0x7f, 0); value >>= 7)
		out[size++] = (uint8_t)value | 0x80;
	out[size++] = (uint8_t)value;
	return size;
}

static void put(struct writer *writer, uint64_t value)
{
	writer->size +=
		encode(writer->bytes + MAX_HEADER_BYTES + writer->size, value);
}

/* So that certainty, like no chance, takes one byte. */
static uint64_t pack_chance(uint32_t chance)
{
	return chance ? LOCKSTAT_CERTAIN - chance + 1 : 0;
}

static void put_text(struct writer *writer, const char *text)
{
	const size_t len = min_u64(strlen(text), RECORD_MAX_TEXT);

	put(writer, len);
	memcpy(writer->bytes + MAX_HEADER_BYTES + writer->size, text, len);
	writer->size += len;
}

static void emit(struct writer *writer, enum record_type type)
{
	/* A type takes one byte, and a length one for each seven bits. */
	const size_t size =
		2 + (writer->size >= 1 << 7) + (writer->size >= 1 << 14);
	uint8_t *const start = writer->bytes + MAX_HEADER_BYTES - size;

	*start = type;
	encode(start + 1, writer->size);
	fwrite_unlocked(start, 1, size + writer->size, writer->out);
	writer->size = 0;
}

struct writer *writer_new(FILE *out, const struct recording_head *head)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->out = out;
	writer->earliest_ns = RECORD_MAX_TIME;
	fprintf(out, RECORDING_MAGIC " %d\n", RECORDING_VERSION);
	put_text(writer, head->program_version);
	put_text(writer, head->host);
	put_text(writer, head->kernel);
	put(writer, head->flags);
	put(writer, head->start_ns);
	put(writer, head->realtime_ns);
	put(writer, head->min_ns);
	put(writer, head->sample_period);
	put(writer, head->host_cpus);
	put(writer, head->usable_cpus);
	put(writer, head->scope_kind);
	put_text(writer, head->scope);
	put(writer, head->scope_row);
	put(writer, (uint64_t)head->clock_offset_ns);
	put(writer, head->stack_rate);
	emit(writer, RECORD_HEAD);
	return writer;
}

/* Sets *@id to that of @key, and returns whether it has yet to be written. */
MAP_INLINE bool assign_id(struct map *ids, const void *key, size_t size,
			  uint64_t *id)
{
	uint64_t *kept = map_get(ids, key, size, sizeof(*kept));
	const bool added = !*kept;

	if (added)
		*kept = ids->nr;
	*id = *kept;
	return added;
}

bool writer_cgroup(struct writer *writer, const struct recorded_cgroup *cgroup)
{
	uint64_t id;

	if (!assign_id(&writer->cgroups, &cgroup->row, sizeof(cgroup->row),
		       &id))
		return false;
	put(writer, cgroup->row);
	put(writer, cgroup->parent_row);
	put_text(writer, cgroup->path);
	put(writer, cgroup->quota_ns);
	put(writer, cgroup->period_ns);
	put(writer, cgroup->burst_ns);
	for (size_t i = 0; i < ARRAY_SIZE(cgroup->k8s); i++)
		put_text(writer, cgroup->k8s[i] ?: "");
	emit(writer, RECORD_CGROUP);
	return true;
}

static uint64_t write_thread_once(struct writer *writer,
				  const struct thread *thread)
{
	uint64_t id;

	if (!assign_id(&writer->threads, thread, sizeof(*thread), &id))
		return id;
	put(writer, id);
	put(writer, thread->pid);
	put(writer, thread->tid);
	put(writer, thread->ns_pid);
	put(writer, thread->ns_tid);
	put(writer, thread->flags);
	put(writer, thread->cpus);
	put_text(writer, thread->comm);
	put_text(writer, thread->process);
	emit(writer, RECORD_THREAD);
	return id;
}

static uint64_t define_thread(struct writer *writer,
			      const struct thread *thread)
{
	struct recent_thread *recent =
		&writer->recent[thread->tid % ARRAY_SIZE(writer->recent)];

	if (!recent->id ||
	    memcmp(&recent->thread, thread, sizeof(*thread)) != 0)
		*recent = (struct recent_thread){
			*thread, write_thread_once(writer, thread)
		};
	return recent->id;
}

static void write_symbol(struct writer *writer, const struct symbol *symbol,
			 uint64_t id)
{
	put(writer, id);
	put(writer, symbol->kind);
	put_text(writer, symbol->name);
	put_text(writer, symbol->file);
	put(writer, symbol->address);
	put(writer, symbol->offset);
	put(writer, symbol->size);
	if (symbol->kind == SYMBOL_SHARED) {
		put(writer, symbol->device);
		put(writer, symbol->inode);
	}
	emit(writer, RECORD_SYMBOL);
}

static uint64_t define_symbol(struct writer *writer,
			      const struct symbol *symbol)
{
	uint64_t id = 0;

	if (symbol && assign_id(&writer->symbols, &symbol, sizeof(void *), &id))
		write_symbol(writer, symbol, id);
	return id;
}

void writer_rename(struct writer *writer, const struct symbol *symbol)
{
	const uint64_t *id =
		map_find(&writer->symbols, &symbol, sizeof(void *));

	if (id)
		write_symbol(writer, symbol, *id);
}

static void write_stack(struct writer *writer, const struct stack *stack,
			uint64_t id)
{
	const size_t nr = min_u64(stack->nr_frames, STACK_MAX_FRAMES);
	uint64_t frames[STACK_MAX_FRAMES];

	for (size_t i = 0; i < nr; i++)
		frames[i] = define_symbol(writer, stack->frames[i]);

	put(writer, id);
	put(writer, !!stack->cut);
	put(writer, nr);
	for (size_t i = 0; i < nr; i++)
		put(writer, frames[i]);
	if (stack->cut > CUT_UNKNOWN)
		put(writer, stack->cut);
	emit(writer, RECORD_STACK);
}

static inline uint64_t define_stack(struct writer *writer,
				    const struct stack *stack)
{
	uint64_t id = 0;

	if (stack && assign_id(&writer->stacks, &stack, sizeof(void *), &id))
		write_stack(writer, stack, id);
	return id;
}

void writer_wait(struct writer *writer, const struct wait *wait)
{
	const uint64_t thread = define_thread(writer, &wait->thread);
	const uint64_t waker =
		wait->waker.tid ? define_thread(writer, &wait->waker) : 0;
	const uint64_t stack = define_stack(writer, wait->stack);
	const uint64_t kernel_stack = define_stack(writer, wait->kernel_stack);
	const uint64_t waker_stack = define_stack(writer, wait->waker_stack);
	const uint64_t place = define_symbol(writer, wait->place);
	const uint64_t fields[] = {
		wait->type,
		wait->flags,
		wait->cpu,
		wait->start_ns,
		wait_asleep_ns(wait),
		wait_queued_ns(wait),
		wait->throttled_ns,
		wait->convoy_throttled_ns,
		wait->convoy_preempted_ns,
		wait->address,
		wait->cgroup_row,
		wait->culprit_row,
		wait->culprit_ns,
		thread,
		waker,
		stack,
		kernel_stack,
		waker_stack,
		place,
		pack_chance(wait->chance),
		pack_chance(wait->waker_chance),
		wait->holder_tid,
		wait->cue_ns,
	};
	uint8_t *const start = writer->bytes + MAX_HEADER_BYTES, *end = start;

	/* put() would store and load the size for each. */
#pragma GCC unroll 32
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		end += encode(end, fields[i]);
	writer->size = end - start;
	writer->earliest_ns = min_u64(writer->earliest_ns, wait->start_ns);
	emit(writer, RECORD_WAIT);
}

void writer_clocks(struct writer *writer, struct clock_reading reading)
{
	put(writer, reading.ns);
	put(writer, reading.realtime_ns);
	emit(writer, RECORD_CLOCKS);
}

static void write_progress(struct writer *writer, enum record_type type,
			   const struct recording_progress *progress)
{
	put(writer, progress->end_ns);
	put(writer, progress->lost_waits);
	put(writer, progress->lost_stacks);
	put(writer, progress->dropped_waits);
	if (type == RECORD_END)
		put(writer, writer->earliest_ns);
	emit(writer, type);
}

void writer_progress(struct writer *writer,
		     const struct recording_progress *progress)
{
	write_progress(writer, RECORD_PROGRESS, progress);
}

void writer_end(struct writer *writer,
		const struct recording_progress *progress)
{
	write_progress(writer, RECORD_END, progress);
	map_free(&writer->threads, NULL);
	map_free(&writer->symbols, NULL);
	map_free(&writer->stacks, NULL);
	map_free(&writer->cgroups, NULL);
	free(writer);
}
