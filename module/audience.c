// SPDX-License-Identifier: GPL-2.0
/*
 * Which streams hear of a wait, and which of them want its stack.
 *
 * The waker's stack can be had only while it wakes, when the wait's whole length
 * is not known yet. So a sleep has two tickets: one for its time asleep, drawn
 * by the waker, and one for its time runnable, drawn as it gets a CPU. Either
 * wins it its own stack, and the first its waker's too.
 */
#include "audience.h"

#include "cpu.h"

/* Results that no draw has: they are above LOCKSTAT_CERTAIN, and have not won. */
#define UNDECIDED (LOCKSTAT_WON - 1)
#define NOT_IN_SAMPLE (LOCKSTAT_WON - 2)

DEFINE_STATIC_KEY_FALSE(lockstat_listening);

static struct lockstat_listener __rcu *listeners[LOCKSTAT_MAX_STREAMS] __read_mostly;
static atomic_t nr_listening_to_all __read_mostly;
static unsigned int nr_wanting_culprits __read_mostly;
/* One more than the last place that is taken. */
static unsigned int nr_places __read_mostly;

void lockstat_listening_begin(bool to_all)
{
	atomic_add(to_all, &nr_listening_to_all);
	static_branch_inc(&lockstat_listening);
}

void lockstat_listening_end(bool to_all)
{
	static_branch_dec(&lockstat_listening);
	atomic_sub(to_all, &nr_listening_to_all);
}

__always_inline bool lockstat_anyone_listens_to_all(void)
{
	return atomic_read(&nr_listening_to_all);
}

bool lockstat_anyone_wants_culprits(void)
{
	return READ_ONCE(nr_wanting_culprits);
}

static bool listens_to_all(const struct lockstat_listener *listener)
{
	return !listener->chosen_only || listener->stack_rate == LOCKSTAT_ALL_STACKS;
}

static unsigned int first_free_place(void)
{
	unsigned int place = 0;

	while (place < LOCKSTAT_MAX_STREAMS && rcu_access_pointer(listeners[place]))
		place++;
	return place;
}

bool lockstat_audience_is_full(void)
{
	return first_free_place() == LOCKSTAT_MAX_STREAMS;
}

void lockstat_audience_join(struct lockstat_listener *listener)
{
	unsigned int cpu;

	lockstat_listening_begin(listens_to_all(listener));
	WRITE_ONCE(nr_wanting_culprits, nr_wanting_culprits + !listener->chosen_only);
	listener->place = first_free_place();
	listener->joined_at = ktime_get_ns();
	for_each_possible_cpu(cpu)
		lockstat_chooser_init(&per_cpu_ptr(listener->cpus, cpu)->chooser,
				      listener->stack_rate, listener->joined_at);
	WRITE_ONCE(nr_places, max(nr_places, listener->place + 1));
	rcu_assign_pointer(listeners[listener->place], listener);
}

/* The probes may use @listener for one more grace period. */
void lockstat_audience_leave(struct lockstat_listener *listener)
{
	RCU_INIT_POINTER(listeners[listener->place], NULL);
	while (nr_places && !rcu_access_pointer(listeners[nr_places - 1]))
		WRITE_ONCE(nr_places, nr_places - 1);
	WRITE_ONCE(nr_wanting_culprits, nr_wanting_culprits - !listener->chosen_only);
	lockstat_listening_end(listens_to_all(listener));
}

static __always_inline bool concerns(const struct lockstat_listener *listener,
				     struct task_struct *p, u64 ns)
{
	return listener && ns >= listener->min_ns && lockstat_scope_has(&listener->scope, p);
}

/* Every Nth would miss one side of a ping-pong altogether. */
static __always_inline bool falls_in_sample(const struct lockstat_listener *listener)
{
	return listener->sample_period <= 1 || !lockstat_random_below(listener->sample_period);
}

static __always_inline u32 draw_for(const struct lockstat_listener *listener,
				    const struct lockstat_ticket *ticket)
{
	return lockstat_draw(&this_cpu_ptr(listener->cpus)->chooser, ticket);
}

/*
 * @p is being woken, and @draws has no winner. A sleep that is still under a
 * listener's minimum may never reach it, so is left to its second ticket.
 */
