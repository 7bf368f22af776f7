// SPDX-License-Identifier: GPL-2.0
/*
 * What the analyses cost as their input grows. For each size this writes, in the
 * current folder, the recording and the span log of a three-stage pipeline with that
 * many spans, and runs the commands on them. Then it does so with the recording of a
 * command that has that many waits, and with that many spans of OTLP.
 *
 *	scale LOCKSTAT-TRACE SPANS...
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "common/units.h"
#include "tracer/recording/writer.h"
#include "traces.h"

#define NR_STAGES 3
#define NR_WORKERS 4
#define START (1000 * NSEC_PER_SEC)
#define WAKEUP_NS 5000
#define RUNS 3
#define TARGET_SPANS 1000000
#define TARGET_SECONDS 10
#define TARGET_OTLP_SECONDS 20
#define TARGET_MIB 1024

struct pipeline {
	struct writer *writer;
	FILE *log;
	uint64_t free_ns[NR_STAGES][NR_WORKERS], lock_free_ns;
	uint64_t request, nr_waits;
};

struct cost {
	double seconds, mib;
};

static uint64_t exponential(double mean)
{
	return 1 + (uint64_t)(-mean * log(1 - drand48()));
}

/* Returns when the thread runs again. */
static uint64_t add_wait(struct pipeline *pipeline, uint32_t tid,
			 enum lockstat_event_type type, uint64_t from,
			 uint64_t until)
{
	const struct wait wait = {
		.type = type,
		.flags = LOCKSTAT_EVENT_CULPRIT_IDLE,
		.cpu = tid % (NR_STAGES * NR_WORKERS),
		.start_ns = from,
		.runnable_ns = until,
		.end_ns = until + WAKEUP_NS,
		.thread = { 99, tid, 99, tid, .comm = "worker" },
	};

	writer_wait(pipeline->writer, &wait);
	pipeline->nr_waits++;
	return wait.end_ns;
}

static void add_row(const struct pipeline *pipeline, const char *stage,
		    uint32_t tid, uint64_t queued, uint64_t start, uint64_t end)
{
	/* An id as long as a trace id, and in no order. */
	fprintf(pipeline->log,
		"%016" PRIx64 "%016" PRIx64 ",%s,%" PRIu32 ",%" PRIu64
		",%" PRIu64 ",%" PRIu64 "\n",
		pipeline->request * UINT64_C(0x9e3779b97f4a7c15),
		pipeline->request, stage, tid, queued, start, end);
}

static uint64_t add_section(struct pipeline *pipeline, uint32_t tid,
			    uint64_t asked)
{
	const uint64_t got = asked >= pipeline->lock_free_ns ?
				     asked :
				     add_wait(pipeline, tid,
					      LOCKSTAT_EVENT_LOCK, asked,
					      pipeline->lock_free_ns);

	pipeline->lock_free_ns = got + exponential(3e4);
	add_row(pipeline, "lock:journal", tid, asked, got,
		pipeline->lock_free_ns);
	return pipeline->lock_free_ns;
}

/* Returns the span's end. */
static uint64_t add_span(struct pipeline *pipeline, size_t stage,
			 uint64_t queued)
{
	static const char *const names[] = { "parse", "query", "render" };
	uint64_t *free_ns = pipeline->free_ns[stage], start, ns;
	size_t worker = 0;
	uint32_t tid;

	for (size_t i = 1; i < NR_WORKERS; i++)
		worker = free_ns[i] < free_ns[worker] ? i : worker;
	tid = 100 + stage * NR_WORKERS + worker;
	ns = start = queued <= free_ns[worker] ?
			     free_ns[worker] :
			     add_wait(pipeline, tid, LOCKSTAT_EVENT_PARK,
				      free_ns[worker], queued);
	if (stage == 1)
		ns = add_section(pipeline, tid, ns);
	for (int i = 0; i < 2; i++) {
		ns += exponential(2e4);
		ns = add_wait(pipeline, tid,
			      i ? LOCKSTAT_EVENT_IO : LOCKSTAT_EVENT_SLEEP, ns,
			      ns + exponential(2e4));
	}
	add_row(pipeline, names[stage], tid, queued, start, ns);
	return free_ns[worker] = ns;
}

/* Returns the number of waits. */
static uint64_t write_input(uint64_t nr_spans)
{
	const struct recording_head head = {
		.program_version = "",
		.host = "",
		.kernel = "",
		.start_ns = START,
		.sample_period = 1,
		.host_cpus = 16,
		.usable_cpus = 16,
		.scope = "/",
	};
	FILE *recording = fopen("scale.rec", "w");
	struct pipeline pipeline = { .log = fopen("scale.spans", "w") };
	uint64_t arrival = START;

	if (!recording || !pipeline.log)
		die("cannot write the input: %s", strerror(errno));
	srand48(1);
	pipeline.writer = writer_new(recording, &head);
	fputs("request,stage,tid,queued_ns,start_ns,end_ns\n", pipeline.log);
	for (; pipeline.request * NR_STAGES < nr_spans; pipeline.request++) {
		uint64_t ns = arrival += exponential(1e5);

		for (size_t stage = 0; stage < NR_STAGES; stage++)
			ns = add_span(&pipeline, stage, ns);
	}
	writer_end(pipeline.writer,
		   &(struct recording_progress){ arrival + NSEC_PER_SEC });
	if (fclose(recording) || fclose(pipeline.log))
		die("cannot write the input: %s", strerror(errno));
	return pipeline.nr_waits;
}

