// SPDX-License-Identifier: GPL-2.0
/*
 * Any bytes, as the spans of a sample recording: the parser, the model, and
 * every report on what they accept. Run it in this folder.
 */
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tracer/import/import.h"
#include "tracer/render/otlp.h"
#include "tracer/render/requests.h"
#include "tracer/render/span_timeline.h"
#include "tracer/render/waterfall.h"
#include "tracer/render/whatif.h"
#include "tracer/spans/build.h"

#ifndef SAMPLE
#define SAMPLE "spans-1.rec"
#endif

static struct recording *recording;
static struct traced_threads traced;
static FILE *out;

static void set_up(void)
{
	recording = recording_open("../unit/samples/" SAMPLE);
	out = fopen("/dev/null", "w");
	if (!recording || !out)
		abort();
	traced_build(&traced, recording);
}

static void check_piece(const struct piece *piece, void *context)
{
	uint64_t *reached = context;

	assert(piece->start_ns == *reached && piece->end_ns > *reached);
	*reached = piece->end_ns;
}

static void check_parts_add_up(const struct request *request)
{
	uint64_t reached = request->arrival_ns;

	walk_request(request, check_piece, &reached);
	assert(reached == request->end_ns);
}

static void report_requests(const struct span_log *log)
{
	struct json json = { .out = out };
	struct request_report report;
	struct excerpt excerpt;

	for (size_t i = 0; i < log->requests.nr; i++)
		check_parts_add_up(log->requests.values[i]);
	request_report_build(&report, log);
	print_requests(out, recording, log, &report, 2);
	json_requests(out, recording, log, &report, 2);
	print_waterfall(out, recording, log, report.ranking[0]);
	json_waterfall(out, recording, log, report.ranking[0]);
	write_otlp(out, recording, log, report.ranking, log->requests.nr);
	excerpt_of_requests(&excerpt, recording, report.ranking,
			    min_u64(log->requests.nr, 3));
	timeline_spans(&json, log, &excerpt);
	excerpt_free(&excerpt);
	request_report_free(&report);
}

static void report_whatif(const struct span_log *log,
			  struct objective objective)
{
	struct workload workload;
	struct whatif whatif;

	if (!workload_from_spans(&workload, log, &traced)) {
		whatif_init(&whatif, &workload, objective);
		if (objective.kind == OBJECTIVE_RETRIES)
			whatif.retrying.retry = (struct retry){ 5000000, 3 };
		if (!whatif_run(&whatif)) {
			print_whatif(out, recording, &whatif, SIZE_MAX);
			json_whatif(out, recording, &whatif, SIZE_MAX);
			svg_whatif(out, &whatif, SIZE_MAX);
		}
		whatif_free(&whatif);
	}
	workload_free(&workload);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("spans", 0);
	struct span_log *log;

	if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	if (!recording)
		set_up();
	log = span_log_read(fd, "input", &traced,
			    &(struct import_options){ 0 });
	if (!log)
		return 0;
	report_requests(log);
	report_whatif(log, (struct objective){ size % (OBJECTIVE_MISS + 1),
					       10000000 });
	span_log_free(log);
	return 0;
}
