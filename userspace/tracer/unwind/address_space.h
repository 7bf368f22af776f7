/* SPDX-License-Identifier: GPL-2.0 */
/* Where a process has code and shared memory. */
#ifndef LOCKSTAT_TRACER_UNWIND_ADDRESS_SPACE_H
#define LOCKSTAT_TRACER_UNWIND_ADDRESS_SPACE_H

#include "tracer/unwind/moved.h"

struct mapping {
	/* Its path lasts until exit. */
	struct region region;
	/* For code from a file, once it has been needed. */
	struct image *image;
	uint64_t bias;
	/* The file's variables are where @bias says, unlike those of moved code. */
	bool has_data;
	/* It was here when space_find_moved_text() last looked. */
	bool surveyed;
};

struct address_space {
	/* In order of address. */
	struct mapping *mappings;
	size_t nr;
};

/* The index of the first mapping that ends after @address. */
size_t space_position(const struct address_space *space, uint64_t address);
struct mapping *space_find(const struct address_space *space, uint64_t address);
/* NULL if such a region is not kept. Other mappings move. */
struct mapping *space_add(struct address_space *space,
			  const struct region *region);
/* Adds the files' code that process @pid has moved or copied. Mappings move. */
void space_find_moved_text(struct address_space *space, uint32_t pid);
void space_copy(struct address_space *empty, const struct address_space *from);

#endif
