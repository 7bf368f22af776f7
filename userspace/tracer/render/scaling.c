// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/scaling.h"

#include <math.h>

#include "common/json.h"
#include "common/table.h"
#include "common/units.h"

static const struct {
	const char *key, *duration_key, *what, *next;
} waits[NR_GROWING] = {
#define WAIT(key, what, next) { key, key "_ns", what, next }
	[GROWING_LOCK] = WAIT(
		"lock", "waiting for a lock",
		"'lockstat-trace record' and 'lockstat-trace locks' name it."),
	[GROWING_KERNEL_LOCK] = WAIT(
		"kernel_lock", "waiting for a kernel lock",
		"'lockstat-trace record' and 'lockstat-trace locks' name it."),
	[GROWING_RUNQUEUE] = WAIT("runqueue", "waiting for a CPU",
				  "'lockstat blame' says who held the CPUs."),
	[GROWING_THROTTLED] =
		WAIT("throttled", "throttling by a CPU quota",
		     "'lockstat throttle' says what quota to set."),
	[GROWING_PARK] = WAIT(
		"park", "parking",
		"Either the workers lack work, or they wait for a lock that only a stack reveals; 'lockstat-trace locks' tells which."),
#undef WAIT
};

static const char *const misfits[] = {
	[LAW_SUPERLINEAR] =
		"more workers each do more than fewer did, as when a cache or a batch grows with them",
	[LAW_COLLAPSES] =
		"throughput falls faster than doing all the work in turn explains, as when a lock's waiters begin to sleep",
	[LAW_TOO_FAR] =
		"the runs are too far from its curve, from noise or from a hard limit such as the number of CPUs",
	[LAW_OTHER_SHAPE] =
		"the runs miss its curve in a pattern, as at a hard limit such as the number of CPUs",
};

static struct figure format_wait(double ns)
{
	return isnan(ns) ? (struct figure){ "-" } :
			   format_duration(round_u64(ns));
}

static bool has_windows(const struct scaling *scaling)
{
	for (size_t i = 0; i < scaling->nr; i++)
		if (scaling->runs[i].window)
			return true;
	return false;
}

static void print_runs(FILE *out, const struct scaling *scaling)
{
	const size_t nr_waits = has_windows(scaling) ? NR_GROWING : 0;
	struct table *table = table_new((const char *[]){
		">WORKERS", ">THROUGHPUT", ">LAW", ">ERROR", ">TIME",
		nr_waits ? ">LOCK" : NULL, ">KERNEL LOCK", ">RUN QUEUE",
		">THROTTLED", ">PARKED", NULL });

	for (size_t r = 0; r < scaling->nr; r++) {
		const struct run *run = &scaling->runs[r];
		const struct trial *trial = &run->trial;
		const double fitted =
			law_throughput(&scaling->law, trial->workers);

		table_cell(table, "%.0f", trial->workers);
		table_cell(table, "%s/s", format_mean(trial->throughput).text);
		table_cell(table, "%s/s", format_mean(fitted).text);
		table_cell(table, "%+.1f%%",
			   100 * (fitted / trial->throughput - 1));
		table_text(table, format_wait(NSEC_PER_SEC * trial->workers /
					      trial->throughput)
					  .text);
		for (size_t i = 0; i < nr_waits; i++)
			table_text(table, format_wait(run->wait_ns[i]).text);
	}
	table_print(table, out);
	fprintf(out, "TIME is how long one operation takes a worker%s.\n\n",
		nr_waits ? ", and so are the waits" : "");
}

static struct figure format_value(double value, const char *unit)
{
	struct figure figure = { "no limit" };

	if (value && value < 0.1)
		snprintf(figure.text, sizeof(figure.text), "%.2g%s", value,
			 unit);
	else if (value < 1e15)
		snprintf(figure.text, sizeof(figure.text), "%.20s%s",
			 format_mean(value).text, unit);
	return figure;
}

static void add_estimate(struct table *table, const char *name,
			 struct bounded estimate, const char *unit)
{
	table_text(table, name);
	table_text(table, format_value(estimate.value, unit).text);
	table_cell(table, "%s to %s", format_value(estimate.low, unit).text,
		   format_value(estimate.high, unit).text);
}

static void print_law(FILE *out, const struct scaling *scaling)
{
	const struct law *law = &scaling->law;
	const double most = scaling->runs[scaling->nr - 1].trial.workers;
	struct table *table = table_new(
		(const char *[]){ "UNIVERSAL SCALABILITY LAW", ">ESTIMATE",
				  "95% INTERVAL", NULL });

	add_estimate(table, "one worker", law->single, "/s");
	add_estimate(table, "contention", law->contention, "");
	add_estimate(table, "coherence", law->coherence, "");
	add_estimate(table, "Amdahl's bound", law->bound, "x");
	add_estimate(table, "best number of workers", law->best, "");
	table_print(table, out);
	if (isinf(law->best.high))
		print_wrapped(
			out, 0,
			"The runs do not show that throughput ever falls as workers are added.");
	else
		print_wrapped(
			out, 0,
			"Throughput peaks at about %.0f worker%s, with %s/s%s.",
			round(law->best.value),
			round(law->best.value) == 1 ? "" : "s",
			format_mean(law_throughput(law, round(law->best.value)))
				.text,
			law->best.value > most ?
				"; that is beyond the runs, so measure it" :
				"");
}

