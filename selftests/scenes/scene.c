// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include "common/units.h"

#define WALL_START_NS (UINT64_C(1800000000) * NSEC_PER_SEC)

static struct scene current;
static FILE *recording, *span_log;
static struct writer *writer;
static uint64_t end_ns;

static uint64_t to_ns(double us)
{
	return round_u64(us * NSEC_PER_USEC);
}

static uint64_t moment(double us)
{
	const uint64_t ns = SCENE_START_NS + to_ns(us);

	end_ns = max_u64(end_ns, ns);
	return ns;
}

void scene_write_to(FILE *recording_file, FILE *spans_file)
{
	recording = recording_file;
	span_log = spans_file;
}

void scene_begin(struct scene scene)
{
	const struct recording_head head = {
		"v",
		"h",
		"k",
		scene.flags,
		SCENE_START_NS,
		WALL_START_NS,
		scene.min_ns,
		scene.sample_period ?: 1,
		64,
		scene.cpus ?: 64,
		.scope = "/",
		.clock_offset_ns = scene.clock_offset_ns,
		.stack_rate = scene.stack_rate,
	};
	const struct recorded_cgroup cgroups[] = {
		{ 1, 0, "/" },
		{ APP_ROW, 1, "/app", to_ns(scene.quota_us),
		  100 * NSEC_PER_MSEC, to_ns(scene.burst_us) },
		{ OTHER_ROW, 1, "/other" },
	};

	current = scene;
	end_ns = SCENE_START_NS;
	writer = writer_new(recording, &head);
	for (size_t i = 0; i < ARRAY_SIZE(cgroups); i++)
		writer_cgroup(writer, &cgroups[i]);
	if (!scene.is_traced)
		fputs("request,stage,tid,queued_ns,start_ns,end_ns\n",
		      span_log);
}

struct wait scene_wait(uint32_t tid, enum lockstat_event_type type, double from,
		       double runnable, double to)
{
	return (struct wait){
		.type = type,
		.start_ns = moment(from),
		.runnable_ns = moment(runnable),
		.end_ns = moment(to),
		.cgroup_row = APP_ROW,
		.thread = { SCENE_PID, tid, SCENE_PID, tid, .comm = "worker" },
		.chance = LOCKSTAT_CERTAIN,
		.waker_chance = LOCKSTAT_CERTAIN,
	};
}

void scene_add(struct wait wait)
{
	writer_wait(writer, &wait);
}

void scene_sleep(uint32_t tid, double from, double to)
{
	scene_add(scene_wait(tid, LOCKSTAT_EVENT_SLEEP, from, to, to));
}

void scene_thread(uint32_t tid)
{
	scene_sleep(tid, 0, 0);
}

struct wait scene_woken(uint32_t tid, enum lockstat_event_type type,
			double from, double to, uint32_t waker)
{
	struct wait wait = scene_wait(tid, type, from, to, to);

	wait.waker = scene_wait(waker, type, from, to, to).thread;
	wait.flags = wait_is_futex(&wait) ? LOCKSTAT_EVENT_HANDOFF : 0;
	return wait;
}

void scene_run(uint32_t tid, double from, double to, const struct stack *stack)
{
	for (size_t i = 0; from + 50 + 100 * (double)i < to; i++) {
		const double us = from + 50 + 100 * (double)i;
		struct wait wait =
			scene_wait(tid, LOCKSTAT_EVENT_RUNNING, us, us, us);

		wait.stack = stack;
		scene_add(wait);
	}
}

void scene_birth(uint32_t tid, double at, uint32_t parent)
{
	struct wait wait =
		scene_woken(tid, LOCKSTAT_EVENT_SLEEP, at, at, parent);

	wait.flags = LOCKSTAT_EVENT_NO_START;
	scene_add(parent ? wait : scene_wait(tid, MOMENT_LAUNCH, at, at, at));
}

void scene_exit(uint32_t tid, double at)
{
	scene_add(scene_wait(tid, MOMENT_EXIT, at, at, at));
}

void scene_row(size_t request, const char *stage, uint32_t tid, double queued,
	       double start, double end)
{
	fprintf(span_log,
		"%zu,%s,%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n",
		request, stage, tid, moment(queued), moment(start),
		moment(end));
}

void scene_add_span(struct scene_span span)
{
	fprintf(span_log,
		"{\"resourceSpans\":[{\"resource\":{\"attributes\":["
		"{\"key\":\"service.name\",\"value\":{\"stringValue\":\"%s\"}},"
		"{\"key\":\"host.name\",\"value\":{\"stringValue\":\"%s\"}}]},"
		"\"scopeSpans\":[{\"spans\":[{\"traceId\":\"%032x\",\"spanId\":\"%016x\","
		"\"parentSpanId\":\"%016x\",\"name\":\"%s\",\"kind\":%d,"
		"\"startTimeUnixNano\":\"%" PRIu64
		"\",\"endTimeUnixNano\":\"%" PRIu64 "\","
		"\"attributes\":[{\"key\":\"thread.os_id\",\"value\":{\"intValue\":\"%" PRIu32
		"\"}}]"
		"}]}]}]}\n",
		span.service ?: "shop", span.service ? "far" : "h", span.trace,
		span.id, span.parent, span.name, span.kind,
		WALL_START_NS + to_ns(span.start),
		WALL_START_NS + to_ns(span.end), span.tid);
	if (!span.service)
		moment(span.end);
}

void scene_clocks(double at, double ahead)
{
	writer_clocks(writer,
		      (struct clock_reading){
			      moment(at), WALL_START_NS + to_ns(at + ahead) });
}

void scene_end(void)
{
	writer_end(writer, &(struct recording_progress){ end_ns + NSEC_PER_MSEC,
							 current.lost_waits });
}
