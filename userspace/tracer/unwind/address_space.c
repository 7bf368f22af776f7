// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/address_space.h"

#include <stdlib.h>

#include "tracer/unwind/image.h"

/* How many mappings of other code may lie between a file's code and its data. */
#define MAX_CODE_BETWEEN 4

static struct map paths;

size_t space_position(const struct address_space *space, uint64_t address)
{
	size_t low = 0, high = space->nr;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (space->mappings[middle].region.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct mapping *space_find(const struct address_space *space, uint64_t address)
{
	const size_t i = space_position(space, address);

	if (i == space->nr || space->mappings[i].region.start > address)
		return NULL;
	return &space->mappings[i];
}

static struct mapping *insert(struct address_space *space, size_t i,
			      struct mapping mapping)
{
	APPEND(space->mappings, space->nr);
	memmove(&space->mappings[i + 1], &space->mappings[i],
		(space->nr - 1 - i) * sizeof(mapping));
	space->mappings[i] = mapping;
	return &space->mappings[i];
}

static void split_at(struct address_space *space, uint64_t address)
{
	struct mapping *lower = space_find(space, address), upper;

	if (!lower || lower->region.start == address)
		return;
	upper = *lower;
	upper.region.offset += address - upper.region.start;
	upper.region.start = lower->region.end = address;
	insert(space, lower - space->mappings + 1, upper);
}

/* A loader maps a file's data after its code. @index is where @data would go. */
static void note_data(struct address_space *space, size_t index,
		      const struct region *data)
{
	for (size_t i = index; i && index - i <= MAX_CODE_BETWEEN; i--) {
		struct mapping *code = &space->mappings[i - 1];

		if (same_file(&code->region, data)) {
			code->has_data |= code->region.offset <= data->offset;
			return;
		}
	}
}

/* perf reports no munmap(): a mapping ends when another takes its place. */
struct mapping *space_add(struct address_space *space,
			  const struct region *region)
{
	struct mapping mapping = { *region };
	size_t first, end;

	split_at(space, region->start);
	split_at(space, region->end);
	first = space_position(space, region->start);
	end = space_position(space, region->end);
	if (first < end) {
		const struct mapping *old = &space->mappings[first];

		/* mprotect() is reported as a new mapping. */
		mapping.has_data = old->has_data &&
				   same_file(&old->region, region) &&
				   old->region.offset == region->offset;
		memmove(&space->mappings[first], &space->mappings[end],
			(space->nr - end) * sizeof(mapping));
		space->nr -= end - first;
	}
	if (!region->executable && !region->shared) {
		note_data(space, first, region);
		return NULL;
	}
	mapping.region.path =
		map_key(map_get(&paths, region->path, strlen(region->path), 0));
	return insert(space, first, mapping);
}

static bool has_file(const struct address_space *space,
		     const struct region *region)
{
	for (size_t i = 0; i < space->nr; i++)
		if (same_file(&space->mappings[i].region, region))
			return true;
	return false;
}

/*
 * @text is from today's map, which is later than the stack at hand. So it never
 * replaces another file, and a file that is new to us never replaces any code.
 */
static bool fills_gap(const struct address_space *space,
		      const struct text *text)
{
	const struct region *region = &text->region;

	for (size_t i = space_position(space, region->start);
	     i < space->nr && space->mappings[i].region.start < region->end;
	     i++) {
		const struct region *known = &space->mappings[i].region;

		if (!known->executable)
			continue;
		if (!region_may_be_copy(known) ||
		    (same_file(known, region) && !known->shared) ||
		    (text->kind == TEXT_MAPPED && !has_file(space, region)))
			return false;
	}
	return true;
}

/* perf reports no mremap(), and cannot tell a copy of code from new code. */
void space_find_moved_text(struct address_space *space, uint32_t pid)
{
	struct maps maps = maps_read(pid);
	struct text *texts;
	const size_t nr = texts_find(&maps, pid, &texts);

	for (size_t i = 0; i < nr; i++) {
		const struct text *text = &texts[i];
		struct mapping *mapping;

		if (!fills_gap(space, text))
			continue;
		mapping = space_add(space, &text->region);
		mapping->has_data |= text->kind == TEXT_REPLACED;
		mapping->image =
			image_get((struct origin){ text->source, pid });
		mapping->bias = image_bias(mapping->image, &text->region);
	}
	for (size_t i = 0; i < space->nr; i++)
		space->mappings[i].surveyed = true;
	free(texts);
	maps_free(&maps);
}

void space_copy(struct address_space *empty, const struct address_space *from)
{
	for (size_t i = 0; i < from->nr; i++)
		insert(empty, i, from->mappings[i]);
}
