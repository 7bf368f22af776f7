/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinding through a HotSpot JVM's code, which runs on undisturbed. */
#ifndef LOCKSTAT_TRACER_UNWIND_JVM_H
#define LOCKSTAT_TRACER_UNWIND_JVM_H

#include "tracer/unwind/image.h"

struct jvm;

static inline bool region_is_libjvm(const struct region *region)
{
	return region->executable &&
	       skip_prefix(basename(region->path), "libjvm.so");
}

/* @image is libjvm.so. NULL if the JVM is not understood, or is still starting. */
struct jvm *jvm_new(struct image *image, struct origin origin, uint64_t bias);
/* Takes NULL too. */
void jvm_free(struct jvm *jvm);
/* Whether the cursor is in the JVM's generated code. */
bool jvm_holds(const struct jvm *jvm, const struct cursor *cursor);
/*
 * Appends frames to the @nr in @frames, which has room for STACK_MAX_FRAMES.
 * Returns CUT_NONE if the cursor has reached the native code that called Java.
 */
enum stack_cut jvm_unwind(struct jvm *jvm, struct cursor *cursor,
			  const struct symbol **frames, size_t *nr);

#endif
