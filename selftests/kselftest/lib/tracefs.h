/* SPDX-License-Identifier: GPL-2.0 */
/* The module's trace events, as ftrace prints them. */
#ifndef KSELFTEST_TRACEFS_H
#define KSELFTEST_TRACEFS_H

#include <stdint.h>
#include <sys/types.h>

#define TRACEFS "/sys/kernel/tracing"

/* Turns on lockstat:@event, or all if that is "", for the cgroup's waits. */
void tracefs_start(const char *event, const char *cgroup);
/* Returns the trace's lines, each like "comm-tid [cpu] ...: event: a=1 b=2". */
char *tracefs_stop(void);

/* Returns NULL after the last. */
char *next_line(char **rest);
/* The thread that the event was fired in. */
pid_t thread_of(const char *line);
uint64_t field(const char *line, const char *name);

#endif /* KSELFTEST_TRACEFS_H */
