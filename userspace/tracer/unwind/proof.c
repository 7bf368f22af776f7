// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/proof.h"

#include <errno.h>

#include "tracer/map.h"

bool proof_add(struct proof *proof, uint64_t address, const void *bytes,
	       size_t size)
{
	if (proof->nr == PROOF_MAX_RANGES ||
	    size > PROOF_MAX_BYTES - proof->bytes)
		return false;
	proof->ranges[proof->nr++] = (struct peek_range){ address, size };
	proof->bytes += size;
	proof->digest = map_mix(proof->digest, map_hash(bytes, size));
	return true;
}

enum proof_state proof_check(const struct proof *proof, uint32_t pid)
{
	char bytes[PROOF_MAX_BYTES];
	const char *next = bytes;
	uint64_t digest = 0;

	errno = 0;
	if (peek_ranges(pid, proof->ranges, proof->nr, bytes) != proof->bytes)
		return errno == ESRCH ? PROOF_PROCESS_GONE : PROOF_BROKEN;
	for (size_t i = 0; i < proof->nr; i++) {
		digest = map_mix(digest, map_hash(next, proof->ranges[i].size));
		next += proof->ranges[i].size;
	}
	return digest == proof->digest ? PROOF_HOLDS : PROOF_BROKEN;
}
