// SPDX-License-Identifier: GPL-2.0
#include "random.h"

#define SEED 0x9e3779b97f4a7c15

static uint64_t state = SEED;

uint64_t next_random(void)
{
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

void random_restart(void)
{
	state = SEED;
}
