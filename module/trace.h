/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_TRACE_H
#define _LOCKSTAT_TRACE_H

#include <linux/sched.h>

#include "uapi/lockstat_stream.h"

int lockstat_trace_init(void);
void lockstat_trace_exit(void);
int lockstat_trace_describe_cue(struct lockstat_stream_stacks *stacks);
void lockstat_trace_sync(unsigned int cpu);
u64 lockstat_trace_nr_missed(void);

/* Whether any lockstat:* event is on, and whether the one for @type is. */
bool lockstat_trace_is_on(void);
bool lockstat_trace_wants(enum lockstat_event_type type);

/* These need interrupts off. @streams has a bit for each that wants a stack. */
void lockstat_trace_waker(const struct task_struct *p, u64 woken_at, u8 streams);
void lockstat_trace_running(u64 now, u8 streams);
void lockstat_trace_wait(struct task_struct *p, const struct lockstat_event *event, u8 streams);
void lockstat_trace_contention(const struct lockstat_event *event, u8 streams);

#endif /* _LOCKSTAT_TRACE_H */
