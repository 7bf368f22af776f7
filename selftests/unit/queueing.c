// SPDX-License-Identifier: GPL-2.0
/*
 * The model agrees with queueing theory, unchanged and at other speeds and sizes
 * than were recorded. The log's own waits come from a recursion that shares
 * nothing with it.
 */
#include "unit.h"

#include <unistd.h>
#include <math.h>

#include "../scenes/scene.h"
#include "tracer/import/import.h"
#include "tracer/model/objective.h"
#include "tracer/spans/build.h"

/* Chance alone moves p99 by about 1%, and by more in a busier queue. */
#define NR_REQUESTS 500000
#define SERVICE_US 1000.0
#define MAX_SERVERS 4
#define TOLERANCE 0.03

/* What the model has to find the waits for. */
enum server {
	WORKERS,
	LOCK,
};

struct queue {
	/* Arrivals in the mean time of a service. */
	double load;
	size_t servers;
	bool deterministic;
};

static double exponential(double mean)
{
	return -mean * log(((double)(next_random() >> 11) + 1) / 0x1p53);
}

static size_t earliest(const double *times, size_t nr)
{
	size_t first = 0;

	for (size_t i = 1; i < nr; i++)
		first = times[i] < times[first] ? i : first;
	return first;
}

static void make_scene(struct queue queue, enum server server)
{
	double free_at[MAX_SERVERS] = { 0 }, arrival = 0;

	scene_begin((struct scene){ 0 });
	for (uint32_t tid = 1; tid <= (server == LOCK ? 50 : queue.servers);
	     tid++)
		scene_thread(tid);
	for (size_t i = 0; i < NR_REQUESTS; i++) {
		const size_t own = earliest(free_at, queue.servers);
		const uint32_t tid = 1 + (server == LOCK ? i % 50 : own);
		double start;

		arrival += exponential(SERVICE_US / queue.load);
		start = fmax(arrival, free_at[own]);
		free_at[own] = start + (queue.deterministic ?
						SERVICE_US :
						exponential(SERVICE_US));
		scene_row(i, "s", tid, arrival,
			  server == LOCK ? arrival : start, free_at[own]);
		if (server == LOCK)
			scene_row(i, "lock:l", tid, arrival, start,
				  free_at[own]);
	}
	scene_end();
}

/* Erlang's C formula: the chance of having to wait in M/M/c. */
static double erlang_c(struct queue queue)
{
	const double c = (double)queue.servers;
	double blocked = 1;

	for (size_t n = 1; n <= queue.servers; n++)
		blocked = queue.load * blocked /
			  ((double)n + queue.load * blocked);
	return c * blocked / (c - queue.load * (1 - blocked));
}

/* The chance that a request takes longer than @t. Times are in services. */
static double survival(struct queue queue, double t)
{
	const double drain = (double)queue.servers - queue.load;
	double sum = 0;

	if (!queue.deterministic)
		return exp(-t) + erlang_c(queue) * (exp(-drain * t) - exp(-t)) /
					 (1 - drain);
	/* Erlang's distribution of the wait in M/D/1. */
	for (int k = 0; k <= t - 1; k++)
		sum += pow(queue.load * (k - (t - 1)), k) / tgamma(k + 1) *
		       exp(-queue.load * (k - (t - 1)));
	return 1 - (1 - queue.load) * sum;
}

static double quantile(struct queue queue, double share)
{
	double low = 0, high = 16;

	for (int i = 0; i < 50; i++) {
		const double middle = (low + high) / 2;

		*(survival(queue, middle) > 1 - share ? &low : &high) = middle;
	}
	return low;
}

/* M/D/1 waits half as long as M/M/1, by Pollaczek and Khinchine. */
static double mean_time(struct queue queue)
{
	return 1 + erlang_c(queue) / ((double)queue.servers - queue.load) /
			   (queue.deterministic ? 2 : 1);
}

static void expect_near(const char *what, double model, double theory)
{
	print_message("# %s: %.4f, theory %.4f (%+.2f%%)\n", what, model,
		      theory, 100 * (model / theory - 1));
	assert_true(fabs(model / theory - 1) <= TOLERANCE);
}

static void expect_theory(const struct workload *workload, struct queue queue,
			  struct tweak tweak)
{
	static uint64_t total_ns[NR_REQUESTS], queue_ns[NR_REQUESTS];
	static const double shares[] = { 0.5, 0.95, 0.99 };
	struct latencies latencies = { total_ns, queue_ns, NR_REQUESTS };
	double service_ns = 1000 * SERVICE_US, sum = 0;

	if (tweak.knob == KNOB_WORKERS) {
		queue.servers = round_u64((double)queue.servers * tweak.factor);
	} else {
		queue.load *= tweak.factor;
		service_ns *= tweak.factor;
	}
	assert_int_equal(replay(workload, tweak, &latencies), 0);
	for (size_t i = 0; i < NR_REQUESTS; i++) {
		const uint64_t logged_ns =
			request_ns(workload->log->requests.values[i]);

		/* Unchanged, it is the recursion, which leaves nothing to chance. */
		if (tweak.knob == KNOB_NONE)
			assert_int_equal(total_ns[i], logged_ns);
		sum += (double)total_ns[i];
	}
	expect_near("mean", sum / NR_REQUESTS / service_ns, mean_time(queue));
	for (size_t kind = OBJECTIVE_P50; kind <= OBJECTIVE_P99; kind++) {
		const struct objective objective = { kind };

		expect_near(objective_name(objective),
			    objective_value(objective, &latencies) / service_ns,
			    quantile(queue, shares[kind]));
	}
}

static void compare_with_theory(struct queue queue, enum server server)
{
	const enum knob knob = server == LOCK ? KNOB_LOCK : KNOB_CPU;
	struct recording *recording;
	struct workload workload;
	struct traced_threads traced;
	struct span_log *log;
	FILE *waits = tmpfile(), *spans = tmpfile();

	if (!waits || !spans)
		die("tmpfile failed");
	scene_write_to(waits, spans);
	make_scene(queue, server);
	if (fseek(waits, 0, SEEK_SET) || fseek(spans, 0, SEEK_SET))
		die("fseek failed");
	recording = recording_read(waits, "scene");
	if (!recording)
		die("%s", last_error());
	traced_build(&traced, recording);
	log = span_log_read(dup(fileno(spans)), "log", &traced,
			    &(struct import_options){ 0 });
	if (!log)
		die("%s", last_error());
	or_die(workload_from_spans(&workload, log, &traced));

	expect_theory(&workload, queue, (struct tweak){ KNOB_NONE, 0, 1 });
	expect_theory(&workload, queue, (struct tweak){ knob, 0, 0.5 });
	if (server == WORKERS && !queue.deterministic)
		expect_theory(&workload, queue,
			      (struct tweak){ KNOB_WORKERS, 0, 2 });
	workload_free(&workload);
	traced_free(&traced);
	span_log_free(log);
	recording_close(recording);
	fclose(spans);
}

TEST(queueing_m_m_1)
{
	compare_with_theory((struct queue){ 0.5, 1 }, WORKERS);
}

TEST(queueing_m_m_c)
{
	compare_with_theory((struct queue){ 2.8, 4 }, WORKERS);
}

TEST(queueing_m_d_1)
{
	compare_with_theory((struct queue){ 0.6, 1, true }, WORKERS);
}

TEST(queueing_lock_is_m_m_1)
{
	compare_with_theory((struct queue){ 0.5, 1 }, LOCK);
}
