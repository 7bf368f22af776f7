/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of another process that an answer rests on. While they stay the same
 * the answer holds, and one system call tells whether they have.
 */
#ifndef LOCKSTAT_TRACER_UNWIND_PROOF_H
#define LOCKSTAT_TRACER_UNWIND_PROOF_H

#include <stdbool.h>

#include "tracer/unwind/peek.h"

#define PROOF_MAX_RANGES 10
#define PROOF_MAX_BYTES 4096

/* Start with zeroes. */
struct proof {
	uint64_t digest;
	uint32_t nr, bytes;
	struct peek_range ranges[PROOF_MAX_RANGES];
};

enum proof_state {
	PROOF_HOLDS,
	PROOF_BROKEN,
	PROOF_PROCESS_GONE,
};

/* Notes that @bytes were read at @address. False if there is no room. */
bool proof_add(struct proof *proof, uint64_t address, const void *bytes,
	       size_t size);
enum proof_state proof_check(const struct proof *proof, uint32_t pid);

#endif
