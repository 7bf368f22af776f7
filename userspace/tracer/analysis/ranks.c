// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/ranks.h"

#include <stdlib.h>

#include "common/util.h"

/* Moves the values that lack @bit to the front, and returns how many they are. */
static size_t partition(uint64_t *values, size_t nr, uint64_t bit)
{
	size_t front = 0;

	for (size_t i = 0; i < nr; i++) {
		const uint64_t value = values[i];

		if (!(value & bit)) {
			values[i] = values[front];
			values[front++] = value;
		}
	}
	return front;
}

/* Radix selection, which unlike quickselect has no bad input. */
static void select_rank(uint64_t *values, size_t nr, size_t rank)
{
	uint64_t differing = 0;

	for (size_t i = 0; i < nr; i++)
		differing |= values[i] ^ values[0];
	for (uint64_t bit = UINT64_C(1) << 63; bit && nr > 1; bit >>= 1) {
		const size_t front =
			differing & bit ? partition(values, nr, bit) : nr;

		if (rank < front) {
			nr = front;
		} else {
			values += front;
			rank -= front;
			nr -= front;
		}
	}
}

uint64_t percentile_of(uint64_t *values, size_t nr, unsigned int percent)
{
	const size_t rank = ((uint64_t)nr * percent + 99) / 100 - 1;

	select_rank(values, nr, rank);
	return values[rank];
}

double mean_of_worst(uint64_t *values, size_t nr)
{
	const size_t first = nr - nr_worst(nr);
	double sum = 0;

	select_rank(values, nr, first);
	for (size_t i = first; i < nr; i++)
		sum += (double)values[i];
	return sum / (double)nr_worst(nr);
}

void readings_add(struct readings *readings, uint64_t value)
{
	*APPEND(readings->values, readings->nr) = value;
}

uint64_t readings_finish(struct readings *readings, unsigned int percent)
{
	const uint64_t value =
		readings->nr ?
			percentile_of(readings->values, readings->nr, percent) :
			0;

	free(readings->values);
	*readings = (struct readings){ 0 };
	return value;
}
