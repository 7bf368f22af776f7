// SPDX-License-Identifier: GPL-2.0
/*
 * lockstat: why threads wait, per cgroup.
 *
 * This file only sets up and unwinds. waits.c has the model, and
 * docs/architecture.md the map.
 */
#include <linux/module.h>

#include "buffer.h"
#include "cgroups.h"
#include "chores.h"
#include "clocks.h"
#include "debugfs.h"
#include "device.h"
#include "futex.h"
#include "kernel_locks.h"
#include "now.h"
#include "rows.h"
#include "runs.h"
#include "sampler.h"
#include "scan.h"
#include "slots.h"
#include "snapshot.h"
#include "tally.h"
#include "threads.h"
#include "throttle_probe.h"
#include "trace.h"
#include "waits.h"

/*
 * Storage comes first, then what writes to it, then what reads it. A stage
 * that fails leaves nothing behind.
 */
static const struct stage {
	const char *what;
	int (*init)(void);
	void (*exit)(void);
} stages[] = {
	/* The kernel offers these to perf before it calls us. */
	{ "the trace events", lockstat_trace_init, lockstat_trace_exit },
	{ "the clock", lockstat_now_init, lockstat_now_exit },
	{ "the workqueue", lockstat_chores_init, lockstat_chores_exit },
	{ "the cgroup table", lockstat_rows_init, lockstat_rows_exit },
	{ "the cgroup slots", lockstat_slots_init, lockstat_slots_exit },
	{ "the task table", lockstat_threads_init, lockstat_threads_exit },
	{ "the per-CPU buffers", lockstat_buffer_init, lockstat_buffer_exit },
	{ "the rings of runs", lockstat_runs_init, lockstat_runs_exit },
	{ "the tallies of blame", lockstat_tally_init, lockstat_tally_exit },
	{ "cgroup tracking", lockstat_cgroups_init, lockstat_cgroups_exit },
	{ "the first scan", lockstat_scan_init },
	{ "the quota clocks", lockstat_clocks_init, lockstat_clocks_exit },
	{ "the quota probe", lockstat_throttle_init, lockstat_throttle_exit },
	{ "the scheduler probes", lockstat_waits_init, lockstat_waits_exit },
	{ "the kernel lock probes", lockstat_kernel_locks_init,
	  lockstat_kernel_locks_exit },
	{ "the sampler", lockstat_sampler_init, lockstat_sampler_exit },
	{ LOCKSTAT_DEVICE, lockstat_device_init, lockstat_device_exit },
	{ "debugfs", lockstat_debugfs_init, lockstat_debugfs_exit },
};

static void unwind(size_t nr_stages)
{
	while (nr_stages--)
		if (stages[nr_stages].exit)
			stages[nr_stages].exit();
}

static int __init lockstat_init(void)
{
	size_t i;

	lockstat_snapshot_new_instance();
	lockstat_futex_new_salt();

	for (i = 0; i < ARRAY_SIZE(stages); i++) {
		const int err = stages[i].init();

		if (err) {
			pr_err("cannot set up %s: %pe\n", stages[i].what,
			       ERR_PTR(err));
			unwind(i);
			return err;
		}
	}
	return 0;
}
module_init(lockstat_init);

static void __exit lockstat_exit(void)
{
	unwind(ARRAY_SIZE(stages));
}
module_exit(lockstat_exit);

MODULE_DESCRIPTION("Per-cgroup wakeup, throttling and lock-handoff latency");
MODULE_LICENSE("GPL");
MODULE_VERSION(LOCKSTAT_VERSION);
