/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of a JVM's stacks. There is one for each name, which lasts until exit. */
#ifndef LOCKSTAT_TRACER_UNWIND_JVM_NAMES_H
#define LOCKSTAT_TRACER_UNWIND_JVM_NAMES_H

#include "tracer/unwind/jvm_layout.h"

const struct symbol *jvm_named_frame(const char *name);
/* "java.util.Map$Entry.getKey". NULL if @method does not point to a Method. */
const struct symbol *jvm_method_frame(struct jvm_reader *reader,
				      uint64_t method, struct proof *proof);

#endif
