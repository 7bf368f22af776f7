/* SPDX-License-Identifier: GPL-2.0 */
/* The lockstat:* trace events. lockstat(4) describes them. Only for trace.c. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM lockstat

#if !defined(_LOCKSTAT_TRACE_WAITS_H) || defined(TRACE_HEADER_MULTI_READ)
#define _LOCKSTAT_TRACE_WAITS_H

#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(lockstat_wait,

	TP_PROTO(const struct lockstat_event *event),

	TP_ARGS(event),

	TP_STRUCT__entry(
		__field(u64, wait_ns)
		__field(u64, asleep_ns)
		__field(u64, queued_ns)
		__field(u64, throttled_ns)
		__field(u64, address)
		__field(u64, cgroup_id)
		__field(u32, waker_tid)
		__field(bool, no_start)
	),

	TP_fast_assign(
		__entry->wait_ns = event->end_ns - event->start_ns;
		__entry->asleep_ns = event->runnable_ns - event->start_ns;
		__entry->queued_ns = event->end_ns - event->runnable_ns - event->throttled_ns;
		__entry->throttled_ns = event->throttled_ns;
		__entry->address = event->address;
		__entry->cgroup_id = event->cgroup_id;
		__entry->waker_tid = event->waker_tid;
		__entry->no_start = event->flags & LOCKSTAT_EVENT_NO_START;
	),

	TP_printk("wait_ns=%llu asleep_ns=%llu queued_ns=%llu throttled_ns=%llu address=0x%llx cgroup_id=%llu waker_tid=%u no_start=%d",
		  __entry->wait_ns, __entry->asleep_ns, __entry->queued_ns,
		  __entry->throttled_ns, __entry->address, __entry->cgroup_id,
		  __entry->waker_tid, __entry->no_start)
);

#define LOCKSTAT_WAIT_EVENT(name)							\
	DEFINE_EVENT_FN(lockstat_wait, name, TP_PROTO(const struct lockstat_event *event), \
			TP_ARGS(event), trace_event_on, trace_event_off)

LOCKSTAT_WAIT_EVENT(preempt_wait);
LOCKSTAT_WAIT_EVENT(lock_wait);
LOCKSTAT_WAIT_EVENT(park_wait);
LOCKSTAT_WAIT_EVENT(io_wait);
LOCKSTAT_WAIT_EVENT(sleep_wait);

TRACE_EVENT_FN(kernel_lock_wait,

	TP_PROTO(const struct lockstat_event *event),

	TP_ARGS(event),

	TP_STRUCT__entry(
		__field(u64, wait_ns)
		__field(void *, lock)
		__field(u64, cgroup_id)
		__field(bool, spun)
	),

	TP_fast_assign(
		__entry->wait_ns = event->end_ns - event->start_ns;
		__entry->lock = (void *)(unsigned long)event->address;
		__entry->cgroup_id = event->cgroup_id;
		__entry->spun = event->type == LOCKSTAT_EVENT_KERNEL_SPIN;
	),

	TP_printk("wait_ns=%llu lock=%p cgroup_id=%llu spun=%d",
		  __entry->wait_ns, __entry->lock, __entry->cgroup_id, __entry->spun),

	trace_event_on, trace_event_off
);

#endif /* _LOCKSTAT_TRACE_WAITS_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH module
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace_waits
#include <trace/define_trace.h>
