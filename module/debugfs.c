// SPDX-License-Identifier: GPL-2.0
/* debugfs's lockstat/snapshot and lockstat/health. */
#include "debugfs.h"

#include <linux/debugfs.h>
#include <linux/module.h>

#include "buffer.h"
#include "clocks.h"
#include "hints.h"
#include "rows.h"
#include "runs.h"
#include "snapshot.h"
#include "stream.h"
#include "threads.h"
#include "throttle_probe.h"
#include "trace.h"
#include "tracepoints.h"

static struct dentry *dir;

static const struct file_operations snapshot_fops = {
	.owner = THIS_MODULE,
	.open = lockstat_snapshot_open,
	.read = lockstat_snapshot_read,
	.release = lockstat_snapshot_release,
};

static void show_memory(struct seq_file *m, const char *name, size_t bytes)
{
	seq_printf(m, "memory name=%s bytes=%zu\n", name, bytes);
}

static int health_show(struct seq_file *m, void *unused)
{
	lockstat_snapshot_show_status(m);
	seq_printf(m, "table name=streams used=%u size=%u\n",
		   lockstat_streams_used(), LOCKSTAT_MAX_STREAMS);
	seq_printf(m, "trace missed=%llu\n", lockstat_trace_nr_missed());

	show_memory(m, "cpus",
		    lockstat_buffer_bytes() + lockstat_runs_bytes() +
			    lockstat_tally_bytes() + lockstat_clocks_bytes());
	show_memory(m, "tasks", lockstat_threads_bytes());
	show_memory(m, "slots", lockstat_slots_bytes());
	show_memory(m, "cgroups", lockstat_rows_bytes());
	show_memory(m, "streams", lockstat_streams_bytes());
	show_memory(m, "hints", lockstat_hints_bytes());

	lockstat_probes_show(m);
	lockstat_throttle_show_probes(m);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(health);

/* The device is all that the programs need, so a failure here is no error. */
int lockstat_debugfs_init(void)
{
	dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("snapshot", 0400, dir, NULL, &snapshot_fops);
	debugfs_create_file("health", 0400, dir, NULL, &health_fops);
	return 0;
}

void lockstat_debugfs_exit(void)
{
	debugfs_remove(dir);
}
