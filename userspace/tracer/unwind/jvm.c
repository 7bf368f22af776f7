// SPDX-License-Identifier: GPL-2.0
/*
 * On x86-64 and arm64 alike, every frame ends with its caller's frame pointer and
 * the return address. The interpreter and the call stub keep the frame pointer
 * there. Compiled code uses that register for data, and has frames of a fixed size.
 *
 * A Java method is called only from a place that the JVM has a record of. A step
 * that leads anywhere else was wrong, and the stack is cut before it.
 */
#include "tracer/unwind/jvm.h"

#include <stdlib.h>

#include "tracer/unwind/jvm_cache.h"
#include "tracer/unwind/jvm_names.h"

#define WORD sizeof(uint64_t)
/* The caller's frame pointer, and the return address. */
#define LINK_BYTES (2 * WORD)
/* A frame that is new to us takes about 40, and 11 for each inlined method. */
#define MAX_READS_PER_WALK 8192

/* The words below an interpreted frame's frame pointer, from the lowest. */
struct interpreter_slots {
	uint64_t method;
	/* 0 unless the frame is in a call of another Java method. */
	uint64_t last_sp;
	uint64_t caller_sp;
};

struct jvm {
	uint32_t pid;
	struct jvm_layout layout;
	struct jvm_code code;
	/* Known once it has been met. It is never freed. */
	uint64_t interpreter_start, interpreter_end;
};

struct walk {
	struct jvm *jvm;
	struct jvm_reader reader;
	const struct cursor *cursor;
	uint64_t pc, sp, fp;
	bool interrupted;
	/* The last frame was a stub's; was a method's; was the call stub's. */
	bool past_stub, past_method, has_left;
	const struct symbol **frames;
	size_t nr;
	/* How many frames to keep if a step goes wrong; 0 for all. */
	size_t nr_certain;
};

struct jvm *jvm_new(struct image *image, struct origin origin, uint64_t bias)
{
	struct jvm *jvm = xcalloc(1, sizeof(*jvm));
	struct jvm_reader reader = { &jvm->layout, origin.pid,
				     MAX_READS_PER_WALK };

	jvm->pid = origin.pid;
	if (jvm_layout_read(&jvm->layout, image, origin, bias) &&
	    jvm_code_read(&jvm->code, &reader))
		return jvm;
	free(jvm);
	return NULL;
}

void jvm_free(struct jvm *jvm)
{
	if (jvm)
		jvm_forget(&jvm->code);
	free(jvm);
}

bool jvm_holds(const struct jvm *jvm, const struct cursor *cursor)
{
	return cursor->abi->word_bytes == WORD &&
	       jvm_heap_of(&jvm->code, cursor->regs[cursor->abi->pc]);
}

static enum stack_cut load(const struct walk *walk, uint64_t address,
			   void *value, size_t size)
{
	const struct sample *sample = walk->cursor->sample;
	const uint64_t at = address - walk->cursor->stack_start;

	if (address < walk->sp || address % WORD ||
	    address - walk->sp > LIKELY_FRAME_BYTES)
		return CUT_GENERATED;
	if (at > sample->stack_size || sample->stack_size - at < size)
		return CUT_STACK_SIZE;
	memcpy(value, sample->stack + at, size);
	return CUT_NONE;
}

static const struct jvm_answer *
ask(struct walk *walk, enum jvm_question question, uint64_t address)
{
	if (question != ASK_METHOD && !jvm_heap_of(&walk->jvm->code, address))
		return NULL;
	return jvm_ask(&walk->jvm->code, &walk->reader, question, address,
		       walk->cursor->sample->time_ns);
}

static enum stack_cut add_frames(struct walk *walk,
				 const struct jvm_answer *answer)
{
	for (size_t i = 0; i < answer->site.nr_frames; i++) {
		if (walk->nr == STACK_MAX_FRAMES)
			return CUT_FRAMES;
		walk->frames[walk->nr++] = answer->frames[i];
	}
	return CUT_NONE;
}

static enum stack_cut follow_link(struct walk *walk, uint64_t address,
				  uint64_t caller_sp)
{
	uint64_t link[2];
	const enum stack_cut cut = load(walk, address, link, sizeof(link));

	if (cut)
		return cut;
	if (caller_sp <= walk->sp)
		return CUT_GENERATED;
	walk->fp = link[0];
	walk->pc = link[1] & walk->cursor->abi->address_mask;
	walk->sp = caller_sp;
	walk->interrupted = false;
	return CUT_NONE;
}

static enum stack_cut step_interpreted(struct walk *walk)
{
	const struct jvm_answer *answer;
	struct interpreter_slots slots;
	const enum stack_cut cut =
		load(walk, walk->fp - sizeof(slots), &slots, sizeof(slots));

