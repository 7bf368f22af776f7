// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/doctor.h"

#include <errno.h>
#include <stdlib.h>

#include "common/snapshot/folded.h"
#include "common/units.h"
#include "common/util.h"

#define TABLE_NEARLY_FULL 0.8
/* The most that the module's parameters allow. */
#define MOST_TASKS 4194304
#define MOST_CGROUPS 65536
/* A few drops in every so many samples change no figure. */
#define SAMPLES_PER_DROP 1000

#define RELOAD "sudo rmmod lockstat && sudo modprobe lockstat"
#define STOP_SERVICE "sudo systemctl stop lockstat-trace"
#define HELD_BY(command)                                                       \
	"'lockstat-trace " command                                             \
	"', process %u, holds the module; before rmmod, run 'sudo kill %u'"

const char *const severity_names[] = {
	[FINDING_OK] = "ok",
	[FINDING_WARNING] = "warning",
	[FINDING_PROBLEM] = "problem",
};

/* No remedy holds "; ", but a cgroup's name in the finding may. */
static char *find_remedy(char *text)
{
	char *last = NULL;

	for (; (text = strstr(text, "; ")); text++)
		last = text;
	return last;
}

/* Takes over @text, which is "finding; remedy" unless all is well. */
static void add(struct checkup *checkup, const char *check,
		enum severity severity, char *text)
{
	char *remedy = severity == FINDING_OK ? NULL : find_remedy(text);

	if (remedy) {
		*remedy = '\0';
		remedy += strlen("; ");
	}
	*APPEND(checkup->findings, checkup->nr) =
		(struct check_result){ check, severity, text, remedy };
	if (severity > checkup->worst)
		checkup->worst = severity;
}

#define ok(check, ...) add(checkup, check, FINDING_OK, xasprintf(__VA_ARGS__))
#define warn(check, ...)                                                       \
	add(checkup, check, FINDING_WARNING, xasprintf(__VA_ARGS__))
#define problem(check, ...)                                                    \
	add(checkup, check, FINDING_PROBLEM, xasprintf(__VA_ARGS__))

static void check_holders(struct checkup *checkup, const struct host *host)
{
	if (host->serve_is_service)
		ok("holders",
		   "'lockstat-trace serve' holds the module; before rmmod, run '" STOP_SERVICE
		   "'");
	else if (host->serve_pid)
		ok("holders", HELD_BY("serve"), host->serve_pid,
		   host->serve_pid);
	if (host->record_pid)
		ok("holders", HELD_BY("record"), host->record_pid,
		   host->record_pid);
}

static const char *how_to_reload(const struct host *host)
{
	if (host->serve_is_service)
		return "run '" STOP_SERVICE " && " RELOAD
		       "', and start that service again";
	if (host->serve_pid || host->record_pid)
		return "end lockstat-trace, and run '" RELOAD "'";
	return "run '" RELOAD "'";
}

static void check_module(struct checkup *checkup, const struct host *host)
{
	const char *version = host->snapshot ? host->snapshot->module_version :
					       host->module_version;

	if (!host->loaded) {
		problem("module",
			"not loaded; run 'sudo modprobe lockstat'. If that fails, 'dkms status' tells whether it was built for Linux %s, and dmesg why it was refused",
			host->kernel);
		return;
	}
	ok("module", "loaded in Linux %s", host->kernel);
	if (streq(version, LOCKSTAT_VERSION))
		ok("version", "the module and the reader are both %s", version);
	else if (*version)
		warn("version",
		     "the module is %s and the reader " LOCKSTAT_VERSION
		     "; install one release of both, then %s",
		     version, how_to_reload(host));
	check_holders(checkup, host);
}

static void check_headers(struct checkup *checkup, const struct host *host)
{
	if (host->has_headers)
		ok("headers", "installed for this kernel");
	else
		warn("headers",
		     "missing, so the module cannot be built here; unless it is built elsewhere, install linux-headers-%s (Debian, Ubuntu) or kernel-devel-%s (Fedora, RHEL)",
		     host->kernel, host->kernel);
}

static void check_signing(struct checkup *checkup, const struct host *host)
{
	const bool locked = *host->lockdown && !streq(host->lockdown, "none");
	char *state = xasprintf(
		"Secure Boot is %s, lockdown is %s%s",
		host->secure_boot ? "on" : "off",
		*host->lockdown ? host->lockdown : "not shown",
		host->signatures_enforced ? ", signatures are enforced" : "");

	if (host->loaded ||
	    !(locked || host->secure_boot || host->signatures_enforced))
		ok("secure_boot", "%s", state);
	else
		warn("secure_boot",
		     "%s, so only a module with a trusted signature loads; if modprobe says that the key was rejected, run 'sudo mokutil --import /var/lib/dkms/mok.pub' (Ubuntu: /var/lib/shim-signed/mok/MOK.der), reboot, and enrol the key",
		     state);
	free(state);
}

