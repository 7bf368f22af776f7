// SPDX-License-Identifier: GPL-2.0
#include "trace/capture/process.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

#include "trace/capture/image.h"
#include "trace/capture/jvm.h"
#include "trace/capture/tableless.h"
#include "trace/map.h"

struct mapping {
	/* Its path is a key of @paths. */
	struct region region;
	/* For code from a file, once it has been needed. */
	struct image *image;
	uint64_t bias;
};

static struct map paths, stacks, shared_words;

/* The index of the first mapping that ends after @address. */
static size_t position(const struct process *process, uint64_t address)
{
	size_t low = 0, high = process->nr_mappings;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (process->mappings[middle].region.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct mapping *find(const struct process *process, uint64_t address)
{
	const size_t i = position(process, address);

	if (i == process->nr_mappings ||
	    process->mappings[i].region.start > address)
		return NULL;
	return &process->mappings[i];
}

static struct mapping *insert(struct process *process, size_t i,
			      struct mapping mapping)
{
	APPEND(process->mappings, process->nr_mappings);
	memmove(&process->mappings[i + 1], &process->mappings[i],
		(process->nr_mappings - 1 - i) * sizeof(mapping));
	process->mappings[i] = mapping;
	return &process->mappings[i];
}

static void split_at(struct process *process, uint64_t address)
{
	struct mapping *lower = find(process, address), upper;

	if (!lower || lower->region.start == address)
		return;
	upper = *lower;
	upper.region.offset += address - upper.region.start;
	upper.region.start = lower->region.end = address;
	insert(process, lower - process->mappings + 1, upper);
}

/* perf reports no munmap(): a mapping ends when another takes its place. */
static struct mapping *add(struct process *process, const struct region *region)
{
	struct mapping mapping = { *region };
	size_t first, end;

	split_at(process, region->start);
	split_at(process, region->end);
	first = position(process, region->start);
	end = position(process, region->end);
	if (first < end) {
		memmove(&process->mappings[first], &process->mappings[end],
			(process->nr_mappings - end) * sizeof(mapping));
		process->nr_mappings -= end - first;
	}
	if (!region->executable && !region->shared)
		return NULL;
	if (region_is_libjvm(region))
		process->libjvm = region->start;
	mapping.region.path =
		map_key(map_get(&paths, region->path, strlen(region->path), 0));
	return insert(process, first, mapping);
}

static bool is_generated(const struct region *region)
{
	if (!region->inode)
		return !region_is_vdso(region);
	return region->shared;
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

void process_map(struct process *process, const struct region *region,
		 bool read_now)
{
	struct mapping *mapping = add(process, region);

	if (mapping && read_now)
		image_of(process, mapping);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_region(char *line, struct region *region)
{
	unsigned int major, minor;
	char access[5];
	int length = 0;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line,
		   "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64
		   " %n",
		   &region->start, &region->end, access, &region->offset,
		   &major, &minor, &region->inode, &length) != 7)
		return false;
	region->device = makedev(major, minor);
	region->executable = strchr(access, 'x');
	region->shared = strchr(access, 's');
	region->path = line + length;
	return true;
}

void process_read_maps(struct process *process)
{
	char *name = xasprintf("/proc/%u/maps", process->pid), *line = NULL;
	FILE *file = fopen(name, "re");
	struct region region;
	size_t size = 0;

	for (bool first = true; file && getline(&line, &size, file) > 0;
	     first = false) {
		if (first)
			process->nr_mappings = 0;
		if (parse_region(line, &region))
			add(process, &region);
	}
	if (file)
		fclose(file);
	free(line);
	free(name);
}

void process_read_program(struct process *process)
{
	for (size_t i = 0; i < process->nr_mappings; i++)
		if (image_of(process, &process->mappings[i]))
			break;
}

void process_inherit(struct process *child, const struct process *parent)
{
	child->parent_pid = parent->pid;
	child->go = parent->go;
	memcpy(child->comm, parent->comm, sizeof(child->comm));
	for (size_t i = 0; i < parent->nr_mappings; i++)
		insert(child, i, parent->mappings[i]);
}

void process_clear(struct process *process, struct writer *writer)
{
	if (process->jit)
		jit_finish(process->jit, process->ns_pid, writer);
	free(process->mappings);
	process->mappings = NULL;
	process->nr_mappings = 0;
	process->jit = NULL;
	process->go = false;
	jvm_free(process->jvm);
	process->jvm = NULL;
	process->libjvm = 0;
	process->jvm_tries = (struct backoff){ 0 };
	python_clear(&process->python);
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
		struct mapping *library = find(process, process->libjvm);

		if (library && image_of(process, library))
			process->jvm = jvm_new(library->image,
					       origin_of(process, library),
					       library->bias);
	}
	return process->jvm && jvm_holds(process->jvm, cursor);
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
	return !code->image || (!rules->known && !image_is_go(code->image));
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
		struct mapping *mapping = find(process, address);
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
			if (frames[nr] && ++nr == STACK_MAX_FRAMES)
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
	const struct mapping *holder = find(process, address);

	if (holder && holder->region.shared)
		return may_be_shared ? shared_word(&holder->region, address) :
				       NULL;

	/* A file's data follows its code, and ends in anonymous memory. */
	for (size_t i = position(process, address); i--;) {
		struct mapping *mapping = &process->mappings[i];

		if (image_of(process, mapping))
			return image_lock(mapping->image,
					  origin_of(process, mapping),
					  address - mapping->bias);
	}
	return NULL;
}
