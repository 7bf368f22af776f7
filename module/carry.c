// SPDX-License-Identifier: GPL-2.0
/*
 * The blame that a waiting thread takes from one CPU to the next. It has room
 * for few culprits. When there is one too many, the two smallest gamble for both
 * their times, so none is lost and each gets its due on average.
 */
#include "carry.h"

static bool is_guess(const struct lockstat_part *part)
{
	return part->grain == LOCKSTAT_GUESS;
}

/* An event can name only a culprit whose time is known, so guesses go first. */
static u64 worth(const struct lockstat_part *part)
{
	return is_guess(part) ? part->ns / 4 : part->ns;
}

static noinline void make_room(struct lockstat_carry *carry, struct lockstat_part part)
{
	struct lockstat_part *least = carry->parts;
	unsigned int i;

	for (i = 0; i < LOCKSTAT_CARRIED; i++) {
		if (worth(&carry->parts[i]) < worth(&part))
			swap(carry->parts[i], part);
		if (worth(&carry->parts[i]) < worth(least))
			least = &carry->parts[i];
	}
	lockstat_part_gamble(least, part.culprit, part.ns);
}

void lockstat_carry_add(struct lockstat_carry *carry, struct lockstat_part part)
{
	struct lockstat_part *own;

	/* A guess stays apart, so as not to pass for part of a known time. */
	for (own = carry->parts; own < carry->parts + carry->nr; own++) {
		if (own->culprit == part.culprit && is_guess(own) == is_guess(&part)) {
			own->ns += part.ns;
			own->grain = max(own->grain, part.grain);
			return;
		}
	}
	if (carry->nr < LOCKSTAT_CARRIED)
		carry->parts[carry->nr++] = part;
	else
		make_room(carry, part);
}

/* The time that @culprit is known to have held those CPUs. */
u64 lockstat_carry_ns(const struct lockstat_carry *carry, u32 culprit)
{
	unsigned int i;

	for (i = 0; i < carry->nr; i++)
		if (carry->parts[i].culprit == culprit && !is_guess(&carry->parts[i]))
			return carry->parts[i].ns;
	return 0;
}
