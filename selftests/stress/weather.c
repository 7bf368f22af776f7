// SPDX-License-Identifier: GPL-2.0
/*
 * The module stays sane through each storm, through all at once, and when it
 * is loaded and unloaded in their midst. The rig watches the kernel's log.
 */
#include <fcntl.h>

#include "stress.h"

/* Small and brief, so that rows are displaced and retire all the time. */
#define RESTLESS "max_cgroups=64 retain_seconds=1"

#define EVENTS "/sys/kernel/tracing/events"

RELOADING_SANDBOX(alone);
RELOADING_SANDBOX(together);

FIXTURE_VARIANT(alone)
{
	enum storm storm;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(alone, locks) { STORM_LOCKS };
FIXTURE_VARIANT_ADD(alone, cgroups) { STORM_CGROUPS };
FIXTURE_VARIANT_ADD(alone, forks) { STORM_FORKS };
FIXTURE_VARIANT_ADD(alone, signals) { STORM_SIGNALS };
FIXTURE_VARIANT_ADD(alone, hotplug) { STORM_HOTPLUG };
FIXTURE_VARIANT_ADD(alone, tracer) { STORM_TRACER };
FIXTURE_VARIANT_ADD(alone, readers) { STORM_READERS };
FIXTURE_VARIANT_ADD(alone, streams) { STORM_STREAMS };
FIXTURE_VARIANT_ADD(alone, stacks) { STORM_STACKS };
FIXTURE_VARIANT_ADD(alone, queries) { STORM_QUERIES };
FIXTURE_VARIANT_ADD(alone, events) { STORM_EVENTS };
/* clang-format on */

/* Watches the module for @ns, and until @storm has finished a round. */
static void endure(struct __test_metadata *_metadata, enum storm storm,
		   uint64_t ns)
{
	const uint64_t end = now_ns() + ns;
	struct snapshot *last = snapshot_take();

	while (!storm_rounds(storm) || now_ns() < end) {
		struct snapshot *next;

		sleep_ns(500 * MSEC);
		next = snapshot_take();
		require_sane(last, next);
		snapshot_free(last);
		last = next;
	}
	CHECK_AT_LEAST(format("rounds of %s", storm_name(storm)),
		       storm_rounds(storm), 1);
	snapshot_free(last);
}

/* After any storm, a workload that knows its answer still gets it. */
static void check_still_exact(struct __test_metadata *_metadata)
{
	storms_stop();
	cgroup_create("afterwards");
	window_open();
	nap_in("afterwards");
	window_close();
	CHECK_EXACT("samples afterwards",
		    booked("afterwards", LOCKSTAT_PARK_WAIT).count, NAPS);
}

static void start_all(void)
{
	/* Last, since a CPU that is offline cannot be asked for. */
	for (enum storm storm = 0; storm < NR_STORMS; storm++) {
		if (storm != STORM_HOTPLUG)
			storm_start(storm);
	}
	storm_start(STORM_HOTPLUG);
}

/* Returns when it is done, having loaded the module @cycles times. */
static void reload(uint64_t cycles)
{
	for (uint64_t i = 0; i < cycles; i++) {
		int err;

		storms_hold(true);
		while ((err = unload_now()) == EWOULDBLOCK)
			sleep_ns(50 * MSEC);
		MUST(!err);
		storms_hold(false);
		MUST(!load_now(RESTLESS));
		sleep_ns(i % 4 * 100 * MSEC);
	}
}

TEST_F(alone, storm)
{
	module_reload(RESTLESS);
	storm_start(variant->storm);
	endure(_metadata, variant->storm, scaled(10 * SEC));
	check_still_exact(_metadata);
}

TEST_F(together, all_storms)
{
	module_reload(RESTLESS);
	load_prepare();
	start_all();
	for (enum storm storm = 0; storm < NR_STORMS; storm++)
		endure(_metadata, storm, scaled(4 * SEC));
	reload(scaled(10));
	check_still_exact(_metadata);
}

TEST_F(together, reloads_under_load)
{
	module_reload(RESTLESS);
	load_prepare();
	storm_start(STORM_LOCKS);
	storm_start(STORM_CGROUPS);
	reload(scaled(200));
	endure(_metadata, STORM_CGROUPS, 0);
	check_still_exact(_metadata);
}

/* Each switch has an interrupt on its way, and a CPU may be leaving. */
TEST_F(together, unloads_with_events_on)
{
	module_reload(RESTLESS);
	load_prepare();
	storm_start(STORM_LOCKS);
	storm_start(STORM_HOTPLUG);
	for (uint64_t i = 0; i < scaled(50); i++) {
		file_write(EVENTS "/lockstat/enable", "1");
		sleep_ns(100 * MSEC);
		reload(1);
		ASSERT_STREQ(file_read(EVENTS "/lockstat/enable"), "0");
	}
	endure(_metadata, STORM_HOTPLUG, 0);
	check_still_exact(_metadata);
}

/* No open file of the module's can outlive it. */
TEST_F(together, open_files_refuse_unloading)
{
	static const char *const paths[] = {
		LOCKSTAT_DEVICE, "/sys/kernel/debug/lockstat/snapshot", HEALTH
	};

	module_reload("");
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		const int fd = open(paths[i], O_RDONLY);
		char byte;

		CHECK_EXACT("errno of the unload", unload_now(), EWOULDBLOCK);
		CHECK_EXACT("bytes read", read(fd, &byte, 1), 1);
		close(fd);
	}
	CHECK_EXACT("errno once they are closed", unload_now(), 0);
}

SANDBOX_MAIN
