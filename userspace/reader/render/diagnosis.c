// SPDX-License-Identifier: GPL-2.0
#include "reader/render/diagnosis.h"

#include <math.h>
#include <stdlib.h>

#include "common/snapshot/folded.h"
#include "reader/render/common_json.h"
#include "reader/render/common_text.h"
#include "reader/render/figures.h"

#define INDENT 2
/* For each cause. */
#define SUSPECTS_LISTED 5

static struct view view_of(const struct conclusion *c)
{
	return (struct view){ c->diagnosis->snapshot, c->diagnosis->cgroup,
			      .peak = c->peak };
}

static void print_finding(FILE *out, const struct conclusion *c, size_t i)
{
	const struct finding *finding = &c->findings[i];
	char *title = finding_title(c, i);

	fprintf(out, "%s\n", title);
	free(title);
	print_texts(out, INDENT, &finding->evidence);
	for (size_t j = 0; j < finding->doubts.nr; j++)
		print_wrapped(out, INDENT, "Doubt: %s",
			      finding->doubts.list[j].words);
	print_remedies(out, &finding->remedies);
	/* Never wrapped, so that it can be pasted. */
	if (finding->next_command)
		fprintf(out, "%*sNext: %s\n", INDENT, "",
			finding->next_command);
}

void diagnosis_print(FILE *out, const struct conclusion *conclusion)
{
	const struct view view = view_of(conclusion);
	struct texts waiting = list_waiting(conclusion->diagnosis);
	struct marks marks = { 0 };

	print_heading(out, &view);
	table_print(tabulate_resources(conclusion), out);
	putc('\n', out);
	table_print(tabulate_waits(conclusion, &marks), out);
	print_texts(out, 0, &waiting);
	texts_free(&waiting);
	putc('\n', out);
	for (size_t i = 0; i < conclusion->nr; i++) {
		print_finding(out, conclusion, i);
		marks.rough_share |= conclusion->findings[i].is_rough;
	}
	putc('\n', out);
	print_texts(out, 0, &conclusion->blind_spots);
	print_marks(out, &marks);
	print_caveats(out, view.snapshot);
}

static void json_pressure(struct json *json, struct pressure pressure)
{
	json_double(json, "stalled_share", pressure.some);
	json_double(json, "fully_stalled_share", pressure.full);
}

static void json_resources(struct json *json, const struct diagnosis *d,
			   const struct resources *r)
{
	const struct cgroup *quota = d->quota_owner, *memory = d->memory_owner;

	json_object(json, "cpu");
	json_u64(json, "cpus", d->cpus);
	json_double(json, "utilization", r->cpu_utilization);
	json_double(json, "queued_threads", r->queued_threads);
	json_double(json, "stalled_share", r->cpu_stalled);
	json_end_object(json);

	json_object(json, "quota");
	json_string(json, "path", quota ? quota->path : NULL);
	json_double(json, "cpus", r->quota_cpus);
	json_double(json, "utilization", r->quota_utilization);
	json_double(json, "nr_periods", r->nr_periods);
	json_double(json, "nr_throttled", r->nr_throttled);
	json_bool(json, "unseen", d->unseen.kernel_ns);
	json_end_object(json);

	json_object(json, "locks");
	json_double(json, "waits_per_second", r->lock_waits_a_second);
	json_double(json, "convoy_share", r->convoy_share);
	json_bool(json, "in_kernel", d->kernel_locks);
	json_bool(json, "busy_parks", d->busy_parks);
	json_bool(json, "deadlocked", d->deadlocked);
	json_end_object(json);

	json_object(json, "memory");
	json_string(json, "path", memory ? memory->path : NULL);
	json_value(json, d->cgroup, MEMORY_CURRENT);
	json_u64_or_null(json, "limit_bytes", memory, r->memory_limit);
	json_double(json, "utilization", r->memory_utilization);
	json_pressure(json, r->memory);
	json_double(json, "limit_hits", r->limit_hits);
	json_double(json, "oom_kills", r->oom_kills);
	json_end_object(json);

	json_object(json, "io");
	json_double(json, "operations_per_second", r->io_operations_a_second);
	json_double(json, "bytes_per_second", r->io_bytes_a_second);
	json_pressure(json, r->io);
	json_end_object(json);
}

