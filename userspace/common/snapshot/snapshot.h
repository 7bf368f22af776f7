/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot in memory: totals since load, or a window between two of those. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_SNAPSHOT_H
#define LOCKSTAT_COMMON_SNAPSHOT_SNAPSHOT_H

#include "common/snapshot/platform.h"
#include "common/snapshot/pools.h"
#include "common/snapshot/samples.h"

/* A window's file has its own magic word, so no parser takes it for totals. */
#define WINDOW_MAGIC "lockstat-window"
/* Why throttling is unavailable, on a host that could measure it. */
#define KPROBES_DISARMED "kprobes_disarmed"
/* The overflow row's name, where a path would stand. */
#define OVERFLOW_PATH "(overflow)"
/* A merged snapshot's cgroup for all that is in no group. */
#define OTHER_GROUP_PATH "/(other)"
/* What people are shown for either, and for the culprits that are not named. */
#define CATCH_ALL_NAME "(other)"

/*
 * X(ID, key, file, field, kind) for each value taken from cgroupfs; common/read/fields.h
 * explains @field. A window has a COUNTER's growth and the others' last values.
 */
#define CGROUPFS_VALUES(X)                                                     \
	X(CPU_QUOTA, quota_usec, "cpu.max", "0", SETTING)                      \
	X(CPU_PERIOD, period_usec, "cpu.max", "1", SETTING)                    \
	X(CPU_BURST, max_burst_usec, "cpu.max.burst", "0", SETTING)            \
	X(CPU_WEIGHT, weight, "cpu.weight", "0", SETTING)                      \
	X(CPU_USAGE, usage_usec, "cpu.stat", "usage_usec", COUNTER)            \
	X(CPU_NR_PERIODS, nr_periods, "cpu.stat", "nr_periods", COUNTER)       \
	X(CPU_NR_THROTTLED, nr_throttled, "cpu.stat", "nr_throttled", COUNTER) \
	X(CPU_THROTTLED, throttled_usec, "cpu.stat", "throttled_usec",         \
	  COUNTER)                                                             \
	X(CPU_IDLE, idle, "cpu.idle", "0", SETTING)                            \
	X(CPUSET_FIRST, cpuset_first, "cpuset.cpus.effective", "0", SETTING)   \
	X(CPUSET_LAST, cpuset_last, "cpuset.cpus.effective", "$", SETTING)     \
	X(CPUSET_CPUS, cpuset_cpus, "cpuset.cpus.effective", "#", SETTING)     \
	X(CPU_SOME, cpu_some_usec, "cpu.pressure", "some total=", COUNTER)     \
	X(MEMORY_SOME, memory_some_usec, "memory.pressure",                    \
	  "some total=", COUNTER)                                              \
	X(MEMORY_FULL, memory_full_usec, "memory.pressure",                    \
	  "full total=", COUNTER)                                              \
	X(IO_SOME, io_some_usec, "io.pressure", "some total=", COUNTER)        \
	X(IO_FULL, io_full_usec, "io.pressure", "full total=", COUNTER)        \
	X(MEMORY_CURRENT, memory_bytes, "memory.current", "0", GAUGE)          \
	X(MEMORY_HIGH, memory_high_bytes, "memory.high", "0", SETTING)         \
	X(MEMORY_MAX, memory_max_bytes, "memory.max", "0", SETTING)            \
	X(MEMORY_HIGH_EVENTS, nr_high, "memory.events", "high", COUNTER)       \
	X(MEMORY_MAX_EVENTS, nr_max, "memory.events", "max", COUNTER)          \
	X(MEMORY_OOM_KILLS, nr_oom_kills, "memory.events", "oom_kill",         \
	  COUNTER)                                                             \
	X(IO_READ_BYTES, read_bytes, "io.stat", "rbytes=", COUNTER)            \
	X(IO_WRITTEN_BYTES, written_bytes, "io.stat", "wbytes=", COUNTER)      \
	X(IO_READS, nr_reads, "io.stat", "rios=", COUNTER)                     \
	X(IO_WRITES, nr_writes, "io.stat", "wios=", COUNTER)

