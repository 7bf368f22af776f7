// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/resources.h"

#include <math.h>

#include "common/clock.h"
#include "common/util.h"

static double share(const struct diagnosis *d, enum value value)
{
	return value_share(d->snapshot, d->cgroup, value);
}

static double rate(const struct diagnosis *d, enum value value)
{
	return value_rate(d->snapshot, d->cgroup, value);
}

static void add_quota(struct resources *r, const struct diagnosis *d)
{
	const struct cgroup *owner = d->quota_owner;

	r->unlimited = !owner && d->cgroup->known[CPU_USAGE] &&
		       !platform_lacks_mount(d->snapshot->platform) &&
		       !d->snapshot->platform.cpu_on_v1 &&
		       !d->held[QUOTA_BOUND];
	r->quota_cpus = owner && quota_cpus(owner) ? quota_cpus(owner) : NAN;
	r->quota_utilization =
		owner && !owner->limit_changed ?
			value_share(d->snapshot, owner, CPU_USAGE) /
				r->quota_cpus :
			NAN;
	r->throttled_threads = d->unseen.kernel_ns ?
				       d->held[QUOTA_BOUND] :
				       d->threads[LOCKSTAT_THROTTLE];
	r->nr_periods = value_growth(d->snapshot, owner, CPU_NR_PERIODS);
	r->nr_throttled = value_growth(d->snapshot, owner, CPU_NR_THROTTLED);
}

static void add_locks(struct resources *r, const struct diagnosis *d)
{
	const struct samples *samples = &d->samples;
	const bool *available = d->snapshot->available;

	r->lock_waits_a_second =
		available[LOCKSTAT_LOCK_WAIT] ?
			NSEC_PER_SEC *
				ratio(samples->hists[LOCKSTAT_LOCK_WAIT].count,
				      d->span_ns) :
			NAN;
	r->convoy_share =
		available[METRIC_CONVOY] ?
			samples_convoy_share(samples, CONVOY_THROTTLED) +
				samples_convoy_share(samples,
						     CONVOY_PREEMPTED) :
			NAN;
}

static void add_memory(struct resources *r, const struct diagnosis *d)
{
	const struct cgroup *owner = d->memory_owner ?: d->cgroup;

	r->memory_limit = memory_limit(owner);
	r->memory_utilization =
		r->memory_limit && owner->known[MEMORY_CURRENT] ?
			ratio(owner->values[MEMORY_CURRENT], r->memory_limit) :
			NAN;
	r->limit_hits = value_growth(d->snapshot, owner, MEMORY_HIGH_EVENTS) +
			value_growth(d->snapshot, owner, MEMORY_MAX_EVENTS);
	r->oom_kills = value_growth(d->snapshot, d->cgroup, MEMORY_OOM_KILLS);
	r->memory = (struct pressure){ share(d, MEMORY_SOME),
				       share(d, MEMORY_FULL) };
}

struct resources resources_of(const struct diagnosis *d)
{
	struct resources r = {
		.cpu_utilization = d->running * ratio(1, d->cpus),
		.queued_threads = d->threads[LOCKSTAT_WAKEUP] +
				  d->threads[LOCKSTAT_PREEMPT],
		.cpu_stalled = share(d, CPU_SOME),
		.io_operations_a_second =
			rate(d, IO_READS) + rate(d, IO_WRITES),
		.io_bytes_a_second =
			rate(d, IO_READ_BYTES) + rate(d, IO_WRITTEN_BYTES),
		.io = { share(d, IO_SOME), share(d, IO_FULL) },
	};

	add_quota(&r, d);
	add_locks(&r, d);
	add_memory(&r, d);
	return r;
}
