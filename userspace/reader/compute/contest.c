// SPDX-License-Identifier: GPL-2.0
/*
 * The advised weight leaves all rivals at that level a fifth of a contested CPU, and
 * at most 40% of their present share. If it would pass the kernel's maximum, or is the
 * kubelet's to set, the neighbour's weight is lowered by the factor that is left.
 */
#include "reader/compute/contest.h"

#include <stdlib.h>

#include "common/snapshot/names.h"
#include "common/units.h"

#define DEFAULT_WEIGHT 100
#define MAX_WEIGHT 10000
/* A neighbour with less of the runnable time is not worth a change. */
#define ADVICE_SHARE 0.1
/* Others count as rivals from 1 / this of that time, so there are no more. */
#define MAX_RIVALS 50
/* Of a contested CPU, the rivals are to keep this share, and this part of theirs. */
#define RIVALS_SHARE 0.2
#define RIVALS_PART 0.4

/* A neighbour's class is in doubt while real-time threads have less of its CPU time. */
#define SOME_REALTIME 0.1

struct adviser {
	const struct snapshot *snapshot;
	const struct samples *samples;
	struct contest_advice advice;
};

uint64_t blame_whole_ns(const struct samples *samples)
{
	return add_saturating(samples_blame_ns(samples),
			      samples->hists[LOCKSTAT_THROTTLE].sum_ns);
}

struct contest find_contest(const struct snapshot *snapshot,
			    const struct cgroup *victim,
			    const char *culprit_path)
{
	const struct cgroup *culprit =
		snapshot_find_path(snapshot, culprit_path);

	if (!victim || !culprit)
		return (struct contest){ 0 };
	while (victim->parent != culprit->parent) {
		if (victim->depth > culprit->depth)
			victim = victim->parent;
		else
			culprit = culprit->parent;
	}
	return victim == culprit ? (struct contest){ 0 } :
				   (struct contest){ victim, culprit };
}

/* As it will be once it has the controller, and is not idle. */
static uint64_t weight_of(const struct cgroup *side)
{
	return side->values[CPU_WEIGHT] && !side->values[CPU_IDLE] ?
		       min_u64(side->values[CPU_WEIGHT], MAX_WEIGHT) :
		       DEFAULT_WEIGHT;
}

/* The sum for all the siblings that the victim's side waited for. */
static uint64_t rivals_weight(const struct adviser *a)
{
	const struct contest_advice *advice = &a->advice;
	const struct cgroup *rivals[MAX_RIVALS + 1] = {
		advice->contest.culprit_side
	};
	const uint64_t least_ns = blame_whole_ns(a->samples) / MAX_RIVALS;
	uint64_t sum = weight_of(rivals[0]);
	size_t nr = 1;

	for (size_t i = 0; i < min_u64(a->samples->nr_culprits, MAX_RIVALS) &&
			   a->samples->culprits[i].blame.ns >= least_ns;
	     i++) {
		const struct contest other =
			find_contest(a->snapshot, advice->victim,
				     a->samples->culprits[i].path);
		size_t j = 0;

		if (other.victim_side != advice->contest.victim_side ||
		    other.culprit_side->values[CPU_IDLE])
			continue;
		while (j < nr && rivals[j] != other.culprit_side)
			j++;
		if (j == nr) {
			rivals[nr++] = other.culprit_side;
			sum += weight_of(other.culprit_side);
		}
	}
	return sum;
}

static void set_weight(struct remedy *remedy, const struct cgroup *side,
		       uint64_t weight)
{
	const uint64_t present = weight_of(side);

	say_more(&remedy->text,
		 "%s the cpu.weight of %s from %" PRIu64 " to %" PRIu64 ".",
		 weight > present ? "Raise" : "Lower", shown_name(side),
		 present, weight);
	if (is_kubelets(side))
		say_more(
			&remedy->text,
			" The kubelet derives such weights from requests.cpu, so change that.");
	else if (is_systemd_unit(side))
		say_more(
			&remedy->text,
			" To make that last under systemd, set CPUWeight=%" PRIu64
			" on the unit.",
			weight);
	remedy_write(remedy, side, "cpu.weight", "%" PRIu64, weight);
}