enum value {
#define ENUMERATE(id, key, file, field, kind) id,
	CGROUPFS_VALUES(ENUMERATE)
#undef ENUMERATE
	NR_VALUES
};

/* How many values to read. Their files cost far more than the module's text. */
enum extent {
	NO_VALUES = 0,
	CPU_VALUES = CPU_THROTTLED + 1,
	/* What a remedy is checked against. */
	SCHEDULER_VALUES = CPUSET_CPUS + 1,
	ALL_VALUES = NR_VALUES,
};

struct value_source {
	const char *key, *file, *field;
	enum {
		SETTING,
		GAUGE,
		COUNTER
	} kind;
};

extern const struct value_source value_sources[NR_VALUES];

enum k8s_name {
	K8S_NAMESPACE,
	K8S_POD,
	K8S_CONTAINER,
	NR_K8S_NAMES
};

/* As a saved file's "k8s" line has them. */
extern const char *const k8s_keys[NR_K8S_NAMES];

struct cgroup {
	char *path;
	uint64_t row, parent_row, id, created_ns, removed_ns;
	bool removed;
	/*
	 * In a window of the history only: it has no row from @removed_ns on, but
	 * may still be live.
	 */
	bool lost_row;
	/* Live descendants that have no row, and count in @own. See folded.h. */
	uint64_t folded;
	/* At the end, those of the folded included; if the module counts them. */
	uint64_t threads;
	/* In totals only: the CPU time so far of their reader, if it ran here. */
	uint64_t reader_ns;
	/* NULL unless its program's runtime is known. See pools.h. */
	const struct pool_setting *pool;
	struct samples own, retired;
	/* NULL if not known. common/snapshot/names.h has the other names. */
	char *k8s[NR_K8S_NAMES];
	/* A quota of "max" is not known. What is not known is zero. */
	uint64_t values[NR_VALUES];
	bool known[NR_VALUES];
	/* The quota, period or burst differed at the window's start. */
	bool limit_changed;
	/* In a merged snapshot only; use cgroup_span_ns(). */
	uint64_t span_ns;
	/* Set by snapshot_link(). The root has no parent, and depth 0. */
	struct cgroup *parent;
	size_t depth;
	/* Likewise: its CPU_USAGE, less that of its children. */
	uint64_t own_usage_usec;
};

/* Kept by name, so that a newer module's drops are still mentioned. */
struct drop {
	char *reason;
	uint64_t count;
};

/* Older modules do not report these. What is not known is zero. */
enum folding {
	/* A gauge: the live cgroups that have no row. */
	FOLDED_CGROUPS,
	/* A counter: the switch-ins of cgroups that had none. */
	FOLDED_WAITS,
	NR_FOLDINGS
};

extern const char *const folding_keys[NR_FOLDINGS];

struct table_use {
	char *name;
	uint64_t used, size;
	uint64_t folded[NR_FOLDINGS];
	bool known[NR_FOLDINGS];
};

/* One of the snapshots in a merged one: a hash of its instance, and its time. */
struct source {
	uint64_t load, start_ns, end_ns;
};

struct snapshot {
	char *module_version, *instance, *host, *kernel;
	uint64_t retain_seconds, cpus, boot_time;
	uint64_t realtime_ns, monotonic_ns, loaded_ns;
	bool is_window;
	/* On CLOCK_MONOTONIC: the window's start, or else @loaded_ns. */
	uint64_t start_ns;
	/*
	 * For how much of its duration hints were in force. Older modules and
	 * readers do not say, and it is then zero.
	 */
	uint64_t hinted_ns;
	bool hinted_known;
	struct platform platform;
	/* In the history's files only: all that the host has lost since the load. */
	uint64_t host_lost_ns;
	/* Of a window that was made of shorter ones; or NULL. It is not owned. */
	const struct course *course;
	bool available[NR_MEASURES];
	char *unavailable_reason[NR_MEASURES];
	struct table_use *tables;
	struct drop *drops;
	size_t nr_tables, nr_drops;
	/* Only a merged snapshot has any. */
	struct source *sources;
	size_t nr_sources;
	struct samples overflow;
	/* In rising order of row, so the root is first and parents come early. */
	struct cgroup *cgroups;
	size_t nr_cgroups;
	struct cgroup **by_path;
};

