// SPDX-License-Identifier: GPL-2.0
/*
 * Dividing a wait among those who held the CPU meanwhile, leaving out its
 * throttled part, for which no neighbour is to blame.
 *
 * A wait of a few runs is divided exactly. A longer one may go whole to whoever
 * held the CPU at one random instant in it, which is right on average and costs
 * the same however many ran. That serves for short waits, which come often. A
 * long wait is rare, and so is walked, as finely as its CPU can afford.
 */
#include "blame.h"

#include "audience.h"

/* From this length, one sample for each wait is under 1,000 a second. */
#define LONG_WAIT_NS NSEC_PER_MSEC
/* A CPU walks one shorter wait in this time, so that a quiet host's are exact. */
#define REST_NS (4 * NSEC_PER_MSEC)

/* In the long run a CPU takes one step in this time. */
#define STEP_PRICE_NS 4096
/* A thread has few waits this long for errors to average over. Their steps cost less. */
#define RARE_WAIT_NS (32 * NSEC_PER_MSEC)
#define RARE_STEP_PRICE_NS 1024
/* Beginning a tally, or booking one of its parts, is worth this many steps. */
#define STEPS_PER_PART 8
/* An event has no other waits to average with. It gets all steps, and owes none. */
#define FOR_AN_EVENT U32_MAX

static __always_inline u64 debt(u64 now)
{
	const u64 paid_until = __this_cpu_read(lockstat_cpu.paid_until);

	return paid_until > now ? paid_until - now : 0;
}

/*
 * How many steps a wait of @ns may take. As a CPU's debt grows, the steps of all
 * its waits lengthen alike, so a crowd cannot starve one victim of samples.
 */
static __always_inline u32 steps_for(u64 ns, u64 now)
{
	if (unlikely(ns >= LONG_WAIT_NS + debt(now)))
		return min_t(u64, div64_u64(ns * LOCKSTAT_MIN_STEPS, LONG_WAIT_NS / 8 + debt(now)),
			     LOCKSTAT_MAX_STEPS);
	if (likely(now < __this_cpu_read(lockstat_cpu.rested_at)) || debt(now))
		return 0;

	__this_cpu_write(lockstat_cpu.rested_at, now + REST_NS);
	return 4 * LOCKSTAT_MIN_STEPS;
}

static void pay(u32 nr_steps, u64 wait_ns, u64 now)
{
	const u32 price = wait_ns < RARE_WAIT_NS ? STEP_PRICE_NS : RARE_STEP_PRICE_NS;

	__this_cpu_write(lockstat_cpu.paid_until, now + debt(now) + nr_steps * price);
}

/* The stretch of @leg that follows its @i'th latest episode. It may be empty. */
static struct lockstat_span stretch(struct lockstat_span leg,
				    const struct lockstat_throttled *throttled,
				    unsigned int i)
{
	leg.from = max(leg.from, throttled->known_from);
	if (i < throttled->nr)
		leg.from = max(leg.from, throttled->episodes[i].to);
	if (i)
		leg.to = min(leg.to, throttled->episodes[i - 1].from);
	leg.from = min(leg.from, leg.to);
	return leg;
}

static u64 unthrottled_ns(struct lockstat_span leg, const struct lockstat_throttled *throttled)
{
	unsigned int i;
	u64 ns = 0;

	for (i = 0; i <= throttled->nr; i++)
		ns += lockstat_span_ns(stretch(leg, throttled, i));
	return ns;
}

/* Adds all of @leg that is known not to be throttled. Returns the steps taken. */
static u32 tally_leg(struct lockstat_tally *tally, const struct lockstat_runs *runs,
		     struct lockstat_span leg, const struct lockstat_throttled *throttled,
		     u32 allowed)
{
	unsigned int i;
	u32 taken = 0;

	for (i = 0; i <= throttled->nr; i++) {
		const struct lockstat_span span = stretch(leg, throttled, i);
		const u64 ns = lockstat_span_ns(span);

		if (ns)
			taken += lockstat_runs_tally(runs, tally, span,
						     div64_u64(allowed * ns, tally->ns));
	}
	return taken;
}

static __always_inline void book_part(u32 victim, struct lockstat_part part)
{
	const u64 grains = min_t(u64, part.ns >> LOCKSTAT_GRAIN_SHIFT, U32_MAX);
	const u64 squares = grains * (part.grain == LOCKSTAT_GUESS ? grains : part.grain) >>
			    (LOCKSTAT_SQUARES_SHIFT - 2 * LOCKSTAT_GRAIN_SHIFT);

	lockstat_book_blame(lockstat_cache(), victim, part.culprit, part.ns,
			    part.grain ? squares + 1 : 0);
}

/* Parts go to @carry, or if that is NULL are booked against @victim. */
static __always_inline void give(struct lockstat_carry *carry, u32 victim,
				 struct lockstat_part part)
{
	if (carry)
		lockstat_carry_add(carry, part);
	else
		book_part(victim, part);
}

/* Gives out no more than @ns, and returns what is left of that. */
static __always_inline u64 give_all(struct lockstat_carry *carry, u32 victim,
				    const struct lockstat_part *parts,
				    unsigned int nr, u64 ns)
{
	for (; nr; nr--, parts++) {
		const struct lockstat_part part = { min(parts->ns, ns), parts->culprit,
						    parts->grain };

		if (part.ns)
			give(carry, victim, part);
		ns -= part.ns;
	}
	return ns;
}

