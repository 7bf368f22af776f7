// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/trace_event.h"

/* In microseconds, exact to the nanosecond. */
static void json_time(struct json *json, const char *key, uint64_t ns)
{
	json_u64(json, key, ns / 1000);
	if (ns % 1000)
		fprintf(json->out, ".%03u", (unsigned int)(ns % 1000));
}

/*
 * Perfetto multiplies a length back in floating point and truncates it, so that
 * a slice could end before its child. A tenth of a nanosecond prevents that.
 */
static void json_length(struct json *json, uint64_t ns)
{
	json_time(json, "dur", ns);
	if (ns % 1000 && (double)ns / 1000 * 1000 < (double)ns)
		putc('1', json->out);
}

void begin_event(struct json *json, const char *phase, const char *name,
		 const struct thread *thread, uint64_t at_ns)
{
	json_object(json, NULL);
	json_string(json, "ph", phase);
	json_string(json, "name", name);
	json_u64(json, "pid", thread->pid);
	json_u64(json, "tid", thread->tid);
	json_time(json, "ts", at_ns);
}

void begin_slice(struct json *json, const struct period *period,
		 const char *name, const struct thread *thread, uint64_t from,
		 uint64_t to)
{
	from = period_clamp(period, from);
	begin_event(json, "X", name, thread, from);
	json_length(json, period_clamp(period, to) - from);
}

void json_clipped(struct json *json, const struct period *period, uint64_t from,
		  uint64_t to)
{
	if (from < period->from_ns || to > period->to_ns)
		json_u64(json, "unclipped_ns", to - from);
}