#define SNAPSHOT_MAX_DEPTH 65536
#define SNAPSHOT_MAX_CGROUPS (1 << 18)
#define SNAPSHOT_MAX_SOURCES 65536
/* Of drops, and of tables. */
#define SNAPSHOT_MAX_NAMES 256

/* Once the cgroups are in place, check the tree and index it. */
int snapshot_link(struct snapshot *snapshot);
struct cgroup *snapshot_find_row(const struct snapshot *snapshot, uint64_t row);
struct cgroup *snapshot_find_path(const struct snapshot *snapshot,
				  const char *path);
/* Takes time in proportion to the number of cgroups. */
struct cgroup *snapshot_find_id(const struct snapshot *snapshot, uint64_t id);
struct drop *snapshot_find_drop(const struct snapshot *snapshot,
				const char *reason);
struct table_use *snapshot_find_table(const struct snapshot *snapshot,
				      const char *name);
uint64_t snapshot_duration_ns(const struct snapshot *snapshot);

/* For how much of that time 'lockstat-trace serve' told locks from parks. */
enum hinting {
	/* Or the snapshot does not say. */
	HINTED_NEVER,
	HINTED_PARTLY,
	HINTED_THROUGHOUT,
};

enum hinting snapshot_hinting(const struct snapshot *snapshot);

/*
 * For how much of that time the cgroup existed. A merged one has the sum for its
 * members, so that a figure for each second is that of the mean member.
 */
uint64_t cgroup_span_ns(const struct snapshot *snapshot,
			const struct cgroup *cgroup);
/* How many CPUs it may run on. */
uint64_t cgroup_cpus(const struct snapshot *snapshot,
		     const struct cgroup *cgroup);
/* When it began, by the wall clock. */
uint64_t snapshot_start_time(const struct snapshot *snapshot);
/* Whether each cgroup is in the subtree of @root. The caller frees the array. */
bool *snapshot_subtree(const struct snapshot *snapshot,
		       const struct cgroup *root);

/* What a counter of cgroupfs grew by: in all, and in each second. Or NAN. */
double value_growth(const struct snapshot *snapshot,
		    const struct cgroup *cgroup, enum value value);
double value_rate(const struct snapshot *snapshot, const struct cgroup *cgroup,
		  enum value value);
/* For a counter of microseconds, the share of the time. */
double value_share(const struct snapshot *snapshot, const struct cgroup *cgroup,
		   enum value value);

/* The least time that waits under way have taken of the snapshot's. */
uint64_t under_way_ns(const struct snapshot *snapshot,
		      const struct samples *samples, enum waiting_state state);

/*
 * What ranks a cgroup: the largest of its runnable time and its lock waits, ended
 * or not, and its kernel lock waits. They overlap, so they are never added.
 */
uint64_t lost_ns(const struct snapshot *snapshot,
		 const struct samples *samples);

/* How often any of the host's threads got a CPU. */
uint64_t snapshot_switches(const struct snapshot *snapshot);

void snapshot_free(struct snapshot *snapshot);

void snapshot_copy_tables(struct snapshot *to, const struct snapshot *from);
/* A sum of which a part is not known is not known. */
void table_add_folding(struct table_use *sum, const struct table_use *part,
		       enum folding which);

static inline size_t cgroup_index(const struct snapshot *snapshot,
				  const struct cgroup *cgroup)
{
	return cgroup - snapshot->cgroups;
}

#endif
