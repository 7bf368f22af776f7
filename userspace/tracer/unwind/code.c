// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/code.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "tracer/unwind/peek.h"

/* At this many of a kind, they are all forgotten. */
#define MAX_FACTS 16384
/* Unlike a file, memory may come to hold other code. */
#define MEMORY_FACT_NS (5 * NSEC_PER_SEC)

struct kept_fact {
	bool lasts;
	uint64_t expiry_ns;
	uint64_t fact[];
};

static const struct code_block *block_of(struct code_reader *reader,
					 uint64_t address)
{
	const struct origin *origin = &reader->code->origin;
	const uint64_t at = address - origin->region->start;
	const uint64_t start = address - at % CODE_BLOCK_BYTES;
	const size_t size =
		min_u64(CODE_BLOCK_BYTES, origin->region->end - start);
	const uint64_t offset =
		origin->region->offset + (start - origin->region->start);
	struct code_block *block =
		&reader->blocks[at / CODE_BLOCK_BYTES % CODE_NR_BLOCKS];

	if (block->start == start)
		return block;
	block->start = start;
	if (reader->fd < 0) {
		block->size = peek(origin->pid, start, block->bytes, size);
	} else {
		const ssize_t done =
			pread(reader->fd, block->bytes, size, (off_t)offset);

		block->size = done < 0 ? 0 : done;
	}
	reader->failed |= !block->size;
	return block;
}

size_t code_read(struct code_reader *reader, uint64_t address, void *buffer,
		 size_t size)
{
	const struct region *region = reader->code->origin.region;
	size_t done = 0;

	while (done < size && address >= region->start &&
	       address < region->end) {
		const struct code_block *block = block_of(reader, address);
		const size_t at = address - block->start;
		size_t part;

		if (at >= block->size)
			break;
		part = min_u64(size - done, block->size - at);
		memcpy((uint8_t *)buffer + done, block->bytes + at, part);
		done += part;
		address += part;
	}
	return done;
}

static void learn(const struct code_facts *facts, struct kept_fact *kept,
		  const struct code *code, uint64_t address,
		  const void *context)
{
	struct code_reader reader = { code };
	void *fact = xcalloc(1, facts->fact_size);

	reader.fd = code->image ? origin_open(code->origin) : -1;
	facts->learn(fact, &reader, address, context);
	/* A process that has exited leaves us with what we knew. */
	if (reader.fd >= 0 || !reader.failed)
		memcpy(kept->fact, fact, facts->fact_size);
	kept->lasts = reader.fd >= 0;
	kept->expiry_ns = monotonic_ns() + MEMORY_FACT_NS;
	if (reader.fd >= 0)
		close(reader.fd);
	free(fact);
}

const void *code_fact(struct code_facts *facts, const struct code *code,
		      uint64_t address, const void *context)
{
	const uint64_t key[] = { (uintptr_t)code->image ?: code->origin.pid,
				 address - code->bias };
	struct kept_fact *kept = MAP_FIND(&facts->known, key);

	if (!kept) {
		if (facts->known.nr >= MAX_FACTS)
			map_free(&facts->known, NULL);
		kept = map_add(&facts->known, key, sizeof(key),
			       sizeof(*kept) + facts->fact_size);
	}
	if (!kept->lasts && kept->expiry_ns <= monotonic_ns())
		learn(facts, kept, code, address, context);
	return kept->fact;
}
