/* SPDX-License-Identifier: GPL-2.0 */
/* The programs and libraries that processes map. They last until exit. */
#ifndef LOCKSTAT_TRACER_UNWIND_IMAGE_H
#define LOCKSTAT_TRACER_UNWIND_IMAGE_H

#include "tracer/recording/writer.h"
#include "tracer/unwind/cfi.h"
#include "tracer/unwind/origin.h"

struct image;

/* What is known about one address in an image's code. */
struct spot {
	struct symbol symbol;
	struct frame_rules rules;
	/* The image's tables were not at hand, and have yet to be asked. */
	bool pending;
};

/* A file that cannot be found or read gives an image with no names. */
struct image *image_get(struct origin origin);
/* What to subtract from an address in @region to get the file's own address. */
uint64_t image_bias(const struct image *image, const struct region *region);
const struct spot *image_spot(struct image *image, struct origin origin,
			      uint64_t address);
/* The global lock whose word is at @address; NULL if that is not the image's. */
const struct symbol *image_lock(struct image *image, struct origin origin,
				uint64_t address);
/* The file's own address for a global symbol; 0 if none, or not known just now. */
uint64_t image_address_of(struct image *image, struct origin origin,
			  const char *name);
bool image_is_go(const struct image *image);

/* Keeps the files' tables to about this, and reads them again as needed. */
void images_limit(size_t bytes);
/* Tells @writer of the spots that got their names only after they were met. */
void images_rename(struct writer *writer);

#endif
