// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/process.h"

#include <stdlib.h>

#include "common/clock.h"
#include "tracer/map.h"
#include "tracer/unwind/image.h"
#include "tracer/unwind/jvm.h"
#include "tracer/unwind/tableless.h"

/* Looking for moved code takes at most one part in so many of our time. */
#define SURVEY_REST 10

static struct map stacks, shared_words;

static bool is_generated(const struct region *region)
{
	if (!region->inode)
		return !region_is_vdso(region);
	return region->shared || skip_prefix(region->path, "/anon_hugepage");
}

static struct origin origin_of(const struct process *process,
			       const struct mapping *mapping)
{
	return (struct origin){ &mapping->region, process->pid,
				process->parent_pid };
}

/* NULL unless the mapping is code from a file. */
static struct image *image_of(struct process *process, struct mapping *mapping)
{
	const struct region *region = &mapping->region;

	if (!mapping->image && region->executable && !is_generated(region)) {
		mapping->image = image_get(origin_of(process, mapping));
		mapping->bias = image_bias(mapping->image, region);
		process->go |= image_is_go(mapping->image);
	}
	return mapping->image;
}

static struct mapping *add(struct process *process, const struct region *region)
{
	if (region_is_libjvm(region))
		process->libjvm = region->start;
	return space_add(&process->space, region);
}

void process_map(struct process *process, const struct region *region,
		 bool read_now)
{
	struct mapping *mapping = add(process, region);

	if (mapping && read_now)
		image_of(process, mapping);
}

void process_read_maps(struct process *process)
{
	struct maps maps = maps_read(process->pid);

	if (maps.nr)
		process->space.nr = 0;
	for (size_t i = 0; i < maps.nr; i++)
		add(process, &maps.regions[i]);
	maps_free(&maps);
}

void process_read_program(struct process *process)
{
	for (size_t i = 0; i < process->space.nr; i++)
		if (image_of(process, &process->space.mappings[i]))
			break;
}

void process_inherit(struct process *child, const struct process *parent)
{
	child->parent_pid = parent->pid;
	child->go = parent->go;
	memcpy(child->comm, parent->comm, sizeof(child->comm));
	space_copy(&child->space, &parent->space);
}

void process_clear(struct process *process, struct writer *writer)
{
	if (process->jit)
		jit_finish(process->jit, process->ns_pid, writer);
	free(process->space.mappings);
	process->space = (struct address_space){ 0 };
	process->jit = NULL;
	process->go = false;
	jvm_free(process->jvm);
	process->jvm = NULL;
	process->libjvm = 0;
	python_clear(&process->python);
	process->jvm_tries = process->surveys = (struct backoff){ 0 };
}

const struct stack *stack_intern(const struct symbol **frames, size_t nr,
				 enum stack_cut cut)
{
	uintptr_t key[STACK_MAX_FRAMES + 1];
	struct stack *stack;

	if (!nr)
		return NULL;
	memcpy(key, frames, nr * sizeof(*key));
	key[nr] = cut;
	stack = map_get(&stacks, key, (nr + 1) * sizeof(*key), sizeof(*stack));
	*stack = (struct stack){ cut, nr, (void *)map_key(stack) };
	return stack;
}

/* Whether the step that failed needed a part of the stack that was not copied. */
static bool ran_out(const struct cursor *cursor,
		    const struct frame_rules *rules)
{
	const uint64_t end = cursor->stack_start + cursor->sample->stack_size;
	const struct abi *abi = cursor->abi;

	if (!rules || !rules->known)
		return cursor->regs[abi->fp] + 2 * abi->word_bytes - end - 1 <
		       LIKELY_FRAME_BYTES;
	return rules->cfa.kind == RECIPE_COMPUTED &&
	       rules->cfa.base < NR_REGS &&
	       cursor->regs[rules->cfa.base] + rules->cfa.offset > end;
}

/* For a cursor in generated code. */
static bool is_in_jvm(struct process *process, const struct cursor *cursor)
{
	if (!process->jvm && process->libjvm &&
	    backoff_allows(&process->jvm_tries, cursor->sample->time_ns)) {
		struct mapping *library =
			space_find(&process->space, process->libjvm);

		if (library && image_of(process, library))
			process->jvm = jvm_new(library->image,
					       origin_of(process, library),
					       library->bias);
	}
	return process->jvm && jvm_holds(process->jvm, cursor);
}

