// SPDX-License-Identifier: GPL-2.0
/*
 * The code cache is a few heaps of blobs. A compiled method's blob, an nmethod,
 * has a sorted table of the pcs at which the JVM may look at its frame. Each leads
 * to a chain of scopes, one for each method that is inlined there.
 */
#include "tracer/unwind/jvm_code.h"

#include "tracer/unwind/jvm_machine.h"
#include "tracer/unwind/jvm_names.h"

#define FREE_SEGMENT 0xff
#define MAX_FRAME_WORDS (1 << 16)
/* A method that is entered in mid-loop builds its frame within this many bytes. */
#define OSR_PROLOGUE_BYTES 64
#define NUMBER_MAX_BYTES 5

/* The addresses of an nmethod's parts. */
struct debug_info {
	uint64_t pcs, pcs_end, scopes, metadata;
};

static void add_heap(struct jvm_code *code, struct jvm_reader *reader,
		     uint64_t heap)
{
	const uint64_t memory = heap + jvm_offset(reader, JVM_HEAP_MEMORY);
	const uint64_t map = heap + jvm_offset(reader, JVM_HEAP_SEGMENT_MAP);
	const uint64_t shift =
		jvm_get(reader, heap, JVM_HEAP_SEGMENT_SHIFT, NULL);

	reader->failed |= !shift || shift > 16;
	code->heaps[code->nr_heaps++] = (struct jvm_heap){
		.start = jvm_get(reader, memory, JVM_SPACE_START, NULL),
		.end = jvm_get(reader, memory, JVM_SPACE_END, NULL),
		.segment_map = jvm_get(reader, map, JVM_SPACE_START, NULL),
		.segment_shift = shift,
	};
}

bool jvm_code_read(struct jvm_code *code, struct jvm_reader *reader)
{
	/* It is made after the heaps, so they are whole if it is there. */
	*code = (struct jvm_code){
		.call_stub_return =
			jvm_get(reader, 0, JVM_CALL_STUB_RETURN, NULL)
	};
	if (jvm_has(reader, JVM_HEAPS)) {
		const uint64_t list = jvm_get(reader, 0, JVM_HEAPS, NULL);
		const uint64_t nr =
			jvm_get(reader, list, JVM_ARRAY_LENGTH, NULL);
		const uint64_t heaps =
			jvm_get(reader, list, JVM_ARRAY_DATA, NULL);

		for (size_t i = 0; i < nr && i < JVM_MAX_HEAPS; i++)
			add_heap(code, reader,
				 jvm_word(reader, heaps + i * sizeof(uint64_t),
					  NULL));
		code->avoids_zero = jvm_get(reader, 0, JVM_VERSION, NULL) >= 20;
	} else {
		/* Release 8, which gives its version as 25. */
		add_heap(code, reader, jvm_get(reader, 0, JVM_ONLY_HEAP, NULL));
	}
	code->unloads = jvm_unloads_find(*reader);
	return !reader->failed && jvm_heap_of(code, code->call_stub_return);
}

const struct jvm_heap *jvm_heap_of(const struct jvm_code *code, uint64_t pc)
{
	for (size_t i = 0; i < code->nr_heaps; i++)
		if (pc >= code->heaps[i].start && pc < code->heaps[i].end)
			return &code->heaps[i];
	return NULL;
}

/* The map has a byte for each segment: how far to go back towards its block. */
static uint64_t find_blob(const struct jvm_heap *heap,
			  struct jvm_reader *reader, uint64_t pc,
			  struct proof *proof)
{
	uint64_t segment = (pc - heap->start) >> heap->segment_shift, block;
	uint8_t back;

	do {
		jvm_read(reader, heap->segment_map + segment, &back, 1, NULL);
		reader->failed |= back == FREE_SEGMENT || back > segment;
		segment -= back;
	} while (back && !reader->failed);

	block = heap->start + (segment << heap->segment_shift);
	if (jvm_get(reader, block, JVM_BLOCK_USED, proof) != 1)
		reader->failed = true;
	return block + reader->layout->sizes[JVM_HEAP_BLOCK];
}

static uint64_t get_part(struct jvm_reader *reader, uint64_t blob,
			 enum jvm_field pointer, uint64_t base,
			 enum jvm_field offset)
{
	if (jvm_has(reader, pointer))
		return jvm_get(reader, blob, pointer, NULL);
	return base + jvm_get(reader, blob, offset, NULL);
}

