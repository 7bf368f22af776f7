/* SPDX-License-Identifier: GPL-2.0 */
/* The CPUs and the quota that some threads had, as a recording shows. */
#ifndef LOCKSTAT_TRACER_MODEL_MACHINE_H
#define LOCKSTAT_TRACER_MODEL_MACHINE_H

#include "tracer/spans/pieces.h"

struct crew {
	const struct thread_history **threads;
	size_t nr;
};

struct machine {
	size_t nr_cpus;
	/* What a wakeup takes when a CPU is free. */
	uint64_t wakeup_ns;
	/* How long a thread keeps a CPU that another wants. */
	uint64_t slice_ns;
	/* The cgroup whose quota the model has, or NULL. */
	const struct recorded_cgroup *limit;
	/* How long after the replay's start a period first began. */
	uint64_t refill_ns;
	/* Sets: the rows of the service's cgroups, and the CPUs that it ran on. */
	struct map cgroups, cpus;
};

/* It has a quota only if all the workers have the same. */
void machine_of_workers(struct machine *machine, struct crew crew,
			uint64_t start_ns, const struct recording *recording);
/* It has the quota that throttled these threads most, whether or not all have it. */
void machine_of_threads(struct machine *machine, struct crew crew,
			uint64_t start_ns, const struct recording *recording);
bool machine_limits(const struct machine *machine,
		    const struct recording *recording,
		    const struct thread_history *thread);
/* How much of the piece was spent waiting for a CPU that a stranger held. */
uint64_t machine_neighbour_ns(const struct machine *machine,
			      const struct piece *piece);
/* An unknown cgroup counts as the service's own. */
bool machine_owns(const struct machine *machine,
		  const struct recorded_cgroup *cgroup);
void machine_free(struct machine *machine);

#endif