static void print_misfit(FILE *out, const struct scaling *scaling)
{
	const struct trial *best = &scaling->runs->trial;

	for (size_t i = 1; i < scaling->nr; i++)
		if (scaling->runs[i].trial.throughput > best->throughput)
			best = &scaling->runs[i].trial;
	print_wrapped(
		out, 0,
		"The law does not fit: %s. Its typical error is %s, and it gives no estimate. The best run had %.0f worker%s.",
		misfits[scaling->law.verdict],
		format_percent(scaling->law.error).text, best->workers,
		best->workers == 1 ? "" : "s");
}

static void print_growth(FILE *out, const struct growth *growth)
{
	const enum growing_wait cause = growth->cause;

	if (!growth->to_workers)
		print_wrapped(
			out, 0,
			"To see which wait grows, save a window during two or more of the runs.");
	else if (growth->is_slight)
		print_wrapped(
			out, 0,
			"An operation takes a worker about as long with %.0f workers as with %.0f.",
			growth->to_workers, growth->from_workers);
	else if (cause == NR_GROWING)
		print_wrapped(
			out, 0,
			"From %.0f to %.0f workers, an operation takes %s longer, and none of these waits explains it. If the windows were saved at full load, that leaves spinning, shared caches, I/O and other services; 'lockstat-trace why' follows them.",
			growth->from_workers, growth->to_workers,
			format_wait(growth->time_ns).text);
	else
		print_wrapped(
			out, 0,
			"From %.0f to %.0f workers, an operation takes %s longer. The cause is %s, which grows by %s. %s",
			growth->from_workers, growth->to_workers,
			format_wait(growth->time_ns).text, waits[cause].what,
			format_wait(growth->wait_ns[cause]).text,
			waits[cause].next);
}

void print_scaling(FILE *out, const struct scaling *scaling)
{
	print_runs(out, scaling);
	(scaling->law.verdict == LAW_FITS ? print_law : print_misfit)(out,
								      scaling);
	putc('\n', out);
	print_growth(out, &scaling->growth);
}

static void json_estimate(struct json *json, const char *key,
			  struct bounded estimate)
{
	json_object(json, key);
	json_double(json, "value", estimate.value);
	json_double(json, "low", estimate.low);
	json_double(json, "high", estimate.high);
	json_end_object(json);
}

static void json_law(struct json *json, const struct law *law)
{
	json_double(json, "error", law->error);
	json_string(json, "misfit", misfits[law->verdict]);
	if (law->verdict != LAW_FITS) {
		json_null(json, "law");
		return;
	}
	json_object(json, "law");
	json_estimate(json, "single_per_s", law->single);
	json_estimate(json, "contention", law->contention);
	json_estimate(json, "coherence", law->coherence);
	json_estimate(json, "speedup_bound", law->bound);
	json_estimate(json, "best_workers", law->best);
	json_end_object(json);
}

static void json_waits(struct json *json, const double ns[NR_GROWING])
{
	json_object(json, "waits");
	for (size_t i = 0; i < NR_GROWING; i++)
		json_double(json, waits[i].duration_key, ns[i]);
	json_end_object(json);
}

static void json_growth(struct json *json, const struct growth *growth)
{
	if (!growth->to_workers) {
		json_null(json, "growth");
		return;
	}
	json_object(json, "growth");
	json_double(json, "from_workers", growth->from_workers);
	json_double(json, "to_workers", growth->to_workers);
	json_double(json, "time_ns", growth->time_ns);
	json_waits(json, growth->wait_ns);
	json_string(json, "cause",
		    growth->cause == NR_GROWING ? NULL :
						  waits[growth->cause].key);
	json_end_object(json);
}

void json_scaling(FILE *out, const struct scaling *scaling)
{
	struct json json = { .out = out };

	json_begin_document(&json, "scaling");
	json_array(&json, "runs");
	for (size_t i = 0; i < scaling->nr; i++) {
		const struct run *run = &scaling->runs[i];

		json_object(&json, NULL);
		json_double(&json, "workers", run->trial.workers);
		json_double(&json, "throughput_per_s", run->trial.throughput);
		json_double(&json, "law_per_s",
			    law_throughput(&scaling->law, run->trial.workers));
		json_string(&json, "window", run->window);
		json_waits(&json, run->wait_ns);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_law(&json, &scaling->law);
	json_growth(&json, &scaling->growth);
	json_end_object(&json);
}