static void make_weights_count(struct remedy *remedy, const struct cgroup *side)
{
	if (!side->known[CPU_WEIGHT]) {
		say_more(&remedy->text, "Enable the cpu controller for %s. ",
			 shown_name(side));
		remedy_enable(remedy, side, "cpu", CPU_WEIGHT);
	} else if (side->values[CPU_IDLE]) {
		say_more(
			&remedy->text,
			"%s has cpu.idle set, so it runs only when no other cgroup wants the CPU. If that is a mistake, clear it. ",
			shown_name(side));
		remedy_write(remedy, side, "cpu.idle", "0");
	}
}

/* What a change of weights is to set; 0 for one that stays. */
struct weights {
	uint64_t ours, theirs;
};

/* The kubelet sets the weight of all its pods together by the node's size. */
static uint64_t highest_weight(const struct cgroup *side)
{
	return is_kubelets(side) && !is_kubelets(side->parent) ?
		       weight_of(side) :
		       MAX_WEIGHT;
}

static struct weights choose_weights(const struct adviser *a)
{
	const struct contest *contest = &a->advice.contest;
	const uint64_t ours = weight_of(contest->victim_side);
	const uint64_t most = highest_weight(contest->victim_side);
	const uint64_t rivals = rivals_weight(a);
	const double share = ratio(rivals, rivals + ours);
	const double goal = RIVALS_PART * share < RIVALS_SHARE ?
				    RIVALS_PART * share :
				    RIVALS_SHARE;
	const uint64_t wanted = round_u64((double)rivals * (1 - goal) / goal);

	if (wanted <= most)
		return (struct weights){ wanted };
	/* The worst neighbour gives way by the factor that is left. */
	return (struct weights){ most > ours ? most : 0,
				 weight_of(contest->culprit_side) * most /
					 wanted };
}

static void weigh(struct adviser *a, struct remedy *remedy)
{
	const struct contest *contest = &a->advice.contest;
	const struct weights weights = choose_weights(a);

	make_weights_count(remedy, contest->victim_side);
	if (weights.ours)
		set_weight(remedy, contest->victim_side, weights.ours);
	if (weights.ours && weights.theirs)
		say_more(&remedy->text, " ");
	if (weights.theirs)
		set_weight(remedy, contest->culprit_side, weights.theirs);
	if (weight_of(contest->victim_side) < weight_of(contest->culprit_side))
		say_more(
			&remedy->text,
			" The neighbour has the larger weight now; if that is intended, change nothing.");
}

/* Returns why no weight can be given, or NULL. */
static const char *weights_obstacle(const struct adviser *a)
{
	const struct contest *contest = &a->advice.contest;
	const struct cgroup *side = contest->victim_side;
	const struct weights weights = choose_weights(a);

	if (a->snapshot->platform.sched_ext)
		return "No weight is advised, since a sched_ext scheduler may ignore it.";
	if (a->snapshot->platform.cpu_on_v1)
		return "No weight is advised, since the cpu controller is on cgroup v1. There, raise its cpu.shares.";
	if (!side->known[CPU_USAGE] ||
	    !contest->culprit_side->known[CPU_USAGE] ||
	    side->known[CPU_WEIGHT] !=
		    contest->culprit_side->known[CPU_WEIGHT] ||
	    (a->snapshot->nr_sources && !side->known[CPU_WEIGHT]))
		return "No weight is advised, since the present ones are not known.";
	if (!side->known[CPU_WEIGHT] && side->parent->parent &&
	    side->parent->threads)
		return "They can have no weights while their parent has threads of its own; move those to a child.";
	if (contest->culprit_side->values[CPU_IDLE] && !side->values[CPU_IDLE])
		return "The neighbour has cpu.idle set, so its priority is already the lowest.";
	if (!weights.ours && !weights.theirs)
		return "Their weights are as far apart as the kernel allows.";
	return NULL;
}