static void check_cgroups(struct checkup *checkup, const struct host *host)
{
	if (!host->has_v2) {
		problem("cgroup_v2",
			"not mounted; " CGROUP_V2_REMEDY ", or " MOUNT_REMEDY);
		return;
	}
	if (host->snapshot && platform_lacks_mount(host->snapshot->platform))
		problem("cgroup_v2",
			"only a part of the host's tree is mounted, so other cgroups' quotas and weights are unknown, and no advice can be given for them; " MOUNT_REMEDY);
	else
		ok("cgroup_v2", "mounted");
	if (host->cpu_on_v1)
		problem("cpu_controller",
			"on cgroup v1, so quotas and weights are unknown; " CGROUP_V2_REMEDY);
	else if (!host->cpu_available)
		warn("cpu_controller",
		     "not available, so quotas and weights are unknown; use a kernel with CONFIG_CGROUP_SCHED, and boot without cgroup_disable=cpu");
	else
		ok("cpu_controller", "available%s",
		   host->cpu_enabled ? " and in use" :
				       ", and no cgroup uses it yet");
}

static void check_clock(struct checkup *checkup, const struct host *host)
{
	static const char *const slow[] = { "hpet", "acpi_pm", "pit" };
	static const char remedy[] =
		"see in dmesg why the kernel gave up a better one, and choose it in /sys/devices/system/clocksource/clocksource0/current_clocksource";
	const char *clock = host->clocksource;

	if (has_suffix(clock, "jiffies"))
		problem("clock_source",
			"%s moves only at each tick, so short waits read as zero; %s (it offers %s)",
			clock, remedy, host->clocksources);
	else if (find_name(slow, ARRAY_SIZE(slow), clock) >= 0)
		warn("clock_source",
		     "%s is slow to read, and every wakeup and switch reads it; %s (it offers %s)",
		     clock, remedy, host->clocksources);
	else if (*clock)
		ok("clock_source", "%s", clock);
	else
		warn("clock_source", "unknown; mount /sys");
}

static void check_access(struct checkup *checkup, const struct host *host)
{
	if (host->snapshot)
		ok("permissions", "this user can read " LOCKSTAT_DEVICE);
	else if (host->loaded)
		problem(host->device_error == EACCES ||
					host->device_error == EPERM ?
				"permissions" :
				"snapshot",
			"%s", host->failure);
}

static void check_logs(struct checkup *checkup, const struct log_folder *folder)
{
	if (!folder->error)
		ok("kubernetes", "pods are named from %s", folder->path);
	else if (folder->error != ENOENT)
		warn("kubernetes",
		     "pods may have no names, as %s cannot be listed: %s; use sudo, or run 'sudo setfacl -m group:lockstat:r %s'",
		     folder->path, strerror(folder->error), folder->path);
}

/* Look @key up among pairs that end with { NULL, default }. */
static const char *remedy_for(const char *const remedies[][2], const char *key)
{
	while (remedies[0][0] && !streq(remedies[0][0], key))
		remedies++;
	return remedies[0][1];
}

static void check_metrics(struct checkup *checkup,
			  const struct snapshot *snapshot)
{
	static const char *const remedies[][2] = {
		{ "no_cfs_bandwidth",
		  "this kernel has no CPU quotas: use one with CONFIG_CFS_BANDWIDTH" },
		{ "no_kprobes", "use a kernel with CONFIG_KPROBES" },
		{ "kprobe_failed",
		  "dmesg says why. Lockdown at the level of confidentiality forbids kprobes" },
		{ KPROBES_DISARMED,
		  "run 'sudo sysctl kernel.ftrace_enabled=1', and write 1 to /sys/kernel/debug/kprobes/enabled" },
		{ "no_tracepoint", "use Linux 5.19, RHEL 9.3 or later" },
		{ "disabled", "load the module with kernel_locks=Y" },
		{ NULL, "upgrade the module" },
	};
	const size_t before = checkup->nr;

	for (size_t i = 0; i < NR_MEASURES; i++) {
		const char *reason = snapshot->unavailable_reason[i];

		if (snapshot->available[i])
			continue;
		reason = reason ? reason : "not measured";
		/* Quotas go on throttling, and the time is blamed on others. */
		add(checkup, "metrics",
		    streq(reason, KPROBES_DISARMED) ? FINDING_PROBLEM :
						      FINDING_WARNING,
		    xasprintf("%s is unavailable (%s); %s", metric_names[i],
			      reason, remedy_for(remedies, reason)));
	}
	if (checkup->nr == before)
		ok("metrics", "all are available");
}

