// SPDX-License-Identifier: GPL-2.0
/* A made-up service with a thread for each request, as a collector would save its traces. */
#include "traces.h"

#include <errno.h>
#include <stdlib.h>

#include "common/units.h"
#include "tracer/recording/writer.h"

#define START (1000 * NSEC_PER_SEC)
#define WALL_OFFSET (1800000000 * NSEC_PER_SEC)
#define NR_THREADS 16
#define NR_CHILDREN 3
#define REQUESTS_A_LINE 128

#define TEXT(key, value)                                                       \
	"{\"key\":\"" key "\",\"value\":{\"stringValue\":\"" value "\"}}"
#define NUMBER(key, value)                                                     \
	"{\"key\":\"" key "\",\"value\":{\"intValue\":\"" value "\"}}"
#define LINE_START                                                             \
	"{\"resourceSpans\":[{\"resource\":{\"attributes\":[" TEXT(            \
		"service.name",                                                \
		"shop") "]},\"scopeSpans\":[{\"scope\":{\"name\":\"shop\"},\"spans\":["
#define LINE_END "]}]}]}\n"
#define ATTRIBUTES                                                                       \
	NUMBER("thread.os_id", "%" PRIu32)                                               \
	"," TEXT("thread.name", "http") "," TEXT("http.request.method", "GET") "," TEXT( \
		"url.path",                                                              \
		"/order/%" PRIu64) "," NUMBER("http.response.status_code",               \
					      "200")

struct service {
	struct writer *writer;
	FILE *spans;
	uint64_t request;
	uint32_t tid;
};

static uint64_t scramble(uint64_t value)
{
	return (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

/* The root is number 0. */
static void add_span(const struct service *service, size_t number,
		     uint64_t start, uint64_t end)
{
	static const char *const names[] = { "GET /order", "post", "SELECT",
					     "render" };
	const uint64_t trace = scramble(service->request);

	fprintf(service->spans,
		"{\"traceId\":\"%016" PRIx64 "%016" PRIx64
		"\",\"spanId\":\"%016" PRIx64
		"\",\"parentSpanId\":\"%016" PRIx64
		"\",\"name\":\"%s\",\"kind\":%d,"
		"\"startTimeUnixNano\":\"%" PRIu64
		"\",\"endTimeUnixNano\":\"%" PRIu64
		"\",\"attributes\":[" ATTRIBUTES "],\"status\":{}}",
		trace, service->request, scramble(trace + number),
		number ? scramble(trace) : 0, names[number], number ? 1 : 2,
		start + WALL_OFFSET, end + WALL_OFFSET, service->tid,
		service->request);
}

/* Returns a moment after the thread has run again. */
static uint64_t add_wait(const struct service *service,
			 enum lockstat_event_type type, uint64_t from,
			 uint64_t until)
{
	const struct wait wait = {
		.type = type,
		.cpu = service->tid % NR_THREADS,
		.start_ns = from,
		.runnable_ns = until,
		.end_ns = until + 5000,
		.thread = { 99, service->tid, 99, service->tid,
			    .comm = "http" },
	};

	writer_wait(service->writer, &wait);
	return wait.end_ns + 20000;
}

/* Returns its end. */
static uint64_t add_request(const struct service *service, uint64_t start)
{
	static const enum lockstat_event_type types[NR_CHILDREN] = {
		LOCKSTAT_EVENT_LOCK, LOCKSTAT_EVENT_SLEEP, LOCKSTAT_EVENT_IO
	};
	uint64_t ns = start;

	for (size_t i = 0; i < NR_CHILDREN; i++) {
		const uint64_t from = ns + 10000;

		ns = add_wait(service, types[i], from + 20000,
			      from + 20000 + lrand48() % 300000);
		add_span(service, 1 + i, from, ns);
		putc(',', service->spans);
	}
	add_span(service, 0, start, ns + 10000);
	return ns + 20000;
}

uint64_t write_traces(const char *recording_path, const char *spans_path,
		      uint64_t nr_spans)
{
	const struct recording_head head = {
		"",
		"",
		"",
		.start_ns = START,
		.realtime_ns = START + WALL_OFFSET,
		.sample_period = 1,
		.scope = "/",
	};
	FILE *recording = fopen(recording_path, "w");
	struct service service = { .spans = fopen(spans_path, "w") };
	uint64_t idle_ns[NR_THREADS] = { 0 }, arrival = START, size;

	if (!recording || !service.spans)
		die("cannot write the input: %s", strerror(errno));
	srand48(1);
	service.writer = writer_new(recording, &head);
	for (; service.request * (1 + NR_CHILDREN) < nr_spans;
	     service.request++) {
		uint64_t *idle = &idle_ns[service.request % NR_THREADS];

		fputs(!service.request			? LINE_START :
		      service.request % REQUESTS_A_LINE ? "," :
							  LINE_END LINE_START,
		      service.spans);
		service.tid = 100 + service.request % NR_THREADS;
		arrival += 100003;
		*idle = add_request(&service,
				    add_wait(&service, LOCKSTAT_EVENT_PARK,
					     *idle ?: START, arrival));
	}
	fputs(LINE_END, service.spans);
	size = ftello(service.spans);
	writer_end(service.writer,
		   &(struct recording_progress){ arrival + NSEC_PER_SEC });
	if (fclose(recording) || fclose(service.spans))
		die("cannot write the input: %s", strerror(errno));
	return size;
}
