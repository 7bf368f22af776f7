// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/platform.h"

#include "common/util.h"

const char *const mounted_names[NR_MOUNTED] = {
	[MOUNTED_UNKNOWN] = "unknown",
	[MOUNTED_WHOLE] = "whole",
	[MOUNTED_PART] = "part",
	[MOUNTED_NONE] = "none",
};

struct platform platform_subtract(struct platform earlier,
				  struct platform later)
{
	struct platform window = later;

	platform_add(&window, earlier);
	/* The load has no snapshot to say so, and all are of one module. */
	window.counts_threads = later.counts_threads;
	window.steal_ns =
		window.steal_known ?
			sub_saturating(later.steal_ns, earlier.steal_ns) :
			0;
	return window;
}

void platform_add(struct platform *sum, struct platform part)
{
	sum->counts_threads &= part.counts_threads;
	sum->core_scheduled = max_u64(sum->core_scheduled, part.core_scheduled);
	sum->steal_known &= part.steal_known;
	sum->steal_ns = sum->steal_known ?
				add_saturating(sum->steal_ns, part.steal_ns) :
				0;
	sum->sched_ext |= part.sched_ext;
	sum->cpu_on_v1 |= part.cpu_on_v1;
	if (part.mounted > sum->mounted)
		sum->mounted = part.mounted;
}