/* CPU time, since the machine may be busy. */
static struct cost run(const char *program, const char *command, bool has_spans)
{
	const pid_t child = fork();
	struct rusage usage;
	struct timeval cpu;
	int status;

	if (!child) {
		if (freopen("/dev/null", "w", stdout) &&
		    freopen("scale.log", "w", stderr))
			execl(program, program, command, "--input", "scale.rec",
			      has_spans ? "--spans" : NULL, "scale.spans",
			      NULL);
		_exit(EXIT_ERROR);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
		die("%s %s failed; see scale.log", program, command);
	timeradd(&usage.ru_utime, &usage.ru_stime, &cpu);
	return (struct cost){ (double)cpu.tv_sec + (double)cpu.tv_usec / 1e6,
			      (double)usage.ru_maxrss / 1024 };
}

static int compare_costs(const void *a, const void *b)
{
	const struct cost *x = a, *y = b;

	return (x->seconds > y->seconds) - (x->seconds < y->seconds);
}

static struct cost median_cost(const char *program, const char *command,
			       bool has_spans)
{
	struct cost costs[RUNS];

	for (size_t i = 0; i < RUNS; i++)
		costs[i] = run(program, command, has_spans);
	qsort(costs, RUNS, sizeof(*costs), compare_costs);
	return costs[RUNS / 2];
}

/* Returns whether the target was missed. */
static bool measure_command(const char *program, uint64_t nr_waits)
{
	static const char *const commands[] = { "locks", "why", "whatif" };
	bool missed = false;

	write_command("scale.rec", nr_waits);
	printf("| %s |", format_count(nr_waits).text);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct cost cost;

		flush_output();
		cost = median_cost(program, commands[i], false);
		printf(" %.2f s | %.0f MiB |", cost.seconds, cost.mib);
		missed |= nr_waits <= TARGET_SPANS &&
			  (cost.seconds >= TARGET_SECONDS ||
			   cost.mib >= TARGET_MIB);
	}
	putchar('\n');
	return missed;
}

static bool measure_traces(const char *program, uint64_t nr_spans)
{
	const uint64_t size =
		write_traces("scale.rec", "scale.spans", nr_spans);
	struct cost cost;

	flush_output();
	cost = median_cost(program, "requests", true);
	printf("| %s | %s | %.2f s | %.0f MiB |\n", format_count(nr_spans).text,
	       format_bytes(size).text, cost.seconds, cost.mib);
	return nr_spans <= TARGET_SPANS &&
	       (cost.seconds >= TARGET_OTLP_SECONDS || cost.mib >= TARGET_MIB);
}

int main(int argc, char **argv)
{
	bool missed = false;

	puts("| spans | waits | `requests` | its memory | `whatif` | its memory |\n"
	     "|--:|--:|--:|--:|--:|--:|");
	for (int i = 2; i < argc; i++) {
		struct cost requests, whatif;
		uint64_t nr_spans, nr_waits;

		if (!parse_u64(argv[i], &nr_spans) || !nr_spans)
			die("'%s' is no number of spans; give one", argv[i]);
		flush_output();
		nr_waits = write_input(nr_spans);
		requests = median_cost(argv[1], "requests", true);
		whatif = run(argv[1], "whatif", true);
		printf("| %s | %s | %.2f s | %.0f MiB | %.1f s | %.0f MiB |\n",
		       format_count(nr_spans).text, format_count(nr_waits).text,
		       requests.seconds, requests.mib, whatif.seconds,
		       whatif.mib);
		missed |= nr_spans <= TARGET_SPANS &&
			  (requests.seconds >= TARGET_SECONDS ||
			   requests.mib >= TARGET_MIB);
	}
	puts("\n| waits | `locks` | its memory | `why` | its memory | `whatif` | its memory |\n"
	     "|--:|--:|--:|--:|--:|--:|--:|");
	for (int i = 2; i < argc; i++)
		missed |= measure_command(argv[1], strtoull(argv[i], NULL, 10));
	puts("\n| OTLP spans | file | `requests` | its memory |\n|--:|--:|--:|--:|");
	for (int i = 2; i < argc; i++)
		missed |= measure_traces(argv[1], strtoull(argv[i], NULL, 10));
	unlink("scale.rec");
	unlink("scale.spans");
	return missed ? EXIT_CHECK_FAILED : EXIT_SUCCESS;
}