/* Gives out no more than @ns of @leg, and returns what is left of that. */
static noinline u64 give_tally(struct lockstat_carry *carry, u32 victim, u64 ns,
			       const struct lockstat_runs *runs, struct lockstat_span leg,
			       const struct lockstat_throttled *throttled, u32 allowed)
{
	struct lockstat_tally *tally = lockstat_tally_begin(unthrottled_ns(leg, throttled));
	u32 taken;

	lockstat_tally_count_sharers(tally, victim, leg.from, leg.to);
	taken = tally_leg(tally, runs, leg, throttled, min_t(u32, allowed, LOCKSTAT_MAX_STEPS));
	lockstat_tally_pool_small(tally);
	lockstat_tally_end(tally);
	if (allowed && allowed != FOR_AN_EVENT)
		pay(taken + (tally->nr_parts + 1) * STEPS_PER_PART, tally->ns, leg.to);
	return give_all(carry, victim, tally->parts, tally->nr_parts, ns);
}

static const struct lockstat_throttled never_throttled;

/* Gives out all of a leg that was not throttled, mostly without a tally. */
static __always_inline void give_leg(struct lockstat_carry *carry, u32 victim,
				     const struct lockstat_runs *runs, u64 from, u64 to)
{
	const struct lockstat_log log = lockstat_exact_log(runs);
	struct lockstat_part part = { to - from, runs->holder };
	u32 nr_steps;

	if (lockstat_log_reaches(log, LOCKSTAT_FEW_RUNS - 1, from)) {
		u64 began = runs->from;
		unsigned int age;

		for (age = 1; age <= LOCKSTAT_FEW_RUNS; age++) {
			/* The clock may have stepped back. */
			began = clamp(began, from, to);
			part.ns = to - began;
			if (part.ns)
				give(carry, victim, part);
			if (began == from)
				break;
			to = began;
			began = lockstat_log_run(log, log.nr - age)->from;
			part.culprit = lockstat_log_run(log, log.nr - age)->holder;
		}
		return;
	}

	nr_steps = steps_for(part.ns, to);
	if (likely(!nr_steps && lockstat_log_reaches(log, log.size, from))) {
		const u64 instant = from + lockstat_random_below(part.ns);

		if (instant < runs->from)
			part.culprit = lockstat_log_run(log, lockstat_log_find(log, instant))->holder;
		part.grain = LOCKSTAT_GUESS;
	} else {
		part.ns = give_tally(carry, victim, part.ns, runs, (struct lockstat_span){ from, to },
				     &never_throttled, nr_steps);
		part.culprit = LOCKSTAT_HANDLE(UNKNOWN);
		if (!part.ns)
			return;
	}
	give(carry, victim, part);
}

void lockstat_blame_book_runs(u32 victim, u64 from, u64 to)
{
	give_leg(NULL, victim, this_cpu_ptr(&lockstat_cpu.runs), from, to);
}

/* Takes the culprits of a leg on @cpu along. */
void lockstat_blame_carry(struct lockstat_carry *carry, u32 victim, unsigned int cpu,
			  struct lockstat_span leg,
			  const struct lockstat_throttled *throttled)
{
	const struct lockstat_runs *runs = per_cpu_ptr(&lockstat_cpu.runs, cpu);
	const u64 ns = lockstat_span_ns(leg) - throttled->ns;

	if (lockstat_anyone_listens() && lockstat_anyone_wants_culprits())
		give_tally(carry, victim, ns, runs, leg, throttled, FOR_AN_EVENT);
	else if (throttled->ns)
		give_tally(carry, victim, ns, runs, leg, throttled, steps_for(ns, leg.to));
	else
		give_leg(carry, victim, runs, leg.from, leg.to);
}

/* Books exactly @ns: to @carry, to the last leg on this CPU, and to unknown. */
void lockstat_blame_book(u32 victim, u64 ns, const struct lockstat_carry *carry,
			 struct lockstat_span leg,
			 const struct lockstat_throttled *throttled)
{
	ns = give_all(NULL, victim, carry->parts, carry->nr, ns);

	if (likely(!throttled->ns && lockstat_span_ns(leg) <= ns)) {
		lockstat_blame_wait(lockstat_cache(), victim, leg.from, leg.to);
		ns -= lockstat_span_ns(leg);
	} else {
		ns = give_tally(NULL, victim, ns, this_cpu_ptr(&lockstat_cpu.runs), leg,
				throttled, steps_for(ns, leg.to));
	}
	if (unlikely(ns))
		book_part(victim, (struct lockstat_part){ ns, LOCKSTAT_HANDLE(UNKNOWN) });
}

/* Who held the CPU longest, in @carry and the last leg on this CPU together. */
struct lockstat_part lockstat_blame_main(const struct lockstat_carry *carry,
					 struct lockstat_span leg,
					 const struct lockstat_throttled *throttled)
{
	struct lockstat_tally *tally = lockstat_tally_begin(unthrottled_ns(leg, throttled));
	struct lockstat_part main = { 0, LOCKSTAT_HANDLE(UNKNOWN) };
	unsigned int i;

	tally_leg(tally, this_cpu_ptr(&lockstat_cpu.runs), leg, throttled, LOCKSTAT_MAX_STEPS);
	lockstat_tally_end(tally);
	for (i = 0; i < tally->nr_parts; i++) {
		struct lockstat_part part = tally->parts[i];

		if (part.grain == LOCKSTAT_GUESS)
			continue;
		part.ns += lockstat_carry_ns(carry, part.culprit);
		if (part.ns > main.ns)
			main = part;
	}
	for (i = 0; i < carry->nr; i++)
		if (carry->parts[i].ns > main.ns && carry->parts[i].grain != LOCKSTAT_GUESS)
			main = carry->parts[i];
	return main;
}
