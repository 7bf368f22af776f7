// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/limits.h"

#include "common/units.h"
#include "common/util.h"

bool quota_binds(const struct cgroup *cgroup)
{
	return cgroup->values[CPU_THROTTLED];
}

double quota_cpus(const struct cgroup *cgroup)
{
	return ratio(cgroup->values[CPU_QUOTA], cgroup->values[CPU_PERIOD]);
}

static uint64_t own_held_ns(const struct cgroup *cgroup)
{
	return cgroup ? cgroup->own.hists[LOCKSTAT_THROTTLE].sum_ns : 0;
}

static void add_below(struct below *sum, struct below part)
{
	sum->held_ns = add_saturating(sum->held_ns, part.held_ns);
	sum->under_way_ns =
		add_saturating(sum->under_way_ns, part.under_way_ns);
	sum->idle_ns = add_saturating(sum->idle_ns, part.idle_ns);
	sum->queued_ns = add_saturating(sum->queued_ns, part.queued_ns);
	if (own_held_ns(part.worst) > own_held_ns(sum->worst))
		sum->worst = part.worst;
}

static struct below in_row(const struct snapshot *snapshot,
			   const struct cgroup *cgroup,
			   const struct samples *row)
{
	const uint64_t held_ns = row->hists[LOCKSTAT_THROTTLE].sum_ns;

	return (struct below){
		.held_ns = held_ns,
		.under_way_ns = under_way_ns(snapshot, row, WAITING_RUNNABLE),
		.idle_ns = row->unnamed[BLAME_IDLE].ns,
		.queued_ns = samples_runnable_ns(row) - held_ns,
		.worst = cgroup,
	};
}

struct below *limits_survey(const struct snapshot *snapshot)
{
	struct below *survey = xcalloc(snapshot->nr_cgroups, sizeof(*survey));

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];

		if (quota_binds(cgroup))
			survey[i].binder = cgroup;
		else if (cgroup->parent)
			survey[i].binder =
				survey[cgroup_index(snapshot, cgroup->parent)]
					.binder;
	}
	for (size_t i = snapshot->nr_cgroups; i--;) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];

		add_below(&survey[i], in_row(snapshot, cgroup, &cgroup->own));
		add_below(&survey[i], in_row(snapshot, NULL, &cgroup->retired));
		if (cgroup->parent)
			add_below(
				&survey[cgroup_index(snapshot, cgroup->parent)],
				survey[i]);
	}
	return survey;
}

/*
 * The kernel's figure may be the larger with nothing amiss, since it goes on while
 * a throttled group has no thread to run. So the missing time must turn up as
 * queueing: anywhere if nearly all is missing, and else on an idle CPU.
 */
struct unseen find_unseen(const struct snapshot *snapshot,
			  const struct below *survey,
			  const struct cgroup *limit)
{
	const struct below *below = &survey[cgroup_index(snapshot, limit)];
	const uint64_t kernel_ns = round_u64(
		value_growth(snapshot, limit, CPU_THROTTLED) * NSEC_PER_USEC);
	const uint64_t missing_ns = sub_saturating(
		kernel_ns, add_saturating(below->held_ns, below->under_way_ns));
	const bool wholly = below->held_ns < kernel_ns / 4;

	if (missing_ns <= kernel_ns / 10 ||
	    ratio(missing_ns, cgroup_span_ns(snapshot, limit)) < FEW_THREADS ||
	    (wholly ? below->queued_ns : below->idle_ns) < missing_ns / 2)
		return (struct unseen){ 0 };
	return (struct unseen){ kernel_ns, below->held_ns, below->idle_ns,
				wholly };
}

char *describe_unseen(const struct snapshot *snapshot, struct unseen unseen)
{
	return xasprintf(
		"cpu.stat counts %s of throttling, but the module %s %s, and counted the rest as queueing. %s",
		format_duration(unseen.kernel_ns).text,
		unseen.module_ns ? "saw only" : "saw",
		unseen.module_ns ? format_duration(unseen.module_ns).text :
				   "none",
		snapshot->available[LOCKSTAT_THROTTLE] ?
			"Kprobes may have been disarmed for a while, or the limit has no row in the module." :
			"It could not measure throttling; 'lockstat doctor' says why.");
}
