/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a profile's folder within its size, for its one writer. */
#ifndef LOCKSTAT_TRACER_PROFILE_STORE_H
#define LOCKSTAT_TRACER_PROFILE_STORE_H

#include "tracer/profile/segments.h"

#define STORE_MIN_BYTES (UINT64_C(1) << 20)

struct store {
	const char *folder;
	uint64_t max_bytes;
	struct boot_id boot;
	uint64_t last_number;
	int lock_fd;
	/* Less than the most, on a small disk. */
	uint64_t room_bytes;
};

/* Creates @folder, which must outlive @store. Returns -1 and keeps an error. */
int store_open(struct store *store, const char *folder, uint64_t max_bytes);
void store_close(struct store *store);

/* The size at which a segment is to be ended. */
uint64_t store_segment_bytes(const struct store *store);
/*
 * Makes room for a full segment, and returns its path, which is not in use and
 * which the caller frees. Or returns NULL and keeps an error.
 */
char *store_next(struct store *store);

#endif
