/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a process's machine code, and keeping what has been learnt from it. */
#ifndef LOCKSTAT_TRACER_UNWIND_CODE_H
#define LOCKSTAT_TRACER_UNWIND_CODE_H

#include "tracer/map.h"
#include "tracer/unwind/origin.h"

#define CODE_BLOCK_BYTES 512
#define CODE_NR_BLOCKS 16

/* One mapping of code. Addresses are the process's. */
struct code {
	struct origin origin;
	/* Only to tell files apart. NULL for code that the process generated. */
	const struct image *image;
	uint64_t bias;
};

struct code_reader {
	const struct code *code;
	/* The file, which outlasts the process; or -1, to read memory. */
	int fd;
	/* Some read gave nothing, so the process may be gone. */
	bool failed;
	struct code_block {
		uint64_t start;
		size_t size;
		uint8_t bytes[CODE_BLOCK_BYTES];
	} blocks[CODE_NR_BLOCKS];
};

/* Returns how much there was. It stays within the mapping. */
size_t code_read(struct code_reader *reader, uint64_t address, void *buffer,
		 size_t size);

/* Facts of one kind, by address. Processes that map one file share them. */
struct code_facts {
	size_t fact_size;
	/* @fact starts as all zeroes. */
	void (*learn)(void *fact, struct code_reader *reader, uint64_t address,
		      const void *context);
	struct map known;
};

/* @context goes to learn(). The fact lasts until the next call with @facts. */
const void *code_fact(struct code_facts *facts, const struct code *code,
		      uint64_t address, const void *context);

#endif
