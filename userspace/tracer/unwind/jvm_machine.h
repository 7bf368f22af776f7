/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions at which a frame of HotSpot's compiled code does not have the
 * size that the JVM records for it.
 */
#ifndef LOCKSTAT_TRACER_UNWIND_JVM_MACHINE_H
#define LOCKSTAT_TRACER_UNWIND_JVM_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#define JVM_CODE_BEFORE 32
#define JVM_CODE_AFTER 24

/* The code on both sides of a pc. */
struct jvm_window {
	uint8_t bytes[JVM_CODE_BEFORE + JVM_CODE_AFTER];
};

/* Whether the frame may be gone, wholly or in part. It errs towards yes. */
bool jvm_may_be_leaving(const struct jvm_window *window);
/* For a return address: what the caller pushed for the time of this call. */
uint32_t jvm_bytes_pushed(const struct jvm_window *window);

#endif
