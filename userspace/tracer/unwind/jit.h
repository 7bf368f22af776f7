/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code that a process generated. Runtimes may write their /tmp/perf-PID.map as
 * late as their exit, so frames are recorded bare and named in the end.
 */
#ifndef LOCKSTAT_TRACER_UNWIND_JIT_H
#define LOCKSTAT_TRACER_UNWIND_JIT_H

#include <stdio.h>

#include "tracer/recording/writer.h"

struct jit;

struct jit *jit_new(uint32_t pid);
/* The frame lasts until exit. */
const struct symbol *jit_frame(struct jit *jit, uint64_t address);
/*
 * Names the frames so far. @ns_pid is what the process calls itself. Tells
 * @writer, unless that is NULL.
 */
void jit_name(struct jit *jit, uint32_t ns_pid, struct writer *writer);
/* The same, for the last time. */
void jit_finish(struct jit *jit, uint32_t ns_pid, struct writer *writer);
/* The part of that which reads the map. */
void jit_read_map(struct jit *jit, FILE *file);

#endif
