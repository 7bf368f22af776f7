// SPDX-License-Identifier: GPL-2.0
/*
 * To run on huge pages, a program copies its text to anonymous memory and puts
 * that in the text's place. The file's other segments stay on both sides, and tell
 * which file it was. V8 then cannot map its builtins a second time, as it otherwise
 * does, and copies them. No region is taken for a copy unless its bytes agree.
 */
#include "tracer/unwind/moved.h"

#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/unwind/peek.h"

#define PROBE_BYTES 64
#define NR_PROBES 16
#define MAX_SEGMENTS 64
#define MAX_SEARCHED_PAGES (1 << 16)
/* A process can have any number of regions, and any bytes in them. */
#define MAX_OPENS 64
#define MAX_COMPARISONS 256

struct survey {
	const struct maps *maps;
	uint32_t pid;
	uint64_t page;
	unsigned int opens, comparisons;
	bool has_searched;
	struct text *texts;
	size_t nr;
};

/* A file that is mapped beside a possible copy. */
struct neighbour {
	const struct region *region;
	int fd;
	GElf_Phdr segments[MAX_SEGMENTS];
	size_t nr_segments;
};

static bool is_private_file(const struct region *region)
{
	return region->inode && !region->shared;
}

static void read_segments(struct neighbour *file)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(file->fd, ELF_C_READ, NULL);
	for (int i = 0;
	     i < MAX_SEGMENTS &&
	     gelf_getphdr(elf, i, &file->segments[file->nr_segments]);
	     i++)
		file->nr_segments += file->segments[file->nr_segments].p_type ==
				     PT_LOAD;
	elf_end(elf);
}

/* Probes are spread from the start to the last page, whose end may be padding. */
static bool bytes_agree(struct survey *survey, int fd,
			const struct region *copy)
{
	const uint64_t last =
		sub_saturating((copy->end - 1) & -survey->page, copy->start);

	if (++survey->comparisons > MAX_COMPARISONS)
		return false;
	for (unsigned int i = 0; i < NR_PROBES; i++) {
		const uint64_t at = last * i / (NR_PROBES - 1);
		const size_t size =
			min_u64(PROBE_BYTES, copy->end - copy->start - at);
		char ours[PROBE_BYTES], theirs[PROBE_BYTES];

		if (pread(fd, ours, size, (off_t)(copy->offset + at)) !=
			    (ssize_t)size ||
		    peek(survey->pid, copy->start + at, theirs, size) != size ||
		    memcmp(ours, theirs, size) != 0)
			return false;
	}
	return true;
}

static bool add_if_copy(struct survey *survey, const struct neighbour *file,
			struct text text, uint64_t start, uint64_t end,
			uint64_t offset)
{
	text.source = file->region;
	text.region = *file->region;
	text.region.start = start;
	text.region.end = end;
	text.region.offset = offset;
	text.region.executable = true;
	if (start >= end || !bytes_agree(survey, file->fd, &text.region))
		return false;
	*APPEND(survey->texts, survey->nr) = text;
	return true;
}

/* Looks for regions that start as some page of @segment does. */
static void find_copies(struct survey *survey, const struct neighbour *file,
			const GElf_Phdr *segment, const struct region *replaced)
{
	const uint64_t first = segment->p_offset & -survey->page;
	const uint64_t end = segment->p_offset + segment->p_filesz;
	struct map starts = { 0 };
	char bytes[PROBE_BYTES];

	survey->has_searched = true;
	for (size_t i = 0; i < survey->maps->nr && starts.nr < MAX_COMPARISONS;
	     i++) {
		const struct region *region = &survey->maps->regions[i];

		if (region != replaced && region->executable &&
		    !region->inode &&
		    peek(survey->pid, region->start, bytes, sizeof(bytes)) ==
			    sizeof(bytes))
			*MAP_GET(&starts, bytes, const struct region *) =
				region;
	}
	for (uint64_t i = 0, at = first;
	     starts.nr && i < MAX_SEARCHED_PAGES && at < end;
	     i++, at += survey->page) {
		const struct region **copy;

		if (pread(file->fd, bytes, sizeof(bytes), (off_t)at) !=
		    sizeof(bytes))
			break;
		copy = MAP_FIND(&starts, bytes);
		if (copy && add_if_copy(survey, file,
					(struct text){ .kind = TEXT_COPIED },
					(*copy)->start, (*copy)->end, at))
			map_remove(&starts, copy);
	}
	map_free(&starts, NULL);
}

/* Supposing that the file's addresses are @bias from the process's. */
static bool try_bias(struct survey *survey, const struct neighbour *file,
		     const struct region *region, uint64_t bias)
{
	bool found = false;

	for (size_t i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		const uint64_t loaded = segment->p_vaddr + bias;
		const uint64_t start = max_u64(region->start, loaded);
		const uint64_t end =
			min_u64(region->end, loaded + segment->p_filesz);

		if (!(segment->p_flags & PF_X) ||
		    !add_if_copy(survey, file,
				 (struct text){ .kind = TEXT_REPLACED }, start,
				 end, segment->p_offset + start - loaded))
			continue;
		if (!survey->has_searched)
			find_copies(survey, file, segment, region);
		found = true;
	}
	return found;
}

static bool try_neighbour(struct survey *survey, const struct region *region,
			  const struct region *beside)
{
	struct neighbour file = { beside };
	bool found = false;

	if (!is_private_file(beside) || same_file(region, beside) ||
	    ++survey->opens > MAX_OPENS)
		return false;
	file.fd = origin_open((struct origin){ beside, survey->pid });
	if (file.fd < 0)
		return false;
	read_segments(&file);

	/* Two segments can share a page of the file, so either may be mapped there. */
	for (size_t i = 0; i < file.nr_segments && !found; i++) {
		const GElf_Phdr *segment = &file.segments[i];

		if (beside->offset >= (segment->p_offset & -survey->page) &&
		    beside->offset < segment->p_offset + segment->p_filesz)
			found = try_bias(survey, &file, region,
					 beside->start - beside->offset +
						 segment->p_offset -
						 segment->p_vaddr);
	}
	close(file.fd);
	return found;
}

static bool find_replaced(struct survey *survey, size_t index)
{
	const struct region *region = &survey->maps->regions[index];

	return (index && try_neighbour(survey, region, region - 1)) ||
	       (index + 1 < survey->maps->nr &&
		try_neighbour(survey, region, region + 1));
}

/* Runtimes share memory with themselves to write code, but do not load it too. */
static bool is_loaded(struct survey *survey, const struct region *region)
{
	if (++survey->comparisons > MAX_COMPARISONS)
		return false;
	for (size_t i = 0; i < survey->maps->nr; i++) {
		const struct region *other = &survey->maps->regions[i];

		if (same_file(region, other) && other->executable &&
		    !other->shared)
			return true;
	}
	return false;
}

size_t texts_find(const struct maps *maps, uint32_t pid, struct text **texts)
{
	struct survey survey = { maps, pid, getpagesize() };

	for (size_t i = 0; i < maps->nr; i++) {
		struct text text = { maps->regions[i], &maps->regions[i],
				     TEXT_MAPPED };

		if (region_may_be_copy(&text.region) &&
		    find_replaced(&survey, i))
			continue;
		if (!text.region.executable || !text.region.inode ||
		    (text.region.shared && !is_loaded(&survey, &text.region)))
			continue;
		text.region.shared = false;
		*APPEND(survey.texts, survey.nr) = text;
	}
	*texts = survey.texts;
	return survey.nr;
}
