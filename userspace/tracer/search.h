/* SPDX-License-Identifier: GPL-2.0 */
/* Binary search in an array of structures that is in order of a uint64_t member. */
#ifndef LOCKSTAT_TRACER_SEARCH_H
#define LOCKSTAT_TRACER_SEARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The index of the first whose @member is at least, or is above, @key; else @nr. */
#define FIRST_FROM(array, nr, member, key) SEARCH(array, nr, member, key, true)
#define FIRST_ABOVE(array, nr, member, key)                                    \
	SEARCH(array, nr, member, key, false)

#define SEARCH(array, nr, member, key, or_equal)                               \
	search_first(array, nr, sizeof(*(array)),                              \
		     _Generic((array)->member,                                 \
			     uint64_t: offsetof(typeof(*(array)), member)),    \
		     key, or_equal)

static inline size_t search_first(const void *array, size_t nr, size_t size,
				  size_t offset, uint64_t key, bool or_equal)
{
	size_t low = 0, high = nr;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const uint64_t *value = array + middle * size + offset;

		if (or_equal ? *value >= key : *value > key)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

#endif
