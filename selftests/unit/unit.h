/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of tests includes. */
#ifndef LOCKSTAT_UNIT_H
#define LOCKSTAT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "../scenes/random.h"
#include "common/snapshot/snapshot.h"
#include "common/util.h"

/* cmocka has a fail() of its own. */
#undef fail
#include <cmocka.h>

void add_test(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                             \
	static void test_##name(void **state);                                 \
	__attribute__((constructor)) static void add_##name(void)              \
	{                                                                      \
		add_test(#name, test_##name);                                  \
	}                                                                      \
	static void test_##name(void **state)

int parse_text(struct snapshot *snapshot, const char *text);
void make_window(struct snapshot *window, const char *first,
		 const char *second);

/* Pieces of snapshots. */
#define HEAD(instance, now)                                                    \
	"lockstat-snapshot 1\n"                                                \
	"module version=1 instance=" instance " retain_seconds=300\n"          \
	"host name=h kernel=k cpus=4 boot_time=1\n"                            \
	"time realtime_ns=1 monotonic_ns=" #now " loaded_ns=0\n"               \
	"metric name=wakeup available=1\n"
#define ROW(path, row, parent)                                                 \
	"cgroup path=" path " row=" #row " parent=" #parent " id=" #row        \
	" state=live created_ns=0\n"
#define WAKEUPS(count, sum)                                                    \
	"hist metric=wakeup count=" #count " sum_ns=" #sum                     \
	" buckets=32:" #count "\n"
#define END(rows) "end rows=" #rows "\n"

#endif