/* Release 23 moved the tables out of the blob, and 25 the metadata. */
static struct debug_info find_debug_info(struct jvm_reader *reader,
					 uint64_t blob)
{
	const bool apart = jvm_has(reader, JVM_NMETHOD_IMMUTABLE);
	const uint64_t base =
		apart ? jvm_get(reader, blob, JVM_NMETHOD_IMMUTABLE, NULL) :
			blob;
	struct debug_info info;

	info.pcs = base + jvm_get(reader, blob, JVM_NMETHOD_PCS_OFFSET, NULL);
	info.scopes = get_part(reader, blob, JVM_NMETHOD_SCOPES, base,
			       JVM_NMETHOD_SCOPES_OFFSET);
	info.pcs_end = apart ? info.scopes :
			       base + jvm_get(reader, blob,
					      JVM_NMETHOD_PCS_END_OFFSET, NULL);
	if (jvm_has(reader, JVM_BLOB_MUTABLE)) {
		info.metadata = jvm_get(reader, blob, JVM_BLOB_MUTABLE, NULL);
		info.metadata +=
			jvm_get(reader, blob, JVM_BLOB_RELOCATION_SIZE, NULL);
	} else {
		info.metadata = blob + jvm_get(reader, blob,
					       JVM_NMETHOD_METADATA_OFFSET,
					       NULL);
		if (apart)
			info.metadata += jvm_get(reader, blob,
						 JVM_BLOB_DATA_OFFSET, NULL);
	}
	return info;
}