static void check_drops(struct checkup *checkup,
			const struct snapshot *snapshot)
{
	const struct table_use *tasks = snapshot_find_table(snapshot, "tasks");
	const char *const remedies[][2] = {
		{ "task_table_full",
		  tasks && tasks->size >= MOST_TASKS ?
			  "the table could not grow in time. If it keeps rising, check that the host has free memory" :
			  "reload the module with a larger max_tasks" },
		{ "missed_event",
		  "a few are normal when CPUs go offline. If it keeps rising, report it as a bug" },
		{ "clock_step", "choose a stable clock source" },
		{ NULL,
		  "if it keeps rising and no table is full, report it as a bug" },
	};
	const uint64_t samples = snapshot_switches(snapshot);
	const size_t before = checkup->nr;
	uint64_t few = 0;

	for (size_t i = 0; i < snapshot->nr_drops; i++) {
		const struct drop *drop = &snapshot->drops[i];

		/* Every load has some of these, and they stop by themselves. */
		if (!drop->count || has_suffix(drop->reason, "before_load"))
			continue;
		/* A full table loses all the waits of some threads. */
		if (drop->count < samples / SAMPLES_PER_DROP &&
		    !streq(drop->reason, "task_table_full"))
			few += drop->count;
		else
			warn("drops",
			     "%s (%s) beside %s samples since load; %s",
			     format_count(drop->count).text, drop->reason,
			     format_count(samples).text,
			     remedy_for(remedies, drop->reason));
	}
	if (checkup->nr == before)
		ok("drops", "%s beside %s samples since load",
		   format_count(few).text, format_count(samples).text);
}

static void check_table(struct checkup *checkup, const struct table_use *table)
{
	const bool cgroups = streq(table->name, "cgroups");
	const uint64_t most = cgroups ? MOST_CGROUPS : MOST_TASKS;
	/* Removed cgroups may fill their table; they make way. */
	const enum severity severity = table->used < table->size || cgroups ?
					       FINDING_WARNING :
					       FINDING_PROBLEM;
	char *use = xasprintf("%" PRIu64 " of %" PRIu64 " %s", table->used,
			      table->size, table->name);

	if (ratio(table->used, table->size) < TABLE_NEARLY_FULL)
		ok("tables", "%s", use);
	else if (table->size >= most)
		add(checkup, "tables", severity,
		    xasprintf("%s; the table can be no larger, so run fewer",
			      use));
	else
		add(checkup, "tables", severity,
		    xasprintf(
			    "%s; put 'options lockstat max_%s=%" PRIu64
			    "' in /etc/modprobe.d/lockstat.conf, and reload the module",
			    use, table->name, min_u64(2 * table->size, most)));
	free(use);
}

static void check_tables(struct checkup *checkup,
			 const struct snapshot *snapshot)
{
	const uint64_t overflowed = samples_switches(&snapshot->overflow);
	char *folded = describe_folded(snapshot);

	for (size_t i = 0; i < snapshot->nr_tables; i++)
		check_table(checkup, &snapshot->tables[i]);
	if (folded)
		warn("tables", "%s; " FOLDED_REMEDY, folded);
	free(folded);

	if (samples_empty(&snapshot->overflow))
		return;
	/* A module that folds needs that row only when cgroups come in a burst. */
	if (!cgroup_table(snapshot)->known[FOLDED_CGROUPS])
		warn("tables",
		     "some cgroups found no room, and are counted in " CATCH_ALL_NAME
		     "; reload the module with a larger max_cgroups");
	else if (overflowed >= snapshot_switches(snapshot) / SAMPLES_PER_DROP)
		warn("tables",
		     "some cgroups ran before their rows were made, and count in " CATCH_ALL_NAME
		     "; if it keeps rising, make cgroups at a slower pace");
}

void checkup_make(struct checkup *checkup, const struct host *host)
{
	*checkup = (struct checkup){ 0 };
	check_module(checkup, host);
	check_headers(checkup, host);
	check_signing(checkup, host);
	check_cgroups(checkup, host);
	check_clock(checkup, host);
	check_access(checkup, host);
	for (size_t i = 0; i < ARRAY_SIZE(host->logs); i++)
		check_logs(checkup, &host->logs[i]);
	if (!host->snapshot)
		return;
	check_metrics(checkup, host->snapshot);
	if (host->snapshot->platform.sched_ext)
		warn("scheduler",
		     "sched_ext is enabled, so its throttling counts as queueing, and no weight is advised; read that scheduler's own statistics too");
	check_drops(checkup, host->snapshot);
	check_tables(checkup, host->snapshot);
}

void checkup_free(struct checkup *checkup)
{
	for (size_t i = 0; i < checkup->nr; i++)
		free(checkup->findings[i].text);
	free(checkup->findings);
}
