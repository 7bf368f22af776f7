/* SPDX-License-Identifier: GPL-2.0 */
/* Shell commands that write made-up windows of ten seconds into $T. */
#ifndef LOCKSTAT_UNIT_WINDOWS_H
#define LOCKSTAT_UNIT_WINDOWS_H

#include "unit.h"

/* The file's name is its instance too. @rows follow the root's. */
#define SAVE(name, rows)                                                        \
	"cd $T; { cat <<'E'\n"                                                  \
	"lockstat-window 1\n"                                                   \
	"module version=1 instance=" name " retain_seconds=300\n"               \
	"host name=h kernel=k cpus=4 boot_time=1\n"                             \
	"time realtime_ns=1 monotonic_ns=20000000000 loaded_ns=0\n"             \
	"window start_ns=10000000000\n"                                         \
	"E\n"                                                                   \
	"printf 'metric name=%s available=1\\n' wakeup preempt throttle "       \
	"{lock,park}_{wait,handoff} kernel_{spin,sleep} blame convoy waiting\n" \
	"cat <<'E'\n" ROW("/", 1, 0) rows                                       \
		"E\n} >" name "; echo end rows=$(grep -c '^cgroup ' " name      \
		") >>" name "\n"

/* After SAVE("w", ...): a line for its head. */
#define WITH_HEAD(line) "sed -i '/^window/a " line "' w;"
/* As a module that counts threads gives it. */
#define COUNTED WITH_HEAD("threads core_scheduled=0")
#define POPULATED(path, row, parent, threads)                                  \
	"cgroup path=" path " row=" #row " parent=" #parent " id=" #row        \
	" state=live created_ns=0 threads=" #threads "\n"

#define APP ROW("/app", 2, 1)
#define VALUES(text) "cgroupfs " text "\n"
/* @count waits of 1 ms, or 4 ms, and what they took in all. */
#define WAITS_IN(bucket, metric, count, ms)                                    \
	"hist metric=" #metric " count=" #count " sum_ns=" #ms                 \
	"000000 buckets=" #bucket ":" #count "\n"
#define WAITS_1MS(metric, count) WAITS_IN(174, metric, count, count)
#define WAITS_4MS(metric, count, ms) WAITS_IN(206, metric, count, ms)
#define BLAME(culprit, ms) "blame culprit=" culprit " seat=1 ns=" #ms "000000\n"
/* Its standard error is 32,768 ns times the root of @squares. */
#define SAMPLED(culprit, ms, squares)                                          \
	"blame culprit=" culprit " seat=1 ns=" #ms "000000 squares=" #squares  \
	"\n"
#define WAITING(state, threads, seconds)                                       \
	"waiting state=" #state " threads=" #threads " oldest_ns=" #seconds    \
	"000000000\n"
#define RAN WAKEUPS(1000, 2100000)

#endif
