/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event that carries a struct lockstat_cue. It has a system of its own, so
 * that whoever turns on lockstat:* sees no wait twice. Only for trace.c.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM lockstat_stream

#if !defined(_LOCKSTAT_TRACE_CUE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _LOCKSTAT_TRACE_CUE_H

#include <linux/tracepoint.h>

TRACE_EVENT(stack_cue,

	TP_PROTO(const struct lockstat_cue *cue),

	TP_ARGS(cue),

	TP_STRUCT__entry(
		__field(u64, at_ns)
		__field(u32, tid)
		__field(u16, streams)
		__field(u16, role)
	),

	TP_fast_assign(
		__entry->at_ns = cue->at_ns;
		__entry->tid = cue->tid;
		__entry->streams = cue->streams;
		__entry->role = cue->role;
	),

	TP_printk("at_ns=%llu tid=%u streams=0x%x role=%u",
		  __entry->at_ns, __entry->tid, __entry->streams, __entry->role)
);

#endif /* _LOCKSTAT_TRACE_CUE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH module
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace_cue
#include <trace/define_trace.h>