static void advise_weights(struct adviser *a)
{
	struct contest_advice *advice = &a->advice;
	const struct weights weights = choose_weights(a);
	const char *obstacle = weights_obstacle(a);
	struct remedy *remedy;

	if (obstacle) {
		say(&advice->remarks, "%s", obstacle);
		return;
	}
	advice->weight = weights.ours;
	remedy = weights.theirs ? remedy_add(&advice->remedies, LOWER_WEIGHT,
					     advice->contest.culprit_side) :
				  remedy_add(&advice->remedies, RAISE_WEIGHT,
					     advice->contest.victim_side);
	say(&remedy->text, "%s", "");
	weigh(a, remedy);
	if (!a->snapshot->platform.counts_threads)
		say_more(
			&remedy->text,
			" That will not help against real-time threads, which this snapshot does not show.");
	remedy_finish(remedy, a->snapshot);
}

/* The cgroup whose cpuset it has now, or NULL. */
static const struct cgroup *cpuset_of(const struct cgroup *cgroup)
{
	const struct cgroup *up = cgroup;

	while (up && !up->known[CPUSET_LAST])
		up = up->parent;
	/* Which CPUs a list with gaps has is not kept. */
	return up && up->values[CPUSET_CPUS] ==
				       up->values[CPUSET_LAST] -
					       up->values[CPUSET_FIRST] + 1 ?
		       up :
		       NULL;
}

/* The whole CPUs that it used, allowing for rounding in the kernel's counters. */
static uint64_t cpus_used(const struct snapshot *snapshot,
			  const struct cgroup *cgroup)
{
	return max_u64(
		1, round_u64(value_share(snapshot, cgroup, CPU_USAGE) + 0.45));
}

static void give_cpus(struct remedy *remedy, const struct cgroup *cgroup,
		      uint64_t first, uint64_t last)
{
	char *list =
		xasprintf(last > first ? "%" PRIu64 "-%" PRIu64 : "%" PRIu64,
			  first, last);

	say_more(&remedy->text, " Give %s CPU%s %s.", shown_name(cgroup),
		 last > first ? "s" : "", list);
	remedy_enable(remedy, cgroup, "cpuset", CPUSET_CPUS);
	remedy_write(remedy, cgroup, "cpuset.cpus", "%s", list);
	free(list);
}

static void advise_separation(struct adviser *a)
{
	const struct cgroup *victim = a->advice.victim,
			    *culprit = a->advice.culprit;
	const struct cgroup *ours = cpuset_of(victim);
	const struct cgroup *theirs = cpuset_of(culprit);
	const uint64_t taken = cpus_used(a->snapshot, culprit);
	struct remedy *remedy;
	uint64_t last;

	if (!a->snapshot->is_window || !ours || !theirs ||
	    ours->values[CPUSET_FIRST] != theirs->values[CPUSET_FIRST] ||
	    ours->values[CPUSET_LAST] != theirs->values[CPUSET_LAST] ||
	    cpus_used(a->snapshot, victim) >
		    sub_saturating(ours->values[CPUSET_CPUS], taken))
		return;
	last = ours->values[CPUSET_LAST];
	remedy = remedy_add(&a->advice.remedies, SEPARATE_CPUS, culprit);
	say(&remedy->text, "Keep them on separate CPUs.");
	give_cpus(remedy, culprit, last - taken + 1, last);
	give_cpus(remedy, victim, ours->values[CPUSET_FIRST], last - taken);
	remedy_finish(remedy, a->snapshot);
}