	if (cut)
		return cut;
	/*
	 * While a frame is built or removed, the frame pointer may be that of any
	 * older frame. That one is in a call, and the innermost is not.
	 */
	if (walk->past_method ? !slots.last_sp :
				!walk->past_stub && slots.last_sp)
		return CUT_GENERATED;
	answer = ask(walk, ASK_METHOD, slots.method);
	if (!answer)
		return CUT_GENERATED;
	walk->past_method = true;
	return add_frames(walk, answer) ?:
		       follow_link(walk, walk->fp, slots.caller_sp);
}

static enum stack_cut step_by_size(struct walk *walk,
				   const struct jvm_answer *answer)
{
	const struct jvm_site *site = &answer->site;
	const uint64_t link = walk->sp + site->frame_bytes - LINK_BYTES;
	const enum stack_cut cut = add_frames(walk, answer);

	if (cut)
		return cut;
	/* A wrapper does keep a frame pointer, which tells if its frame is whole. */
	if (!site->frame_bytes || (site->kind == SITE_WRAPPER &&
				   !walk->past_method && walk->fp != link))
		return CUT_GENERATED;
	if (site->kind == SITE_BETWEEN)
		walk->nr_certain = walk->nr;
	walk->past_stub = site->kind == SITE_STUB;
	walk->past_method = !walk->past_stub;
	return follow_link(walk, link, link + LINK_BYTES);
}

static enum stack_cut step_deoptimized(struct walk *walk, struct jvm_site site)
{
	const struct jvm_answer *answer;
	uint64_t pc;
	const enum stack_cut cut =
		load(walk, walk->sp + site.saved_pc_offset, &pc, sizeof(pc));

	if (cut)
		return cut;
	answer = ask(walk, ASK_RETURN_ADDRESS, pc);
	if (!answer || answer->site.kind != SITE_SAFEPOINT ||
	    answer->site.start != site.start)
		return CUT_GENERATED;
	return step_by_size(walk, answer);
}

static bool is_interpreting(const struct walk *walk)
{
	return walk->pc >= walk->jvm->interpreter_start &&
	       walk->pc < walk->jvm->interpreter_end;
}

static enum stack_cut step(struct walk *walk)
{
	struct jvm *jvm = walk->jvm;
	const struct jvm_answer *answer;
	uint64_t link[2];

	if (is_interpreting(walk))
		return step_interpreted(walk);
	answer =
		ask(walk,
		    walk->interrupted ? ASK_INTERRUPTED_PC : ASK_RETURN_ADDRESS,
		    walk->pc);
	if (!answer)
		return CUT_GENERATED;

	switch (answer->site.kind) {
	case SITE_INTERPRETER:
		jvm->interpreter_start = answer->site.start;
		jvm->interpreter_end = answer->site.end;
		return step_interpreted(walk);
	case SITE_CALL_STUB:
		walk->has_left = true;
		return add_frames(walk, answer) ?:
			       load(walk, walk->fp, link, sizeof(link));
	case SITE_DEOPTIMIZED:
		return step_deoptimized(walk, answer->site);
	case SITE_STUB:
	case SITE_BETWEEN:
		return walk->past_method ? CUT_GENERATED :
					   step_by_size(walk, answer);
	case SITE_WRAPPER:
	case SITE_SAFEPOINT:
		break;
	}
	return step_by_size(walk, answer);
}

enum stack_cut jvm_unwind(struct jvm *jvm, struct cursor *cursor,
			  const struct symbol **frames, size_t *nr)
{
	const struct abi *abi = cursor->abi;
	struct walk walk = {
		.jvm = jvm,
		.reader = { &jvm->layout, jvm->pid, MAX_READS_PER_WALK },
		.cursor = cursor,
		.pc = cursor->regs[abi->pc],
		.sp = cursor->regs[abi->sp],
		.fp = cursor->regs[abi->fp],
		.interrupted = cursor->interrupted,
		.frames = frames,
		.nr = *nr,
	};
	enum stack_cut cut;

	/* Each step adds a frame, so this ends. */
	do
		cut = step(&walk);
	while (!cut && !walk.has_left);

	/* Between safepoints, a frame may be larger than the JVM says. */
	if (cut == CUT_GENERATED && walk.nr_certain)
		walk.nr = walk.nr_certain;
	if (walk.nr == *nr && *nr < STACK_MAX_FRAMES && is_interpreting(&walk))
		frames[walk.nr++] = jvm_named_frame("Interpreter");
	*nr = walk.nr;
	if (cut)
		return cut;

	cursor->regs[abi->pc] = walk.pc;
	cursor->regs[abi->sp] = walk.sp;
	cursor->regs[abi->fp] = walk.fp;
	cursor->interrupted = false;
	return cursor_step(cursor, NULL) == STEP_TAKEN ? CUT_NONE :
							 CUT_GENERATED;
}
