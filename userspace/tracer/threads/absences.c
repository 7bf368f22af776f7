// SPDX-License-Identifier: GPL-2.0
#include "tracer/threads/absences.h"

#include "tracer/search.h"

size_t sample_from(const struct thread_history *thread, uint64_t ns)
{
	return FIRST_FROM(thread->samples, thread->nr_samples, ns, ns);
}

size_t absence_after(const struct thread_history *thread, uint64_t ns)
{
	return FIRST_ABOVE(thread->absences, thread->nr, end_ns, ns);
}

bool was_off_cpu(const struct thread_history *thread, uint64_t ns,
		 uint64_t slack_ns)
{
	const size_t i = absence_after(thread, ns + slack_ns);

	return i < thread->nr && thread->absences[i].start_ns + slack_ns < ns;
}

bool was_seen_running(const struct thread_history *thread, uint64_t ns,
		      uint64_t slack_ns)
{
	return ns + slack_ns >= thread->begin_ns &&
	       ns <= thread->end_ns + slack_ns &&
	       !was_off_cpu(thread, ns, slack_ns);
}

static uint64_t throttled_sum_before(const struct thread_history *thread,
				     size_t index)
{
	return index ? thread->absences[index - 1].throttled_sum_ns : 0;
}

uint64_t absence_throttled_ns(const struct thread_history *thread, size_t index)
{
	return thread->absences[index].throttled_sum_ns -
	       throttled_sum_before(thread, index);
}

static uint64_t throttled_until(const struct thread_history *thread,
				uint64_t ns)
{
	const size_t i = absence_after(thread, ns);
	const uint64_t sum = throttled_sum_before(thread, i);

	if (i == thread->nr)
		return sum;
	return sum +
	       min_u64(sub_saturating(ns, thread->absences[i].runnable_ns),
		       absence_throttled_ns(thread, i));
}

uint64_t throttled_between(const struct thread_history *thread, uint64_t from,
			   uint64_t to)
{
	if (!throttled_sum_before(thread, thread->nr))
		return 0;
	return throttled_until(thread, to) - throttled_until(thread, from);
}