/* The innermost scope at exactly that offset in the code, or 0. */
static uint32_t find_scope(struct jvm_reader *reader,
			   const struct debug_info *info, int64_t offset)
{
	const size_t size = reader->layout->sizes[JVM_PC_DESC];
	uint64_t low = 0, high = (info->pcs_end - info->pcs) / size;

	while (low < high && !reader->failed) {
		const uint64_t middle = low + (high - low) / 2;
		const uint64_t entry = info->pcs + middle * size;
		const int64_t found =
			(int64_t)jvm_get(reader, entry, JVM_PC_OFFSET, NULL);

		if (found == offset)
			return jvm_get(reader, entry, JVM_PC_SCOPE, NULL);
		if (found < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

/* Each byte counts 64 times the one before. The first under 192 is the last. */
static uint32_t take_number(const uint8_t **next, bool avoids_zero)
{
	uint32_t value = 0;

	for (unsigned int i = 0; i < NUMBER_MAX_BYTES; i++) {
		const uint32_t byte = *(*next)++;

		value += (byte - avoids_zero) << 6 * i;
		if (byte < 192)
			break;
	}
	return value;
}

/* A scope starts with its caller's scope and its method's index, from 1. */
static void read_scopes(struct jvm_site *site, const struct symbol **frames,
			const struct jvm_code *code, struct jvm_reader *reader,
			const struct debug_info *info, uint32_t scope,
			uint64_t outermost)
{
	uint64_t method = 0;

	while (scope && site->nr_frames < JVM_MAX_INLINED && !reader->failed) {
		uint8_t bytes[2 * NUMBER_MAX_BYTES];
		const uint8_t *next = bytes;
		uint64_t index;

		jvm_read(reader, info->scopes + scope, bytes, sizeof(bytes),
			 NULL);
		scope = take_number(&next, code->avoids_zero);
		index = take_number(&next, code->avoids_zero);
		method = jvm_word(
			reader, info->metadata + (index - 1) * sizeof(uint64_t),
			NULL);
		frames[site->nr_frames++] =
			jvm_method_frame(reader, method, NULL);
	}
	/* This also keeps an encoding that we do not know from giving names. */
	reader->failed |= scope || method != outermost;
}

static struct jvm_window read_window(struct jvm_reader *reader, uint64_t pc)
{
	struct jvm_window window;

	jvm_read(reader, pc - JVM_CODE_BEFORE, &window, sizeof(window), NULL);
	return window;
}

/* For a pc that has no scope. @offset is from the start of the code. */
static bool frame_is_built(struct jvm_reader *reader, uint64_t blob,
			   uint64_t pc, uint64_t offset, bool interrupted)
{
	const struct jvm_window window = read_window(reader, pc);

	/* The JVM writes -1 for never. */
	if (offset < jvm_get(reader, blob, JVM_BLOB_FRAME_COMPLETE, NULL))
		return false;
	return !interrupted ||
	       (pc - jvm_get(reader, blob, JVM_NMETHOD_OSR_ENTRY, NULL) >=
			OSR_PROLOGUE_BYTES &&
		!jvm_may_be_leaving(&window));
}

static void read_nmethod(struct jvm_site *site, const struct symbol **frames,
			 const struct jvm_code *code, struct jvm_reader *reader,
			 uint64_t pc, bool interrupted, struct proof *proof)
{
	const uint64_t blob = site->start;
	const uint64_t id = jvm_get(reader, blob, JVM_NMETHOD_ID, proof);
	const uint64_t method =
		jvm_get(reader, blob, JVM_NMETHOD_METHOD, proof);
	const uint64_t start = get_part(reader, blob, JVM_BLOB_CODE, blob,
					JVM_BLOB_CODE_OFFSET);
	const bool in_stubs =
		pc - blob >=
		jvm_get(reader, blob, JVM_NMETHOD_STUB_OFFSET, NULL);

	reader->failed |= pc < start || id > INT32_MAX;
	if (site->kind != SITE_WRAPPER && !interrupted) {
		const struct debug_info info = find_debug_info(reader, blob);
		const uint32_t scope =
			find_scope(reader, &info, (int64_t)(pc - start));

		if (scope) {
			site->kind = SITE_SAFEPOINT;
			read_scopes(site, frames, code, reader, &info, scope,
				    method);
			return;
		}
		if (in_stubs) {
			site->kind = SITE_DEOPTIMIZED;
			site->saved_pc_offset = jvm_get(
				reader, blob, JVM_NMETHOD_SAVED_PC, NULL);
			return;
		}
	}
	frames[site->nr_frames++] = jvm_method_frame(reader, method, NULL);
	if ((site->kind != SITE_WRAPPER && in_stubs) ||
	    !frame_is_built(reader, blob, pc, pc - start, interrupted))
		site->frame_bytes = 0;
}

static enum jvm_site_kind kind_of_blob(const char *name)
{
	if (streq(name, "nmethod"))
		return SITE_BETWEEN;
	if (streq(name, "native nmethod"))
		return SITE_WRAPPER;
	return streq(name, "Interpreter") ? SITE_INTERPRETER : SITE_STUB;
}

void jvm_site_read(struct jvm_site *site,
		   const struct symbol *frames[JVM_MAX_INLINED],
		   const struct jvm_code *code, struct jvm_reader *reader,
		   uint64_t pc, bool interrupted, struct proof *proof)
{
	const uint64_t blob =
		find_blob(jvm_heap_of(code, pc), reader, pc, proof);
	const uint64_t size = jvm_get(reader, blob, JVM_BLOB_SIZE, proof);
	const uint64_t words =
		jvm_get(reader, blob, JVM_BLOB_FRAME_WORDS, proof);
	char name[128];

	jvm_text(reader, jvm_get(reader, blob, JVM_BLOB_NAME, proof), name,
		 sizeof(name));
	reader->failed |= pc - blob >= size || size > INT32_MAX || !*name;
	*site = (struct jvm_site){
		.kind = kind_of_blob(name),
		.frame_bytes =
			words < MAX_FRAME_WORDS ? words * sizeof(uint64_t) : 0,
		.start = blob,
		.end = blob + size,
	};
	if (reader->failed)
		return;

	if (site->kind == SITE_BETWEEN || site->kind == SITE_WRAPPER) {
		read_nmethod(site, frames, code, reader, pc, interrupted,
			     proof);
	} else {
		frames[site->nr_frames++] = jvm_named_frame(name);
		if (pc == code->call_stub_return && !interrupted)
			site->kind = SITE_CALL_STUB;
		/* These two replace the frames above them while they run. */
		if (interrupted || streq(name, "DeoptimizationBlob") ||
		    streq(name, "UncommonTrapBlob"))
			site->frame_bytes = 0;
	}

	if (site->frame_bytes && !interrupted &&
	    (site->kind == SITE_STUB || site->kind == SITE_BETWEEN)) {
		const struct jvm_window window = read_window(reader, pc);

		site->frame_bytes += jvm_bytes_pushed(&window);
	}
}
