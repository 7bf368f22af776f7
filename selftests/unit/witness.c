// SPDX-License-Identifier: GPL-2.0
/* What diagnose makes of stacks, and of a lockstat-trace that gives none. */
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/compute/diagnosis.h"
#include "reader/read/witness.h"
#include "unit.h"

#define SECONDS(n) #n "000000000"
#define SLEPT(cause, row, name, site, seconds, rest)                           \
	#cause " row=" #row " name=" #name " site=" #site                      \
	       " process=app ns=" SECONDS(seconds) " " rest "\n"
#define BUSY "ended=9 oldest_ns=0"
#define SAYS(lines)                                                              \
	"echo a warning >&2; echo lockstat-witness 1; read -r x; printf '" lines \
	"end duration_ns=" SECONDS(10) "\n'"

/* With NULL, there is no such program. */
static void hear(struct testimony *testimony, const char *script)
{
	char folder[] = "/tmp/witness.XXXXXX", *old = xstrdup(getenv("PATH"));
	char *path = xasprintf("%s/lockstat-trace", mkdtemp(folder));
	FILE *file = script ? fopen(path, "w") : NULL;
	struct witness witness = { 0 };

	if (file) {
		fprintf(file, "#!/bin/sh\n%s\n", script);
		fclose(file);
		chmod(path, 0700);
	}
	setenv("PATH", folder, 1);
	witness_call(&witness, testimony, NULL);
	setenv("PATH", old, 1);
	witness_hear(&witness, testimony);
	unlink(path);
	rmdir(folder);
	free(path);
	free(old);
}

static void expect_absence(const char *script, const char *reason)
{
	struct testimony testimony;

	hear(&testimony, script);
	assert_int_equal(testimony.duration_ns, 0);
	assert_int_equal(testimony.nr, 0);
	assert_string_equal(testimony.absence, reason);
	testimony_free(&testimony);
}

TEST(witness_absence_has_its_reason)
{
	expect_absence(NULL, "lockstat-trace is not installed");
	expect_absence("echo 'lockstat-trace: no right; use sudo' >&2; exit 2",
		       "no right; use sudo");
	expect_absence("exit 1", "lockstat-trace did not start");
	expect_absence("echo lockstat-witness 1; printf '" SLEPT(lock, 2, a, a,
								 9, BUSY) "'",
		       "lockstat-trace ended early");
}

/* For 10 s the module booked one thread on locks in /app, and nothing in /db. */
/* clang-format off */
static const char totals[] = HEAD("a", 10000000000)
	"metric name=lock_wait available=1\n"
	"metric name=lock_handoff available=1\n"
	ROW("/", 1, 0)
	ROW("/app", 2, 1) WAKEUPS(1000, 2100000)
	"hist metric=lock_wait count=10000 sum_ns=10000000000 buckets=174:10000\n"
	ROW("/db", 3, 1) WAKEUPS(1000, 2100000)
	END(3);
/* clang-format on */

static void expect_verdict(const char *script, const char *expected)
{
	struct testimony testimony;
	struct diagnosis d;
	struct snapshot snapshot;
	char *got;

	assert_int_equal(parse_text(&snapshot, totals), 0);
	hear(&testimony, script);
	diagnose(&d, &snapshot, &testimony,
		 worst_cgroup(&snapshot, &testimony));
	got = xasprintf("%s %s %.0f %s%s%s", d.cgroup->path,
			verdict_names[d.verdict],
			d.nr_findings ? d.held[d.verdict] : 0,
			d.lock ? d.lock->main->site : "-",
			d.deadlocked ? " stuck " : "",
			d.stuck_lock ? d.stuck_lock->main->site : "");
	assert_string_equal(got, expected);
	free(got);
	diagnosis_free(&d);
	testimony_free(&testimony);
	snapshot_free(&snapshot);
}

TEST(witness_finds_what_the_module_missed)
{
	expect_verdict(NULL, "/app lock-bound 1 -");
	expect_verdict(SAYS(SLEPT(lock, 3, one, f, 30, BUSY) SLEPT(lock, 3, row,
								   g, 15, BUSY)
				    SLEPT(lock, 3, row, h, 25, BUSY) SLEPT(
					    other, 2, nap, nap, 900, BUSY)),
		       "/db lock-bound 7 h");
	expect_verdict(SAYS(SLEPT(resource, 3, pool, f, 30, BUSY)),
		       "/db resource-bound 3 -");
}

TEST(witness_overrules_the_module_unless_it_lost_stacks)
{
	expect_verdict(SAYS(SLEPT(pause, 2, gc, f, 9, BUSY)),
		       "/app pause-bound 1 -");
	expect_verdict(SAYS(""), "/app nothing-found 0 -");
	expect_verdict(SAYS("gaps\n"), "/app lock-bound 1 -");
}

TEST(witness_sees_a_deadlock_beside_a_busy_lock)
{
	expect_verdict(SAYS(SLEPT(lock, 2, hot, f, 30,
				  "ended=9 oldest_ns=" SECONDS(60))),
		       "/app lock-bound 3 f");
	expect_verdict(SAYS(SLEPT(lock, 2, hot, f, 30, BUSY)
				    SLEPT(lock, 2, dead, g, 20,
					  "ended=0 oldest_ns=" SECONDS(60))),
		       "/app lock-bound 5 f stuck g");
}