/* The mapping at the cursor, after a look for moved code if it may be that. */
static struct mapping *find_code(struct process *process,
				 const struct cursor *cursor)
{
	const uint64_t address = cursor_address(cursor);
	struct mapping *mapping = space_find(&process->space, address);
	uint64_t start_ns;

	if (mapping && mapping->region.executable &&
	    (mapping->surveyed || !region_may_be_copy(&mapping->region) ||
	     (is_generated(&mapping->region) && is_in_jvm(process, cursor))))
		return mapping;
	if (!backoff_allows(&process->surveys, cursor->sample->time_ns))
		return mapping;

	start_ns = monotonic_ns();
	space_find_moved_text(&process->space, process->pid);
	mapping = space_find(&process->space, address);
	/* A process that moves code may do so again, but cannot keep us busy. */
	if (mapping && !is_generated(&mapping->region))
		process->surveys.pause_ns =
			SURVEY_REST * (monotonic_ns() - start_ns);
	return mapping;
}

static const struct symbol *generated_frame(struct process *process,
					    uint64_t address)
{
	process->jit = process->jit ?: jit_new(process->pid);
	return jit_frame(process->jit, address);
}

static struct code code_of(struct process *process, struct mapping *mapping)
{
	const struct image *image = image_of(process, mapping);

	return (struct code){ origin_of(process, mapping), image,
			      mapping->bias };
}

/* Go keeps frame pointers, and its own rules about registers and the stack. */
static bool needs_reading(const struct code *code,
			  const struct frame_rules *rules)
{
	return !rules || (!rules->known && !image_is_go(code->image));
}

const struct stack *process_unwind(struct process *process,
				   const struct sample *sample)
{
	const struct symbol *frames[STACK_MAX_FRAMES];
	/* What is to blame if the last step has led nowhere. */
	enum stack_cut doubt = CUT_UNMAPPED;
	struct cursor cursor;
	size_t nr = 0;

	if (!cursor_start(&cursor, sample))
		return NULL;
	while (nr < STACK_MAX_FRAMES) {
		const uint64_t address = cursor_address(&cursor);
		struct mapping *mapping = find_code(process, &cursor);
		const struct frame_rules *rules = NULL;
		struct code code;
		enum step step;

		if (!mapping || !mapping->region.executable)
			return stack_intern(frames, nr, doubt);
		code = code_of(process, mapping);
		if (!tableless_confirm(&cursor, &code))
			return stack_intern(frames, nr, doubt);
		if (code.image) {
			const struct spot *spot =
				image_spot(mapping->image, code.origin,
					   address - mapping->bias);

			frames[nr] = python_frame(&process->python, &cursor,
						  &code, &spot->symbol,
						  sample->time_ns);
			nr += !!frames[nr];
			if (nr == STACK_MAX_FRAMES)
				break;
			frames[nr++] = &spot->symbol;
			rules = &spot->rules;
		} else if (is_in_jvm(process, &cursor)) {
			const enum stack_cut cut =
				jvm_unwind(process->jvm, &cursor, frames, &nr);

			if (!nr)
				frames[nr++] =
					generated_frame(process, address);
			if (cut)
				return stack_intern(frames, nr, cut);
			doubt = CUT_GENERATED;
			continue;
		} else {
			frames[nr++] = generated_frame(process, address);
		}
		doubt = rules ? CUT_NO_TABLES : CUT_GENERATED;
		if (needs_reading(&code, rules))
			rules = tableless_rules(&cursor, &code);
		step = cursor_step(&cursor, rules);
		if (step == STEP_OUTERMOST)
			return stack_intern(frames, nr, CUT_NONE);
		if (step == STEP_FAILED)
			return stack_intern(frames, nr,
					    ran_out(&cursor, rules) ?
						    CUT_STACK_SIZE :
						    doubt);
		if (rules && rules->known && !rules->inferred)
			doubt = CUT_UNMAPPED;
	}
	return stack_intern(frames, nr, CUT_FRAMES);
}

static const struct symbol *shared_word(const struct region *region,
					uint64_t address)
{
	const uint64_t offset =
		LOCK_ALIGN(address) - region->start + region->offset;
	/* A System V segment's inode is its id, which any other may have too. */
	const uint64_t key[] = { region->device, region->inode, offset,
				 !!skip_prefix(region->path, "/SYSV") };
	struct symbol *word = MAP_GET(&shared_words, key, struct symbol);

	if (!word->name)
		*word = (struct symbol){ SYMBOL_SHARED,
					 "",
					 region->path,
					 offset,
					 .device = region->device,
					 .inode = region->inode };
	return word;
}

const struct symbol *process_place(struct process *process, uint64_t address,
				   bool may_be_shared)
{
	const size_t at = space_position(&process->space, address);

	if (at < process->space.nr) {
		const struct region *holder =
			&process->space.mappings[at].region;

		if (holder->start <= address && holder->shared)
			return may_be_shared ? shared_word(holder, address) :
					       NULL;
	}

	/* A file's data follows its code, and ends in anonymous memory. */
	for (size_t i = at; i--;) {
		struct mapping *mapping = &process->space.mappings[i];

		if (mapping->has_data && image_of(process, mapping))
			return image_lock(mapping->image,
					  origin_of(process, mapping),
					  address - mapping->bias);
	}
	return NULL;
}