static void json_suspect(struct json *json, const struct suspect *suspect)
{
	const struct statement *main = suspect->main;

	json_object(json, NULL);
	json_string(json, "cause", sleep_cause_names[main->cause]);
	json_string(json, "name", main->name);
	json_string(json, "site", *main->site ? main->site : NULL);
	json_string(json, "process", main->process);
	json_double(json, "mean_threads", suspect->threads);
	json_u64_or_null(json, "oldest_ns", suspect->oldest_ns,
			 suspect->oldest_ns);
	json_end_object(json);
}

static void json_stacks(struct json *json, const struct diagnosis *d)
{
	const struct evidence *evidence = &d->evidence;
	size_t listed[NR_SLEEP_CAUSES] = { 0 };

	json_object(json, "stacks");
	json_bool(json, "taken", has_stacks(d));
	json_string(json, "why_not", d->testimony->absence);
	json_bool(json, "has_gaps", d->testimony->has_gaps);
	json_bool(json, "has_go", evidence->has_go);
	json_object(json, "mean_threads");
	for (size_t i = 0; i < NR_SLEEP_CAUSES; i++)
		json_double(json, sleep_cause_names[i],
			    has_stacks(d) ? evidence->threads[i] : NAN);
	json_end_object(json);
	json_array(json, "sleeps");
	for (size_t i = 0; i < evidence->nr; i++)
		if (listed[evidence->suspects[i].main->cause]++ <
		    SUSPECTS_LISTED)
			json_suspect(json, &evidence->suspects[i]);
	json_end_array(json);
	json_end_object(json);
}

static void json_finding(struct json *json, const struct finding *finding)
{
	json_string(json, "verdict", verdict_names[finding->verdict]);
	json_string(json, "confidence", confidence_names[finding->confidence]);
	json_texts(json, "evidence", &finding->evidence);
	json_texts(json, "doubts", &finding->doubts);
	json_remedies(json, &finding->remedies);
	json_text(json, "next_command", finding->next_command);
}

static void json_causes(struct json *json, const char *key,
			const struct finding *findings, size_t nr)
{
	json_array(json, key);
	for (size_t i = 0; i < nr; i++) {
		json_object(json, NULL);
		json_finding(json, &findings[i]);
		json_double(json, "mean_threads", findings[i].threads);
		json_end_object(json);
	}
	json_end_array(json);
}

void diagnosis_json(FILE *out, const struct conclusion *conclusion)
{
	const struct diagnosis *d = conclusion->diagnosis;
	const struct view view = view_of(conclusion);
	struct json json = { .out = out };

	json_begin_report(&json, "diagnose", &view);
	json_folded(&json, view.snapshot,
		    folded_below(view.snapshot, view.root));
	json_finding(&json, conclusion->findings);
	json_bool(&json, "idle", d->idle);
	json_causes(&json, "findings", conclusion->findings, d->nr_findings);
	json_causes(&json, "minor_findings",
		    conclusion->findings + conclusion->nr_major, d->nr_minor);
	json_texts(&json, "not_examined", &conclusion->unexamined);
	json_texts(&json, "blind_spots", &conclusion->blind_spots);

	json_u64(&json, "span_ns", d->span_ns);
	json_object(&json, "mean_threads");
	json_double(&json, "running", d->running);
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		json_double(&json, metric_names[i], d->threads[i]);
	json_end_object(&json);
	json_waiting(&json, d->snapshot, &d->samples);
	json_resources(&json, d, &conclusion->resources);
	json_stacks(&json, d);
	json_end_object(&json);
}