__always_inline void
lockstat_audience_draw(struct lockstat_draws *draws, struct task_struct *p,
		       const struct lockstat_ticket *asleep)
{
	unsigned int i;

	draws->site = asleep->site;
	for (i = 0; i < LOCKSTAT_MAX_STREAMS; i++)
		draws->results[i] = UNDECIDED;
	for (i = 0; i < READ_ONCE(nr_places); i++) {
		const struct lockstat_listener *listener = rcu_dereference_sched(listeners[i]);
		u32 result;

		if (!concerns(listener, p, asleep->ns) || !listener->stack_rate)
			continue;
		result = falls_in_sample(listener) ? draw_for(listener, asleep) : NOT_IN_SAMPLE;
		draws->results[i] = result;
		if (unlikely(result & LOCKSTAT_WON))
			draws->won |= BIT(i);
	}
}

static u32 chance_of_either(u32 first, u32 second)
{
	return first + second - (u64)first * second / LOCKSTAT_CERTAIN;
}

/* It rounds up, since a chance of 0 would mean that the wait was not chosen. */
static u32 sifted(u32 chance, unsigned int shift)
{
	return (chance + BIT(shift) - 1) >> shift;
}

static __always_inline void admit(struct lockstat_audience *audience,
				  struct lockstat_listener *listener, u32 first, u32 second,
				  unsigned int shift)
{
	struct lockstat_member *member = &audience->by_place[listener->place];

	audience->members |= BIT(listener->place);
	*member = (struct lockstat_member){ .listener = listener };
	if (likely(!((first | second) & LOCKSTAT_WON)))
		return;
	audience->chosen_by |= BIT(listener->place);
	member->chance =
		sifted(chance_of_either(first & ~LOCKSTAT_WON, second & ~LOCKSTAT_WON), shift);
	if (first & LOCKSTAT_WON)
		member->waker_chance = sifted(first & ~LOCKSTAT_WON, shift);
}

/*
 * @p's wait has ended with the part @last. @draws is NULL unless a wakeup began
 * that part. Returns whether anyone is to hear of it.
 */
__always_inline bool
lockstat_audience_find(struct lockstat_audience *audience, struct task_struct *p, u64 whole_ns,
		       const struct lockstat_ticket *last, const struct lockstat_draws *draws)
{
	unsigned int i;

	audience->members = 0;
	audience->chosen_by = 0;
	for (i = 0; i < READ_ONCE(nr_places); i++) {
		struct lockstat_listener *listener = rcu_dereference_sched(listeners[i]);
		struct lockstat_ticket ticket = *last;
		u32 first = UNDECIDED, second = 0;

		if (!concerns(listener, p, whole_ns))
			continue;
		if (likely(draws && last->now - last->ns >= listener->joined_at))
			first = draws->results[i];

		if (likely(first < LOCKSTAT_CERTAIN)) {
			second = draw_for(listener, &ticket);
		} else if (first & LOCKSTAT_WON) {
			/* Its second chance must not depend on how the first draw fell. */
			ticket.ns -= min_t(u64, draws->cue_ns, ticket.ns);
			if (first != (LOCKSTAT_CERTAIN | LOCKSTAT_WON))
				second = draw_for(listener, &ticket);
		} else if (first == UNDECIDED && falls_in_sample(listener)) {
			first = 0;
			if (listener->stack_rate)
				second = draw_for(listener, &ticket);
		} else {
			continue;
		}

		if (unlikely((first | second) & LOCKSTAT_WON) || !listener->chosen_only)
			admit(audience, listener, first, second, last->shift);
	}
	return audience->members;
}

void lockstat_audience_tell(const struct lockstat_audience *audience,
			    struct lockstat_event *event)
{
	unsigned long left;

	for (left = audience->members; left; left &= left - 1) {
		const struct lockstat_member *member = &audience->by_place[__ffs(left)];
		struct lockstat_listener *listener = member->listener;

		event->chance = member->chance;
		event->waker_chance = event->waker_tid ? member->waker_chance : 0;
		if (lockstat_ring_write(&this_cpu_ptr(listener->cpus)->ring, event))
			irq_work_queue(&listener->filling);
	}
}