static void advise_demotion(struct adviser *a)
{
	const struct cgroup *culprit = a->advice.culprit;
	struct remedy *remedy =
		remedy_add(&a->advice.remedies, LEAVE_REALTIME, culprit);

	say(&remedy->text,
	    "If %s does not need that priority, make its threads ordinary ones. ",
	    shown_name(culprit));
	say_whole(&remedy->commands, "xargs -n1 chrt --other --pid 0 < %s",
		  quoted_file(culprit, "cgroup.threads"));
	if (weights_obstacle(a))
		say_more(&remedy->text, "They will then share the CPU.");
	else
		weigh(a, remedy);
	remedy_finish(remedy, a->snapshot);
}

/* Each of a crowd of waiters blames it for the same CPU time. */
static uint64_t taken_by(const struct snapshot *snapshot,
			 const struct cgroup *culprit, uint64_t blame_ns)
{
	return snapshot->is_window && culprit->own_usage_usec ?
		       min_u64(blame_ns,
			       culprit->own_usage_usec * NSEC_PER_USEC) :
		       blame_ns;
}

static void advise(struct adviser *a)
{
	struct contest_advice *advice = &a->advice;
	const struct cgroup *culprit = advice->culprit;
	const uint64_t realtime_ns = culprit->own.realtime_ns;
	const bool they_may_be =
		realtime_ns &&
		realtime_ns >= min_u64(advice->taken_ns,
				       cgroup_span_ns(a->snapshot, culprit)) /
				       2;
	const bool they_are =
		they_may_be &&
		(!a->snapshot->is_window ||
		 ratio(realtime_ns, NSEC_PER_USEC) >=
			 SOME_REALTIME * (double)culprit->own_usage_usec);
	const bool we_are =
		ratio(a->samples->realtime_ns, NSEC_PER_USEC) >
		value_growth(a->snapshot, advice->victim, CPU_USAGE) / 2;

	if (they_may_be || we_are)
		say(&advice->remarks,
		    "%s runs %sreal-time or deadline threads, to which no weight applies.",
		    shown_name(they_may_be ? culprit : advice->victim),
		    they_may_be && !they_are ? "some " : "");
	if (!culprit->parent) {
		say(&advice->remarks,
		    "The root cgroup holds the kernel's threads, and processes that are in no other. 'top -H' tells which of them ran.");
	} else if (!advice->contest.victim_side) {
		say(&advice->remarks,
		    "One of the two lies inside the other, and only siblings can be ranked. Give the outer one's processes a cgroup of their own.");
	} else if (they_are || we_are) {
		advise_separation(a);
		if (they_are)
			advise_demotion(a);
		else if (!advice->remedies.nr)
			say(&advice->remarks, "It needs a CPU of its own.");
	} else {
		advise_weights(a);
		if (they_may_be)
			advise_separation(a);
	}
}

struct contest_advice contest_advise(const struct snapshot *snapshot,
				     const struct cgroup *victim,
				     const struct samples *samples)
{
	const uint64_t least_ns = max_u64(
		round_u64(ADVICE_SHARE * (double)blame_whole_ns(samples)),
		round_u64(FEW_THREADS *
			  (double)cgroup_span_ns(snapshot, victim)));
	const struct culprit *sure = samples_worst_culprit(samples, least_ns);
	const struct culprit *worst = sure ?: samples->culprits;
	struct adviser a = { snapshot, samples, { victim } };

	if (!samples->nr_culprits || worst->blame.ns < least_ns ||
	    victim->removed || !victim->parent)
		return (struct contest_advice){ 0 };
	a.advice.culprit = snapshot_find_path(snapshot, worst->path);
	if (!a.advice.culprit || a.advice.culprit->removed)
		return (struct contest_advice){ 0 };

	a.advice.contest = find_contest(snapshot, victim, worst->path);
	a.advice.taken_ns =
		taken_by(snapshot, a.advice.culprit, worst->blame.ns);
	if (sure)
		advise(&a);
	else
		say(&a.advice.remarks,
		    "Too few samples to tell whether a change is worth it; measure for longer.");
	return a.advice;
}

void contest_advice_free(struct contest_advice *advice)
{
	texts_free(&advice->remarks);
	remedies_free(&advice->remedies);
	*advice = (struct contest_advice){ 0 };
}
